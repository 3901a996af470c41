package facts

import (
	"regexp"
	"strings"
	"time"

	"hudidoctor/internal/hudi"
)

// Failure is an exception with its causes, and how often it was seen in one place.
type Failure struct {
	Origin FailureOrigin `json:"origin"`
	Kind   FailureKind   `json:"kind"`
	Chain  []Exception   `json:"chain"` // outermost first; never empty
	Count  int           `json:"count"` // tasks, for OriginTask
	// First and Last are zero when unknown. A log line without a zone is read as UTC and sets Unzoned.
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
	Unzoned bool      `json:"unzoned,omitempty"`
	// Level is the worst log level that it was seen at: FATAL, ERROR, WARN or INFO. It is empty for one that was
	// printed outside the logger, as an uncaught exception is.
	Level string `json:"level,omitempty" privacy:"constant"`
	// ID is that of the stage (for tasks too), job or SQL execution that Origin names.
	ID      int `json:"id"`
	Attempt int `json:"attempt,omitempty"` // of the stage
	// InWrite is true when a stack, before it was shortened, passed through Hudi's write path.
	InWrite bool `json:"in_write,omitempty"`

	// The rest is attributed.
	Owner   WorkOwner  `json:"owner,omitempty"`
	Phase   WritePhase `json:"phase,omitempty"`
	Instant string     `json:"instant,omitempty" privacy:"instant"` // the one that it names, or that was open and never completed
	// EndedWrite marks one failure for each failed write of this table. From logs alone the table may be unknown.
	EndedWrite bool `json:"ended_write,omitempty"`
	// Recovered says that a write to the table succeeded after a failure with EndedWrite.
	Recovered bool `json:"recovered,omitempty"`
}

// Root returns the innermost exception.
func (f *Failure) Root() *Exception { return &f.Chain[len(f.Chain)-1] }

// MissedFiles returns the names of the data files that a failure of the kind FailureMissingFile mentions.
func (f *Failure) MissedFiles() (names []string) {
	if f.Kind != FailureMissingFile {
		return nil
	}
	for _, e := range f.Chain {
		for _, word := range fileWord.FindAllString(e.Message, -1) {
			word = strings.TrimRight(word, ".")
			if IsDataFileName(word) {
				names = append(names, word)
			}
		}
	}
	return names
}

var (
	fileWord   = regexp.MustCompile(`[\w.-]+`)
	writeToken = regexp.MustCompile(`^\d+-\d+-\d+$`)
)

// IsDataFileName reports whether a word of a message is the name of a base or log file. It is stricter than a listing
// need be, since the word could be anything.
func IsDataFileName(word string) bool {
	f, ok := hudi.ParseDataFile(word)
	_, dated := hudi.WallClock(f.Instant)
	return ok && dated && writeToken.MatchString(f.Token) && fileWord.FindString(word) == word
}

// Exception is one link in a chain of causes.
type Exception struct {
	Class  string   `json:"class" privacy:"class"`            // empty where the engine gives only a reason
	Frames []string `json:"frames,omitempty" privacy:"frame"` // the top ones, as "a.b.C.method(C.java:12)"

	ExceptionText
}

// ExceptionText may quote cell values, keys and secrets.
type ExceptionText struct {
	Message string `json:"message,omitempty" privacy:"message"`
}

// FailureOrigin says where a failure was found.
type FailureOrigin string

// The origins.
const (
	OriginTask      FailureOrigin = "task"
	OriginStage     FailureOrigin = "stage" // only when its job has not failed
	OriginJob       FailureOrigin = "job"
	OriginExecution FailureOrigin = "execution"
	OriginFlink     FailureOrigin = "flink"
	OriginLog       FailureOrigin = "log"
)

// FailureKind is the sort of cause, which decides the remedy.
type FailureKind string

// The kinds.
const (
	FailureHeap           FailureKind = "out of memory"
	FailureContainer      FailureKind = "container memory limit"
	FailureKilled         FailureKind = "killed" // exit 137 and no more: likely memory
	FailureReleased       FailureKind = "released"
	FailurePreempted      FailureKind = "preempted" // decommissioning, spot loss, eviction
	FailureExecutorLost   FailureKind = "executor lost"
	FailureFetch          FailureKind = "fetch failed"
	FailureDiskFull       FailureKind = "disk full"
	FailureThrottling     FailureKind = "throttling"
	FailureConnectionPool FailureKind = "connection pool"
	FailureTableVersion   FailureKind = "table version"
	FailureMissingClass   FailureKind = "missing class"
	FailureConflict       FailureKind = "write conflict"
	FailureLock           FailureKind = "lock timeout"
	FailureSchema         FailureKind = "schema"
	FailureRecordKey      FailureKind = "record key" // or ordering field
	FailureConfig         FailureKind = "config"
	FailureMissingFile    FailureKind = "missing file"
	FailureCorruptFile    FailureKind = "corrupt file"
	FailureAccess         FailureKind = "access denied"
	FailureStorage        FailureKind = "storage"
	FailureInstantTimeout FailureKind = "instant timeout"
	FailureCheckpoint     FailureKind = "checkpoint"
	FailureCancelled      FailureKind = "cancelled"
	FailureJobCode        FailureKind = "job code" // or the rows that it gave Hudi
	FailureOther          FailureKind = "other"
)
