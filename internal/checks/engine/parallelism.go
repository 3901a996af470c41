package engine

import (
	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "parallelism-too-low",
	Title: "A long stage has too few tasks",
	Needs: check.NeedsEngine,
	Signal: `A long stage that reads the source or looks keys up has fewer tasks than half the cores, reads too much shuffle
		in each task, or spills more than it reads.`,
	Quiet: `Stages that have a task for each file group or partition, as writes and table services do; the metadata table; one
		file that cannot be split.`,
	Remedy: `Raise the parallelism of the operation in use. From Hudi 0.13, leave it unset to follow the input.`,
	Thresholds: []check.Threshold{
		check.TimeLimit("duration", "2m", "A stage must be longer than this."),
		check.ShareLimit("core_share", "50%", "Tasks for less than this share of the cores are too few."),
		check.SizeLimit("task_size", "500MB", "More shuffle than this is too much for one task."),
		check.SizeLimit("spill", "1GB", "A spill must be larger than this, and than the stage's input."),
	},
	NeedsToPass: check.Inputs{app.NeedStages},
	Run:         findParallelismTooLow,
})

// shortage says how a stage has too few tasks, as the end of a sentence, or returns "".
func shortage(t check.Table, s *facts.SparkStage) safe.Text {
	// A later attempt has only the tasks that were lost.
	if app.Wall(s) <= t.Duration("duration") || s.NumTasks == 0 || s.AttemptID > 0 ||
		s.NumTasks == 1 && s.InputBytes > 0 && s.ShuffleReadBytes == 0 {
		return ""
	}
	switch {
	case float64(s.NumTasks) < t.Float("core_share")*float64(s.Cores):
		return "on " + safe.Plural(s.Cores, "core")
	case s.ShuffleReadBytes/s.NumTasks > t.Int64("task_size"):
		return "that read " + safe.Bytes(s.ShuffleReadBytes/s.NumTasks) + " of shuffle each"
	case s.DiskBytesSpilled > max(t.Int64("spill"), s.InputBytes+s.ShuffleReadBytes):
		return "that spilled " + safe.Bytes(s.DiskBytesSpilled)
	}
	return ""
}

func findParallelismTooLow(t check.Table) check.Result {
	short := measure.Where(app.Stages(t, facts.PhaseSource, facts.PhaseLookup, facts.PhaseProfile), func(s *facts.SparkStage) bool {
		return shortage(t, s) != ""
	})
	if len(short) == 0 {
		return check.Result{}
	}
	s := app.Longest(short)
	read := max(s.InputBytes+s.ShuffleReadBytes, s.DiskBytesSpilled)
	suggested := max(read/max(t.Int64("task_size"), 1)+1, s.Cores, 2*s.NumTasks)
	var f check.Finding
	f.Subject, f.Confidence, f.Evidence = safe.Instant(s.Instant), check.Likely, app.StageEvidence(s)
	f.Evidence["cores"], f.Evidence["suggested_tasks"] = s.Cores, suggested
	f.Evidence["shuffle_read_bytes"], f.Evidence["spilled_bytes"] = check.Bytes(s.ShuffleReadBytes), check.Bytes(s.DiskBytesSpilled)
	f.Summary = safe.Sprintf("Stage %d ran for %s%s, with %s %s.%s",
		s.StageID, safe.Duration(app.Wall(s)), app.InPhase(s.Phase), safe.Plural(s.NumTasks, "task"), shortage(t, s),
		check.InAll(len(short), "stages"))
	f.Consequence = "The write waits for a few large tasks, which more executors cannot speed up."
	f.Remedy = parallelismRemedy(t, s, suggested)
	return check.Found(f)
}

func parallelismRemedy(t check.Table, s *facts.SparkStage, tasks int64) check.Steps {
	if s.Phase == facts.PhaseSource && (s.ShuffleReadBytes == 0 || !s.Site.Hudi) {
		return check.Steps{remedy.Advice(safe.Sprintf("This stage computes the incoming rows, so no option of Hudi's splits it. Give it "+
			"%d partitions or more: "+
			"see `spark.sql.files.maxPartitionBytes` for files, `minPartitions` for Kafka and `spark.sql.shuffle.partitions` for a query.", tasks))}
	}
	operation, index := "", ""
	for _, a := range t.Writes() {
		if a.Time == s.Instant {
			operation = a.Operation
		}
	}
	if s.Phase != facts.PhaseSource {
		index, _ = t.Setting(facts.IndexType)
	}
	return check.Steps{t.Cure().RaiseParallelism(operation, check.IndexFamily(index), tasks)}
}
