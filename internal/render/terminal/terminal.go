// Package terminal tells what an output stream can show.
package terminal

import (
	"io"
	"os"

	"golang.org/x/term"

	"hudidoctor/internal/render"
)

// Is reports whether w is a terminal that can move its cursor.
func Is(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Style returns how text for w is laid out.
func Style(w io.Writer) render.Style {
	f, ok := w.(*os.File)
	if !ok || !Is(f) {
		return render.Style{}
	}
	width, _, _ := term.GetSize(int(f.Fd()))
	return render.Style{Color: os.Getenv("NO_COLOR") == "", Width: max(width, 0)}
}
