package report

import "time"

// EngineInfo is what the engine that writes the table says of its work.
type EngineInfo struct {
	// spark or flink; empty if there are only logs.
	Engine      string      `json:"engine" privacy:"constant"`
	Application Application `json:"application"`
	// Hudi's own artifacts on the class path.
	HudiJars []HudiJar `json:"hudi_jars"`
	// How the application's writes to this table were recognised: path, name or, from logs alone, instant. Empty if it shows none.
	MatchedBy string `json:"matched_by" privacy:"constant"`
	// Why this is not the whole application. With any, the totals are lower bounds.
	Gaps []string `json:"gaps" privacy:"text"`
	// This table's work in Spark, longest first.
	Phases []Phase `json:"phases"`
	// The same by instant, where the times allow, oldest first.
	Commits []CommitWork `json:"commits"`
	// How many older instants there are than the newest 1,000, which commits has.
	CommitsLeftOut int `json:"commits_left_out,omitempty"`
	// All of the application's work, by whose it is.
	Owners []OwnerWork `json:"owners"`
	// Exceptions from the engine and from logs. Repeats are counted, not listed.
	Failures  []Failure  `json:"failures"`
	Executors []Executor `json:"executors"`
	// Null unless the engine is Flink.
	Flink *FlinkJob `json:"flink"`
	// The sums of the stage attempts that engine_runtime_info has no room for, by status.
	StagesLeftOut []StageSum `json:"stages_left_out,omitempty"`
	// Spark: every stage attempt of the application, or the 5,000 that stand out. Flink: every vertex, sources first.
	Runtime []RuntimeInfo `json:"engine_runtime_info"`
}

// Application is one attempt of a Spark application, or a Flink job. It is empty if there are only logs.
type Application struct {
	ID        string `json:"id" privacy:"id"`
	Name      string `json:"name" privacy:"title"`
	AttemptID string `json:"attempt_id" privacy:"id"`
	IsLocal   bool   `json:"is_local"`
	// Of Spark or Flink.
	Version   string     `json:"version" privacy:"version"`
	StartedAt *time.Time `json:"started_at"`
	// Null while it runs, and when it died without saying so.
	EndedAt *time.Time `json:"ended_at"`
}

// HudiJar is one of Hudi's artifacts, as hudi-spark3.5-bundle_2.12.
type HudiJar struct {
	Artifact string `json:"artifact" privacy:"artifact"`
	// Without a vendor's suffix; empty if the file's name has none.
	Version string `json:"version" privacy:"version"`
}

// Work sums stage attempts.
type Work struct {
	Stages int `json:"stages"`
	// The time during which at least one of the stages ran.
	WallMS int64 `json:"wall_ms"`
	// Summed over tasks, like the next.
	ExecutorRunMS      int64 `json:"executor_run_ms"`
	GCMS               int64 `json:"gc_ms"`
	InputBytes         int64 `json:"input_bytes"`
	ShuffleReadBytes   int64 `json:"shuffle_read_bytes"`
	ShuffleWriteBytes  int64 `json:"shuffle_write_bytes"`
	MemoryBytesSpilled int64 `json:"memory_bytes_spilled"`
	DiskBytesSpilled   int64 `json:"disk_bytes_spilled"`
}

// Phase is the work of one part of a Hudi write or table service.
type Phase struct {
	// As "index lookup", "write" or "compaction". "unattributed" is this table's work that nothing places.
	Phase string `json:"phase" privacy:"constant"`
	// Its part of the wall time of all phases in the list, from 0 to 1.
	Share float64 `json:"share"`
	Work
}

// CommitWork is the work done while one instant was open.
type CommitWork struct {
	Instant string `json:"instant" privacy:"instant"`
	// From the commit, since Spark counts none of Hudi's output. Null if the instant is no completed commit.
	BytesWritten *int64  `json:"bytes_written"`
	Phases       []Phase `json:"phases"`
	Work
}

// OwnerWork is the work of one owner.
type OwnerWork struct {
	// "this table", "other table", "unknown table" (Hudi's work, for a table that nothing names) or "application".
	Owner string `json:"owner" privacy:"constant"`
	Work
}

// Failure is an exception with its causes, and how often it was seen in one place.
type Failure struct {
	// Where it was found: task, stage, job, execution, flink, log or plugin.
	Origin string `json:"origin" privacy:"constant"`
	// The id of the stage (for tasks too), job or SQL execution. Null for the other origins.
	ID *int `json:"id"`
	// The sort of cause, as "schema", "out of memory" or "write conflict".
	Kind  string `json:"kind" privacy:"constant"`
	Count int    `json:"count"`
	// Null, like the next, if unknown. A log line without a zone is taken to be in that of the table's instants.
	FirstAt *time.Time `json:"first_at"`
	LastAt  *time.Time `json:"last_at"`
	// As in owners; empty if unknown.
	Owner string `json:"owner" privacy:"constant"`
	Phase string `json:"phase" privacy:"constant"`
	// What was being done: write, read, catalog sync, SQL statement, table service, streaming batch or other.
	Doing string `json:"doing,omitempty" privacy:"constant"`
	// That of the write or the service that failed. Empty for a write that failed before it requested one.
	Instant string `json:"instant" privacy:"instant"`
	// True if it ended some work, and is the newest of its repeats. The others, and its tasks' and jobs', have false.
	Ended bool `json:"ended,omitempty"`
	// How often work ended in this way, by whichever source saw most.
	Repeats int `json:"repeats,omitempty"`
	// True for one failure of each failed call that was to write rows.
	EndedWrite bool `json:"ended_write"`
	// What became of those rows: committed, never begun, pending, rolled back or unknown.
	Rows         string `json:"rows,omitempty" privacy:"constant"`
	RolledBackBy string `json:"rolled_back_by,omitempty" privacy:"instant"`
	// True if it ended some work, and the same work has succeeded since.
	Recovered bool `json:"recovered"`
	// The first instant that shows it, if one does.
	RecoveredBy string `json:"recovered_by,omitempty" privacy:"instant"`
	// Outermost first; never empty.
	Chain []Exception `json:"chain"`
}

// Exception is one link in a chain of causes.
type Exception struct {
	// Empty where the engine gives only a reason.
	Class string `json:"class" privacy:"class"`
	// Known phrases and the table's own names stay. The rest is masked by shape, unless --keep-messages was given.
	Message string `json:"message" privacy:"message"`
	// The top of its stack. A failure that ended some work also has Hudi's deeper frames.
	Frames []string `json:"frames" privacy:"frame"`
}

// RuntimeInfo is a stage attempt, under the names of Spark's REST API, or a vertex, under those of Flink's.
type RuntimeInfo struct {
	// A stage's call site, or a vertex's operators.
	Name   string `json:"name" privacy:"text"`
	Status string `json:"status" privacy:"constant"`
	// As in owners.
	Owner string `json:"owner" privacy:"constant"`
	*Stage
	*Vertex
}
