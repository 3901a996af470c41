package chart

import (
	"fmt"
	"html/template"
	"slices"
	"time"
)

// Lanes shows events on one time axis.
type Lanes struct {
	// Title says what the chart shows to those who cannot see it.
	Title    string
	From, To time.Time
	Groups   []LaneGroup
	Keys     []Key
	// End, if set, labels a rule at To.
	End string
}

// LaneGroup is lanes under a heading.
type LaneGroup struct {
	Label string
	Lanes []Lane
}

// Lane is one kind of event, oldest first.
type Lane struct {
	Label  string
	Events []Event
}

// Event is something that took place. One that looks Pending runs on to the end of the axis.
type Event struct {
	From, To time.Time
	Look     Look
	Tip      string
}

// grain is the distance, in percent, within which events of one look are drawn as one mark.
const grain = 0.4

type laneMark struct {
	Look     Look
	X, Width float64
	Tip      string
	others   int
}

// HTML draws the chart.
func (c Lanes) HTML() (template.HTML, error) {
	type row struct {
		Heading, Label string
		Count          string
		Marks          []laneMark
		// Open is the bar of the oldest pending event.
		Open *laneMark
	}
	var view struct {
		Title string
		Rows  []row
		Ticks []tick
		Keys  []Key
		Rule  *tick
	}
	margin := max(c.To.Sub(c.From)/80, time.Second)
	from, to := c.From.Add(-margin), c.To.Add(margin)
	end := percent(between(from, c.To), between(from, to))
	used := map[Look]bool{}
	for _, group := range c.Groups {
		heading := group.Label
		for _, lane := range group.Lanes {
			r := row{Heading: heading, Label: lane.Label, Count: Count.format(float64(len(lane.Events))), Marks: laneMarks(lane.Events, from, to)}
			for _, m := range r.Marks {
				used[m.Look] = true
				if m.Look == Pending && r.Open == nil {
					m.Width = round(max(end-m.X, 0))
					r.Open = &m
				}
			}
			view.Rows, heading = append(view.Rows, r), ""
		}
	}
	if c.End != "" {
		view.Rule = &tick{At: end, Label: c.End}
	}
	view.Title, view.Ticks, view.Keys = c.Title, timeTicks(from, to), usedKeys(c.Keys, used)
	return draw("lanes", view)
}

// laneMarks returns the marks in the order to draw them, with the shapes on top.
func laneMarks(events []Event, from, to time.Time) []laneMark {
	type slot struct {
		look Look
		at   int
	}
	var marks []laneMark
	taken, span := map[slot]int{}, between(from, to)
	for _, e := range events {
		x := percent(between(from, e.From), span)
		width := max(round(percent(between(from, e.To), span)-x), 0.01)
		s := slot{e.Look, int(x / grain)}
		if at, ok := taken[s]; ok {
			marks[at].others++
			marks[at].Width = max(marks[at].Width, round(x+width-marks[at].X))
			continue
		}
		taken[s], marks = len(marks), append(marks, laneMark{Look: e.Look, X: x, Width: width, Tip: e.Tip})
	}
	for i, m := range marks {
		if m.others > 0 {
			marks[i].Tip = fmt.Sprintf("%s\nand %d more just after", m.Tip, m.others)
		}
	}
	layer := map[Look]int{Cross: 1, Pending: 2}
	slices.SortStableFunc(marks, func(a, b laneMark) int { return layer[a.Look] - layer[b.Look] })
	return marks
}
