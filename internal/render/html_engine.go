package render

import (
	"fmt"
	"strings"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render/chart"
	"hudidoctor/reporter/report"
)

func engineFigures(e *report.EngineInfo) [][]Figure {
	return [][]Figure{
		drawn(failuresFigure(e)), drawn(phasesFigure(e)), drawn(stagesFigure(e, 10)), drawn(verticesFigure(e, 200)),
		drawn(checkpointsFigure(e.Flink)),
	}
}

func phasesFigure(e *report.EngineInfo) Figure {
	if len(e.Phases) == 0 {
		return Figure{}
	}
	c := chart.Bars{Title: "Wall time by Hudi phase", Unit: chart.Millis}
	for _, p := range e.Phases {
		c.Bars = append(c.Bars, chart.Bar{
			Label: p.Phase, Note: share(p.Share), Parts: []chart.Part{{Value: p.WallMS, Look: chart.Solid}},
			Tip: fmt.Sprintf("%s: %s\ntasks ran %s, of which GC %s\nshuffle read %s, spilled to disk %s", p.Phase, human.Plural(p.Stages, "stage"),
				millis(p.ExecutorRunMS), millis(p.GCMS), human.Bytes(p.ShuffleReadBytes), human.Bytes(p.DiskBytesSpilled)),
		})
	}
	caption := append([]string{"The time during which a stage of each phase ran, for this table alone."}, e.Gaps...)
	return Figure{Title: "Time per Hudi phase", Caption: strings.Join(caption, " "), Chart: c}
}

func stagesFigure(e *report.EngineInfo, shown int) Figure {
	t := Table{
		ID: "stages", Title: "Slowest stages",
		Head: headings(3, "Stage", "Phase", "Call site", "Time", "Tasks", "Median task", "Longest task", "GC", "Shuffle read", "Spill"),
	}
	stages := slowestStages(e)
	for _, s := range stages[:min(shown, len(stages))] {
		id, failed := stageID(s), s.Status == "FAILED"
		if failed {
			id += " (failed)"
		}
		var median, longest Cell
		if tasks := s.TaskSummary; tasks != nil {
			median, longest = millisCell(tasks.ExecutorRunTime.Median), millisCell(tasks.ExecutorRunTime.Max)
		}
		t.Rows = append(t.Rows, Row{[]Cell{
			textCell(id), textCell(s.Phase), textCell(s.Name), millisCell(wallMS(s)), countCell(s.NumTasks), median, longest,
			millisCell(s.JVMGCTime), bytesCell(s.ShuffleReadBytes), bytesCell(s.DiskBytesSpilled),
		}, failed})
	}
	return t.figure("Of this table's " + human.Plural(len(stages), "stage") + ".")
}

func verticesFigure(e *report.EngineInfo, shown int) Figure {
	t := Table{
		ID: "vertices", Title: "Flink vertices",
		Head: headings(3, "Operators", "Hudi's role", "Status", "Parallelism", "Busy", "Back pressure", "Records in", "Records out"),
	}
	all := vertices(e)
	for _, v := range all[:min(shown, len(all))] {
		var busy, held Cell
		if p := v.Pressure; p != nil {
			busy, held = Cell{share(p.Busy), int64(p.Busy * 1000)}, Cell{share(p.BackPressured), int64(p.BackPressured * 1000)}
		}
		t.Rows = append(t.Rows, Row{[]Cell{
			textCell(v.Name), textCell(strings.Join(v.Roles, ", ")), textCell(v.Status), countCell(v.Parallelism), busy, held,
			countCell(v.ReadRecords), countCell(v.WriteRecords),
		}, held.Value > 500})
	}
	return t.figure("Sources first. Busy and back pressure are shares of the worst subtask's recent time." + firstOfAll(shown, len(all)))
}

func checkpointsFigure(f *report.FlinkJob) Figure {
	if f == nil || f.Checkpoints == nil {
		return Figure{}
	}
	t := Table{ID: "checkpoints", Title: "Checkpoints", Head: headings(4, "Checkpoint", "Started", "Status", "Cause", "Time", "State")}
	for _, c := range f.Checkpoints.History {
		var started string
		if c.TriggeredAt != nil {
			started = ClockTime(*c.TriggeredAt)
		}
		t.Rows = append(t.Rows, Row{[]Cell{
			textCell(fmt.Sprint(c.ID)), textCell(started), textCell(c.Status), textCell(c.Message), millisCell(c.DurationMS),
			bytesCell(c.StateBytes),
		}, c.Status == "FAILED"})
	}
	return t.figure("Newest first. Hudi commits when a checkpoint completes.")
}

func failuresFigure(e *report.EngineInfo) Figure {
	const shown = 20
	failures := rankedFailures(e)
	if len(failures) == 0 {
		return Figure{}
	}
	f := Figure{Title: "Failures", Caption: "Those that ended a write come first."}
	for _, failure := range failures[:min(shown, len(failures))] {
		f.Traces = append(f.Traces, line{Capitalized(failureTitle(failure)), stackTrace(failure)})
	}
	if len(failures) > shown {
		f.Caption += " The JSON report has all " + human.Count(len(failures)) + "."
	}
	return f
}
