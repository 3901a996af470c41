package facts

import (
	"slices"

	"hudidoctor/internal/hudi"
)

// Sighting is a table as an earlier report saw it. Its JSON is part of the cache and of a bundle.
type Sighting struct {
	LastCommit string `json:"last_commit" privacy:"instant"`
	Writes     int64  `json:"writes"` // at least
	Rows       Rows   `json:"rows"`
}

// Sighting returns what a later report needs to know of the table, and false if it has no commit.
func (t *Table) Sighting() (Sighting, bool) {
	commits := t.Timeline.Commits()
	if len(commits) == 0 {
		return Sighting{}, false
	}
	last := commits[len(commits)-1]
	return Sighting{last.Time, int64(len(t.Timeline.Completed(KindWrite))), last.RowsAfter}, true
}

// FirstCommit returns the commit that the table began with, or nil if it has none. It reports false if that is unknown.
func (t *Table) FirstCommit() (*Action, bool) {
	h, commits := &t.Timeline.History, t.Timeline.Commits()
	if t.Files == nil || t.Files.Partial || !t.KnowsFirstCommit() || len(h.Older) > 0 {
		return nil, false
	}
	if len(commits) == 0 {
		return nil, true
	}
	first := commits[0]
	_, dated := hudi.WallClock(first.Time)
	return first, dated && first.Write != nil && first.Write.ReplacedGroups == 0
}

// Replaces reports whether the table was made after one that a report saw in its place.
func (t *Table) Replaces(seen Sighting) bool {
	first, known := t.FirstCommit()
	if !known || !hudi.Digits(seen.LastCommit) || first != nil && first.Time <= seen.LastCommit {
		return false
	}
	explains := func(a *Action) bool { return a.Time == seen.LastCommit || slices.Contains(a.Undoes, seen.LastCommit) }
	return len(Select(t.Timeline.All(), explains)) == 0
}
