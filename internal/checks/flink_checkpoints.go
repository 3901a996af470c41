package checks

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var flinkCheckpointsFailing = Check{
	ID:         "flink-checkpoints-failing",
	Title:      "The Flink job completes no checkpoint, so nothing commits",
	Needs:      NeedsEngine,
	Signal:     `The newest checkpoints all failed, or checkpointing is off, in a streaming job that writes the table.`,
	Quiet:      `One failure around a restart; a job that is starting, was cancelled or has finished; bounded jobs.`,
	Remedy:     `Set a checkpoint interval. If checkpoints expire, allow them more time and move compaction out of the job.`,
	Causes:     []string{"flink-back-pressure"},
	Thresholds: []Threshold{count("in_a_row", "3", "This many of the newest checkpoints must have failed.")},
	run:        findFlinkCheckpointsFailing,
}

// What Flink says of a checkpoint that it could not start, and of one that took too long (CheckpointFailureReason).
const (
	notStarted = "Not all required tasks are currently running"
	expired    = "Checkpoint expired"
)

func findFlinkCheckpointsFailing(t table) result {
	job, g := t.flinkJob()
	if job == nil || slices.Contains([]string{"INITIALIZING", "CREATED", "FINISHED", "CANCELED"}, job.State) {
		return notChecked(g)
	}
	var f finding
	f.Severity, f.Consequence = critical, "Hudi commits when a checkpoint completes, so no row that the job writes becomes visible."
	if job.CheckpointingOff {
		f.alone, f.Summary, f.Evidence = true, "The job streams into the table with checkpointing off.", evidence{"checkpointing": false, "state": safe.Word(job.State)}
		f.Remedy = steps{remedy.FlinkConf("Turn checkpointing on. Its interval is the time between commits.", "execution.checkpointing.interval=1min")}
		return found(f)
	}
	c := job.Checkpoints
	if c == nil {
		return notChecked(engineUnread)
	}
	failed := where(c.History, func(x facts.FlinkCheckpoint) bool {
		return x.Status != "IN_PROGRESS" && !strings.Contains(x.Message, notStarted)
	})
	if at := slices.IndexFunc(failed, func(x facts.FlinkCheckpoint) bool { return x.Status != "FAILED" }); at >= 0 {
		failed = failed[:at]
	}
	if len(failed) < max(t.int("in_a_row"), 1) {
		return notChecked(g)
	}
	f.alone = !slices.ContainsFunc(failed, func(x facts.FlinkCheckpoint) bool { return strings.Contains(x.Message, expired) })
	f.since, f.Summary = c.LastCompleted, safe.Sprintf("The newest %d checkpoints failed, and none has ever completed.", len(failed))
	f.Evidence = evidence{
		"failed_in_a_row": len(failed), "restarts": job.Restarts, "timeout_seconds": seconds(millis(c.TimeoutMs)),
		"checkpoints": each(examples(failed), func(x facts.FlinkCheckpoint) evidence {
			return evidence{"id": x.ID, "duration_seconds": seconds(millis(x.DurationMs)), "cause": safe.Message(x.Message)}
		}),
	}
	if !c.LastCompleted.IsZero() {
		at := safe.Time(c.LastCompleted)
		f.Summary, f.Evidence["last_completed_at"] = safe.Sprintf("The newest %d checkpoints failed. The last one completed at %s.", len(failed), at), at
	}
	f.Remedy = t.checkpointRemedy()
	return found(f)
}

func (t table) checkpointRemedy() steps {
	timeout := 20 * time.Minute
	if job := t.Engine.Flink; job != nil && job.Checkpoints != nil {
		timeout = max(timeout, 2*min(millis(job.Checkpoints.TimeoutMs), 12*time.Hour))
	}
	allow := remedy.FlinkConf("If checkpoints expire, allow them more time.", safe.Sprintf("execution.checkpointing.timeout=%dmin", int64(timeout/time.Minute)))
	return steps{
		remedy.Note("Find the first failure in the JobManager's log: the later ones follow from it."), allow,
		remedy.Flink("Let writers wait as long for their instant, and move compaction to a job of its own.",
			safe.Sprintf("write.commit.ack.timeout=%d", timeout.Milliseconds()), "compaction.async.enabled=false"),
	}
}
