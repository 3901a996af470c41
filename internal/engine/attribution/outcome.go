package attribution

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

// Outcome returns f, which ended a write to the table, with the instant that it left and whether a later write succeeded.
// It is for a failure that no engine reported.
func Outcome(f facts.Failure, windows []Window) facts.Failure {
	newJoin(&facts.Engine{}, Table{Windows: windows}).setOutcome(&f)
	return f
}

func (a *join) setOutcome(f *facts.Failure) {
	f.Instant, f.Recovered = a.leftPending(f), a.wroteAfter(f)
}

// leftPending returns the instant that a failure names, or else the one that was open then and never completed.
func (a *join) leftPending(f *facts.Failure) string {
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
func (a *join) wroteAfter(f *facts.Failure) bool {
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
