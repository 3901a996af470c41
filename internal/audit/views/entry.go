package views

import (
	"slices"
	"strings"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// Entry is a finding that is open or has just been resolved.
type Entry struct {
	ranking.Finding
	State string // its change, "unchecked" or "resolved"
}

// Entries returns the findings of a table: open, then unchecked, then resolved.
func Entries(t ranking.Table) []Entry {
	var all []Entry
	for _, f := range t.Findings {
		all = append(all, Entry{f, string(f.Change)})
	}
	for _, f := range t.Unchecked {
		all = append(all, Entry{f, string(ranking.Unchecked)})
	}
	for _, f := range t.Resolved {
		all = append(all, Entry{f, "resolved"})
	}
	return all
}

// Notable returns the entries that people are shown: all but info.
func Notable(t ranking.Table) []Entry {
	return slices.DeleteFunc(Entries(t), func(e Entry) bool { return e.Severity == report.SeverityInfo })
}

// Tag is the word before an entry, and empty for one that is as it was.
func (e Entry) Tag() string {
	switch {
	case e.Muted && e.State != "resolved":
		return "muted"
	case e.State == string(ranking.Same):
		return ""
	}
	return e.State
}

// Note is the sentence after an entry.
func (e Entry) Note() string {
	switch e.Tag() {
	case "muted":
		return e.MuteReason
	case "resolved":
		return ""
	case "unchecked":
		return "Found earlier, and could not be checked this time."
	}
	return e.Summary
}

// StatusWord is a status as people are shown it.
func StatusWord(s report.Status) string {
	if s == ranking.StatusError {
		return "unreadable"
	}
	return string(s)
}

// StatusOrder lists the statuses, worst first.
var StatusOrder = []report.Status{
	report.StatusCritical, ranking.StatusError, report.StatusWarning, report.StatusIncomplete, report.StatusHealthy,
}

// statusCounts counts tables by status, as in "12 tables: 1 critical, 11 healthy".
func statusCounts(tables []ranking.Table) string {
	counts := map[report.Status]int{}
	for _, t := range tables {
		counts[t.Status]++
	}
	var parts []string
	for _, status := range StatusOrder {
		if counts[status] > 0 {
			parts = append(parts, human.Count(counts[status])+" "+StatusWord(status))
		}
	}
	return strings.TrimSuffix(human.Plural(len(tables), "table")+": "+strings.Join(parts, ", "), ": ")
}

// sinceLastRun says in a sentence what changed, apart from muted and info findings.
func sinceLastRun(tables []ranking.Table, gone []string) string {
	counts, known := map[string]int{}, len(gone) > 0
	for _, t := range tables {
		for _, e := range Notable(t) {
			if !e.Muted {
				counts[e.State]++
			}
		}
		known = known || t.PreviousStatus != ""
		if t.NewlyUnreadable() {
			counts["newly unreadable"]++
		}
	}
	var parts []string
	for _, state := range []string{"new", "worse", "resolved", "newly unreadable"} {
		if counts[state] > 0 {
			parts = append(parts, human.Count(counts[state])+" "+state)
		}
	}
	if len(gone) > 0 {
		parts = append(parts, human.Plural(len(gone), "table")+" gone")
	}
	switch {
	case !known && counts["new"] > 0:
		return "There is no earlier run to compare with, so every finding is new."
	case !known && counts["newly unreadable"] == len(tables):
		return "Nothing was read that could be compared with an earlier run." // an earlier run may exist, if its root cannot be read now
	case !known:
		return "There is no earlier run to compare with."
	case len(parts) == 0:
		return "Nothing is new, worse or resolved since the last run."
	}
	return "Since the last run: " + strings.Join(parts, ", ") + "."
}

const interruptedNote = "The audit was interrupted, so tables are missing."

// TableNote says what could not be read of a table, if anything.
func TableNote(t ranking.Table) string {
	if t.Error == "" && !t.Complete {
		return "Part of the table could not be read."
	}
	return t.Error
}

func severalJobs(tables []ranking.Table) bool {
	return slices.ContainsFunc(tables, func(t ranking.Table) bool { return t.Job != tables[0].Job })
}
