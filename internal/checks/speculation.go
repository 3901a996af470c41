package checks

import (
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var speculationEnabled = Check{
	ID:     "speculation-enabled",
	Title:  "Spark runs second copies of slow write tasks",
	Needs:  NeedsEngine,
	Signal: `spark.speculation is true in an application that writes the table.`,
	Quiet:  `Applications that only read.`,
	Remedy: `Turn speculation off. From Hudi 1.2 the writer refuses to start with it.`,
	run:    findSpeculationEnabled,
}

func findSpeculationEnabled(t table) result {
	const key = "spark.speculation"
	if _, given := t.conf(key); !given {
		if t.engineWrites() && (t.Engine.Flink != nil || len(t.Engine.Config) > 0) {
			return result{}
		}
		return notChecked(t.needStages())
	}
	if !t.confIs("true", key) {
		return result{}
	}
	var f finding
	f.Summary, f.Evidence = "The writer runs with spark.speculation=true.", evidence{key: true}
	if stages := t.stages(facts.PhaseWrite, facts.PhaseCompaction, facts.PhaseClustering); len(stages) > 0 {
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
		f.Evidence["twin_files"] = len(where(t.Files.Invalid.Items, func(x facts.FileFault) bool { return x.Kind == facts.FaultTwin }))
	}
	f.Consequence = "Two attempts of one task write the same file group, and the one that loses can leave a second file after the commit."
	f.Remedy = steps{remedy.StopSpeculation()}
	return found(f)
}
