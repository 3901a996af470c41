package facts

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// FlinkJob is one job on a Flink cluster.
type FlinkJob struct {
	State string `json:"state" privacy:"constant"` // RUNNING, RESTARTING, FAILED and so on
	// Bounded is true for a batch job, and for one with an operator that Hudi adds only to bounded input.
	Bounded bool      `json:"bounded"`
	Now     time.Time `json:"now,omitzero"` // by the cluster's clock
	// RunningSince is when the job last entered RUNNING, which is after its latest restart.
	RunningSince time.Time `json:"running_since,omitzero"`
	Restarts     int64     `json:"restarts"`

	Vertices []FlinkVertex `json:"vertices"` // sources first
	// CheckpointingOff is true only when Flink said so. Checkpoints is nil then, and when they could not be read.
	CheckpointingOff bool              `json:"checkpointing_off"`
	Checkpoints      *FlinkCheckpoints `json:"checkpoints,omitempty"`
}

// FlinkRole is what a Hudi operator does.
type FlinkRole string

// The roles.
const (
	RoleConvert    FlinkRole = "convert"
	RoleBootstrap  FlinkRole = "index bootstrap"
	RoleAssign     FlinkRole = "bucket assign"
	RoleSort       FlinkRole = "sort"
	RoleWrite      FlinkRole = "write"
	RoleIndexWrite FlinkRole = "index write"
	RoleCompaction FlinkRole = "compaction"
	RoleClustering FlinkRole = "clustering"
	RoleClean      FlinkRole = "clean"
)

// FlinkVertex is a chain of operators. What a report shows of it is declared in report.Vertex, whose Inputs are positions
// in FlinkJob.Vertices.
type FlinkVertex struct {
	report.Vertex
	Operators []string    `json:"operators,omitempty" privacy:"constant"` // Hudi's among them, as "stream_write"
	Roles     []FlinkRole `json:"roles,omitempty"`                        // it hides the untyped Vertex.Roles
	Status    string      `json:"status" privacy:"constant"`

	Owner WorkOwner `json:"owner,omitempty"` // attributed
	// FeedsWriter is true upstream of this table's writer. Attributed.
	FeedsWriter bool `json:"feeds_writer,omitempty"`

	VertexText
}

// VertexText names a vertex by its operators, without the expressions that Flink SQL puts in their names.
type VertexText struct {
	Name   string   `json:"name" privacy:"secret"`
	Tables []string `json:"tables,omitempty" privacy:"table"` // that it writes, as "table" or "database.table"
}

// FlinkPressure is the share of recent time, from 0 to 1, of the worst subtask.
type FlinkPressure = report.Pressure

// FlinkCheckpoints is a job's checkpoint settings and record. Hudi commits when a checkpoint completes.
type FlinkCheckpoints struct {
	IntervalMs        int64 `json:"interval_ms"`
	TimeoutMs         int64 `json:"timeout_ms"`
	MinPauseMs        int64 `json:"min_pause_ms"`
	MaxConcurrent     int64 `json:"max_concurrent"`
	TolerableFailures int64 `json:"tolerable_failures"`
	Unaligned         bool  `json:"unaligned"`

	Completed     int64             `json:"completed"`
	Failed        int64             `json:"failed"`
	InProgress    int64             `json:"in_progress"`
	Restored      int64             `json:"restored"`
	LastCompleted time.Time         `json:"last_completed,omitzero"`
	History       []FlinkCheckpoint `json:"history"` // newest first, without savepoints; Flink keeps ten
}

// FlinkCheckpoint is one checkpoint.
type FlinkCheckpoint struct {
	ID         int64     `json:"id"`
	Status     string    `json:"status" privacy:"constant"` // IN_PROGRESS, COMPLETED or FAILED
	Triggered  time.Time `json:"triggered,omitzero"`
	DurationMs int64     `json:"duration_ms"`
	StateBytes int64     `json:"state_bytes"`

	ExceptionText // why it failed
}

var flinkOperators = []string{
	"Source", "Sink", "Map", "Flat Map", "Filter", "Process", "KeyedProcess", "Timestamps/Watermarks", "Calc", "Correlate", "Join",
	"LookupJoin", "Rank", "Deduplicate", "GroupAggregate", "ChangelogNormalize", "DropUpdateBefore", "ConstraintEnforcer",
	"NotNullEnforcer", "SinkMaterializer", "MiniBatchAssigner", "WatermarkAssigner", "Custom Source", "Writer", "Committer",
}

// SafeName returns the vertex's name, of which only the names that Flink and Hudi give their operators are safe.
func (v *FlinkVertex) SafeName() safe.Text {
	return declareParts(v.Name, " -> ", func(branches string) safe.Text {
		return declareParts(branches, ", ", func(operator string) safe.Text {
			return declareParts(operator, ": ", func(word string) safe.Text {
				if slices.Contains(flinkOperators, word) || slices.Contains(v.Operators, word) {
					return safe.Of(operatorName(word))
				}
				return declareParts(word, ".", safe.Name)
			})
		})
	})
}

// operatorName is one of flinkOperators, or of Hudi's.
type operatorName string

func (operatorName) SafeValue() {}

func declareParts(text string, separator safe.Text, as func(string) safe.Text) safe.Text {
	return safe.Join(safe.Each(strings.Split(text, string(separator)), as), separator)
}
