// Package execution holds the records of the history, under the names of Gobblin's org.apache.gobblin.rest classes.
// Times are milliseconds since 1970, and 0 until they are known. An unknown duration is -1.
package execution

// State is how far a run or a task has come.
type State string

// The states. A run is Successful once it has finished, and Committed once its changes have been reported, after which the
// next run is compared with it. A task is Failed if its table could not be read, which does not fail the run.
const (
	Running    State = "RUNNING"
	Successful State = "SUCCESSFUL"
	Committed  State = "COMMITTED"
	Failed     State = "FAILED"
	Cancelled  State = "CANCELLED"
)

// The launchers.
const (
	Local   = "LOCAL"
	Cluster = "CLUSTER"
)

// Job is one run of a job.
type Job struct {
	JobName        string            `json:"jobName"`
	JobID          string            `json:"jobId"`
	StartTime      int64             `json:"startTime"`
	EndTime        int64             `json:"endTime"`
	Duration       int64             `json:"duration"`
	State          State             `json:"state"`
	LaunchedTasks  int               `json:"launchedTasks"`
	CompletedTasks int               `json:"completedTasks"`
	LauncherType   string            `json:"launcherType"`
	TrackingURL    string            `json:"trackingUrl,omitempty"`
	Tasks          []Task            `json:"taskExecutions,omitempty"`
	Properties     map[string]string `json:"jobProperties"`
	Metrics        Metrics           `json:"metrics"`
}

// Task is the report on one table in one run.
type Task struct {
	JobID            string `json:"jobId"`
	TaskID           string `json:"taskId"`
	StartTime        int64  `json:"startTime"`
	EndTime          int64  `json:"endTime"`
	Duration         int64  `json:"duration"`
	State            State  `json:"state"`
	FailureException string `json:"failureException,omitempty"`
	// The table's newest instant at the last run and at this one; 0 if unknown.
	LowWatermark  int64             `json:"lowWatermark"`
	HighWatermark int64             `json:"highWatermark"`
	Table         Table             `json:"table"`
	Properties    map[string]string `json:"taskProperties"`
	Metrics       Metrics           `json:"metrics"`
}

// Table is a table by its name. Its path is the task's property PropertyPath.
type Table struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Type      string `json:"type"`
}

// The properties of a task. The last three are ids with commas between, and absent if there are none.
const (
	PropertyPath       = "table.path"
	PropertyStatus     = "table.status"
	PropertyFindings   = "findings"
	PropertyNewOrWorse = "findings.new.or.worse"
	PropertyResolved   = "findings.resolved"
)

// The groups of metrics that a run has: its tables by status, and its findings by change.
const (
	GroupTables   = "tables"
	GroupFindings = "findings"
)

// Metric is one figure.
type Metric struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value int64  `json:"value,string"`
}

// Metrics is the figures of a run or a task.
type Metrics []Metric

// Add adds to a gauge, which starts at 0.
func (all *Metrics) Add(group, name string, value int64) {
	for i, m := range *all {
		if m.Group == group && m.Name == name {
			(*all)[i].Value += value
			return
		}
	}
	*all = append(*all, Metric{group, name, "GAUGE", value})
}

// Get returns a figure, or 0.
func (all Metrics) Get(group, name string) int64 {
	for _, m := range all {
		if m.Group == group && m.Name == name {
			return m.Value
		}
	}
	return 0
}
