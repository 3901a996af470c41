package rows

import (
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "read-optimized-stale",
	Title: "Read-optimized queries miss much of what was written",
	Needs: check.NeedsTable,
	Signal: `Info when the changes that only logs hold are a large share of a merge-on-read table's rows, and the oldest has waited
		for long, and for over twice the usual time between compactions.`,
	Quiet:  `Logs that wait for the next of regular compactions. The report's figures say what those hold.`,
	Remedy: `Use a snapshot query, or compact more often.`,
	Causes: []string{"compaction-stuck", "compaction-never-scheduled"},
	Thresholds: []check.Threshold{
		check.ShareLimit("share", "10%", "The changes in logs must be this share of the rows,"),
		check.TimeLimit("age", "30m", "and the oldest must have waited for this long."),
	},
	Run: findReadOptimizedStale,
})

func findReadOptimizedStale(t check.Table) check.Result {
	if t.Config.Type() != hudi.MergeOnRead {
		return check.Result{}
	} else if g := t.NeedFiles(); g != nil {
		return check.NotChecked(g)
	}
	live, compactions := t.Files.LiveRows, t.Timeline.Completed(facts.KindCompaction)
	if live.InLogs == 0 || !live.Rows.Known() || float64(live.InLogs) < t.Float("share")*float64(live.Rows.Count) {
		return check.Result{}
	}
	since := t.Clock.Time(live.OldestLog)
	age := t.Clock.Now.Sub(since)
	if since.IsZero() || age < t.Duration("age") {
		return check.Result{}
	}
	if len(compactions) > 0 { // the first came so long after the table's first commit
		rhythm := measure.Newest(slices.Insert(slices.Clone(compactions), 0, t.Timeline.Commits()[0]), 10)
		if age <= 2*measure.Percentile(measure.Gaps(rhythm), 75) {
			return check.Result{}
		}
	}
	f := check.Finding{Severity: check.Info, Subject: safe.Instant(live.OldestLog), Since: since}
	f.Summary = safe.Sprintf("Read-optimized queries miss %s in %s, from commit %s on, %s ago.",
		safe.Plural(live.InLogs, "changed row"), safe.Plural(t.Files.Live.Logs.Files, "log file"), f.Subject, safe.Duration(age))
	if len(compactions) == 0 && t.Timeline.WholeArchive {
		f.Summary += " No compaction has run yet."
	}
	f.Consequence = "Hudi works so by design: the `_ro` table, and any engine that reads base files alone, gives older versions and deleted " +
		"rows until a compaction."
	if live.BaseRows.Count != live.Rows.Count {
		f.Consequence += safe.Sprintf(" They count %s, and a snapshot query %s.", rowsText(live.BaseRows), countText(live.Rows))
	}
	f.Evidence = check.Evidence{
		"changes_in_logs": live.InLogs, "oldest_commit": f.Subject, "age": age, "log_files": t.Files.Live.Logs.Files,
		"rows_read_optimized": live.BaseRows.Count, "rows_snapshot": live.Rows.Count,
	}
	f.Remedy = append(t.Cure().ShowUncompactedRows(), remedy.Note("A snapshot query, as of the `_rt` table, has every change."),
		t.Cure().CompactEachWrite())
	return check.Found(f)
}
