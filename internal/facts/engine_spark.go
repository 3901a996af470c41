package facts

import (
	"cmp"
	"sort"
	"time"
)

// The states of stages, jobs and SQL executions, in Spark's words.
const (
	SparkPending   = "PENDING"   // stage
	SparkActive    = "ACTIVE"    // stage
	SparkComplete  = "COMPLETE"  // stage
	SparkSkipped   = "SKIPPED"   // stage
	SparkRunning   = "RUNNING"   // job, execution
	SparkSucceeded = "SUCCEEDED" // job, execution
	SparkFailed    = "FAILED"
	SparkUnknown   = "UNKNOWN"
)

// SparkStage is one stage attempt, under the names of Spark's REST API (org.apache.spark.status.api.v1.StageData).
// ExecutorCPUTime and ShuffleWriteTime are in nanoseconds, other times in milliseconds.
type SparkStage struct {
	StageID               int       `json:"stageId"`
	AttemptID             int       `json:"attemptId"`
	Status                string    `json:"status" privacy:"constant"`
	SubmissionTime        time.Time `json:"submissionTime,omitzero"`
	FirstTaskLaunchedTime time.Time `json:"firstTaskLaunchedTime,omitzero"`
	CompletionTime        time.Time `json:"completionTime,omitzero"`

	NumTasks            int64 `json:"numTasks"`
	NumCompleteTasks    int64 `json:"numCompleteTasks"`
	NumFailedTasks      int64 `json:"numFailedTasks"`
	NumKilledTasks      int64 `json:"numKilledTasks"`
	NumSpeculativeTasks int64 `json:"numSpeculativeTasks"` // REST has it from Spark 3.3

	ExecutorRunTime      int64 `json:"executorRunTime"`
	ExecutorCPUTime      int64 `json:"executorCpuTime"`
	JVMGCTime            int64 `json:"jvmGcTime"`
	PeakExecutionMemory  int64 `json:"peakExecutionMemory"`
	InputBytes           int64 `json:"inputBytes"`
	InputRecords         int64 `json:"inputRecords"`
	OutputBytes          int64 `json:"outputBytes"` // zero for Hudi's files
	OutputRecords        int64 `json:"outputRecords"`
	ShuffleReadBytes     int64 `json:"shuffleReadBytes"`
	ShuffleReadRecords   int64 `json:"shuffleReadRecords"`
	ShuffleFetchWaitTime int64 `json:"shuffleFetchWaitTime"`
	ShuffleWriteBytes    int64 `json:"shuffleWriteBytes"`
	ShuffleWriteRecords  int64 `json:"shuffleWriteRecords"`
	ShuffleWriteTime     int64 `json:"shuffleWriteTime"`
	MemoryBytesSpilled   int64 `json:"memoryBytesSpilled"`
	DiskBytesSpilled     int64 `json:"diskBytesSpilled"`

	// Tasks is set for stages that ran a minute or more, and for the ten with the most run time.
	Tasks *TaskQuantiles `json:"taskSummary,omitempty"`
	// JobID is the job that ran the stage, or -1 if that job is gone.
	JobID int `json:"jobId"`
	// Cores is the most executor cores that the application had at the stage's start or end.
	Cores int64 `json:"cores,omitempty"`
	// Activity is the fixed words of Hudi's label, as "Building workload profile". The label may be stale.
	Activity string   `json:"description,omitempty" privacy:"constant"`
	Site     CallSite `json:"callSite,omitzero"`
	// LabelPhase is the phase that the label names. Only attribution needs it.
	LabelPhase WritePhase `json:"-"`

	Owner   WorkOwner  `json:"owner,omitempty"`                     // attributed
	Phase   WritePhase `json:"phase,omitempty"`                     // attributed, for this table's stages
	Instant string     `json:"instant,omitempty" privacy:"instant"` // attributed

	StageText
}

// Wall is how long an ended stage ran.
func (s *SparkStage) Wall() time.Duration {
	if s.SubmissionTime.IsZero() || s.CompletionTime.Before(s.SubmissionTime) {
		return 0
	}
	return s.CompletionTime.Sub(s.SubmissionTime)
}

// StageText is a stage's call site, as "collect at Job.scala:12", and the table that Hudi's label names.
type StageText struct {
	Name       string `json:"name" privacy:"site"`
	LabelTable string `json:"labelTable,omitempty" privacy:"name"`
	LabelPath  string `json:"labelPath,omitempty" privacy:"location"`
}

// CallSite is what the stack that defined a stage shows. Unlike a label it cannot be stale.
type CallSite struct {
	// Hudi is true when Hudi's writer or one of its table services is on the stack.
	Hudi bool `json:"hudi,omitempty"`
	// Hidden is true when the stack says nothing: there is none, or a streaming query put its own in place.
	Hidden bool `json:"hidden,omitempty"`
	// FeedsMetadata is true for a stage that writes data files and streams their statuses to the metadata table.
	FeedsMetadata bool `json:"feedsMetadata,omitempty"`

	Phase WritePhase `json:"phase,omitempty"`
	Index string     `json:"index,omitempty" privacy:"word"`
}

