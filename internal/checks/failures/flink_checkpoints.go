package failures

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:         "flink-checkpoints-failing",
	Title:      "The Flink job completes no checkpoint, so nothing commits",
	Needs:      check.NeedsEngine,
	Signal:     `The newest checkpoints all failed, or checkpointing is off, in a streaming job that writes the table.`,
	Quiet:      `One failure around a restart; a job that is starting, was cancelled or has finished; bounded jobs.`,
	Remedy:     `Set a checkpoint interval. If checkpoints expire, allow them more time and move compaction out of the job.`,
	Causes:     []string{"flink-back-pressure"},
	Thresholds: []check.Threshold{check.CountLimit("in_a_row", "3", "This many of the newest checkpoints must have failed.")},
	Run:        findFlinkCheckpointsFailing,
})

// What Flink says of a checkpoint that it could not start, and of one that took too long (CheckpointFailureReason).
const (
	notStarted = "Not all required tasks are currently running"
	expired    = "Checkpoint expired"
)

func findFlinkCheckpointsFailing(t check.Table) check.Result {
	job, g := app.FlinkJob(t)
	if job == nil || slices.Contains([]string{"INITIALIZING", "CREATED", "FINISHED", "CANCELED"}, job.State) {
		return check.NotChecked(g)
	}
	var f check.Finding
	f.Severity, f.Consequence = check.Critical, "Hudi commits when a checkpoint completes, so no row that the job writes becomes visible."
	if job.CheckpointingOff {
		f.NoCause = true
		f.Summary = "The job streams into the table with checkpointing off."
		f.Evidence = check.Evidence{"checkpointing": false, "state": safe.Word(job.State)}
		f.Remedy = check.Steps{
			remedy.FlinkConf("Turn checkpointing on. Its interval is the time between commits.", "execution.checkpointing.interval=1min"),
		}
		return check.Found(f)
	}
	c := job.Checkpoints
	if c == nil {
		return check.NotChecked(app.EngineUnread)
	}
	failed := measure.Where(c.History, func(x facts.FlinkCheckpoint) bool {
		return x.Status != "IN_PROGRESS" && !strings.Contains(x.Message, notStarted)
	})
	if at := slices.IndexFunc(failed, func(x facts.FlinkCheckpoint) bool { return x.Status != "FAILED" }); at >= 0 {
		failed = failed[:at]
	}
	if len(failed) < max(t.Int("in_a_row"), 1) {
		return check.NotChecked(g)
	}
	f.NoCause = !slices.ContainsFunc(failed, func(x facts.FlinkCheckpoint) bool { return strings.Contains(x.Message, expired) })
	f.Since, f.Summary = c.LastCompleted, safe.Sprintf("The newest %d checkpoints failed, and none has ever completed.", len(failed))
	f.Evidence = check.Evidence{
		"failed_in_a_row": len(failed), "restarts": job.Restarts, "timeout_seconds": measure.Millis(c.TimeoutMs),
		"checkpoints": measure.Each(measure.Examples(failed), func(x facts.FlinkCheckpoint) check.Evidence {
			return check.Evidence{"id": x.ID, "duration_seconds": measure.Millis(x.DurationMs), "cause": safe.Message(x.Message)}
		}),
	}
	if !c.LastCompleted.IsZero() {
		at := safe.Time(c.LastCompleted)
		f.Summary = safe.Sprintf("The newest %d checkpoints failed. The last one completed at %s.", len(failed), at)
		f.Evidence["last_completed_at"] = at
	}
	f.Remedy = checkpointRemedy(t)
	return check.Found(f)
}

func checkpointRemedy(t check.Table) check.Steps {
	timeout := 20 * time.Minute
	if job := t.Engine.Flink; job != nil && job.Checkpoints != nil {
		timeout = max(timeout, 2*min(measure.Millis(job.Checkpoints.TimeoutMs), 12*time.Hour))
	}
	allow := remedy.FlinkConf("If checkpoints expire, allow them more time.",
		safe.Sprintf("execution.checkpointing.timeout=%dmin", int64(timeout/time.Minute)))
	return check.Steps{
		remedy.Note("Find the first failure in the JobManager's log: the later ones follow from it."), allow,
		remedy.Flink("Let writers wait as long for their instant, and move compaction to a job of its own.",
			safe.Sprintf("write.commit.ack.timeout=%d", timeout.Milliseconds()), "compaction.async.enabled=false"),
	}
}
