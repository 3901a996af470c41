package assemble

import (
	"math"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

func engineInfo(t *facts.Table, findings ...report.Finding) *report.EngineInfo {
	e := t.Engine
	listed, others := notableStages(t.Engine, findings)
	a := &e.Application
	info := &report.EngineInfo{
		Engine: string(e.Kind), MatchedBy: e.Table.MatchedBy, Phases: phases(e.Table.Phases),
		Commits: commitWork(t), CommitsLeftOut: max(0, len(e.Table.Commits)-maxCommitWork), StagesLeftOut: sumStages(others),
		Application: report.Application{
			ID: a.ID, Name: a.Name, AttemptID: a.AttemptID, IsLocal: a.IsLocal, Version: a.Version,
			StartedAt: timeOrNull(a.Start), EndedAt: timeOrNull(a.End),
		},
		HudiJars: e.HudiJars,
		Gaps:     convert(e.Gaps, func(g *facts.EngineGap) string { return g.Reason.Sealed() }),
		Owners: convert(e.Table.Owners, func(o *facts.OwnerWork) report.OwnerWork {
			return report.OwnerWork{Owner: string(o.Owner), Work: o.StageTotals}
		}),
		Failures: convert(e.Failures, failure), Executors: convert(e.Executors, executor),
		Runtime: convert(listed, func(s **facts.SparkStage) report.RuntimeInfo { return stage(*s) }),
	}
	if e.Flink != nil {
		info.Flink, info.Runtime = flinkJob(e.Flink), convert(e.Flink.Vertices, vertex)
	}
	return info
}

func convert[T, U any](items []T, to func(*T) U) []U {
	converted := make([]U, len(items))
	for i := range items {
		converted[i] = to(&items[i])
	}
	return converted
}

func timeOrNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

func phases(all []facts.PhaseWork) []report.Phase {
	var wall int64
	for _, p := range all {
		wall += p.WallMS
	}
	return convert(all, func(p *facts.PhaseWork) report.Phase {
		share := math.Round(float64(p.WallMS)/float64(max(wall, 1))*1000) / 1000
		return report.Phase{Phase: string(p.Phase), Share: share, Work: p.StageTotals}
	})
}

func commitWork(t *facts.Table) []report.CommitWork {
	written := map[string]*int64{}
	for _, a := range t.Timeline.Commits() {
		if a.Write != nil {
			written[a.Time] = &a.Write.Bytes
		}
	}
	all := t.Engine.Table.Commits
	return convert(all[max(0, len(all)-maxCommitWork):], func(c *facts.CommitWork) report.CommitWork {
		return report.CommitWork{Instant: c.Instant, BytesWritten: written[c.Instant], Phases: phases(c.Phases), Work: c.StageTotals}
	})
}

func failure(f *facts.Failure) report.Failure {
	ended := f.Ended || f.EndedWrite
	row := report.Failure{
		Origin: string(f.Origin), Kind: string(f.Kind), Count: f.Count, FirstAt: timeOrNull(f.First), LastAt: timeOrNull(f.Last),
		Owner: string(f.Owner), Phase: string(f.Phase), Instant: f.Instant, EndedWrite: f.EndedWrite, Recovered: f.Recovered && ended,
		Doing: string(f.Doing), Ended: f.Ended, Rows: string(f.Rows), RolledBackBy: f.RolledBackBy,
		Chain: convert(f.Chain, func(e *facts.Exception) report.Exception {
			x := report.Exception{Class: e.Class, Message: e.Message, Frames: e.Frames}
			if !f.Ended {
				x.Frames = x.Frames[:min(len(x.Frames), facts.TopFrames)]
			}
			return x
		}),
	}
	if ended {
		row.Repeats, row.RecoveredBy = f.Repeats, f.RecoveredBy
	}
	if f.Origin != facts.OriginFlink && f.Origin != facts.OriginLog && f.Origin != facts.OriginPlugin {
		row.ID = &f.ID
	}
	return row
}

func executor(e *facts.SparkExecutor) report.Executor {
	row := e.Executor
	row.Removal = string(e.Removal)
	return row
}

func stage(s *facts.SparkStage) report.RuntimeInfo {
	row := s.Stage
	row.Phase = string(s.Phase)
	return report.RuntimeInfo{Name: safe.CallSite(s.Name).Sealed(), Status: s.Status, Owner: string(s.Owner), Stage: &row}
}

func flinkJob(j *facts.FlinkJob) *report.FlinkJob {
	job := &report.FlinkJob{
		State: j.State, Bounded: j.Bounded, RunningSince: timeOrNull(j.RunningSince), Restarts: j.Restarts, CheckpointingOff: j.CheckpointingOff,
	}
	if c := j.Checkpoints; c != nil {
		job.Checkpoints = &report.Checkpoints{
			IntervalMS: c.IntervalMs, TimeoutMS: c.TimeoutMs, Unaligned: c.Unaligned, Completed: c.Completed, Failed: c.Failed,
			InProgress: c.InProgress, Restored: c.Restored, LastCompletedAt: timeOrNull(c.LastCompleted),
			History: convert(c.History, func(c *facts.FlinkCheckpoint) report.Checkpoint {
				return report.Checkpoint{
					ID: c.ID, Status: c.Status, TriggeredAt: timeOrNull(c.Triggered),
					DurationMS: c.DurationMs, StateBytes: c.StateBytes, Message: c.Message,
				}
			}),
		}
	}
	return job
}

func vertex(v *facts.FlinkVertex) report.RuntimeInfo {
	row := v.Vertex
	row.Roles = convert(v.Roles, func(r *facts.FlinkRole) string { return string(*r) })
	return report.RuntimeInfo{Name: v.SafeName().Sealed(), Status: v.Status, Owner: string(v.Owner), Vertex: &row}
}
