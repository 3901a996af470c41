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
	a.LoggedInstants = nil
}

// assignLogged goes by what the messages name. A log's failure counts as a failed write only where the engine has not
// seen it, since that would count it twice, and only if it was not merely warned of and retried.
func (a *join) assignLogged(f *facts.Failure) {
	if f.InWrite {
		f.Owner = facts.OwnerUnknownTable
	}
	place := normalPath(a.table.Path)
	place = place[strings.IndexByte(place, ':')+1:]
	for _, e := range f.Chain {
		named := place != "" && strings.Contains(e.Message+"/", place+"/") ||
			a.table.Name != "" && strings.Contains(e.Message, "/"+a.table.Name+"/")
		for _, instant := range instantInText.FindAllString(e.Message, 8) {
			named = named || slices.ContainsFunc(a.table.Windows, func(w Window) bool { return w.Instant == instant })
		}
		if named {
			f.Owner = facts.OwnerThisTable
		}
	}
	f.EndedWrite = a.onlyLogged(f) && a.mayHideFailures()
}

// onlyLogged reports whether a log's failure is an error in a write, and the engine has none like it.
func (a *join) onlyLogged(f *facts.Failure) bool {
	return f.Origin == facts.OriginLog && f.InWrite && f.Level != "WARN" && f.Level != "INFO" &&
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
		case a.onlyLogged(f) && (logged == nil || !f.Last.Before(logged.Last)):
			logged = f
		}
	}
	if failed != nil && logged != nil && lacksReason(failed) {
		failed.Kind, failed.Chain, logged.EndedWrite = logged.Kind, logged.Chain, false
		failed.Instant = cmp.Or(failed.Instant, a.leftPending(failed))
	}
}
