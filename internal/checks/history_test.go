package checks_test

import (
	"slices"
	"testing"

	"hudidoctor/internal/facts"
)

func TestChecksThatNeedHistorySayWhenTheyLackIt(t *testing.T) {
	const invalid, missing, orphan, replaced = "invalid-data-file", "missing-data-file", "orphan-files", "replaced-files-not-cleaned"
	for name, c := range map[string]struct {
		history    facts.History
		files      func(*facts.Files)
		notChecked []string
	}{
		"all is known":                {history: facts.History{Covered: true}},
		"the budget ended":            {history: facts.History{Deferred: true}, notChecked: []string{invalid, missing, orphan, replaced}},
		"the metadata table answered": {history: facts.History{Deferred: true, Indexed: true}, notChecked: []string{invalid, orphan, replaced}},
		"the start was deleted":       {history: facts.History{Covered: true, StartLost: true}, notChecked: []string{missing, replaced}},
		"files behind a savepoint": {
			history: facts.History{Covered: true}, files: func(f *facts.Files) { f.MaybeOrphans = 1 },
			notChecked: []string{invalid, missing, orphan, replaced},
		},
		"files that have outlived their commits": {
			history: facts.History{Covered: true, Indexed: true}, files: func(f *facts.Files) { f.OfUnknownCommits = 1 },
			notChecked: []string{invalid, orphan, replaced},
		},
	} {
		l := newLake()
		l.writes(12)
		l.Keys, l.Timeline.History = (&facts.Keys{}), c.history
		if c.files != nil {
			c.files(l.Files)
		}
		var got []string
		for _, gap := range judge(t, l.facts()).NotChecked {
			if slices.Contains([]string{invalid, missing, orphan, replaced}, gap.ID) {
				got = append(got, gap.ID)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, c.notChecked) {
			t.Errorf("%s: %v are not checked", name, got)
		}
	}
}
