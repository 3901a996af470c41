package attribution

import (
	"cmp"
	"slices"

	"hudidoctor/internal/engine/logs"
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
				x := cmp.Or(w.write, a.FindExecution(w.job.ExecutionID))
				ended := w.write == nil || w.write.Status != facts.SparkSucceeded && !reported[w.write] && failedIn[w.write] == w
				if ended && f.Owner == facts.OwnerThisTable {
					a.endWork(f, w.write)
				} else if !w.hudi && (x == nil || x.Status != facts.SparkSucceeded && !reported[x]) {
					a.endQuery(f, x)
				}
			}
		case facts.OriginExecution:
			if x := a.FindExecution(f.ID); x != nil {
				f.Owner = x.Owner
				if w := failedIn[x]; w != nil {
					f.Phase = failedPhase(w)
				}
				if x.Owner == facts.OwnerThisTable || x.Service && x.Owner == facts.OwnerUnknownTable {
					a.endWork(f, x)
				} else {
					a.endQuery(f, x)
				}
			}
		}
	}
}

// endWork marks a failure that ended a write or a service of this table. x is nil outside SQL.
func (a *sparkJoin) endWork(f *facts.Failure, x *facts.SQLExecution) {
	service := slices.Contains(laterPhases, f.Phase) || f.Doing == facts.DoingService
	f.Ended, f.EndedWrite = true, x != nil && x.Writes || x == nil && (!service || f.InWrite)
	if x != nil {
		a.since[f] = x.Start
	}
	switch {
	case f.Doing == facts.DoingSync:
	case service:
		f.Doing = facts.DoingService
		if f.EndedWrite {
			f.Reached = cmp.Or(f.Reached, facts.AfterCommit)
		}
	case !f.EndedWrite:
		f.Doing = facts.DoingStatement
	case f.Doing != facts.DoingStatement:
		f.Doing = facts.DoingWrite
	}
	if f.Owner == facts.OwnerUnknownTable {
		f.Owner = a.ownerByText(f)
	}
}

// laterPhases are the services that a write runs only once it has committed.
var laterPhases = []facts.WritePhase{
	facts.PhaseCleanPlan, facts.PhaseClean, facts.PhaseCompaction, facts.PhaseClustering, facts.PhaseArchive, facts.PhaseSavepoint,
}

// endQuery marks a failure that ended a read of this table, or a statement about it. What else failed in a query that also
// scans the table, as the job's own function, is not the table's.
func (a *sparkJoin) endQuery(f *facts.Failure, x *facts.SQLExecution) {
	if f.Kind == facts.FailureCancelled {
		return
	}
	if x != nil && !x.IsWrite() && x.Command && a.ownerOf(x.Table, "") != facts.OwnerOtherTable {
		f.Ended, f.Doing, f.InStatement = true, facts.DoingStatement, true
		f.Owner = cmp.Or(a.ownerOf(x.Table, ""), a.ownerByText(f), facts.OwnerUnknownTable)
		return
	}
	scans := x != nil && slices.ContainsFunc(x.Reads, func(place string) bool { return a.ownerOf("", place) == facts.OwnerThisTable })
	owner := a.ownerByText(f)
	inScan := !x.IsWrite() && (f.Doing == facts.DoingRead || logs.InHudi(f) || lacksReason(f))
	if a.namesOwnFile(f) || scans && inScan && owner != facts.OwnerOtherTable && owner != facts.OwnerApplication {
		f.Ended, f.Owner, f.Doing, f.Phase, f.InWrite, f.Reached = true, facts.OwnerThisTable, facts.DoingRead, "", false, ""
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
