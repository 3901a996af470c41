package failures

import (
	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
)

// explainers are the findings that an entry may name as its causes, the nearest first.
var explainers = []string{
	"executor-memory-pressure", "storage-throttling", "table-version-mismatch", "schema-incompatible-change", "stale-lock",
	"retention-too-short", "missing-data-file", "invalid-data-file", "corrupt-instant-file", "multi-writer-without-lock",
	"table-properties-damaged", "duplicate-bucket-id", "metadata-compaction-stalled", "flink-checkpoints-failing",
	"metadata-out-of-sync", "stale-pending-write", "compaction-stuck", "clustering-stuck", "checkpoint-stuck", "duplicate-key-risk",
	"speculation-enabled", "cleaner-behind", "archival-stalled", "option-value-wrong",
}

const byEntry = `Depends on the cause: [failures.md](failures.md) lists them.`

var _ = check.Register(check.Check{
	ID:    "write-failed",
	Title: "A write to the table failed",
	Needs: check.NeedsEngine,
	Signal: `A Spark job or statement that was writing this table failed, a log shows such a failure, or a Flink job has
		failed or keeps restarting with no checkpoint since. It is critical, a warning if the write had committed, and info once a
		later write has succeeded.`,
	Quiet:  `Task retries within a job that succeeded; failures of other tables' writes; a Flink job that recovered.`,
	Remedy: byEntry,
	Causes: explainers,
	Thresholds: []check.Threshold{
		check.CountLimit("restarts", "3", "A Flink job that has restarted this often, with no checkpoint since, is failing."),
	},
	NeedsToPass: check.Inputs{app.NeedEngine},
	Run: func(t check.Table) check.Result {
		return findFailed(t, facts.DoingWrite, func(f *facts.Failure) bool { return stopsFlink(t, f, t.Int64("restarts")) })
	},
})

var (
	_ = failed(facts.DoingRead, "read-failed", "A read of the table failed",
		`A snapshot, incremental, time travel or streaming query of the table threw.`)
	_ = failed(facts.DoingSync, "sync-failed", "The sync to the catalog failed",
		`The sync to Hive, Glue or another catalog threw. It runs after the commit, so the rows are in the table.`)
	_ = failed(facts.DoingStatement, "statement-failed", "An SQL statement failed",
		`Spark or Hudi refused a statement or a procedure before it reached Hudi's writer.`)
	_ = failed(facts.DoingService, "service-failed", "A table service failed",
		`A compaction, clustering, clean, rollback or archival threw, by itself or after its write had committed.`)
	_ = failed(facts.DoingOther, "job-failed", "The job failed outside Hudi's reads and writes",
		`An exception ended the job or a batch of its stream, and its trace shows no read, write, sync or statement.`)
)

func failed(work facts.FailedWork, id, title, signal string) *check.Check { //nolint:unparam // a declaration needs a value
	return check.Register(check.Check{
		ID: id, Title: title, Needs: check.NeedsEngine,
		Signal:      signal + ` It is info once the same work has succeeded.`,
		Quiet:       `Tasks that were retried; exceptions that were only warned of; the failures of other tables.`,
		Remedy:      byEntry,
		Causes:      explainers,
		NeedsToPass: check.Inputs{app.NeedEngine},
		Run:         func(t check.Table) check.Result { return findFailed(t, work, nil) },
	})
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
