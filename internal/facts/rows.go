package facts

import (
	"slices"

	"hudidoctor/internal/hudi"
)

// Precision says how well a number of rows is known.
type Precision uint8

// The precisions, worst first.
const (
	Uncounted Precision = iota
	Estimated
	Exact
)

// Rows is a number of rows, or a change in one. The zero value is unknown.
type Rows struct {
	Count     int64     `json:"count"`
	Precision Precision `json:"precision"`
}

// Exactly returns a number of rows that is certain.
func Exactly(n int64) Rows { return Rows{n, Exact} }

// Known reports whether there is a number at all.
func (r Rows) Known() bool { return r.Precision != Uncounted }

// Exact reports whether a query would give just this number.
func (r Rows) Exact() bool { return r.Precision == Exact }

// AtBest lowers the precision.
func (r Rows) AtBest(p Precision) Rows {
	r.Precision = min(r.Precision, p)
	if !r.Known() {
		return Rows{}
	}
	return r
}

// Plus returns a sum, which is as precise as the worse of its parts.
func (r Rows) Plus(other Rows) Rows {
	return Rows{r.Count + other.Count, r.Precision}.AtBest(other.Precision)
}

// Minus is Plus for a difference.
func (r Rows) Minus(other Rows) Rows { return r.Plus(Rows{-other.Count, other.Precision}) }

// NotNegative is for the rows that something holds, of which an estimate can fall below zero.
func (r Rows) NotNegative() Rows {
	if r.Count < 0 {
		return Rows{0, Estimated}
	}
	return r
}

// LiveRows is what the write stats say of the live files. Its JSON is part of a bundle's digest.
type LiveRows struct {
	Rows     Rows `json:"rows"`      // that a snapshot query gives
	BaseRows Rows `json:"base_rows"` // that a read-optimized query gives

	InLogs    int64  `json:"in_logs,omitempty"`                      // the inserts, updates and deletes that only logs hold
	OldestLog string `json:"oldest_log,omitempty" privacy:"instant"` // the oldest commit among those
}

// OwnChange returns by how much a commit's content says that it changed the table's rows.
func (w *Write) OwnChange() Rows { return w.Added.Minus(w.Replaced) }

// RowsBefore returns the rows that the table had before a commit.
func (a *Action) RowsBefore() Rows { return a.RowsAfter.Minus(a.RowChange).NotNegative() }

// Overwrites reports whether the action is a write that replaces file groups: an overwrite, or a drop of partitions.
func (a *Action) Overwrites() bool {
	return a.Kind == KindWrite && a.Action == hudi.ActionReplaceCommit
}

// WritesUpserts reports whether any write that was read is an upsert. Unlike TakesUpserts, it goes by the operation alone.
func (t *Table) WritesUpserts() bool {
	return slices.ContainsFunc(t.Timeline.Completed(KindWrite), func(a *Action) bool { return a.Does("UPSERT") })
}

// MarkUndone sets UndoneBy on each write that is completed although a rollback has undone it.
//
// A table service and a bootstrap are run again under the same instant after a rollback, and a program of the user's own
// may do that too. Such a commit has its requested and inflight files, which the rollback had deleted.
func (t *Timeline) MarkUndone() {
	rollbacks := map[string]string{}
	for _, rollback := range t.Completed(KindRollback) {
		for _, target := range rollback.Undoes {
			rollbacks[target] = rollback.Time
		}
	}
	for a := range t.All() {
		if by := rollbacks[a.Time]; by != "" && a.Kind == KindWrite && a.Write != nil {
			_, dated := hudi.WallClock(a.Time)
			if ranAgain := a.Files[hudi.Requested].Name != "" && a.Files[hudi.Inflight].Name != ""; dated && !ranAgain {
				a.UndoneBy = by
			}
		}
	}
}

// CountRows sets RowChange and RowsAfter on the commits.
//
// The changes are added up from the table's first commit, and taken back from each point at which the rows are known by
// other means: an overwrite of the whole table, and the live files. Each figure comes from the side that knows it better.
func (t *Table) CountRows() {
	commits := t.Timeline.Commits()
	for _, a := range commits {
		a.RowChange, a.RowsAfter = Rows{}, Rows{}
		switch {
		case a.UndoneBy != "", a.Kind != KindWrite:
			a.RowChange = Exactly(0)
		case a.Write != nil:
			a.RowChange = a.Write.OwnChange()
		}
	}
	commits, start := t.unbrokenCommits(commits)
	rows, from := start, 0
	for i, a := range commits {
		rows = rows.Plus(a.RowChange)
		a.RowsAfter = rows
		var known Rows
		if i == len(commits)-1 && t.Files != nil && !t.Files.Partial && t.Files.Missing.Count == 0 { // no commit took those
			known = t.Files.Rows
		}
		if !known.Known() && a.Does("INSERT_OVERWRITE_TABLE") && a.Write != nil && a.UndoneBy == "" {
			known = a.Write.Added
		}
		if known.Known() {
			t.settle(commits[from:i+1], start, known)
			rows, start, from = known, known, i+1
		}
	}
	for _, a := range commits {
		a.RowsAfter = a.RowsAfter.NotNegative()
	}
}

// unbrokenCommits returns the newest commits, among which none is unknown, and the rows that the table had before them.
func (t *Table) unbrokenCommits(commits []*Action) ([]*Action, Rows) {
	h, from, rows := &t.Timeline.History, "", Exactly(0)
	if len(h.Older) > 0 && len(t.Timeline.Archived) > 0 {
		from = t.Timeline.Archived[0].Time
	}
	for action, older := range h.Older {
		if action.WritesData() {
			rows = rows.Plus(older.RowChange)
		}
	}
	if !h.Covered {
		from = max(from, h.KnownFrom)
	}
	first := slices.IndexFunc(commits, func(a *Action) bool { return a.Time >= from })
	if first != 0 || !t.KnowsFirstCommit() {
		rows = Rows{}
	}
	if first < 0 {
		return nil, rows
	}
	return commits[first:], rows
}

// KnowsFirstCommit reports whether nothing shows that commits are unread or lost.
func (t *Table) KnowsFirstCommit() bool {
	h := &t.Timeline.History
	return h.Covered && !h.StartLost && (t.Files == nil || t.Files.OfUnknownCommits+t.Files.MaybeOrphans == 0)
}

// settle brings commits, whose changes have been added up from start, into line with the rows that are known after them.
func (t *Table) settle(commits []*Action, start, end Rows) {
	last := commits[len(commits)-1]
	sum := last.RowsAfter
	for _, a := range commits {
		switch {
		case !sum.Known():
		case sum.Count == end.Count && end.Exact() && t.Config.Type() != hudi.MergeOnRead:
			// Without logs, the stats can err only by counting too many deletes. So if the sum is right, each part is.
			a.RowChange.Precision, a.RowsAfter.Precision = Exact, Exact
		case sum.Count != end.Count && sum.Exact():
			a.RowsAfter = a.RowsAfter.AtBest(Estimated)
			if end.Exact() {
				a.RowChange = a.RowChange.AtBest(Estimated)
			}
		}
	}
	rows := end
	for i, a := range slices.Backward(commits) {
		if a == last || rows.Precision >= a.RowsAfter.Precision {
			a.RowsAfter = rows
		}
		before := start
		if i > 0 {
			before = commits[i-1].RowsAfter
		}
		if change := a.RowsAfter.Minus(before); change.Precision > a.RowChange.Precision {
			a.RowChange = change
		}
		rows = a.RowsAfter.Minus(a.RowChange)
	}
}