// TaskQuantiles describes the successful tasks of a stage. Each metric is ranked by itself.
type TaskQuantiles struct {
	ExecutorRunTime   TaskSpread `json:"executorRunTime"`
	JVMGCTime         TaskSpread `json:"jvmGcTime"`
	InputBytes        TaskSpread `json:"inputBytes"`
	ShuffleReadBytes  TaskSpread `json:"shuffleReadBytes"`
	ShuffleWriteBytes TaskSpread `json:"shuffleWriteBytes"`
	DiskBytesSpilled  TaskSpread `json:"diskBytesSpilled"`
}

// TaskSpread is the quantiles of one metric.
type TaskSpread struct {
	Min    int64 `json:"min"`
	P25    int64 `json:"p25"`
	Median int64 `json:"median"`
	P75    int64 `json:"p75"`
	P95    int64 `json:"p95"`
	Max    int64 `json:"max"`
}

// SparkJob is one action.
type SparkJob struct {
	JobID          int       `json:"jobId"`
	Status         string    `json:"status" privacy:"constant"`
	SubmissionTime time.Time `json:"submissionTime,omitzero"`
	CompletionTime time.Time `json:"completionTime,omitzero"`
	StageIDs       []int     `json:"stageIds"`    // ascending, so the last one gives the job's result
	ExecutionID    int       `json:"executionId"` // -1 outside SQL

	Owner WorkOwner `json:"owner,omitempty"` // attributed
}

// SQLExecution is a query or command that wrote or read a Hudi table, or ran inside one that did.
type SQLExecution struct {
	ID     int       `json:"id"`
	Status string    `json:"status" privacy:"constant"` // SparkUnknown for one that ended before Spark 3.4, which does not say how
	Start  time.Time `json:"start,omitzero"`
	End    time.Time `json:"end,omitzero"`
	// Writes is true for a write to a Hudi table, and Service for a CALL of one of Hudi's procedures.
	Writes  bool `json:"writes,omitempty"`
	Service bool `json:"service,omitempty"`
	// OptionsCut is true if the plan shows only some of the write's options.
	OptionsCut bool `json:"options_cut,omitempty"`

	Owner WorkOwner `json:"owner,omitempty"` // attributed

	ExecutionText
}

// IsWrite reports whether x writes a Hudi table or runs one of its services. It is false for nil.
func (x *SQLExecution) IsWrite() bool { return x != nil && (x.Writes || x.Service) }

// ExecutionText is what was taken from a plan. Attribution drops Options, and Reads, once it has used them.
type ExecutionText struct {
	Table   string            `json:"table,omitempty" privacy:"name"`
	Path    string            `json:"path,omitempty" privacy:"location"`
	Options map[string]string `json:"options,omitempty" privacy:"config"`
	Reads   []string          `json:"reads,omitempty" privacy:"location"` // paths of the Hudi tables scanned
}

// SparkExecutor is a live or dead executor, or the driver (org.apache.spark.status.api.v1.ExecutorSummary).
type SparkExecutor struct {
	IsDriver       bool      `json:"isDriver,omitempty"`
	TotalCores     int64     `json:"totalCores"`
	MaxMemory      int64     `json:"maxMemory"` // for storage, not the heap
	PeakHeapMemory int64     `json:"peakHeapMemory,omitempty"`
	CompletedTasks int64     `json:"completedTasks"`
	FailedTasks    int64     `json:"failedTasks"`
	TotalDuration  int64     `json:"totalDuration"`
	TotalGCTime    int64     `json:"totalGCTime"`
	AddTime        time.Time `json:"addTime,omitzero"`
	RemoveTime     time.Time `json:"removeTime,omitzero"`
	// Removal is empty while the executor lives. FailureReleased and FailurePreempted are no fault of the job.
	Removal  FailureKind `json:"removal,omitempty"`
	ExitCode int         `json:"exitCode,omitempty"`

	ExecutorText
}

// ExecutorText names an executor, and has the reason for its removal, to be masked like an exception's message.
type ExecutorText struct {
	ID           string `json:"id" privacy:"id"`
	Host         string `json:"host,omitempty" privacy:"name"`
	RemoveReason string `json:"removeReason,omitempty" privacy:"message"`
}

// FindStage returns a stage attempt, or nil. Like the next two, it needs the order by id that the reader gives.
func (e *Engine) FindStage(id, attempt int) *SparkStage {
	at, found := sort.Find(len(e.Stages), func(i int) int {
		return cmp.Or(cmp.Compare(id, e.Stages[i].StageID), cmp.Compare(attempt, e.Stages[i].AttemptID))
	})
	if !found {
		return nil
	}
	return e.Stages[at]
}

// FindJob returns a job, or nil.
func (e *Engine) FindJob(id int) *SparkJob {
	return find(e.Jobs, func(j *SparkJob) int { return cmp.Compare(id, j.JobID) })
}

// FindExecution returns a SQL execution, or nil.
func (e *Engine) FindExecution(id int) *SQLExecution {
	return find(e.Executions, func(x *SQLExecution) int { return cmp.Compare(id, x.ID) })
}

func find[T any](sorted []T, compare func(*T) int) *T {
	if i, ok := sort.Find(len(sorted), func(i int) int { return compare(&sorted[i]) }); ok {
		return &sorted[i]
	}
	return nil
}
