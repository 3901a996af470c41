// Package narrate puts what `explain` found into words.
package narrate

import (
	"io"
	"strings"

	"hudidoctor/internal/facts/story"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render"
)

// mostRows bounds each list of the text. The JSON has all.
const mostRows = 50

// Answer returns the few sentences that a story comes to.
func Answer(s *story.Story) string {
	switch {
	case s.Key != nil:
		return keyAnswer(s.Key)
	case s.Instant != nil:
		return instantAnswer(s.Instant, s.Files)
	case len(s.Files) > 1:
		return human.Plural(len(s.Files), "partition") + " have a file of this name."
	}
	return fileAnswer(s.Files[0])
}

// page is a terminal with the parts that stories are made of.
type page struct{ *render.Terminal }

// Text writes a story for a terminal.
func Text(w io.Writer, s *story.Story, style render.Style) error {
	p := page{render.NewTerminal(w, style)}
	p.Paragraph(0, render.Bold.Span(s.Answer))
	switch {
	case s.Key != nil:
		p.key(s.Key)
	case s.Instant != nil:
		p.instant(s.Instant, s.Files)
	default:
		for _, f := range s.Files {
			p.file(f)
		}
	}
	var unread [][]string
	for _, u := range s.Unread {
		unread = append(unread, []string{u.Path, u.Reason})
	}
	p.table([]string{"not read", "why"}, unread)
	return p.Flush()
}

// line writes nothing if there is no text.
func (p page) line(label, text string) {
	if text != "" {
		p.Wrap(0, render.Faint.Span(label), 15, render.Plain.Span(text))
	}
}

func (p page) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.Blank()
	p.Columns(head, make([]bool, len(head)), rows[:min(len(rows), mostRows)])
	if len(rows) > mostRows {
		p.Paragraph(0, render.Faint.Span("and "+human.Count(len(rows)-mostRows)+" more, which --format json has"))
	}
}

func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// labelled returns "" if there is no text.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// few joins the first items of a list.
func few(items []string) string {
	const most = 5
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and " + human.Count(len(items)-most) + " more"
	}
	return strings.Join(items, ", ")
}

// deed names an action as its writer would, such as "upsert" or "clean".
func deed(kind, operation string) string {
	if kind == "write" && operation != "" && operation != "UNKNOWN" {
		return strings.ToLower(operation)
	}
	return kind
}

func event(e *story.Event) string {
	switch {
	case e == nil:
		return ""
	case e.Pending:
		return "pending " + deed(e.Kind, e.Operation) + " " + e.Instant
	}
	return join(" ", deed(e.Kind, e.Operation), e.Instant)
}

func events(list []story.Event) string {
	names := make([]string, len(list))
	for i := range list {
		names[i] = event(&list[i])
	}
	return few(names)
}
