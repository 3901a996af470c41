package checks_test

import (
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
)

// nearMiss is a healthy history, and the one change to it that trips a check.
type nearMiss struct {
	check, name string
	tell, tip   func(*lake)
}

var nearMisses []nearMiss

// nearly adds near misses. A test file calls it in a package-level declaration.
func nearly(more []nearMiss) []nearMiss { //nolint:unparam // a declaration needs a value
	nearMisses = append(nearMisses, more...)
	return more
}

// A near miss is a quiet story that a looser threshold of the check would flag, or one that is given with what tips it over.
func TestEveryCheckHasANearMiss(t *testing.T) {
	tipped := map[string]bool{}
	for _, miss := range nearMisses {
		before := spell(judge(t, story{tell: miss.tell}.facts()).Findings)
		after := spell(judge(t, story{tell: then(miss.tell, miss.tip)}.facts()).Findings)
		if before != quiet || !strings.Contains(after, miss.check) {
			t.Errorf("%s: found %q, and %q after the change that should trip %s", miss.name, before, after, miss.check)
		}
		tipped[miss.check] = true
	}
	var calm []*facts.Table
	for _, s := range stories {
		if s.finds == quiet {
			calm = append(calm, s.facts())
		}
	}
	for _, c := range checks.All {
		flags := func(threshold check.Threshold) bool { return flagsAny(t, c.ID, threshold, calm) }
		if !tipped[c.ID] && !slices.ContainsFunc(c.Thresholds, flags) {
			t.Errorf("no story is a near miss of %s", c.ID)
		}
	}
}

// flagsAny reports whether some value of a threshold makes its check fire on one of the tables.
func flagsAny(t *testing.T, id string, threshold check.Threshold, tables []*facts.Table) bool {
	others := slices.DeleteFunc(checks.IDs(), func(other string) bool { return other == id })
	return slices.ContainsFunc(extremes(threshold.Default), func(value string) bool {
		loose, err := checks.New(others, map[string]string{id + "." + threshold.Name: value})
		if err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(tables, func(table *facts.Table) bool { return len(loose.Judge(table).Findings) > 0 })
	})
}

func newestWrite(l *lake) *facts.Action {
	writes := l.Timeline.Completed(facts.KindWrite)
	return writes[len(writes)-1]
}

func unset(key string) func(*lake) { return func(l *lake) { delete(l.Writer.Config, key) } }

var _ = nearly([]nearMiss{
	{"table-properties-damaged", "hoodie.properties may not be read",
		func(l *lake) { l.Properties.Inferred = true }, func(l *lake) { l.Properties.Fault = "is missing" }},
	{"table-version-mismatch", "a 1.x writer that holds version 6",
		func(l *lake) { l.Writer.HudiVersion = "1.1.1"; l.given("hoodie.write.table.version=6") }, unset("hoodie.write.table.version")},
	{"missing-data-file", "a listing that missed folders",
		func(l *lake) { l.writes(12); l.Files.Partial = true },
		func(l *lake) { l.Files.Missing = fault(facts.FaultAbsent, newestWrite(l), true) }},
	{"invalid-data-file", "corrupt blocks that a failed write tore",
		func(l *lake) { l.failures(1); l.writes(5); l.done(facts.KindCompaction).Write.CorruptBlocks = 2 },
		func(l *lake) { l.Timeline.Active = l.Timeline.Active[1:] }},
	{"metadata-out-of-sync", "a metadata table that was built after the first writes",
		func(l *lake) { l.writes(5); l.withMetadata(); l.writes(5) },
		func(l *lake) { l.Metadata.Actions = slices.Delete(l.Metadata.Actions, 2, 3) }},
	{"duplicate-bucket-id", "two UUIDs that start alike", func(l *lake) { l.Files.Twins = twins }, (*lake).bucketed},
	{"duplicate-key-risk", "a key twice in an append-only table",
		func(l *lake) { l.writes(3, inserting); duplicates(l) }, func(l *lake) { l.writes(1) }},
	{"key-encoding-drift", "the complex generator with two fields",
		func(l *lake) { complexKey(l); l.Config["hoodie.table.recordkey.fields"] = "zq_a,zq_b" },
		func(l *lake) { l.Config["hoodie.table.recordkey.fields"] = "zq_a" }},
	{"schema-incompatible-change", "an int widened",
		func(l *lake) { schemas(l, "a:int", "a:long") }, func(l *lake) { schemas(l, "a:int") }},
	{"ignored-write-errors", "failed rows go to an error table",
		func(l *lake) { l.given("hoodie.errortable.enable=true"); l.writes(1, writing(facts.Write{Errors: 3})) },
		unset("hoodie.errortable.enable")},
	{"oversized-files", "a 2GB bucket was rewritten",
		func(l *lake) { l.bucketed(); l.Files.Oversized = top(1, someSlice) }, func(l *lake) { l.partitions(4, 2, 100*mb) }},
	{"index-mismatch", "an insert-only stream into 20GB",
		func(l *lake) { l.partitions(4, 50, 100*mb); l.Traces.Flink = true; l.writes(12, inserting) }, func(l *lake) { l.writes(1) }},
	{"speculation-enabled", "speculation in a reader",
		func(l *lake) { spark(l, "spark.speculation=true").Table = facts.TableWork{} },
		func(l *lake) { l.Engine.Table.MatchedBy = "path" }},
})
