// Package checks judges a table's facts. Each check is a pure function, with no I/O and no clock of its own.
//
// To add one, write a Check value in a file of its own, list it in All, and give it a case that trips it and a near miss
// in the tests. Its text and evidence are built with package safe, which has every string declared as what it is.
package checks

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// Check is one rule, with its documentation.
type Check struct {
	ID         string      `json:"id"`
	Title      string      `json:"title"`
	Needs      Needs       `json:"needs"`
	Signal     string      `json:"fires_when"`
	Quiet      string      `json:"stays_quiet_for"`
	Remedy     string      `json:"remedy"`
	Causes     []string    `json:"may_be_caused_by,omitempty"` // the nearest first
	Thresholds []Threshold `json:"thresholds,omitempty"`

	run func(table) result
}

// Needs is what a check reads.
type Needs string

// The inputs of a check.
const (
	NeedsTable  Needs = "The table"
	NeedsEngine Needs = "Engine data"
	NeedsBoth   Needs = "The table; engine data adds to it"
)

// table is what a check is given: the facts, and the values of its own thresholds.
type table struct {
	*facts.Table
	limits
}

// steps is a remedy. Package remedy makes each of them.
type steps = remedy.Steps

func (t table) cure() remedy.Table { return remedy.For(t.Table) }

func (t table) atLeast(major, minor int) bool {
	release, _ := t.Release()
	return release.AtLeast(major, minor)
}

// result is a check's answer. Both parts are nil for a table that passes.
type result struct {
	finding *finding
	gap     *gap
}

// finding is a finding with what links it to others.
type finding struct {
	ID               string
	Severity         report.Severity
	Confidence       report.Confidence
	Subject, Summary safe.Text
	Consequence      safe.Text
	Evidence         evidence
	Remedy           steps
	CausedBy         *string

	since    time.Time // when the trouble began; zero if that is unknown
	instants []string  // the instants that it is about
	blames   []string  // the instants that explain it, likeliest first; if set, only a finding about one is its cause
	because  []string  // if set, only these of its check's causes can explain it
	alone    bool      // no other finding explains it
	harmless bool      // it explains no other

	criticalIfBlocking bool // it becomes critical if it causes another
}

// evidence is what was measured, by name. A string in it is a safe.Text or a safe.Value, or else is never posted.
type evidence = map[safe.Text]any

// gap is why a check, or a part of it, could not run.
type gap struct{ reason, flag safe.Text }

func found(f finding) result { return result{finding: &f} }

func notChecked(g *gap) result { return result{gap: g} }

// or adds a gap to a result that has none.
func (r result) or(g *gap) result {
	if r.gap == nil {
		r.gap = g
	}
	return r
}

// The gaps that several checks share.
var (
	noEngine     = &gap{"needs engine data", "--spark, --event-log, --flink or --logs"}
	noListing    = &gap{"needs a listing of the table's files", "--listing-file"}
	noStorage    = &gap{"needs a listing of storage, not of the metadata table", "--listing storage"}
	partial      = &gap{"part of the table could not be read", ""}
	noTraces     = &gap{"part of .hoodie could not be listed", ""}
	noContent    = &gap{"some instants could not be read", ""}
	noConfig     = &gap{"needs the writer's config", "--props"}
	noProperties = &gap{"hoodie.properties could not be read", ""}
	noKeys       = &gap{"needs a sample of record keys", "--sample-keys"}
)

// needFiles returns why the live files are not all known, or nil.
func (t table) needFiles() *gap {
	switch {
	case t.Files == nil && !t.Collection.FilesAsked:
		return &gap{noListing.reason, "--data-info"}
	case t.Files == nil && (t.Collection.OnlyMeta() || len(t.Collection.Problems) == 0):
		return noListing
	case t.Files == nil, t.Files.Partial:
		return partial
	}
	return nil
}

// needStorage is needFiles for a check that also looks at the files which the metadata table does not know.
func (t table) needStorage() *gap {
	if t.Files != nil && t.Files.Source == facts.ListedMetadata {
		return noStorage
	}
	return t.needFiles()
}

// needContent returns why the content of the active instants of the given kinds is not all known, or nil.
func (t table) needContent(kinds ...facts.Kind) *gap {
	for _, a := range t.Timeline.Active {
		if a.Unread && slices.Contains(kinds, a.Kind) {
			return noContent
		}
	}
	return nil
}

// needProperties returns why the table's keys, partitions and indexes are not known, or nil.
func (t table) needProperties() *gap {
	if t.Properties.Inferred {
		return noProperties
	}
	return nil
}

// minWrites is how many completed writes a table needs before its trends mean anything.
const minWrites = 10

func (t table) young() bool { return len(t.Timeline.Completed(facts.KindWrite)) < minWrites }
