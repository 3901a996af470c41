package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "write-failed",
	Title: "A write to the table failed",
	Needs: check.NeedsEngine,
	Signal: `A Spark job or statement that was writing this table failed, a log shows such a failure, or a Flink job has
		failed or keeps restarting with no checkpoint since. It is critical until a later write succeeds.`,
	Quiet:  `Task retries within a job that succeeded; failures of reads and of other tables' writes; a Flink job that recovered.`,
	Remedy: `Depends on the innermost exception: the schema, a conflict, a lock, a missing class, storage or the job's own code.`,
	Causes: []string{
		"executor-memory-pressure", "storage-throttling", "table-version-mismatch", "schema-incompatible-change", "stale-lock",
		"retention-too-short", "missing-data-file", "invalid-data-file", "corrupt-instant-file", "multi-writer-without-lock",
		"table-properties-damaged", "duplicate-bucket-id", "metadata-compaction-stalled", "flink-checkpoints-failing",
	},
	Thresholds: []check.Threshold{
		check.CountLimit("restarts", "3", "A Flink job that has restarted this often, with no checkpoint since, is failing."),
	},
	NeedsToPass: check.Inputs{app.NeedEngine},
	Run:         findWriteFailed,
})

// causesByKind holds the findings that can explain each kind of failure.
var causesByKind = map[facts.FailureKind][]string{
	facts.FailureHeap:           {"executor-memory-pressure"},
	facts.FailureContainer:      {"executor-memory-pressure"},
	facts.FailureKilled:         {"executor-memory-pressure"},
	facts.FailureFetch:          {"executor-memory-pressure"},
	facts.FailureExecutorLost:   {"executor-memory-pressure"},
	facts.FailureThrottling:     {"storage-throttling"},
	facts.FailureConnectionPool: {"storage-throttling"},
	facts.FailureTableVersion:   {"table-version-mismatch"},
	facts.FailureMissingClass:   {"table-version-mismatch"},
	facts.FailureSchema:         {"schema-incompatible-change"},
	facts.FailureLock:           {"stale-lock"},
	facts.FailureMissingFile:    {"retention-too-short", "missing-data-file", "multi-writer-without-lock"},
	facts.FailureCorruptFile:    {"invalid-data-file", "corrupt-instant-file"},
	facts.FailureCheckpoint:     {"flink-checkpoints-failing"},
	facts.FailureInstantTimeout: {"flink-checkpoints-failing"},
}

// causesByPhrase does so for what Hudi throws under a general class. Masking keeps these phrases, so a bundle has them.
var causesByPhrase = [...]struct{ phrase, cause string }{
	{"Metadata table's deltacommits exceeded", "metadata-compaction-stalled"},
	{"the same bucket id", "duplicate-bucket-id"},
	{"Duplicate fileId", "duplicate-bucket-id"},
	{"Could not load Hoodie properties from", "table-properties-damaged"},
	{"Could not read commit details from", "corrupt-instant-file"},
}

func findWriteFailed(t check.Table) check.Result {
	ended := measure.Where(app.Failures(t), func(f *facts.Failure) bool { return f.EndedWrite || stopsFlink(t, f, t.Int64("restarts")) })
	if len(ended) == 0 {
		return check.Result{}
	}
	standing := measure.Where(ended, func(f *facts.Failure) bool { return !f.Recovered })
	failure := ended[len(ended)-1]
	if len(standing) > 0 {
		failure = standing[len(standing)-1]
	}
	f := check.Finding{OnlyCauses: causesOf(failure), NoEffects: failure.Recovered}
	f.NoCause = len(f.OnlyCauses) == 0
	f.Severity = check.CriticalIf(len(standing) > 0)
	f.Subject = safe.Instant(failure.Instant)
	f.Evidence = app.FailureEvidence(failure)
	app.SetConfidence(failure, &f)
	f.Summary = safe.Sprintf("A write failed%s with %s.", app.InPhase(failure.Phase), app.Thrown(failure))
	if failure.Instant != "" {
		f.Summary = safe.Sprintf("Write %s failed%s with %s.", safe.Instant(failure.Instant), app.InPhase(failure.Phase), app.Thrown(failure))
		f.Instants = []string{failure.Instant}
	}
	if len(ended) > 1 {
		f.Summary += safe.Sprintf(" There were %s in all.", safe.Plural(len(ended), "failure"))
	}
	f.Evidence["failures"] = len(ended)
	if !failure.Last.IsZero() && !failure.Unzoned {
		f.Evidence["failed_at"] = safe.Time(failure.Last)
	}
	f.Consequence = "Its rows are not in the table, and no write has succeeded since."
	if failure.Recovered {
		f.Summary += " A later write succeeded."
		f.Consequence = "Its rows are in the table only if a later write brought them again."
	}
	f.Remedy = append(failureRemedy(t, failure), pendingAdvice(t, failure.Instant)...)
	return check.Found(f)
}

