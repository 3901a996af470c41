package chart

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
)

// Columns is a series of values, left to right.
type Columns struct {
	// Title says what the chart shows to those who cannot see it.
	Title   string
	Unit    Unit
	Columns []Column
	Keys    []Key
	// Bins puts each label at its column's left edge, as in a histogram.
	Bins bool
	// Rule is upright, and counts in columns from the left edge.
	Rule *Rule
}

// Column is one value. Tip is its tooltip, and Label may be shown on the axis.
type Column struct {
	Value      int64
	Look       Look
	Label, Tip string
}

// In pixels.
const (
	plotTop    = 22
	plotHeight = 140
)

// MostColumns is how many columns are drawn. With more, each stands for a run of neighbours and shows the highest.
const MostColumns = 120

// HTML draws the chart.
func (c Columns) HTML() (template.HTML, error) {
	type mark struct {
		Column
		Slot, X, Y, Height float64
	}
	var view struct {
		Title           string
		Slot, Width     float64
		Marks           []mark
		Levels, Labels  []tick
		Keys            []Key
		Rule            *tick
		RuleLabelBefore bool
	}
	columns := thin(c.Columns)
	var peak int64
	for _, column := range columns {
		peak = max(peak, column.Value)
	}
	top, levels := c.Unit.axis(float64(peak))
	for _, level := range levels {
		level.At = round(plotTop + plotHeight*(1-level.At/100))
		view.Levels = append(view.Levels, level)
	}

	slots := float64(max(len(columns), 1))
	width := min(0.8/slots, 0.08)
	view.Title, view.Slot, view.Width = c.Title, percent(1, slots), percent(width, 1)
	used, every := map[Look]bool{}, (len(columns)+3)/4
	first := every / 2
	if c.Bins {
		every, first = len(columns)/7+1, 0
	}
	for i, column := range columns {
		middle := (float64(i) + 0.5) / slots
		height := round(plotHeight * percent(float64(column.Value), top) / 100)
		if column.Value > 0 {
			height, used[column.Look] = max(height, 1.5), true
		}
		view.Marks = append(view.Marks, mark{
			column, percent(float64(i), slots), percent(middle-width/2, 1), round(plotTop + plotHeight - height), height,
		})
		if i%every == first {
			if c.Bins {
				middle = float64(i) / slots
			}
			view.Labels = append(view.Labels, tick{percent(middle, 1), column.Label, i/every%2 == 1})
		}
	}
	if c.Rule != nil {
		view.Rule = &tick{At: percent(c.Rule.At, float64(len(c.Columns))), Label: c.Rule.Label}
		view.RuleLabelBefore = view.Rule.At > 50
	}
	view.Keys = usedKeys(c.Keys, used)
	return draw("columns", view)
}

func thin(columns []Column) []Column {
	if len(columns) <= MostColumns {
		return columns
	}
	var kept []Column
	for run := range slices.Chunk(columns, (len(columns)+MostColumns-1)/MostColumns) {
		highest := slices.MaxFunc(run, func(a, b Column) int { return cmp.Compare(a.Value, b.Value) })
		highest.Label, highest.Tip = run[0].Label, fmt.Sprintf("%s\nThe highest of %d", highest.Tip, len(run))
		kept = append(kept, highest)
	}
	return kept
}
