package cases

import (
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// Upgrade is a job that scripts/upgrades moved from one release of Hudi to another.
type Upgrade struct {
	Name, Table string
	From, To    string
	Options     map[string]string
	AsIs        Outcome  `json:"as_is"`
	Followed    *Outcome // after the printed steps, if they were taken
}

// Outcome is what was seen after two writes with the new release. Rows are named by their roles in scripts/upgrades/tables.py,
// and compared with those that the old release gives.
type Outcome struct {
	Error       string
	ReadError   string   `json:"read_error"`
	ReadDiffers []string `json:"read_differs"` // before any write
	RowsDiffer  []string `json:"rows_differ"`
	Rows        int
	RowsWanted  int `json:"rows_wanted"`

	TableVersion  int  `json:"table_version"`
	TimelineMoved bool `json:"timeline_moved"`
	Compacted     bool // by the first write
	Indexes       []string
	MergeMode     string `json:"merge_mode"`
	Savepoints    int
	Readers       map[string]bool // whether each release read the same rows

	Steps        []string           // that were followed
	Options      map[string]*string // that they set, or took out
	PassesChecks bool               `json:"passes_checks"`
}

// Upgrades returns them all. Unpack(t, "upgrades", u.Table) has the table as it was before.
func Upgrades(t testing.TB) (all []Upgrade) {
	t.Helper()
	readJSON(t, fixture.Root("testdata", "upgrades", "record.json"), &all)
	return all
}
