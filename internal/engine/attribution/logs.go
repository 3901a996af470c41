package attribution

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// matchLogs gives logs that come without an engine to this table, if they requested one of its instants.
func (a *join) matchLogs() {
	if a.Kind == "" && slices.ContainsFunc(a.table.Windows, func(w Window) bool { return slices.Contains(a.LoggedInstants, w.Instant) }) {
		a.Table.MatchedBy, a.Table.WritesHudi = facts.MatchedByInstant, true
	}
}

// assignLogged says whose each of a log's failures is. One counts as a failed write only where the engine has not seen it, since
// that would count it twice, and only if it was not merely warned of and retried.
func (a *join) assignLogged() {
	var logged []*facts.Failure
	for i := range a.Failures {
		if f := &a.Failures[i]; f.Origin == facts.OriginLog {
			logged = append(logged, f)
		}
	}
	a.findHome()
	a.placeInTime(logged)
	for _, f := range logged {
		a.keepOwnRepeats(f)
		f.Owner = a.ownerByText(f)
		if f.InWrite {
			f.Ended = f.Ended && a.onlyLogged(f) && a.mayHideFailures()
			f.EndedWrite = f.Ended && f.Owner != facts.OwnerOtherTable
		}
	}
}

// keepOwnRepeats is for a job in which several tables fail in one way, so that only their instants tell the repeats apart.
func (a *join) keepOwnRepeats(f *facts.Failure) {
	all := f.Log.Instants
	ours := slices.DeleteFunc(slices.Clone(all), func(instant string) bool { return a.find(instant) == nil })
	if len(ours) == 0 || !slices.ContainsFunc(all, a.foreign) {
		return
	}
	f.Count = len(ours)
	newest, shown := ours[len(ours)-1], f.OwnInstant()
	if shown == newest || shown == "" {
		return
	}
	f.Chain = slices.Clone(f.Chain)
	for i := range f.Chain {
		f.Chain[i].Message = strings.ReplaceAll(f.Chain[i].Message, shown, newest)
	}
	f.First, f.Last = a.table.timeOf(ours[0]), a.table.timeOf(newest)
}

// onlyLogged reports whether a log's failure is an error in a write, and the engine has none like it.
func (a *join) onlyLogged(f *facts.Failure) bool {
	return f.Origin == facts.OriginLog && f.InWrite && (f.Ended || f.Level != "WARN" && f.Level != "INFO") &&
		!slices.ContainsFunc(a.Failures, func(seen facts.Failure) bool {
			return seen.Origin != facts.OriginLog && !lacksReason(&seen) &&
				(seen.Root().Class == f.Root().Class || seen.Kind == f.Kind && f.Kind != facts.FailureOther)
		})
}

func lacksReason(f *facts.Failure) bool {
	return f.Origin != facts.OriginLog && f.Root().Class == "" && f.Root().Message == ""
}

// mayHideFailures reports whether a write could fail on the driver with no trace in the engine's data: there is none, or the
// application writes outside SQL, as Streamer does, or Spark has not said how a statement ended, as before 3.4.
func (a *join) mayHideFailures() bool {
	if a.Kind != facts.EngineSpark {
		return a.Kind == ""
	}
	statements := false
	for i := range a.Executions {
		x := &a.Executions[i]
		if x.Writes && x.Status != facts.SparkSucceeded && x.Status != facts.SparkFailed && x.Owner != facts.OwnerOtherTable {
			return true
		}
		statements = statements || x.Writes
	}
	return !statements
}

// explainFromLogs gives the newest failed write the newest error that only the logs have, if Spark's UI gave no reason.
func (a *join) explainFromLogs() {
	var failed, logged *facts.Failure
	for i := range a.Failures {
		switch f := &a.Failures[i]; {
		case f.EndedWrite && f.Origin != facts.OriginLog:
			failed = f
		case a.onlyLogged(f) && f.Owner != facts.OwnerOtherTable && (logged == nil || !f.Last.Before(logged.Last)):
			logged = f
		}
	}
	if failed != nil && logged != nil && lacksReason(failed) {
		takeStack(failed, logged)
		logged.Ended, logged.EndedWrite = false, false
	}
}

// takeStack gives a failure the trace of another sighting of it, which is more whole.
func takeStack(f, from *facts.Failure) {
	f.Kind, f.Chain, f.Suppressed, f.InTask = from.Kind, from.Chain, from.Suppressed, from.InTask
	f.InStatement, f.InStream, f.Phase = f.InStatement || from.InStatement, f.InStream || from.InStream, cmp.Or(f.Phase, from.Phase)
	if from.InWrite || from.Doing == facts.DoingSync {
		f.Doing, f.InWrite, f.Reached = cmp.Or(from.Doing, f.Doing), from.InWrite, cmp.Or(from.Reached, f.Reached)
	}
}
