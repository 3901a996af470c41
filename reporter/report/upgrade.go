package report

// Upgrade is what a move of the job to another release of Hudi would do. What would stop it, or change rows, is in findings.
type Upgrade struct {
	// The release that was asked about.
	To        string    `json:"to" privacy:"version"`
	Readiness Readiness `json:"readiness" privacy:"constant"`
	// The ids of the report's findings that are about the move.
	Findings []string `json:"findings" privacy:"constant"`
	// The checks of the move that lacked their input.
	NotChecked []NotChecked `json:"not_checked"`
	// The table's version afterwards, with the job's options as they are. Null if it is not known.
	TableVersion *int `json:"table_version"`
	// The oldest line of releases that opens that version, as "1.1.x".
	OldestReader *string `json:"oldest_reader" privacy:"constant"`
	// The partitions of the metadata table that the first write would build.
	NewIndexes []string `json:"new_indexes" privacy:"index"`
	// What changes rows or cost comes first.
	Changes []UpgradeChange `json:"changes"`
	Options []OptionChange  `json:"options"`
	// What to do, in order. Empty if there is no table.
	Steps []Step `json:"steps"`
}

// Readiness is blocked by a critical finding about the move, and at risk by a warning. Unknown means that nothing was found,
// but a check lacked its input.
type Readiness string

// The kinds of readiness.
const (
	UpgradeReady   Readiness = "ready"
	UpgradeUnknown Readiness = "unknown"
	UpgradeAtRisk  Readiness = "at_risk"
	UpgradeBlocked Readiness = "blocked"
)

// UpgradeChange is one thing that the move does.
type UpgradeChange struct {
	// The kind of change, such as "full-compaction".
	ID    string `json:"id" privacy:"constant"`
	About About  `json:"about" privacy:"constant"`
	Text  string `json:"text" privacy:"text"`
}

// About is what a change affects. Limits are those of the prediction itself.
type About string

// What a change can be about.
const (
	AboutRows    About = "rows"
	AboutDisk    About = "disk"
	AboutReaders About = "readers"
	AboutLimits  About = "limits"
)

// OptionChange is an option that means something else in the new release.
type OptionChange struct {
	Key    string     `json:"key" privacy:"key"`
	Change OptionFate `json:"change" privacy:"constant"`
	// The key of a renamed option. The old one is still read.
	NewKey string `json:"new_key,omitempty" privacy:"key"`
	// The default today.
	From string `json:"from,omitempty" privacy:"text"`
	// The default in the new release.
	To string `json:"to,omitempty" privacy:"text"`
}

// OptionFate says whether an option that the job sets is ignored or renamed, or one that it is not seen to set gets another default.
type OptionFate string

// The fates.
const (
	OptionIgnored OptionFate = "ignored"
	OptionRenamed OptionFate = "renamed"
	OptionDefault OptionFate = "default"
)
