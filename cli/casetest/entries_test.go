package casetest

import (
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks/failures"
	"hudidoctor/internal/testutil/cases"
	"hudidoctor/reporter/report"
)

// entriesOf returns the entries of the catalogue of failures that a report's findings rest on.
func entriesOf(r *report.Report) (ids []string) {
	for _, f := range r.Findings {
		if id, ok := f.Evidence["entry"].(string); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// expectEntry requires that a case which proves an entry matches it and no other, with every slot filled, and that it says
// so if it proves the cure.
func expectEntry(t *testing.T, c cases.Case, r *report.Report) {
	t.Helper()
	for _, e := range failures.Entries() {
		if !slices.Contains(strings.Fields(e.Case), c.Name) {
			continue
		}
		if got := entriesOf(r); !slices.Equal(got, []string{e.ID}) {
			t.Errorf("the case is that of the entry %s, and matches %v", e.ID, got)
		}
		for _, f := range r.Findings {
			if f.Evidence["entry"] != e.ID {
				continue
			}
			if strings.Contains(f.Summary, " ?") || strings.Contains(f.Summary, "`?") {
				t.Errorf("a slot is not filled: %s", f.Summary)
			}
			sets := func(s report.Step) bool { return s.ID == "cure-failure" && s.Command != "" }
			if slices.ContainsFunc(f.Remedy, sets) && !slices.Contains(c.Proves, "cure-failure") {
				t.Errorf("the cure sets options, so the case must prove cure-failure")
			}
		}
	}
}
