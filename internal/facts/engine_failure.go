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
	// First and Last are zero when unknown. A log line without a zone sets Unzoned. It is read as UTC, until attribution has
	// moved it into the zone of the table's instants.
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
	// Suppressed are the first few exceptions that a link of the chain suppressed, and their causes, as they were printed.
	Suppressed []Exception `json:"suppressed,omitempty"`
	// Doing is the work that threw, by the stacks and by what the engine ran. It is the innermost: a sync or a clean inside a
	// write inside a streaming batch is DoingSync or DoingService. InStatement and InStream say what lay around it.
	Doing       FailedWork `json:"doing,omitempty"`
	InStatement bool       `json:"in_statement,omitempty"` // of SQL
	InStream    bool       `json:"in_stream,omitempty"`    // a streaming query, Hudi Streamer or a Flink job
	// InTask says that only a task's stack was seen, and not the driver's. Reached is how far a write had come, by its stack.
	InTask  bool       `json:"in_task,omitempty"`
	Reached WriteStep  `json:"reached,omitempty"`
	Log     LogContext `json:"-"` // attribution drops it

	// The rest is attributed, though a reader sets what the stack or the log alone shows.
	Owner WorkOwner  `json:"owner,omitempty"`
	Phase WritePhase `json:"phase,omitempty"` // for DoingService, which service
	// Instant is that of the work that failed, the last time that it did. It is empty for a read, and for a write that failed
	// before it requested one. An instant that a message merely mentions, as the one being rolled back, is not it.
	Instant string `json:"instant,omitempty" privacy:"instant"`
	// Ended marks a failure that ended a piece of work, of any sort, and of its repeats only the newest. It is false for a task
	// that was retried, for an exception that was only warned of, and for an Echo.
	Ended bool `json:"ended,omitempty"`
	// EndedWrite marks one failure for each failed call that was to write rows to this table, even if they were committed first:
	// see Rows. From logs alone the table may be unknown, and one failure stands for its repeats.
	EndedWrite bool `json:"ended_write,omitempty"`
	// Echo says that another failure stands for this one, as a statement's does for those of its job, its tasks and its log.
	Echo bool `json:"echo,omitempty"`
	// Repeats is how often work ended in this way, by whichever source saw most. If only tasks did, it counts their attempts.
	Repeats int `json:"repeats,omitempty"`
	// Rows is what became of the rows of the write, and RolledBackBy is the rollback or restore for RowsRolledBack, if it is known.
	Rows         RowsFate `json:"rows,omitempty"`
	RolledBackBy string   `json:"rolled_back_by,omitempty" privacy:"instant"`
	// Recovered says that the same work succeeded after the failure was last seen. RecoveredBy is the first instant that shows it,
	// and is empty if only the engine does. A later write shows nothing about a read or a sync.
	Recovered   bool   `json:"recovered,omitempty"`
	RecoveredBy string `json:"recovered_by,omitempty" privacy:"instant"`
	// Files are the table's files that the messages name, the innermost link's first.
	Files []TracedFile `json:"files,omitempty"`
}

// FailedWork is what was being done when an exception was thrown.
type FailedWork string

// The sorts of work. A write that SQL or a stream makes is DoingWrite once it has reached Hudi's writer.
const (
	DoingWrite     FailedWork = "write"
	DoingRead      FailedWork = "read"
	DoingSync      FailedWork = "catalog sync"
	DoingStatement FailedWork = "SQL statement"
	DoingService   FailedWork = "table service"
	DoingBatch     FailedWork = "streaming batch"
	DoingOther     FailedWork = "other"
)

// SafeValue implements safe.Value.
func (FailedWork) SafeValue() {}

// WriteStep is how far a write had come. It is empty where the stack does not tell.
type WriteStep string

// The steps.
const (
	BeforeInstant WriteStep = "before its instant"
	BeforeCommit  WriteStep = "before its commit" // and after it had requested its instant
	AfterCommit   WriteStep = "after its commit"
)

// SafeValue implements safe.Value.
func (WriteStep) SafeValue() {}

// LogContext is what the lines around a trace say of it.
type LogContext struct {
	// Place is the table that the process had opened last. It needs the level INFO.
	Place string `privacy:"location"`
	// Ahead is how far the log's times are ahead of its instants' wall clock. A line that requests an instant sets Compared.
	Ahead    time.Duration
	Compared bool
	// Untimed says that the trace was printed outside the logger, so the failure's time is only that of the record before it.
	// Next is the time of the record after it, if there is one, and Opened that of the log's first.
	Untimed      bool
	Next, Opened time.Time
	// Instants are those that its newest repeats name as their own, oldest first.
	Instants []string `privacy:"instant"`
}

// RowsFate is what the timeline says of the rows of a write that threw.
type RowsFate string

// The fates. It is empty for work that writes no rows, as a read or a service that runs alone.
const (
	RowsCommitted  RowsFate = "committed"   // Instant completed: the exception came after it, or a retry got past it
	RowsNeverBegun RowsFate = "never begun" // it failed before it requested an instant
	RowsPending    RowsFate = "pending"     // Instant is still requested or inflight
	RowsRolledBack RowsFate = "rolled back"
	RowsUnknown    RowsFate = "unknown" // there is no timeline, or nothing ties the failure to one of its instants
)

// SafeValue implements safe.Value.
func (RowsFate) SafeValue() {}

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

// TopFrames is how many of an exception's frames are kept whoever's they are.
const TopFrames = 12

// Exception is one link in a chain of causes.
type Exception struct {
	Class string `json:"class" privacy:"class"` // empty where the engine gives only a reason
	// Frames are innermost first, as "a.b.C.method(C.java:12)": the top TopFrames, and then Hudi's and the others that tell what
	// was being done, also those for which "... 23 more" stands.
	Frames []string `json:"frames,omitempty" privacy:"frame"`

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
