package report

import "time"

// Rows is a number of rows, or a change in one, from the commits' write statistics.
type Rows struct {
	Count int64 `json:"count"`
	// False for an estimate, as where log files wait for a compaction.
	Exact bool `json:"exact"`
}

// ReadOptimized is what a query of the base files alone gives on a merge-on-read table.
type ReadOptimized struct {
	Rows Rows `json:"rows"`
	// The inserts, updates and deletes that only log files hold.
	ChangesMissed int64 `json:"changes_missed"`
	// The oldest commit among those. Null if there is none.
	MissedSince *string `json:"missed_since" privacy:"instant"`
}

// Reach is how far back the table's history can still be used.
type Reach struct {
	// The oldest commit that a time travel can read, and that an incremental query can start from.
	Queries PastCommit `json:"queries"`
	// The oldest savepoint. Null if there is none.
	Restore *PastCommit `json:"restore"`
}

// PastCommit is a commit, with when it was requested.
type PastCommit struct {
	Instant string `json:"instant" privacy:"instant"`
	// Null where it cannot be known.
	At *time.Time `json:"at"`
}
