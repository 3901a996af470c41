// Package sinks prints and saves reports. It takes only what package masking made.
package sinks

import (
	"errors"
	"fmt"
	"io"

	"hudidoctor/internal/render"
	"hudidoctor/masking"
)

// Format is a way to print a report.
type Format string

// The formats. Markdown is made to be posted, so it has stand-ins for names unless they were asked to be kept.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

var errNoReport = errors.New("the report is empty: get one from reporter.Generate or masking.Load")

// Render writes a report to w. Text has colour only if w is a terminal and NO_COLOR is not set.
func Render(w io.Writer, r masking.Report, format Format) error {
	if r.Data() == nil {
		return errNoReport
	}
	switch format {
	case Text:
		return render.Text(w, r.Data(), render.StyleOf(w))
	case JSON:
		return render.JSON(w, r.Data())
	case Markdown:
		return render.Markdown(w, r.Posted())
	case HTML:
		return render.HTML(w, r.Data())
	}
	return fmt.Errorf("there is no format %q", format)
}
