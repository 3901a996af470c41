package options

import (
	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:     "speculation-enabled",
	Title:  "Spark runs second copies of slow write tasks",
	Needs:  check.NeedsEngine,
	Signal: `spark.speculation is true in an application that writes the table.`,
	Quiet:  `Applications that only read.`,
	Remedy: `Turn speculation off. From Hudi 1.2 the writer refuses to start with it.`,
	Run:    findSpeculationEnabled,
})

func findSpeculationEnabled(t check.Table) check.Result {
	const key = "spark.speculation"
	if _, given := app.Conf(t, key); !given {
		if app.WritesTable(t) && (t.Engine.Flink != nil || len(t.Engine.Config) > 0) {
			return check.Result{}
		}
		return check.NotChecked(app.NeedStages(t))
	}
	if !app.ConfIs(t, "true", key) {
		return check.Result{}
	}
	var f check.Finding
	f.Summary, f.Evidence = "The writer runs with spark.speculation=true.", check.Evidence{key: true}
	if stages := app.Stages(t, facts.PhaseWrite, facts.PhaseCompaction, facts.PhaseClustering); len(stages) > 0 {
		var copies int64
		for _, s := range stages {
			copies += s.NumSpeculativeTasks
		}
		f.Evidence["speculative_write_tasks"] = copies
		if copies > 0 {
			f.Summary += " Spark ran second copies of " + safe.Plural(copies, "write task") + "."
		}
	}
	if t.Files != nil {
		f.Evidence["twin_files"] = len(measure.Where(t.Files.Invalid.Items, func(x facts.FileFault) bool { return x.Kind == facts.FaultTwin }))
	}
	f.Consequence = "Two attempts of one task write the same file group, and the one that loses can leave a second file after the commit."
	f.Remedy = check.Steps{remedy.StopSpeculation()}
	return check.Found(f)
}
