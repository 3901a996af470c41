package report

import "time"

// Stage is what only a Spark stage attempt has. Times are in milliseconds unless they say otherwise.
type Stage struct {
	StageID   int `json:"stageId"`
	AttemptID int `json:"attemptId"`
	// The job that ran it, or -1 if Spark has dropped that job.
	JobID int `json:"jobId"`
	// The fixed words of Hudi's job label, which may be left over from an earlier step. Other labels are dropped.
	Description string `json:"description" privacy:"constant"`
	// As in phases; empty unless the stage is this table's.
	Phase string `json:"phase" privacy:"constant"`
	// The instant that it worked for, where the times allow.
	Instant string `json:"instant" privacy:"instant"`

	SubmissionTime        time.Time `json:"submissionTime,omitzero"`
	FirstTaskLaunchedTime time.Time `json:"firstTaskLaunchedTime,omitzero"`
	CompletionTime        time.Time `json:"completionTime,omitzero"`

	NumTasks            int64 `json:"numTasks"`
	NumCompleteTasks    int64 `json:"numCompleteTasks"`
	NumFailedTasks      int64 `json:"numFailedTasks"`
	NumKilledTasks      int64 `json:"numKilledTasks"`
	NumSpeculativeTasks int64 `json:"numSpeculativeTasks"`

	ExecutorRunTime int64 `json:"executorRunTime"`
	// In nanoseconds.
	ExecutorCPUTime     int64 `json:"executorCpuTime"`
	JVMGCTime           int64 `json:"jvmGcTime"`
	PeakExecutionMemory int64 `json:"peakExecutionMemory"`
	InputBytes          int64 `json:"inputBytes"`
	InputRecords        int64 `json:"inputRecords"`
	// Zero for Hudi's files: see bytes_written in commits.
	OutputBytes          int64 `json:"outputBytes"`
	OutputRecords        int64 `json:"outputRecords"`
	ShuffleReadBytes     int64 `json:"shuffleReadBytes"`
	ShuffleReadRecords   int64 `json:"shuffleReadRecords"`
	ShuffleFetchWaitTime int64 `json:"shuffleFetchWaitTime"`
	ShuffleWriteBytes    int64 `json:"shuffleWriteBytes"`
	ShuffleWriteRecords  int64 `json:"shuffleWriteRecords"`
	// In nanoseconds.
	ShuffleWriteTime   int64 `json:"shuffleWriteTime"`
	MemoryBytesSpilled int64 `json:"memoryBytesSpilled"`
	DiskBytesSpilled   int64 `json:"diskBytesSpilled"`

	// For stages that ran a minute or more, and for the ten with the most run time.
	TaskSummary *TaskSummary `json:"taskSummary,omitempty"`
}

// StageSum adds up stage attempts of one status.
type StageSum struct {
	Status string `json:"status" privacy:"constant"`
	Stages int    `json:"stages"`
	// Each count and metric of a stage, under its name there, from numTasks to diskBytesSpilled.
	Totals map[string]int64 `json:"totals" privacy:"constant"`
}

// TaskSummary describes the successful tasks of a stage. Each metric is ranked by itself.
type TaskSummary struct {
	ExecutorRunTime   Quantiles `json:"executorRunTime"`
	JVMGCTime         Quantiles `json:"jvmGcTime"`
	InputBytes        Quantiles `json:"inputBytes"`
	ShuffleReadBytes  Quantiles `json:"shuffleReadBytes"`
	ShuffleWriteBytes Quantiles `json:"shuffleWriteBytes"`
	DiskBytesSpilled  Quantiles `json:"diskBytesSpilled"`
}

// Quantiles is the spread of one metric over tasks.
type Quantiles struct {
	Min    int64 `json:"min"`
	P25    int64 `json:"p25"`
	Median int64 `json:"median"`
	P75    int64 `json:"p75"`
	P95    int64 `json:"p95"`
	Max    int64 `json:"max"`
}

// Executor is a live or dead Spark executor, or the driver, under the names of Spark's REST API.
type Executor struct {
	ID         string `json:"id" privacy:"id"`
	Host       string `json:"host" privacy:"name"`
	TotalCores int64  `json:"totalCores"`
	// For storage; not the heap.
	MaxMemory int64 `json:"maxMemory"`
	// Zero if Spark did not sample it.
	PeakHeapMemory int64 `json:"peakHeapMemory"`
	CompletedTasks int64 `json:"completedTasks"`
	FailedTasks    int64 `json:"failedTasks"`
	// In milliseconds, like the next.
	TotalDuration int64     `json:"totalDuration"`
	TotalGCTime   int64     `json:"totalGCTime"`
	AddTime       time.Time `json:"addTime,omitzero"`
	RemoveTime    time.Time `json:"removeTime,omitzero"`
	// Why it went away, as the kind of a failure. "released" and "preempted" are no fault of the job.
	Removal  string `json:"removal,omitempty" privacy:"constant"`
	ExitCode int    `json:"exitCode,omitempty"`
	// Masked like an exception's message.
	RemoveReason string `json:"removeReason,omitempty" privacy:"message"`
}
