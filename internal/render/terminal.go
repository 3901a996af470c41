package render

import (
	"bufio"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"os"

	"hudidoctor/internal/format/human"
)

// Style is what the terminal can show.
type Style struct {
	Color bool
	// Width is in columns, and 0 if the output is not a terminal.
	Width int
}

// IsTerminal reports whether w is a terminal that can move its cursor.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// StyleOf returns what w can show.
func StyleOf(w io.Writer) Style {
	f, ok := w.(*os.File)
	if !ok || !IsTerminal(f) {
		return Style{}
	}
	width, _, _ := term.GetSize(int(f.Fd()))
	return Style{Color: os.Getenv("NO_COLOR") == "", Width: max(width, 0)}
}

// Prose is hard to read outside these widths.
const (
	narrowest = 40
	widest    = 100
)

// Ink is the parameters of an ANSI "select graphic rendition" sequence.
type Ink string

// The inks.
const (
	Plain  Ink = ""
	Bold   Ink = "1"
	Faint  Ink = "2"
	Red    Ink = "1;31"
	Green  Ink = "1;32"
	Yellow Ink = "1;33"
	Blue   Ink = "1;34"
	Cyan   Ink = "36"
)

// InkOf gives a status or a severity its colour.
func InkOf[S ~string](level S) Ink {
	return map[S]Ink{"healthy": Green, "info": Blue, "warning": Yellow, "incomplete": Yellow, "critical": Red}[level]
}

// Span is text in one ink.
type Span struct {
	ink  Ink
	text string
}

// Span returns text in this ink.
func (i Ink) Span(text string) Span { return Span{i, text} }

// buffer keeps the first error of a write, and Flush returns it.
type buffer struct{ *bufio.Writer }

func (b buffer) put(text string) { _, _ = b.WriteString(text) }

// Terminal lays out text. Everything that it is given passes through Safe, except in Paint. Call Flush at the end.
type Terminal struct {
	buffer
	color bool
	width int
}

// NewTerminal returns a Terminal that writes to w.
func NewTerminal(w io.Writer, style Style) *Terminal {
	t := &Terminal{buffer: buffer{bufio.NewWriter(w)}, color: style.Color, width: widest}
	if style.Width > 0 {
		t.width = min(max(style.Width, narrowest), widest)
	}
	return t
}

// cells measures text the same way in every locale.
var cells = (&runewidth.Condition{StrictEmojiNeutral: true}).StringWidth

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Paint writes text that has already passed through Safe.
func (t *Terminal) Paint(i Ink, safe string) {
	if t.color && i != Plain && safe != "" {
		safe = "\x1b[" + string(i) + "m" + safe + "\x1b[0m"
	}
	t.put(safe)
}

// Blank ends the line, or writes an empty one.
func (t *Terminal) Blank() { t.put("\n") }

// Wrap writes a paragraph: the label at the indent, and the spans in a column that starts hang further in. A word is
// never broken, so that paths and option names can be copied.
func (t *Terminal) Wrap(indent int, label Span, hang int, spans ...Span) {
	var words []Span
	for _, s := range spans {
		words = appendWords(words, s)
	}
	t.fill(indent, label, hang, words)
}

func appendWords(words []Span, s Span) []Span {
	for word := range strings.FieldsSeq(Safe(s.text)) {
		words = append(words, Span{s.ink, word})
	}
	return words
}

// pairs is Wrap for labelled values, each of which stays on one line if it can.
func (t *Terminal) pairs(indent int, label Span, hang int, lines []line) {
	var words []Span
	for _, pair := range inPairs(lines) {
		pair = Safe(pair)
		if indent+hang+cells(pair) <= t.width {
			words = append(words, Span{Plain, pair})
		} else {
			words = appendWords(words, Span{Plain, pair})
		}
	}
	t.fill(indent, label, hang, words)
}

func (t *Terminal) fill(indent int, label Span, hang int, safeWords []Span) {
	t.put(spaces(indent))
	t.Paint(label.ink, Safe(label.text))
	at, margin := indent+cells(Safe(label.text)), indent+hang
	gap := margin - at
	if label.text != "" {
		gap = max(gap, 1)
	}
	for _, word := range safeWords {
		if at > margin && at+gap+cells(word.text) > t.width {
			t.Blank()
			at, gap = 0, margin
		}
		t.put(spaces(gap))
		t.Paint(word.ink, word.text)
		at, gap = at+gap+cells(word.text), 1
	}
	t.Blank()
}

// Paragraph is Wrap without a label.
func (t *Terminal) Paragraph(indent int, spans ...Span) { t.Wrap(indent, Span{}, 0, spans...) }

// verbatim writes lines that must not be wrapped.
func (t *Terminal) verbatim(indent int, i Ink, text string) {
	for _, line := range safeLines(text) {
		t.put(spaces(indent))
		t.Paint(i, line)
		t.Blank()
	}
}

func (g grid) widths() []int {
	widths := make([]int, len(g.Head))
	for _, row := range append([][]string{g.Head}, g.Rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], cells(Safe(cell)))
		}
	}
	return widths
}

func (g grid) width() int {
	sum := 2 * (len(g.Head) - 1)
	for _, width := range g.widths() {
		sum += width
	}
	return sum
}

// Columns writes a head and rows in aligned columns. right says which columns are aligned to the right.
func (t *Terminal) Columns(head []string, right []bool, rows [][]string) {
	t.grid(0, grid{Head: head, Right: right, Rows: rows}, nil)
}

// grid writes aligned columns. Rows may be given an ink.
func (t *Terminal) grid(indent int, g grid, inks map[int]Ink) {
	widths := g.widths()
	write := func(i Ink, row []string) {
		var out strings.Builder
		for column, cell := range row {
			cell = Safe(cell)
			if padding := spaces(widths[column] - cells(cell)); g.Right[column] {
				out.WriteString(padding + cell + "  ")
			} else {
				out.WriteString(cell + padding + "  ")
			}
		}
		t.verbatim(indent, i, strings.TrimRight(out.String(), " "))
	}
	write(Faint, g.Head)
	for i, row := range g.Rows {
		write(inks[i], row)
	}
	t.more(indent, g.More)
}

func (t *Terminal) more(indent, n int) {
	if n > 0 {
		t.Paragraph(indent, Span{Faint, "and " + human.Count(n) + " more"})
	}
}
