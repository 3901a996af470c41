package check

import (
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
)

// Table is what a check is given: the facts, and the values of its own thresholds.
type Table struct {
	*facts.Table
	Limits
}

// Cure makes the steps of a remedy for the table.
func (t Table) Cure() remedy.Table { return remedy.For(t.Table) }

// AtLeast reports whether the writer's release of Hudi, given or inferred, is this one or later.
func (t Table) AtLeast(major, minor int) bool {
	release, _ := t.Release()
	return release.AtLeast(major, minor)
}

// MinWrites is how many completed writes a table needs before its trends mean anything.
const MinWrites = 10

// Young reports whether the table has fewer writes than that.
func (t Table) Young() bool { return len(t.Timeline.Completed(facts.KindWrite)) < MinWrites }

// Writes returns the completed ingestion writes whose content is known, archived ones included, oldest first.
func (t Table) Writes() []*facts.Action {
	return measure.Where(t.Timeline.Completed(facts.KindWrite), func(a *facts.Action) bool { return a.Write != nil })
}
