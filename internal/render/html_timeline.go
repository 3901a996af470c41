package render

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render/chart"
	"hudidoctor/reporter/report"
)

// laneKinds orders the lanes. A kind that this release does not know goes in the last.
var laneKinds = []string{
	"write", "compaction", "logcompaction", "clustering", "clean", "rollback", "restore", "savepoint", "indexing", "other",
}

func timelineFigure(r *report.Report) Figure {
	c := chart.Lanes{
		Title: "The instants of the active timeline, by kind, over time",
		Keys: []chart.Key{
			{Look: chart.Solid, Label: "completed"},
			{Look: chart.Pending, Label: "pending, and for how long"},
			{Look: chart.Cross, Label: "rollback, restore or write errors"},
		},
	}
	addLanes(&c, "Data table", r.MetaInfo.Actions)
	if m := r.MetaInfo.MetadataTable; m != nil {
		addLanes(&c, "Metadata table", m.Timeline)
	}
	if len(c.Groups) == 0 {
		return Figure{}
	}
	caption := "From " + ClockTime(c.From) + " to " + ClockTime(c.To) + "."
	if ClockTime(c.From) == ClockTime(c.To) {
		caption = "At " + ClockTime(c.From) + "."
	}
	// After a long silence, an axis that ran on to the present would squeeze every instant into its first pixels.
	switch silence := agesFrom(r).Sub(c.To); {
	case r.Collection.Clock.Copy:
		caption += " The table is a copy, so instant times are read as UTC."
	case silence/3 > max(c.To.Sub(c.From), time.Minute):
		caption += " Nothing happened in the " + human.Duration(silence) + " from then to this report."
	case silence >= 0:
		c.To, c.End = agesFrom(r), "this report"
	}
	return Figure{Title: "Active timeline", Caption: caption, Chart: c}
}

// addLanes adds a lane for each kind of action, and widens the axis to hold them.
func addLanes(c *chart.Lanes, label string, actions []report.Action) {
	events := map[string][]chart.Event{}
	for _, a := range actions {
		from, ok := startOf(a)
		if !ok {
			continue
		}
		e, kind := chart.Event{From: from, To: from, Look: chart.Solid, Tip: actionTip(a)}, kindOf(a)
		if a.CompletedAt != nil && a.CompletedAt.After(from) {
			e.To = *a.CompletedAt
		}
		if isPending(a) {
			e.Look = chart.Pending
		} else if isSetback(a) {
			e.Look = chart.Cross
		}
		if c.From.IsZero() || e.From.Before(c.From) {
			c.From = e.From
		}
		if e.To.After(c.To) {
			c.To = e.To
		}
		if !slices.Contains(laneKinds, kind) {
			kind = "other"
		}
		if isPending(a) { // Among the completed ones, its bar would be hidden.
			kind = "pending " + kind
		}
		events[kind] = append(events[kind], e)
	}
	group := chart.LaneGroup{Label: label}
	for _, kind := range laneKinds {
		for _, lane := range []string{kind, "pending " + kind} {
			if len(events[lane]) > 0 {
				group.Lanes = append(group.Lanes, chart.Lane{Label: lane, Events: events[lane]})
			}
		}
	}
	if len(group.Lanes) > 0 {
		c.Groups = append(c.Groups, group)
	}
}

func isSetback(a report.Action) bool {
	return kindOf(a) == "rollback" || kindOf(a) == "restore" || a.Errors > 0
}

func actionTip(a report.Action) string {
	tip := actionLabel(a) + " " + a.Instant + "\n" + string(a.State)
	if a.DurationMS != nil {
		tip += " in " + millis(*a.DurationMS)
	}
	if a.Counts != (report.Counts{}) {
		tip += "\n" + strings.TrimSpace(strings.ToLower(a.Operation)+" "+countsText(a.Counts))
	}
	return tip
}

func writeTimeFigure(actions []report.Action) Figure {
	return commitFigure("Time per commit", actions, chart.Millis, millis, func(a report.Action) *int64 { return a.DurationMS })
}

func writeVolumeFigure(actions []report.Action) Figure {
	return commitFigure("Bytes written per commit", actions, chart.Bytes, human.Bytes, func(a report.Action) *int64 {
		if a.Unread {
			return nil
		}
		return &a.BytesWritten
	})
}

// commitFigure draws one measure of the completed commits that have it, oldest first.
func commitFigure(title string, actions []report.Action, unit chart.Unit, format func(int64) string,
	measure func(report.Action) *int64) Figure {
	c := chart.Columns{
		Title: title + ", oldest first", Unit: unit,
		Keys: []chart.Key{{Look: chart.Solid, Label: "write"}, {Look: chart.Striped, Label: "compaction or clustering"}},
	}
	looks := map[string]chart.Look{
		"write": chart.Solid, "compaction": chart.Striped, "logcompaction": chart.Striped, "clustering": chart.Striped,
	}
	var values []int64
	for _, a := range actions {
		look, value := looks[kindOf(a)], measure(a)
		if look == "" || isPending(a) || value == nil {
			continue
		}
		column := chart.Column{Value: *value, Look: look, Tip: actionTip(a)}
		if at, ok := startOf(a); ok {
			column.Label = at.UTC().Format("Jan 2 15:04")
		}
		c.Columns, values = append(c.Columns, column), append(values, *value)
	}
	if len(values) == 0 {
		return Figure{}
	}
	slices.Sort(values)
	caption := human.Plural(len(values), "commit") + ": median " + format(values[(len(values)-1)/2]) + ", at most " +
		format(values[len(values)-1]) + "."
	if len(values) > chart.MostColumns {
		caption += " Each column is the highest of its neighbours."
	}
	return Figure{Title: title, Caption: caption, Chart: c}
}
