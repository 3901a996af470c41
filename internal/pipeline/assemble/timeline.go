package assemble

import (
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/reporter/report"
)

// Timeline returns a raw report that holds only the given actions.
func Timeline(t *facts.Table, shown []*facts.Action, run Run) *report.Report {
	r := outline(t, run)
	r.MetaInfo = &report.MetaInfo{Actions: actions(shown)}
	return r
}

func actions(timeline []*facts.Action) []report.Action {
	rows := make([]report.Action, len(timeline))
	for i, a := range timeline {
		rows[i] = report.Action{
			Instant: a.Time, Action: string(a.Action), Kind: string(a.Kind), State: report.State(a.State.String()),
			Operation: a.Operation, RequestedAt: moment(a.Started), CompletedAt: moment(a.Ended), Counts: counts(a.Write),
			RowChange: rowCount(a.RowChange), RowsAfter: rowCount(a.RowsAfter), Undid: slices.Sorted(slices.Values(a.Undoes)),
			UndoneBy: a.UndoneBy, Unread: a.Unread, Archived: a.Archived,
		}
		if took, known := a.Duration(); known {
			rows[i].DurationMS = new(took.Milliseconds())
		}
	}
	return rows
}

func moment(t time.Time) *time.Time {
	if t.IsZero() || t.Year() > 9999 {
		return nil
	}
	return new(t.UTC().Truncate(time.Millisecond))
}

func counts(w *facts.Write) report.Counts {
	if w == nil {
		return report.Counts{}
	}
	return report.Counts{Inserts: w.Inserts, Updates: w.Updates, Deletes: w.Deletes, Errors: w.Errors, BytesWritten: w.Bytes}
}

func totals(timeline []*facts.Action) report.Totals {
	t := report.Totals{ByAction: map[string]report.ActionTotals{}}
	for _, a := range timeline {
		t.LastInstant = max(t.LastInstant, a.Time)
		if t.FirstInstant == "" || a.Time < t.FirstInstant {
			t.FirstInstant = a.Time
		}
		sum, c := t.ByAction[string(a.Action)], counts(a.Write)
		if a.Pending() {
			sum.Pending++
		} else {
			sum.Completed++
		}
		sum.Inserts, sum.Updates, sum.Deletes = sum.Inserts+c.Inserts, sum.Updates+c.Updates, sum.Deletes+c.Deletes
		sum.Errors, sum.BytesWritten = sum.Errors+c.Errors, sum.BytesWritten+c.BytesWritten
		t.ByAction[string(a.Action)] = sum
	}
	return t
}
