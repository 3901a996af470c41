package attribution

import (
	"cmp"
	"slices"
	"time"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
)

// AddFromPlugin returns e with a failure that the plugin saw in work on this table, and whether e lacked it. If the engine has it
// too, it takes that one's place unless keepText is set, since Spark's store keeps less of the chain.
func AddFromPlugin(e *facts.Engine, f facts.Failure, table Table, keepText bool) (joined *facts.Engine, added bool) {
	const maxSkew = 2 * time.Second // between the plugin's and the engine's end of one write
	f.Origin, f.Owner, f.Ended, f.Repeats = facts.OriginPlugin, facts.OwnerThisTable, true, max(f.Repeats, 1)
	if f.EndedWrite && !f.InWrite && f.Doing != facts.DoingService && f.Doing != facts.DoingSync {
		f.Doing = facts.DoingWrite
	}
	with := *e
	with.Failures = append(slices.Clip(e.Failures), f)
	a := newJoin(&with, table)
	last := len(e.Failures)
	own, nearest := &a.Failures[last], maxSkew
	var twin *facts.Failure
	for i := range a.Failures[:last] {
		other := &a.Failures[i]
		alike := f.EndedWrite && other.EndedWrite || other.Ended && other.Root().Class == f.Root().Class
		if apart := other.Last.Sub(f.Last).Abs(); alike && apart <= nearest {
			twin, nearest = other, apart
		}
	}
	if twin != nil {
		a.Failures = a.Failures[:last]
		if !keepText || twin.Root().Message == "" {
			takeStack(twin, own)
		}
		twin.Owner, twin.EndedWrite = facts.OwnerThisTable, twin.EndedWrite || f.EndedWrite
		if before := *twin; before.Instant == "" || own.Reached != "" || own.OwnInstant() != "" {
			a.setOutcome(twin, time.Time{})
			if twin.Rows == facts.RowsUnknown && twin.Instant == "" {
				twin.Instant, twin.Rows, twin.RolledBackBy = before.Instant, cmp.Or(before.Rows, twin.Rows), before.RolledBackBy
			}
		}
		return a.Engine, false
	}
	a.setOutcome(own, time.Time{})
	for i := range a.Failures[:last] {
		other := &a.Failures[i]
		if !other.Ended || other.Root().Class != f.Root().Class || other.Kind != f.Kind || other.Owner == facts.OwnerOtherTable {
			continue
		}
		leader, echo := own, other
		if other.Last.After(own.Last) {
			leader, echo = other, own
		}
		leader.Repeats, echo.Ended, echo.Echo = max(leader.Repeats, echo.Repeats), false, true
	}
	return a.Engine, true
}

// Complete returns the engine of a bundle with what this release says of failures, whichever release made the bundle.
func Complete(e *facts.Engine, table Table) *facts.Engine {
	if !slices.ContainsFunc(e.Failures, func(f facts.Failure) bool { return f.Doing == "" }) {
		return e
	}
	a := newJoin(e, table)
	for i := range a.Failures {
		f := &a.Failures[i]
		stored := *f
		logs.Describe(f)
		f.InWrite, f.Phase, f.Repeats = stored.InWrite, stored.Phase, f.Count
		f.Ended = f.EndedWrite
		if !f.EndedWrite {
			continue
		}
		if f.Doing != facts.DoingSync && f.Doing != facts.DoingService {
			f.Doing = facts.DoingWrite
		}
		if f.Reached == facts.BeforeInstant { // only the top of each stack was kept
			f.Reached = ""
		}
		a.setOutcome(f, time.Time{})
		if f.Instant == "" && stored.Instant != "" && f.Rows != facts.RowsCommitted {
			f.Instant = stored.Instant
			setRows(f, a.find(f.Instant))
		}
		f.Recovered = f.Recovered || stored.Recovered
	}
	return a.Engine
}

// setOutcome says what came of a failure. since is when its statement began, if that is known.
func (a *join) setOutcome(f *facts.Failure, since time.Time) {
	f.Instant, f.Rows, f.RolledBackBy = "", "", ""
	switch {
	case f.Owner == facts.OwnerOtherTable || f.Owner == facts.OwnerApplication:
		return
	case f.EndedWrite || f.InWrite:
		a.findWrite(f, since)
	case f.Doing == facts.DoingService:
		a.findService(f)
	}
	if f.Owner == facts.OwnerUnknownTable && f.Reached == facts.BeforeCommit && f.Instant != "" && a.isOpenAt(f) {
		f.Owner = facts.OwnerThisTable
	}
	if f.InTask && f.Origin == facts.OriginLog && f.Rows == facts.RowsCommitted { // another attempt of the task succeeded
		f.Ended, f.EndedWrite = false, false
	}
	a.findRecovery(f)
}

func setRows(f *facts.Failure, w *attempt) {
	switch {
	case w == nil:
		f.Rows = facts.RowsUnknown
		return
	case w.completed():
		f.Rows = facts.RowsCommitted
	case w.undoneBy != "":
		f.Rows, f.RolledBackBy = facts.RowsRolledBack, w.undoneBy
	default:
		f.Rows = facts.RowsPending
	}
	f.Instant = w.Instant
}

