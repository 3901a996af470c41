package engine

import (
	"slices"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:     "flink-back-pressure",
	Title:  "The Flink job cannot keep up with its source",
	Needs:  check.NeedsEngine,
	Signal: `A vertex that feeds the table's writer is held back for much of the time.`,
	Quiet:  `A job that is not running; bounded jobs, which read as fast as they can write; vertices that feed only other sinks.`,
	Remedy: `Give the first busy vertex more tasks. For the writer, raise write.tasks or write.task.max.size, or move
		compaction out of the job.`,
	Thresholds: []check.Threshold{check.ShareLimit("share", "50%", "A vertex must be held back for more than this share of the time.")},
	Run:        findFlinkBackPressure,
})

// pressure is Flink's sample of recent time, or without one, the shares since the latest restart.
func pressure(v *facts.FlinkVertex) facts.FlinkPressure {
	if v.Pressure != nil {
		return *v.Pressure
	}
	all := v.BackPressuredMS + v.BusyMS + v.IdleMS
	return facts.FlinkPressure{BackPressured: measure.Ratio(v.BackPressuredMS, all), Busy: measure.Ratio(v.BusyMS, all)}
}

func measured(v facts.FlinkVertex) bool {
	return v.Pressure != nil || v.BackPressuredMS+v.BusyMS+v.IdleMS > 0
}

func findFlinkBackPressure(t check.Table) check.Result {
	job, g := app.FlinkJob(t)
	if job == nil || job.State != "RUNNING" {
		return check.NotChecked(g)
	}
	isHeld := func(i int) bool { return pressure(&job.Vertices[i]).BackPressured > t.Float("share") }
	// Pressure builds upstream of its cause, so the cause lies past the last vertex that is held back.
	held := -1
	for i := range job.Vertices {
		if job.Vertices[i].FeedsWriter && isHeld(i) {
			held = i
		}
	}
	if held < 0 && len(job.Vertices) > 1 && !slices.ContainsFunc(job.Vertices, measured) {
		return check.NotChecked(g).Or(&check.Gap{Code: "vertices-unmeasured", Reason: "Flink has not measured its vertices yet"})
	} else if held < 0 {
		return check.NotChecked(g)
	}
	var busy *facts.FlinkVertex
	reached := []int{held}
	for i := held + 1; i < len(job.Vertices); i++ {
		switch v := &job.Vertices[i]; {
		case !slices.ContainsFunc(v.Inputs, func(input int) bool { return slices.Contains(reached, input) }):
		case isHeld(i):
			reached = append(reached, i)
		case busy == nil || pressure(v).Busy > pressure(busy).Busy:
			busy = v
		}
	}
	v := &job.Vertices[held]
	var f check.Finding
	f.Summary = safe.Sprintf("The vertex %s is held back %s of the time.", v.SafeName(), safe.Percent(pressure(v).BackPressured))
	f.Evidence = check.Evidence{"vertex": v.SafeName(), "back_pressured_share": check.Share(pressure(v).BackPressured)}
	f.Consequence = "The table falls behind its source, and checkpoints, which queue behind the rows, take longer or expire."
	f.Remedy = check.Steps{remedy.Advice("Give the vertices downstream of it more tasks.")}
	if busy != nil {
		f.Summary += safe.Sprintf(" It waits for %s, which is busy %s of the time.", busy.SafeName(), safe.Percent(pressure(busy).Busy))
		f.Evidence["busy_vertex"] = busy.SafeName()
		f.Evidence["busy_share"] = check.Share(pressure(busy).Busy)
		f.Evidence["busy_parallelism"] = busy.Parallelism
		f.Remedy = backPressureRemedy(busy)
	}
	return check.Found(f)
}

func backPressureRemedy(v *facts.FlinkVertex) (cure check.Steps) {
	more := func(key safe.Text) safe.Text { return safe.Sprintf("%s=%d", key, 2*max(v.Parallelism, 1)) }
	does := func(role facts.FlinkRole) bool { return slices.Contains(v.Roles, role) }
	if v.MaxReadRecords > 5*max(v.MedianReadRecords, 1) {
		cure = check.Steps{remedy.Advice(safe.Sprintf("One of its tasks took %s rows where the median took %s, so spread the keys first.",
			safe.Count(v.MaxReadRecords), safe.Count(v.MedianReadRecords)))}
	}
	switch {
	case v.Owner == facts.OwnerOtherTable:
		return append(cure, remedy.Advice("That vertex writes another table. Give it more tasks, or write the two tables from separate jobs."))
	case does(facts.RoleWrite):
		return append(cure, remedy.Flink("Give the writer more tasks, and a larger buffer if the heap allows.", more("write.tasks"),
			"write.task.max.size=2048"),
			remedy.Flink("If compaction shares its slots, run that as a job of its own.", "compaction.async.enabled=false"))
	case does(facts.RoleCompaction):
		return append(cure, remedy.Flink("Run compaction as a job of its own.", "compaction.async.enabled=false"))
	case does(facts.RoleAssign):
		return append(cure, remedy.Flink("Give the bucket assigner more tasks. A bucket index needs none.", more("write.bucket_assign.tasks")))
	case does(facts.RoleBootstrap):
		return append(cure, remedy.Flink("The index is being loaded from the table. Give that more tasks, and turn it off once a "+
			"checkpoint holds it.", more("write.index_bootstrap.tasks")))
	}
	return append(cure, remedy.Advice("Give that vertex more tasks."))
}