// stopsFlink reports whether a failure is the one that a Flink job has not got over.
func stopsFlink(t check.Table, f *facts.Failure, restarts int64) bool {
	job := t.Engine.Flink
	if f.Origin != facts.OriginFlink || job == nil || !app.WritesTable(t) {
		return false
	}
	switch c := job.Checkpoints; {
	case c != nil && c.LastCompleted.After(f.Last):
		return false
	case job.State == "FAILED" || job.State == "FAILING":
		return true
	case job.State == "FINISHED" || job.State == "CANCELED":
		return false
	}
	since := 0
	for _, other := range app.Failures(t) {
		if other.Origin == facts.OriginFlink && (job.Checkpoints == nil || other.First.After(job.Checkpoints.LastCompleted)) {
			since += other.Count
		}
	}
	return int64(since) >= restarts
}

func causesOf(f *facts.Failure) []string {
	causes := slices.Clone(causesByKind[f.Kind])
	for _, known := range causesByPhrase {
		if slices.ContainsFunc(f.Chain, func(e facts.Exception) bool { return strings.Contains(e.Message, known.phrase) }) {
			causes = append(causes, known.cause)
		}
	}
	return causes
}

func pendingAdvice(t check.Table, instant string) check.Steps {
	if !slices.Contains(measure.Instants(t.Timeline.Pending()), instant) {
		return nil
	}
	who := safe.Text("The next write rolls it back.")
	if policy, _ := t.Setting(facts.FailedWrites); strings.EqualFold(policy, "LAZY") {
		who = "Under the LAZY policy the cleaner rolls it back, once its heartbeat has expired."
	}
	return check.Steps{remedy.Note("Leave the pending instant " + safe.Instant(instant) + " alone. " + who)}
}

var adviceByKind = map[facts.FailureKind]safe.Text{
	facts.FailureConflict: "Another writer changed the same file groups first. Retry the write, and keep writers on different " +
		"partitions or at different times.",
	facts.FailureMissingClass: "Put exactly one Hudi bundle on the class path of the driver and the executors, built for this engine " +
		"and Scala version, " +
		"with any jar that the missing class belongs to.",
	facts.FailureRecordKey: "Some rows have a null or a repeated record key, or a null ordering value. Filter or fill them before the " +
		"write, " +
		"and check that the rows have the key's fields.",
	facts.FailureConfig: "Hudi refused an option. Make the write's options agree with hoodie.properties; the message names the " +
		"one that differs.",
	facts.FailureMissingFile: "Find who deleted the file: a cleaner with too short a retention, a second writer without a lock, or a " +
		"bucket's expiry rule.",
	facts.FailureCorruptFile: "Report again with `--sample-keys` to find the files that do not parse, and what to do about each.",
	facts.FailureAccess: "Give the job's role the right to list, read, write and delete under the table's path, and check that " +
		"its credentials outlive the write.",
	facts.FailureStorage: "Storage failed under the write. Run it again, and if it fails in the same way, check the store's " +
		"health and the network.",
	facts.FailureDiskFull: "Give the workers more local disk, or point `spark.local.dir` and `hoodie.memory.spillable.map.path` at " +
		"a larger volume.",
	facts.FailureFetch: "An executor that held shuffle data went away. Its own log says why; memory and spot loss are the usual " +
		"reasons.",
	facts.FailureExecutorLost: "An executor went away. Its own log, and the cluster manager's, say why.",
	facts.FailurePreempted:    "The cluster took executors back. Run it again, on nodes that stay or with a higher `spark.task.maxFailures`.",
	facts.FailureCancelled: "The job was cancelled or its context was stopped. If nobody asked for that, the driver's log has the " +
		"earlier cause: give it with `--logs`.",
	facts.FailureJobCode: "The job's own code, or a row that it gave Hudi, threw this. Fix that and run the write again.",
}

func failureRemedy(t check.Table, f *facts.Failure) check.Steps {
	switch f.Kind {
	case facts.FailureHeap, facts.FailureContainer, facts.FailureKilled:
		return memoryRemedy(t, f.Kind, f.Origin == facts.OriginExecution && len(f.Chain) == 1)
	case facts.FailureThrottling, facts.FailureConnectionPool:
		return throttlingRemedy(t, f.Kind == facts.FailureConnectionPool)
	case facts.FailureSchema:
		return t.Cure().KeepSchema(true)
	case facts.FailureTableVersion:
		return refusalRemedy(t, f)
	case facts.FailureCheckpoint, facts.FailureInstantTimeout:
		return checkpointRemedy(t)
	case facts.FailureLock:
		return check.Steps{t.Cure().WaitForLock()}
	}
	if text, known := adviceByKind[f.Kind]; known {
		return check.Steps{remedy.Advice(text)}
	}
	if root := f.Root(); root.Class == "" && root.Message == "" {
		return check.Steps{
			remedy.Note("Spark's UI does not say why it failed. Report again with `--event-log`, or with `--logs` and the driver's log."),
		}
	}
	return check.Steps{remedy.Note("Start from the innermost exception. `--keep-messages` shows all of its text, which may quote rows.")}
}
