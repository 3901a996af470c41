package logs

import (
	"strings"

	"hudidoctor/internal/facts"
)

var (
	// troubleWords are in a record that comes with an exception. Any other is only the last line before one that was printed.
	troubleWords = []string{
		"fail", "error", "exception", "unable", "not ", "n't ", "retry", "ignor", "lost", "skip", "problem", "invalid", "timeout", "timed out",
		"caught", "stack", "interrupt", "throw", "issue", "no ",
	}
	// endingWords are in a record that says that the application, a query or a Flink task has ended, at whatever level.
	endingWords = []string{
		"User class threw exception", "Error from Python", "Exception in User Class", "terminated with error", " to FAILED", " to FAILING",
		"recover from a global failure",
	}
	// plainLoggers warn in most jobs, and never with an exception.
	plainLoggers = []string{
		"DAGScheduler", "DFSPropertiesConfiguration", "NativeCodeLoader", "MetricsConfig", "HiveConf", "SparkConf", "HoodieWriteConfig",
		"HoodieSparkSqlWriter", "HoodieBackedTableMetadata:", "WriteMarkersFactory", "BlockManager:", "SparkStringUtils",
	}
	// passingLoggers log an exception as an error, and then throw it to a caller that expects it.
	passingLoggers = []string{"RetryingHMSHandler", "ObjectStore", "Datastore"}
	// passingRecords are errors after which Hudi goes on. If the work fails all the same, that has a trace of its own.
	passingRecords = []string{
		"Trying secondary", "Got runtime exception servicing request", "Reverting to complete sync", "compute average bytes/record",
		"Failed to send metrics", "reporting and flushing metrics", "Failed to add MetricsExporters", "Error reporting metrics",
		"updating lock metrics", "Unable to close log format reader", "Unable to close and release connection",
		"lockFile's modification time", "Cannot write record positions", "table using rename", "attempting to refresh table",
	}
)

// level is that of the record which logged the trace. It is empty for one that the process printed itself.
func (b *beginning) level() string {
	level := levelOf(b.record)
	_, said, _ := strings.Cut(b.record, level)
	quiet := level != "ERROR" && level != "FATAL"
	switch {
	case b.apart:
		return ""
	case b.inRecord && level == "INFO" && !strings.Contains(said, " to FAIL"):
	case quiet && contains(said, endingWords):
		return "ERROR"
	case !quiet && passes(said):
		return "WARN"
	case quiet && !b.inRecord && (contains(said, plainLoggers) || !contains(strings.ToLower(said), troubleWords)):
		return ""
	}
	return level
}

// passes reports whether the work goes on after an error. A task can list files without the timeline server, but not make a marker.
func passes(said string) bool {
	return contains(said[:min(len(said), 80)], passingLoggers) ||
		contains(said[:min(len(said), 200)], passingRecords) && !strings.Contains(said, "markerdirpath")
}

// endsWork is what one trace shows. An error that has nothing to do with Hudi or with a query, as those of a shutdown, ends none.
func endsWork(f *facts.Failure, level, record string) bool {
	switch level {
	case "WARN", "INFO":
		return false
	case "":
		return true
	}
	if len(f.Root().Frames) == 0 && strings.Contains(record, "utilities.Hoodie") {
		return true // Hudi's tools log the exception that ends them as one line
	}
	return f.Doing != facts.DoingOther || InHudi(f) || contains(record, endingWords) || strings.Contains(f.Chain[0].Message, "Job aborted")
}

// verdict is what a driver's log shows of a task that failed. Where there are several, the greatest holds.
type verdict int

const (
	noVerdict verdict = iota
	retried
	aborted
)

// goesOn is how many records must follow a lost task, with no end of its job, to show that it was retried. A paste has fewer.
const goesOn = 50

// taskWatch follows the last task that failed.
type taskWatch struct {
	failed   *entry
	finished string // how the record of its success would start to name it: "Finished task 3."
	stage    string
	driver   bool // the driver logged it, which would also log that it gave up
	at       int  // the number of its record
}

func (w *taskWatch) note(e *entry, f *facts.Failure, began beginning) {
	_, task, driver := strings.Cut(began.record, "Lost task ")
	if !driver {
		_, task, _ = strings.Cut(began.record, "Exception in task ")
	}
	index, rest, _ := strings.Cut(task, ".")
	_, stage, _ := strings.Cut(rest, " in stage ")
	stage, _, named := strings.Cut(stage, ".")
	if !named || f.Level == "" {
		return
	}
	e.InTask = true
	if w.failed != e && w.driver {
		w.decide(retried)
	}
	*w = taskWatch{failed: e, finished: "Finished task " + index + ".", stage: " in stage " + stage + ".", driver: driver, at: began.number}
}

func (w *taskWatch) decide(v verdict) {
	if w.failed != nil {
		w.failed.verdict = max(w.failed.verdict, v)
	}
	*w = taskWatch{}
}

// settle decides at the end of the log.
func (w *taskWatch) settle(records int) {
	if w.driver && records-w.at >= goesOn {
		w.decide(retried)
	} else if w.driver && w.failed.verdict == noVerdict {
		w.failed.Ended = true
	}
}

// watch takes a record that may tell what came of an earlier failure.
func (s *scanner) watch(record string) {
	if s.found.empty() && s.trace == nil {
		return
	}
	switch w := &s.tasks; {
	case strings.HasSuffix(record, "aborting job"):
		s.flush()
		w.decide(aborted)
	case (w.failed != nil || s.trace != nil) && strings.Contains(record, "Finished task "):
		if strings.Contains(s.began.record, " in stage ") && !s.began.apart {
			s.flush()
		}
		if w.failed != nil && strings.Contains(record, w.finished) && strings.Contains(record, w.stage) {
			w.decide(retried)
		}
	case strings.Contains(record, "Sync complete for "):
		s.flush()
		for _, e := range s.found.order[facts.OriginLog] {
			e.Recovered = e.Recovered || e.Doing == facts.DoingSync && e.Log.Place == s.writer.place
		}
	}
}
