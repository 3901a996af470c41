package casetest

import (
	"regexp"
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
			if unfilled.MatchString(f.Summary) {
				t.Errorf("a slot is not filled: %s", f.Summary)
			}
			sets := func(s report.Step) bool { return s.ID == "cure-failure" && s.Command != "" }
			if slices.ContainsFunc(f.Remedy, sets) && !slices.Contains(c.Proves, "cure-failure") {
				t.Errorf("the cure sets options, so the case must prove cure-failure")
			}
		}
	}
}

// Without the table and the options, an entry that asks them gives way to another, and the answer must still be whole.
func TestATraceAloneIsAnswered(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, c := range cases.All(t) {
		proves := func(e *failures.Entry) bool { return slices.Contains(strings.Fields(e.Case), c.Name) }
		if !slices.ContainsFunc(failures.Entries(), proves) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			sick, _ := cases.Open(t, c.Name, c.Releases[0])
			r := reportOf(t, "report", "--logs", sick.Log)
			if !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return strings.HasSuffix(f.ID, "-failed") }) {
				t.Errorf("found only %v", alarms(r))
			}
			for _, f := range r.Findings {
				said := f.Summary + " " + f.Remedy[0].Action + " " + f.Remedy[0].Command
				t.Log(f.ID, f.Evidence["entry"], said)
				if unfilled.MatchString(said) {
					t.Errorf("a slot is not filled: %s", said)
				}
			}
		})
	}
}

var unfilled = regexp.MustCompile("[ `=]\\?")
