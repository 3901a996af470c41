package render

import (
	"fmt"
	"io"
	"strings"

	"hudidoctor/reporter/report"
)

const (
	// labelWidth is the room for the labels of the summary.
	labelWidth = 13
	// briefItems is how much of a list the text and Markdown show; the JSON has all of it.
	briefItems    = 3
	briefProblems = 5
)

// Text writes the report for a terminal: the verdict, the roots with their effects, the table at a glance, and what
// could not be read or checked.
func Text(w io.Writer, r *report.Report, style Style) error {
	t := newTerminal(w, style)
	roots, infos := causes(r.Findings)
	status := strings.ToUpper(string(r.Status))
	t.wrap(0, span{inkOf(r.Status), status}, len(status)+2, span{bold, tableName(r.Table) + ":"}, span{plain, verdict(r, roots)})
	t.verbatim(0, faint, Safe(r.Table.BasePath))
	t.paragraph(0, span{faint, tableKind(r.Table) + ", as of " + clockTime(r.AsOf)})

	for _, root := range roots {
		t.finding(0, root)
		for _, effect := range root.Effects {
			t.finding(3, effect)
		}
	}
	if len(infos) > 0 {
		t.blank()
	}
	for _, info := range infos {
		t.wrap(0, span{blue, "Info"}, labelWidth, span{bold, info.ID + ":"}, span{plain, info.Summary})
	}
	t.blank()
	for _, l := range summary(r) {
		t.labelled(span{bold, l.Label}, l.Value)
	}
	t.limits(r)
	return t.Flush()
}

func (t *terminal) labelled(label span, values ...string) {
	for _, value := range values {
		t.wrap(0, label, labelWidth, span{plain, value})
		label = span{}
	}
}

func (t *terminal) finding(indent int, c cause) {
	t.blank()
	number := c.Number
	if indent == 0 {
		number += "."
	}
	head := []span{{inkOf(c.Severity), strings.ToUpper(string(c.Severity))}, {bold, c.ID}}
	if qualifier := c.Qualifier(); qualifier != "" {
		head = append(head, span{faint, "(" + qualifier + ")"})
	}
	t.wrap(indent, span{bold, number}, len(number)+1, head...)
	indent += len(number) + 1
	t.paragraph(indent, span{plain, c.Summary})
	if c.isInfo() && len(c.Effects) == 0 {
		return
	}

	const hang = 10
	e, label := c.briefEvidence(), span{faint, "Evidence"}
	if len(e.Values) > 0 {
		t.pairs(indent, label, hang, e.Values)
		label = span{}
	}
	if e.Thrown != "" {
		t.wrap(indent, label, hang, span{plain, e.Thrown})
		label = span{}
	}
	for _, frame := range e.Frames {
		t.verbatim(indent+hang+2, faint, "at "+Safe(frame))
	}
	for _, g := range e.Grids {
		t.wrap(indent, label, hang, span{plain, g.Title + ":"})
		label = (span{})
		if indent+hang+2+g.width() <= t.width {
			t.grid(indent+hang+2, g, nil)
			continue
		}
		for _, row := range g.Rows {
			t.pairs(indent+hang, span{faint, "-"}, 2, g.lines(row))
		}
		t.more(indent+hang+2, g.More)
	}
	if c.Consequence != "" {
		t.wrap(indent, span{faint, "Impact"}, hang, span{plain, c.Consequence})
	}
	for i, step := range c.Remedy {
		label = span{faint, "Remedy"}
		if len(c.Remedy) > 1 {
			label.text = fmt.Sprint("Step ", i+1)
		}
		t.wrap(indent, label, hang, span{plain, whatToDo(step)})
		if step.Warning != "" {
			t.paragraph(indent+hang, span{yellow, "Warning:"}, span{plain, step.Warning})
		}
		if step.Command != "" {
			t.paragraph(indent+hang, span{faint, whereToRun(step) + ":"})
			t.verbatim(indent+hang+2, cyan, step.Command)
		}
	}
}

// limits writes what the report cannot speak for.
func (t *terminal) limits(r *report.Report) {
	if len(r.Collection.Problems)+len(r.Collection.Notes)+len(r.NotChecked) == 0 {
		return
	}
	t.blank()
	t.labelled(span{yellow, "Not read"}, problemTexts(r.Collection.Problems, briefProblems)...)
	t.labelled(span{faint, "Note"}, r.Collection.Notes...)
	t.labelled(span{faint, "Not checked"}, gapsInBrief(r.NotChecked)...)
}
