package checks

import (
	"cmp"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// The gaps of the checks that rest on file times.
var (
	copied  = &gap{"needs file times, which this copy of the table has lost", ""}
	undated = &gap{"needs the time at which this copy was made", "--as-of"}
	lagging = &gap{"needs file times that reach to the time of the report", ""}
	outrun  = &gap{"needs a time that is not before the table's instants", "--as-of"}
	untimed = &gap{"needs to know how long writes took, which their file times do not show", ""}
)

// timeProblems are the gaps that leave a report incomplete, since nobody chose to do without these checks. An early
// --as-of is such a choice.
var timeProblems = [...]struct {
	*gap
	what, next safe.Text
}{
	{copied, "the files have lost their times, as in a copy", "Report on the table itself, keep the times, or add --listing-file"},
	{undated, "this copy does not show when it was made", "Give that time with --as-of"},
	{lagging, "the listing is older than the copy, or its times are rough or in an unknown zone", "List again, with times in UTC"},
	{untimed, "the file times do not show how long writes took", "Report on the table itself, once it has been written to"},
}

// checkIDs are the ids of checks.
type checkIDs string

func (checkIDs) SafeValue() {}

// problemsOfTime returns a problem for each of those gaps that checks had.
func problemsOfTime(checksByGap map[*gap][]string) (problems []facts.Problem) {
	for _, p := range timeProblems {
		if ids := checksByGap[p.gap]; len(ids) > 0 {
			reason := p.what + ", so " + safe.Of(checkIDs(strings.Join(ids, ", "))) + " could not be checked. " + p.next
			problems = append(problems, facts.Problem{Source: facts.SourceTimes, Reason: reason})
		}
	}
	return problems
}

// maxLag allows for a listing's times that may be an hour off, across a change of summer time.
const maxLag = 2 * time.Hour

// needNow returns why the table may have been idle for longer than its ages say, or nil.
func (t table) needNow() *gap {
	switch c := t.Clock; {
	case c.Copy:
		return copied
	case c.Undated:
		return undated
	case c.AsOf.Sub(c.Now) > maxLag:
		return lagging
	}
	return nil
}

// needAges returns why something that seems young may be old, or nil.
func (t table) needAges() *gap {
	if t.Outrun() {
		return cmp.Or(t.needNow(), outrun)
	}
	return t.needNow()
}

// whyUntimed is the gap of a check that found no duration of a write.
func (t table) whyUntimed() *gap {
	if t.Clock.Copy {
		return copied
	}
	return untimed
}
