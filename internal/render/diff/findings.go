package diff

import (
	"slices"

	"hudidoctor/reporter/report"
)

// Change is what became of a finding.
type Change string

// The changes. Unknown is a finding that the new report lacks, or rates lower, while its check could not run in full.
const (
	New     Change = "new"
	Worse   Change = "worse"
	Unknown Change = "unknown"
	Same    Change = "same"
	Better  Change = "better"
	Gone    Change = "gone"
)

var (
	changeOrder   = []Change{New, Worse, Unknown, Same, Better, Gone}
	severityOrder = []report.Severity{report.SeverityInfo, report.SeverityWarning, report.SeverityCritical}
)

// Finding is one check's finding in both reports. Old or New is null where that report has none.
type Finding struct {
	ID     string          `json:"id"`
	Change Change          `json:"change"`
	Old    *report.Finding `json:"old"`
	New    *report.Finding `json:"new"`
	// NotChecked is what the new report lacked for an unknown finding, or the old report for a new or worse one.
	NotChecked *report.NotChecked `json:"not_checked"`
}

func findings(before, after *report.Report) []Finding {
	all := []Finding{}
	for _, f := range slices.Concat(after.Findings, before.Findings) {
		if slices.ContainsFunc(all, func(seen Finding) bool { return seen.ID == f.ID }) {
			continue
		}
		c := Finding{ID: f.ID, Change: Same, Old: find(before, f.ID), New: find(after, f.ID)}
		switch rise := rank(c.New) - rank(c.Old); {
		case rise > 0:
			c.Change, c.NotChecked = Worse, missedBecause(before, after, f.ID)
			if c.Old == nil {
				c.Change = New
			}
		case rise < 0:
			c.Change, c.NotChecked = Better, missedBecause(after, before, f.ID)
			if c.NotChecked != nil {
				c.Change = Unknown
			} else if c.New == nil {
				c.Change = Gone
			}
		}
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b Finding) int {
		return slices.Index(changeOrder, a.Change) - slices.Index(changeOrder, b.Change)
	})
	return all
}

func find(r *report.Report, id string) *report.Finding {
	if at := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id }); at >= 0 {
		return &r.Findings[at]
	}
	return nil
}

func rank(f *report.Finding) int {
	if f == nil {
		return -2
	}
	return slices.Index(severityOrder, f.Severity)
}

// missedBecause returns why r may have missed a finding that finder has. An optional input that finder lacked too is no
// such reason, since the finding did not need it.
func missedBecause(r, finder *report.Report, id string) *report.NotChecked {
	for _, gap := range r.NotChecked {
		same := func(other report.NotChecked) bool {
			return other.ID == id && other.Flag == gap.Flag && SameGap(other, gap)
		}
		if gap.ID == id && (gap.Flag == "" || !slices.ContainsFunc(finder.NotChecked, same)) {
			return &gap
		}
	}
	return nil
}