// findWrite ties a failure to the instant of its write. The stack says which sort of instant to look for, so that neither an
// earlier write's nor another writer's is taken for it.
func (a *join) findWrite(f *facts.Failure, since time.Time) {
	own := f.OwnInstant()
	named := a.find(own)
	switch {
	case f.Reached == facts.BeforeInstant:
		f.Rows = facts.RowsNeverBegun
	case f.Reached == facts.AfterCommit:
		f.Rows = facts.RowsCommitted
		if named == nil || named.Phase != facts.PhaseWrite || !named.completed() {
			named = a.committedBefore(f, since)
		}
		if named != nil {
			f.Instant = named.Instant
		}
	case own != "" && (named == nil || named.Phase == facts.PhaseWrite):
		f.Instant = own
		setRows(f, named)
	case !since.IsZero():
		a.findInStatement(f, since)
	default:
		setRows(f, a.openAt(f))
	}
}

func (a *join) findInStatement(f *facts.Failure, since time.Time) {
	var newest *attempt
	for i := range a.attempts {
		w := &a.attempts[i]
		inside := w.Phase == facts.PhaseWrite && !w.Start.Before(since) && !w.Start.After(f.Last)
		if inside && (!w.completed() || f.Reached == "" && !w.End.After(f.Last.Add(fileTimeStep)) && (newest == nil || newest.completed())) {
			newest = w
		}
	}
	setRows(f, newest)
	if newest == nil && f.Reached == "" && a.table.Live && len(a.attempts) > 0 {
		f.Rows = facts.RowsNeverBegun
	}
}

// committedBefore returns the write after whose commit a failure came.
func (a *join) committedBefore(f *facts.Failure, since time.Time) *attempt {
	if f.Last.IsZero() || a.zoneInDoubt(f) || f.Log.Untimed && !f.Log.Compared {
		return a.onlyCommitSince(f.Log.Opened)
	}
	t := f.Last.Add(rounding(f))
	for i := range slices.Backward(a.attempts) {
		w := &a.attempts[i]
		if w.Phase != facts.PhaseWrite || !w.completed() || w.Start.After(t) || a.table.Live && w.End.After(t.Add(fileTimeStep)) {
			continue
		}
		if w.Start.Before(since) || t.Sub(w.End) > 12*time.Hour {
			break
		}
		return w
	}
	return nil
}

func (a *join) onlyCommitSince(t time.Time) (only *attempt) {
	for i := range a.attempts {
		if w := &a.attempts[i]; w.Phase == facts.PhaseWrite && w.completed() && w.End.After(t) {
			if only != nil {
				return nil
			}
			only = w
		}
	}
	return only
}

// unfinishedAt returns the newest instant of a phase that had begun by t, and had neither completed nor long been rolled back.
func (a *join) unfinishedAt(t time.Time, phase facts.WritePhase) *attempt {
	overtaken := false
	for i := range slices.Backward(a.attempts) {
		w := &a.attempts[i]
		age := t.Sub(w.Start)
		switch {
		case w.Phase != phase || age < -time.Second:
		case age > 24*time.Hour, overtaken && age > time.Hour:
			return nil
		case w.completed():
			overtaken = true
		case w.undoneBy == "" || t.Sub(a.table.timeOf(w.undoneBy)) < 5*time.Minute && !overtaken:
			return w
		}
	}
	return nil
}

// openAt returns the write that a failure which names no instant was in, or nil.
func (a *join) openAt(f *facts.Failure) *attempt {
	var last, next *attempt // the writes that began on either side of it
	t := f.Last.Add(rounding(f))
	for i := range a.attempts {
		if w := &a.attempts[i]; w.Phase == facts.PhaseWrite && (f.Last.IsZero() || !w.Start.After(t)) {
			last = w
		} else if w.Phase == facts.PhaseWrite && next == nil && !w.completed() {
			next = w
		}
	}
	begun := f.Reached == facts.BeforeCommit
	switch {
	case f.Last.IsZero() && begun && last != nil && !last.completed():
		return last
	case f.Last.IsZero():
		return nil
	case f.InTask && last != nil && last.End.After(f.Last) && a.unfinishedAt(f.Last, facts.PhaseWrite) == nil:
		return last
	}
	w := a.unfinishedAt(t.Add(-time.Second), facts.PhaseWrite)
	if f.Log.Untimed && begun && next != nil && (w == nil || w.Start.Before(f.Log.Opened)) && next.Start.Sub(t) < time.Hour &&
		(f.Log.Next.IsZero() || next.Start.Before(f.Log.Next.Add(time.Second))) {
		return next
	}
	if w == nil && begun && f.Origin == facts.OriginLog && !f.Log.Compared {
		return a.zonesAway(f)
	}
	// With no sign on the stack that it had an instant, only one that fits closely is taken.
	if w != nil && !begun && (w != last || w.Start.Before(a.Application.Start) || a.Kind == "" && !f.InTask && t.Sub(w.Start) > time.Minute) {
		return nil
	}
	return w
}

