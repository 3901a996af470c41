package facts

import (
	"time"

	"hudidoctor/internal/hudi"
)

// History is how much of the table's past is known, and what is kept of the actions that are older than
// Timeline.Archived. Its JSON is part of a bundle's digest.
type History struct {
	// Covered is set if every file of the archive was read, and none is lost between them.
	Covered bool `json:"covered"`
	// StartLost is set if the timeline itself shows that its first commits were deleted.
	StartLost bool `json:"start_lost,omitempty"`
	// NumbersSkipped is set if the archive's oldest file is not number 1, as after a merge or an expiry rule.
	NumbersSkipped bool `json:"numbers_skipped,omitempty"`
	// Complete is set if every commit since the table's first is known: the archive is covered, its start is not lost,
	// and a whole listing shows no file of a commit that is on no timeline.
	Complete bool `json:"-"`
	// Indexed is set if the metadata table's index has said which files should be there, in place of unknown commits.
	Indexed bool `json:"indexed,omitempty"`

	KnownFrom    string `json:"known_from" privacy:"instant"`              // from this instant on, every commit is known
	LastArchived string `json:"last_archived,omitempty" privacy:"instant"` // the newest commit that was read in the archive
	Deferred     bool   `json:"deferred,omitempty"`                        // the budget left some of the archive for a later run

	Older      map[hudi.Action]Totals `json:"older,omitempty" privacy:"word"`
	OlderFirst string                 `json:"older_first,omitempty" privacy:"instant"` // the oldest instant in Older

	// LongestPause is the longest time between two archived writes of the last weeks, from the write PausesFrom on.
	LongestPause time.Duration `json:"longest_pause_ns,omitempty"`
	PausesFrom   string        `json:"pauses_from,omitempty" privacy:"instant"`
}

// Totals sums up completed actions.
type Totals struct {
	Count   int64 `json:"count"`
	Inserts int64 `json:"inserts"`
	Updates int64 `json:"updates"`
	Deletes int64 `json:"deletes"`
	Errors  int64 `json:"errors"`
	Bytes   int64 `json:"bytes"`

	RowChange Rows `json:"row_change,omitzero"`
}

// Add counts an action, whose write may be nil.
func (t *Totals) Add(w *Write) {
	if t.Count == 0 {
		t.RowChange = Exactly(0)
	}
	t.Count++
	if w == nil {
		t.RowChange = Rows{}
	} else {
		t.RowChange = t.RowChange.Plus(w.OwnChange())
		t.Inserts, t.Updates, t.Deletes = t.Inserts+w.Inserts, t.Updates+w.Updates, t.Deletes+w.Deletes
		t.Errors, t.Bytes = t.Errors+w.Errors, t.Bytes+w.Bytes
	}
}
