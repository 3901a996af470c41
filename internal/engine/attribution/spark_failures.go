package attribution

import (
	"hudidoctor/internal/facts"
)

func (a *sparkJoin) assignFailures() {
	workOf, failedIn, reported := map[int]*work{}, map[*facts.SQLExecution]*work{}, map[*facts.SQLExecution]bool{}
	for _, w := range a.work[len(a.stagesOf[-1]):] {
		workOf[w.job.JobID] = w
		if w.job.Status == facts.SparkFailed && failedIn[w.write] == nil {
			failedIn[w.write] = w
		}
	}
	for _, f := range a.Failures {
		if f.Origin == facts.OriginExecution {
			reported[a.FindExecution(f.ID)] = true
		}
	}
	for i := range a.Failures {
		f := &a.Failures[i]
		switch f.Origin {
		case facts.OriginTask, facts.OriginStage:
			if stage := a.FindStage(f.ID, f.Attempt); stage != nil {
				f.Owner, f.Phase = stage.Owner, stage.Phase
			}
		case facts.OriginJob:
			if w := workOf[f.ID]; w != nil {
				f.Owner, f.Phase = w.owner, failedPhase(w)
				// Adaptive execution cancels jobs of a query that goes on to succeed.
				f.EndedWrite = f.Owner == facts.OwnerThisTable &&
					(w.write == nil || w.write.Status != facts.SparkSucceeded && !reported[w.write] && failedIn[w.write] == w)
			}
		case facts.OriginExecution:
			if x := a.FindExecution(f.ID); x != nil {
				f.Owner, f.EndedWrite = x.Owner, x.Writes && x.Owner == facts.OwnerThisTable
				if w := failedIn[x]; w != nil {
					f.Phase = failedPhase(w)
				}
			}
		}
	}
}

func failedPhase(w *work) facts.WritePhase {
	for _, stage := range w.stages {
		if stage.Status == facts.SparkFailed && stage.NumFailedTasks > 0 {
			return stage.Phase
		}
	}
	return w.result.Phase
}