// zonesAway returns the unfinished write that began just before a failure, if the log is in another zone than the instants.
func (a *join) zonesAway(f *facts.Failure) *attempt {
	const step = 30 * time.Minute
	for i := range slices.Backward(a.attempts) {
		w := &a.attempts[i]
		apart := f.Last.Sub(w.Start) + time.Second
		took := (apart + maxZone) % step
		if w.Phase == facts.PhaseWrite && !w.completed() && apart.Abs() < maxZone && (took < 5*time.Minute || a.zoneInDoubt(f)) {
			move(f, took-apart)
			f.Log.Compared = true
			return w
		}
	}
	return nil
}

func servicePhase(f *facts.Failure) facts.WritePhase {
	if f.Phase == facts.PhaseCleanPlan {
		return facts.PhaseClean
	}
	return f.Phase
}

// findService gives a service that ran alone its instant. A plan may be much older than the run that failed.
func (a *join) findService(f *facts.Failure) {
	if w := a.find(f.OwnInstant()); w != nil && w.Phase == servicePhase(f) {
		f.Instant = w.Instant
		return
	}
	for i := range a.attempts {
		w := &a.attempts[i]
		open := !w.completed() || !f.Last.IsZero() && w.End.After(f.Last.Add(rounding(f)+fileTimeStep))
		if w.Phase == servicePhase(f) && open && f.Phase != facts.PhaseCleanPlan && (f.Last.IsZero() || !w.Start.After(a.latest(f))) {
			f.Instant = w.Instant
			return
		}
	}
}

// findRecovery asks the timeline, and then the application, since the table at hand may be an older copy.
func (a *join) findRecovery(f *facts.Failure) {
	latest := a.latest(f)
	switch {
	case f.Doing == facts.DoingRead, f.Doing == facts.DoingOther && !f.EndedWrite, f.Doing == facts.DoingStatement && !f.EndedWrite:
		return
	case f.Doing == facts.DoingService:
		f.RecoveredBy = a.serviceAfter(f, latest)
		f.Recovered = f.RecoveredBy != "" ||
			f.Phase == facts.PhaseArchive && a.table.Live && !latest.IsZero() && a.table.LastArchived.After(latest)
		return
	// A later commit does not show that what follows it succeeded, unless the plugin was there to see it fail again.
	case f.Doing != facts.DoingSync && f.Reached != facts.AfterCommit, f.Origin == facts.OriginPlugin:
		f.RecoveredBy = a.writeAfter(f, latest)
	}
	checkpointed := false
	if job := a.Flink; f.Origin == facts.OriginFlink && job != nil {
		checkpointed = job.State == "FINISHED" || job.Checkpoints != nil && job.Checkpoints.LastCompleted.After(f.Last)
	}
	f.Recovered = f.RecoveredBy != "" || checkpointed || f.Recovered && f.Doing == facts.DoingSync ||
		!latest.IsZero() && slices.ContainsFunc(a.Executions, func(x facts.SQLExecution) bool {
			return x.Writes && x.Owner == facts.OwnerThisTable && x.Status == facts.SparkSucceeded && !x.Start.Before(latest)
		})
}

func (a *join) serviceAfter(f *facts.Failure, latest time.Time) string {
	for i := range a.attempts {
		w := &a.attempts[i]
		if w.Phase == servicePhase(f) && w.completed() &&
			(w.Instant == f.Instant || !latest.IsZero() && w.End.After(latest.Add(rounding(f))) && (a.table.Live || w.Start.After(latest))) {
			return w.Instant
		}
	}
	return ""
}

// writeAfter returns the first write that began after a failure, and completed. The writer that won a conflict began before it.
func (a *join) writeAfter(f *facts.Failure, latest time.Time) string {
	byInstant := f.Instant != "" && f.Owner == facts.OwnerThisTable && (latest.IsZero() || !latest.Equal(f.Last))
	after := f.Instant
	if byInstant && f.Kind == facts.FailureConflict {
		byInstant, after = f.RolledBackBy != "", f.RolledBackBy
	}
	for i := range a.attempts {
		w := &a.attempts[i]
		if w.Phase != facts.PhaseWrite || !w.completed() || w.Instant <= f.Instant && a.find(f.Instant) != nil {
			continue
		}
		if w.Start.Before(f.Last) && !a.zoneInDoubt(f) {
			continue
		}
		if byInstant && w.Instant > after || !latest.IsZero() && !w.Start.Before(latest) && w.End.After(latest.Add(rounding(f))) {
			return w.Instant
		}
		// What follows a rollback that came after the failure follows the failure too, in whatever zone.
		if f.RolledBackBy != "" && w.Instant > f.RolledBackBy && a.table.timeOf(f.RolledBackBy).After(f.Last) {
			return w.Instant
		}
	}
	return ""
}
