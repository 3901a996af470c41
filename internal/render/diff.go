package render

import (
	"fmt"
	"io"
	"math"
	"strings"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render/diff"
)

// Diff writes what changed between two reports, as "text" or "json".
func Diff(w io.Writer, d *diff.Diff, format string, style Style) error {
	switch format {
	case "json":
		return WriteJSON(w, d)
	case "text":
		t := NewTerminal(w, style)
		t.diff(d)
		return t.Flush()
	}
	return fmt.Errorf("unknown format %q: use text or json", format)
}

func (t *Terminal) diff(d *diff.Diff) {
	for i, side := range []diff.Side{d.Old, d.New} {
		when := "as of " + ClockTime(side.AsOf)
		if gap := d.New.AsOf.Sub(d.Old.AsOf); i == 1 && gap.Seconds() >= 1 {
			when += ", " + human.Duration(gap) + " later"
		}
		t.Wrap(0, Span{Bold, []string{"OLD", "NEW"}[i]}, 5, Span{InkOf(side.Status), strings.ToUpper(string(side.Status))},
			Span{Plain, tableName(side.Table) + ", " + when})
	}
	for _, warning := range d.Warnings {
		t.Wrap(0, Span{Yellow, "Warning:"}, 9, Span{Plain, warning})
	}

	t.heading("Findings", len(d.Findings) == 0, "none in either")
	for _, f := range d.Findings {
		t.changedFinding(f)
	}
	t.measures("Size", d.Growth)
	if len(d.Writes) == 1 && d.Writes[0].New == 0 {
		t.heading("Recent writes", true, "NEW has none that OLD lacks")
	} else {
		t.measures("Recent writes", d.Writes)
	}
	t.measures("Time by phase, per "+d.PhasesPer, d.Phases)
	t.heading("Configs", len(d.Configs) == 0, "no change seen")
	for _, c := range d.Configs {
		same := sharedStart(c.Old, c.New)
		spans := []Span{{Plain, c.Key + ":"}, configValue(c.Old, same), {Faint, "->"}, configValue(c.New, same)}
		if c.Inferred {
			spans = append(spans, Span{Faint, "(inferred)"})
		}
		t.Wrap(2, spans[0], 4, spans[1:]...)
	}
}

// heading starts a section, or stands for an empty one.
func (t *Terminal) heading(title string, empty bool, instead string) {
	t.Blank()
	if empty {
		t.Paragraph(0, Span{Bold, title + ":"}, Span{Plain, instead})
		return
	}
	t.Paragraph(0, Span{Bold, title})
}

// sharedStart counts the characters before the first that differs.
func sharedStart(before, after *string) int {
	if before == nil || after == nil {
		return 0
	}
	a, b, n := []rune(*before), []rune(*after), 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// configValue shows, of a long value such as a schema, the part where it starts to differ.
func configValue(value *string, same int) Span {
	const longest, lead = 90, 30
	switch {
	case value == nil:
		return Span{Faint, "(not set)"}
	case strings.TrimSpace(*value) == "":
		return Span{Faint, "(empty)"}
	}
	text := *value
	if same > longest-lead {
		text = "…" + string([]rune(text)[same-lead:])
	}
	return Span{Cyan, Cut(text, longest)}
}

func (t *Terminal) changedFinding(f diff.Finding) {
	const hang = 9
	latest := f.New
	if latest == nil {
		latest = f.Old
	}
	severity := string(latest.Severity)
	if f.New == nil {
		severity = "was " + severity
	} else if f.Old != nil && f.Old.Severity != f.New.Severity {
		severity = string(f.Old.Severity) + " -> " + severity
	}
	if f.New != nil && f.New.CausedBy != nil {
		severity += ", caused by " + *f.New.CausedBy
	}
	tone := map[diff.Change]Ink{diff.New: Red, diff.Worse: Red, diff.Unknown: Yellow, diff.Better: Green, diff.Gone: Green}[f.Change]
	t.Wrap(2, Span{tone, string(f.Change)}, hang, Span{Bold, f.ID}, Span{Faint, "(" + severity + ")"})
	t.Paragraph(2+hang, Span{Plain, latest.Summary})
	if f.Old != nil && f.Old.Summary != latest.Summary {
		t.Paragraph(2+hang, Span{Faint, "Was: " + f.Old.Summary})
	}
	if gap := f.NotChecked; gap != nil {
		side := "OLD"
		if f.Change == diff.Unknown {
			side = "NEW"
		}
		t.Paragraph(2+hang, Span{Yellow, "Not checked in " + side + ":"}, Span{Plain, parenthesized(gap.Reason, gap.Flag)})
	}
}

// measures writes a table of figures, less those that are zero in both reports.
func (t *Terminal) measures(title string, measures []diff.Measure) {
	if len(measures) == 0 {
		return
	}
	g := grid{Head: []string{spaces(28), "OLD", "NEW", "change"}, Right: []bool{false, true, true, false}}
	inks, changed := map[int]Ink{}, false
	for _, m := range measures {
		if m.Old == 0 && m.New == 0 {
			continue
		}
		if m.Old == m.New {
			inks[len(g.Rows)] = Faint
		}
		changed = changed || m.Old != m.New
		g.Rows = append(g.Rows, []string{keyLabel(m.Name), measureText(m.Unit, m.Old), measureText(m.Unit, m.New), changeText(m)})
	}
	t.heading(title, !changed, "no change")
	if changed {
		t.grid(2, g, inks)
	}
}

func measureText(unit diff.Unit, n int64) string {
	switch unit {
	case diff.Bytes:
		return human.Bytes(n)
	case diff.Millis:
		return millis(n)
	}
	return human.Count(n)
}

// changeText gives the difference, and its size as a share or, from double, as a factor.
func changeText(m diff.Measure) string {
	if m.Old == m.New {
		return ""
	}
	text := measureText(m.Unit, m.New-m.Old)
	if m.New > m.Old {
		text = "+" + text
	}
	switch ratio := float64(m.New) / float64(m.Old); {
	case m.Old <= 0:
		return text
	case ratio >= 2:
		return fmt.Sprintf("%s (%.1fx)", text, ratio)
	default:
		return text + " (" + share(math.Abs(ratio-1)) + ")"
	}
}
