package facts

import "hudidoctor/internal/privacy/safe"

// TracedFile is a file of the table that a stack trace names, with what was found on opening it.
type TracedFile struct {
	Path     string    `json:"path" privacy:"path"` // relative to the table
	Role     FileRole  `json:"role"`
	Metadata bool      `json:"metadata,omitempty"` // it is the metadata table's, and so are the instants below
	State    FileState `json:"state"`
	// How ends the sentence "The file is damaged: ...", or "The file was not read: ...". It quotes nothing of the content.
	How      safe.Text `json:"how,omitempty"`
	Size     int64     `json:"size,omitempty"`     // on storage
	Recorded int64     `json:"recorded,omitempty"` // by its commit; 0 if unknown

	// WrittenBy is the instant that wrote a data file, or that a timeline file belongs to. Committed says that it completed.
	WrittenBy string `json:"written_by,omitempty" privacy:"instant"`
	Committed bool   `json:"committed,omitempty"`
	// Live says that a snapshot query, or for a timeline file the active timeline, needs it now.
	Live bool `json:"live,omitempty"`
	// SupersededBy is the commit, compaction or replace commit since which no snapshot needs it.
	SupersededBy string `json:"superseded_by,omitempty" privacy:"instant"`
	// TakenBy is the clean, rollback or restore that deleted it, or else the replace commit that retired its group.
	TakenBy   string    `json:"taken_by,omitempty" privacy:"instant"`
	TakenKind FileTaker `json:"taken_kind,omitempty"`
}

// Faulty reports whether the file is there, and cannot be what Hudi wrote.
func (f *TracedFile) Faulty() bool {
	return f.State == FileEmpty || f.State == FileOtherSize || f.State == FileDamaged
}

// FaultDamaged is the fault of a log file or an HFile that a trace led to.
const FaultDamaged FaultKind = "damaged"

// FileRole is what a file is to the table, or to its metadata table.
type FileRole string

// The roles.
const (
	FileBase       FileRole = "base file" // an HFile, in the metadata table
	FileLog        FileRole = "log file"
	FileInstant    FileRole = "timeline file"
	FileProperties FileRole = "properties file"
)

// FileState is what is wrong with a file.
type FileState string

// The states.
const (
	FileSound     FileState = "sound" // as far as its structure shows
	FileAbsent    FileState = "absent"
	FileEmpty     FileState = "empty"
	FileOtherSize FileState = "other size" // than its commit recorded
	FileDamaged   FileState = "damaged"    // at the recorded size, or with none on record
	FileNotRead   FileState = "not read"
)

// FileTaker is the sort of action that took a file out of the table.
type FileTaker string

// The takers. A timeline file is TakenByArchival with no instant.
const (
	TakenByClean    FileTaker = "clean"
	TakenByRollback FileTaker = "rollback"
	TakenByRestore  FileTaker = "restore"
	TakenByReplace  FileTaker = "replace commit"
	TakenByArchival FileTaker = "archival"
)

// SafeValue implements safe.Value.
func (FileRole) SafeValue() {}

// SafeValue implements safe.Value.
func (FileState) SafeValue() {}

// SafeValue implements safe.Value.
func (FileTaker) SafeValue() {}
