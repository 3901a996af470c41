package report

import "time"

// FlinkJob is the state of a Flink job.
type FlinkJob struct {
	// RUNNING, RESTARTING, FAILED and so on.
	State string `json:"state" privacy:"constant"`
	// True for a job whose input ends.
	Bounded bool `json:"bounded"`
	// When it last entered RUNNING, which is after its latest restart. Null if it never did.
	RunningSince *time.Time `json:"running_since"`
	Restarts     int64      `json:"restarts"`
	// True only when Flink said so.
	CheckpointingOff bool `json:"checkpointing_off"`
	// Null if checkpointing is off, or they could not be read.
	Checkpoints *Checkpoints `json:"checkpoints"`
}

// Checkpoints is a Flink job's checkpoint settings and record. Hudi commits when a checkpoint completes.
type Checkpoints struct {
	IntervalMS int64 `json:"interval_ms"`
	TimeoutMS  int64 `json:"timeout_ms"`
	Unaligned  bool  `json:"unaligned"`
	Completed  int64 `json:"completed"`
	Failed     int64 `json:"failed"`
	InProgress int64 `json:"in_progress"`
	Restored   int64 `json:"restored"`
	// Null if none has completed.
	LastCompletedAt *time.Time `json:"last_completed_at"`
	// Newest first, without savepoints. Flink keeps ten.
	History []Checkpoint `json:"history"`
}

// Checkpoint is one checkpoint of a Flink job.
type Checkpoint struct {
	ID int64 `json:"id"`
	// IN_PROGRESS, COMPLETED or FAILED.
	Status      string     `json:"status" privacy:"constant"`
	TriggeredAt *time.Time `json:"triggered_at"`
	DurationMS  int64      `json:"duration_ms"`
	StateBytes  int64      `json:"state_bytes"`
	// Why it failed, masked like an exception's message.
	Message string `json:"message" privacy:"message"`
}

// Vertex is what only a Flink vertex has. Times are in milliseconds, summed over subtasks since the latest restart.
type Vertex struct {
	// What Hudi's operators in it do, as "bucket assign", "write" or "compaction".
	Roles []string `json:"roles" privacy:"constant"`
	// The positions in engine_runtime_info of the vertices that feed it.
	Inputs          []int `json:"inputs"`
	Parallelism     int64 `json:"parallelism"`
	DurationMS      int64 `json:"duration"`
	ReadBytes       int64 `json:"read-bytes"`
	WriteBytes      int64 `json:"write-bytes"`
	ReadRecords     int64 `json:"read-records"`
	WriteRecords    int64 `json:"write-records"`
	BackPressuredMS int64 `json:"accumulated-backpressured-time"`
	BusyMS          int64 `json:"accumulated-busy-time"`
	IdleMS          int64 `json:"accumulated-idle-time"`
	// Over the subtasks of a vertex of Hudi's, like the next.
	MedianReadRecords int64 `json:"median_read_records,omitempty"`
	MaxReadRecords    int64 `json:"max_read_records,omitempty"`
	// Null if Flink had no sample, as for a vertex that is not running.
	Pressure *Pressure `json:"pressure"`
}

// Pressure is how the worst subtask of a vertex spent its recent time, in parts of 1.
type Pressure struct {
	BackPressured float64 `json:"back_pressured"`
	Busy          float64 `json:"busy"`
}
