package spark

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"hudidoctor/internal/facts"
)

var (
	instantInText = regexp.MustCompile(`\b\d{14}(?:\d{3})?\b`)
	commitTime    = regexp.MustCompile(`for commit time (\d{14}(?:\d{3})?)\b`)
)

func (a *attribution) assignFailures() {
	workOf, failedIn, reported := map[int]*work{}, map[*facts.SQLExecution]*work{}, map[*facts.SQLExecution]bool{}
	for _, w := range a.work[len(a.stagesOf[-1]):] {
		workOf[w.job.JobID] = w
		if w.job.Status == facts.SparkFailed && failedIn[w.write] == nil {
			failedIn[w.write] = w
		}
	}
	for _, f := range a.Failures {
		if f.Origin == facts.OriginExecution {
			reported[findExecution(a.Engine, f.ID)] = true
		}
	}
	for i := range a.Failures {
		f := &a.Failures[i]
		switch f.Origin {
		case facts.OriginTask, facts.OriginStage:
			if stage := findStage(a.Engine, f.ID, f.Attempt); stage != nil {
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
			if x := findExecution(a.Engine, f.ID); x != nil {
				f.Owner, f.EndedWrite = x.Owner, x.Writes && x.Owner == facts.OwnerThisTable
				if w := failedIn[x]; w != nil {
					f.Phase = failedPhase(w)
				}
			}
		case facts.OriginLog:
			a.assignLogged(f)
		}
		if f.EndedWrite {
			f.Instant, f.Recovered = a.leftPending(f), a.wroteAfter(f)
		}
	}
	a.explainFromLogs()
}

func failedPhase(w *work) facts.WritePhase {
	for _, stage := range w.stages {
		if stage.Status == facts.SparkFailed && stage.NumFailedTasks > 0 {
			return stage.Phase
		}
	}
	return w.result.Phase
}

func (a *attribution) leftPending(f *facts.Failure) string {
	for _, e := range f.Chain {
		if m := commitTime.FindStringSubmatch(e.Message); m != nil {
			return m[1]
		}
	}
	if w := a.windowAt(f.Last, cmp.Or(f.Phase, facts.PhaseUnattributed)); w != nil && w.End.IsZero() && !f.Unzoned {
		return w.Instant
	}
	return ""
}

// wroteAfter asks the timeline, and then the application, since the table at hand may be an older copy.
func (a *attribution) wroteAfter(f *facts.Failure) bool {
	// Log times without a zone can be hours off, but the writer's instants are in the same one.
	stamp := ""
	if f.Unzoned {
		stamp = f.Last.Add(time.Second).Format("20060102150405")
	}
	for _, w := range a.table.Windows {
		switch {
		case w.Phase != facts.PhaseWrite || w.End.IsZero():
		case f.Unzoned && w.Instant > stamp, !f.Unzoned && !f.Last.IsZero() && w.End.After(f.Last):
			return true
		case f.Count == 1 && f.Instant != "" && w.Instant > f.Instant && (f.Unzoned || f.Last.IsZero()):
			return true
		}
	}
	return !f.Last.IsZero() && slices.ContainsFunc(a.Executions, func(x facts.SQLExecution) bool {
		return x.Writes && x.Owner == facts.OwnerThisTable && x.Status == facts.SparkSucceeded && !x.Start.Before(f.Last)
	})
}
