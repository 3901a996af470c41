package rows

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// What the checks for lost rows share.

// habitWrites is how many earlier writes it takes for a table to have a habit.
const habitWrites = facts.HabitWrites

var recentLimit = check.TimeLimit("recent", "7d", "What happened longer ago than this is past.")

func isRecent(t check.Table, a *facts.Action) bool {
	return !a.Started.IsZero() && t.Clock.Now.Sub(a.Started) <= t.Duration("recent")
}

// countText writes a number of rows in a sentence, with "about" before an estimate.
func countText(r facts.Rows) safe.Text {
	if !r.Exact() {
		return "about " + safe.Count(r.Count)
	}
	return safe.Count(r.Count)
}

func rowsText(r facts.Rows) safe.Text {
	if r.Count == 1 {
		return countText(r) + " row"
	}
	return countText(r) + " rows"
}

func operationText(a *facts.Action) safe.Text { return safe.Word(strings.ToLower(a.Operation)) }

// commitBefore returns the commit as of which the table is as another found it, or nil.
func commitBefore(t check.Table, a *facts.Action) *facts.Action {
	return measure.Last(measure.Where(t.Timeline.Commits(), func(c *facts.Action) bool { return c.Time < a.Time && c.UndoneBy == "" }))
}

// recovery is whether, and for how long, the table can still be read as of a commit.
type recovery struct {
	possible bool
	text     safe.Text
	until    time.Time // zero if that is unknown
}

func recoveryAsOf(t check.Table, previous *facts.Action) recovery {
	oldest := t.Timeline.OldestReadable()
	if previous == nil || oldest == nil {
		return recovery{text: "Whether their files are still there is not known."}
	}
	asOf := "They can still be read as of " + safe.Instant(previous.Time)
	switch versions := t.Retention.Policy == facts.KeepVersions; {
	case previous.Archived || oldest.Time > previous.Time && !versions:
		return recovery{text: "Time travel now reaches back only to " + safe.Instant(oldest.Time) + ", which is too late for them."}
	case oldest.Time > previous.Time:
		return recovery{possible: true, text: "A clean has run since, which counts file versions and may have taken some of them."}
	case versions:
		return recovery{possible: true, text: asOf + ", but the cleaner counts file versions, and its next run may take them."}
	case t.Retention.Policy == facts.KeepHours:
		until := previous.Started.Add(t.Retention.Window)
		return recovery{true, asOf + ", until the first clean after " + safe.Time(until) + ".", until}
	}
	kept := int64(t.Retention.Commits)
	if t.Retention.Source == facts.Assumed { // which errs on the long side
		kept, _ = t.Number(facts.CommitsRetained)
	}
	commits := t.Timeline.Commits()
	left := kept - int64(len(measure.After(commits, previous.Time)))
	if left <= 1 {
		return recovery{possible: true, text: asOf + ", but the next write's clean may take them."}
	}
	r := recovery{possible: true, text: asOf + ", until the cleaner takes their files after " + safe.Plural(left, "more commit")}
	if gap := measure.Median(measure.Gaps(measure.Newest(commits, 20))); gap > 0 {
		r.until = measure.Last(commits).Started.Add(gap * time.Duration(left))
		r.text += ", around " + safe.Time(r.until.Truncate(time.Minute)) + " at the usual pace"
	}
	if t.Retention.Source == facts.Assumed {
		r.text += safe.Sprintf(", if it keeps %d", kept)
	}
	r.text += "."
	return r
}

func (r recovery) addTo(e check.Evidence) {
	e["recoverable"] = r.possible
	if !r.until.IsZero() {
		e["recoverable_until"] = safe.Time(r.until.Truncate(time.Minute))
	}
}

// lastResort is for rows that time travel no longer reaches.
func lastResort(t check.Table, previous *facts.Action) check.Steps {
	savepoints := slices.DeleteFunc(t.Timeline.Savepoints(), func(s *facts.Action) bool { return previous == nil || s.Time > previous.Time })
	if len(savepoints) == 0 {
		return nil
	}
	return t.Cure().Restore("If the source no longer has them, go back to the savepoint.", measure.Last(savepoints).Time)
}
