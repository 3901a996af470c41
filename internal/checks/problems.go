package checks

import (
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// gapProblem is a gap that leaves a report incomplete, since nobody chose to do without its checks. An early --as-of is
// such a choice.
type gapProblem struct {
	*check.Gap
	what, next safe.Text
}

var timeProblems = []gapProblem{
	{check.NoFileTimes, "the files have lost their times, as in a copy", "Report on the table itself, keep the times, or add --listing-file"},
	{check.NoCopyTime, "this copy does not show when it was made", "Give that time with --as-of"},
	{check.OldListing, "the listing is older than the copy, or its times are rough or in an unknown zone", "List again, with times in UTC"},
	{check.NoDurations, "the file times do not show how long writes took", "Report on the table itself, once it has been written to"},
}

var historyProblems = []gapProblem{
	{
		check.LostNewest, "storage holds files of commits that came after the archive's last, and are on no timeline",
		"Restore the newest archive files, if they were deleted",
	},
	{
		check.LostOldest, "the oldest archive files are gone, and no data file is as old, as under an expiry rule for the whole table",
		"If the rule spares the data files, --skip that check",
	},
}

// checkIDs are the ids of checks.
type checkIDs string

func (checkIDs) SafeValue() {}

// problemsOf returns a problem for each of those gaps that checks had.
func problemsOf(checksByGap map[*check.Gap][]string) (problems []facts.Problem) {
	add := func(source string, gaps []gapProblem) {
		for _, p := range gaps {
			if ids := checksByGap[p.Gap]; len(ids) > 0 {
				reason := p.what + ", so " + safe.Of(checkIDs(strings.Join(ids, ", "))) + " could not be checked. " + p.next
				problems = append(problems, facts.Problem{Source: source, Reason: reason})
			}
		}
	}
	add(facts.SourceTimes, timeProblems)
	add(facts.SourceArchive, historyProblems)
	return problems
}
