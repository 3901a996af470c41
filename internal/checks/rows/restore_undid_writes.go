package rows

import (
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "restore-undid-writes",
	Title: "A restore undid writes that have not been loaded again",
	Needs: check.NeedsTable,
	Signal: `The latest restore undid more commits than there have been since. A warning if it undid most of the table's history,
		or ten times the threshold, no earlier restore came near it, and fewer than three writes have followed. Otherwise info.`,
	Quiet:  `A restore that as many commits have followed; what is past.`,
	Remedy: `Load the undone writes again from the source, and set each stream back to the savepoint.`,
	Thresholds: []check.Threshold{
		check.CountLimit("commits", "5", "A restore of fewer commits than this is info."), recentLimit,
	},
	Searches: check.Inputs{check.Content(facts.KindRestore)},
	Run:      findRestoreUndidWrites,
})

func findRestoreUndidWrites(t check.Table) check.Result {
	restores := t.Timeline.Completed(facts.KindRestore)
	a := measure.Last(restores)
	if a == nil || !isRecent(t, a) {
		return check.Result{}
	}
	commits, undone := t.Timeline.Commits(), len(a.Undoes)
	since := measure.After(commits, a.Time)
	if len(since) >= undone {
		return check.Result{}
	}
	kept, first, last := commits[:len(commits)-len(since)], slices.Min(a.Undoes), slices.Max(a.Undoes)
	f := check.Finding{Severity: check.Info, Subject: safe.Instant(a.Time), Since: a.Started, Instants: []string{a.Time}}
	large := undone >= t.Int("commits") && undone >= len(kept) || undone >= 10*t.Int("commits")
	usual := slices.ContainsFunc(restores[:len(restores)-1], func(earlier *facts.Action) bool { return 3*len(earlier.Undoes) >= undone })
	if large && !usual && len(since) < habitWrites {
		f.Severity = check.Warning
	}
	f.Summary = safe.Sprintf("Restore %s undid %s, from %s on.", f.Subject, safe.Plural(undone, "commit"), safe.Instant(first))
	f.Evidence = check.Evidence{
		"instant": f.Subject, "commits_undone": undone, "first_undone": safe.Instant(first), "last_undone": safe.Instant(last),
		"commits_kept": len(kept), "commits_since": len(since), "recoverable": false,
	}
	if target := measure.Last(kept); target != nil && target.RowsAfter.Known() {
		f.Summary += safe.Sprintf(" The table went back to the %s that it had at %s.", rowsText(target.RowsAfter), safe.Instant(target.Time))
		f.Evidence["rows_after"] = target.RowsAfter.Count
	}
	f.Consequence = "A restore deletes the files and the statistics of what it undoes. Only the source still has those rows, or their number."
	f.Remedy = check.Steps{remedy.Advice(safe.Sprintf("If they are needed, load again what was written from %s to %s. A stream that "+
		"keeps its checkpoint outside the table has to be set back by hand.", safe.Instant(first), safe.Instant(last)))}
	return check.Found(f)
}
