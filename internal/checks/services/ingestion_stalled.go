package services

import (
	"cmp"
	"slices"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "ingestion-stalled",
	Title: "A table that was written steadily has stopped",
	Needs: check.NeedsTable,
	Signal: `No write has completed for much longer than is usual, after a steady rhythm over at least 10 writes; or the only
		write ever begun has long been pending.`,
	Quiet: `A gap no longer than one in the last five weeks or 150 writes, such as a night or a weekend. An irregular or a retired
		table is only info,
		and a copy of a table is not checked.`,
	Remedy: `Find out why the job stopped. Flink commits only when a checkpoint completes.`,
	Causes: []string{
		"rollback-loop", "flink-checkpoints-failing", "write-failed", "stale-lock", "table-properties-damaged", "table-version-mismatch",
	},
	Thresholds: []check.Threshold{
		check.TimeLimit("silence", "1h", "The silence must be longer than this."),
		check.CountLimit("gap_factor", "10", "And than this many times the median gap between writes."),
		check.TimeLimit("retired_after", "30d",
			"After this long, or gap_factor times the silence above if that is more, the table counts as retired."),
	},
	Requires: check.Inputs{check.FileTimes},
	Run:      findIngestionStalled,
})

func findIngestionStalled(t check.Table) check.Result {
	writes, open := t.Timeline.Completed(facts.KindWrite), measure.Last(t.Timeline.Pending(facts.KindWrite))
	if len(writes) == 0 {
		return firstWriteStalled(t, open)
	}
	between := measure.Gaps(writes)
	if len(between) < check.MinWrites-1 {
		return check.Result{}
	}
	latest := slices.MaxFunc(measure.Newest(writes, check.MinWrites), func(a, b *facts.Action) int { return a.Last().Compare(b.Last()) })
	silence, longest := t.Clock.Age(latest.Last()), longestPause(t, writes)
	recent := measure.Newest(between, 100)
	usual := measure.Median(recent)
	limit := max(t.Duration("silence"), time.Duration(t.Float("gap_factor")*float64(usual)))
	if silence <= max(limit, longest+longest/10) {
		return check.NotChecked(t.NeedNow())
	}
	f := check.Finding{Since: latest.Last().Add(limit)}
	f.Subject = safe.Instant(latest.Time)
	f.Summary = safe.Sprintf("No write has completed for %s. Before that, one completed about every %s.", safe.Duration(silence),
		safe.Duration(usual))
	f.Evidence = check.Evidence{
		"last_write": safe.Instant(latest.Time), "silence_seconds": silence, "usual_gap_seconds": usual, "longest_gap_seconds": longest,
	}
	if open != nil && open.Time > latest.Time {
		f.Summary, f.Evidence["open_instant"] = f.Summary+" Write "+safe.Instant(open.Time)+" is still open.", safe.Instant(open.Time)
	}
	regular := measure.Where(recent, func(d time.Duration) bool { return d >= usual/3 && d <= usual*3 })
	// A few writes within minutes are a load or a test, not a rhythm.
	steady := 3*len(regular) >= 2*len(recent) && latest.Started.Sub(writes[0].Started) >= t.Duration("silence")/4
	if retired := silence > max(t.Duration("retired_after"), time.Duration(t.Float("gap_factor")*float64(limit))); retired || !steady {
		f.Severity = check.Info
	}
	f.Confidence, f.Consequence, f.Remedy = check.Likely, "Readers get no new data.", stalledRemedy(t)
	const week = 7 * 24 * time.Hour // in which a writer shows its nights and weekends
	history := &t.Timeline.History
	first := min(writes[0].Time, cmp.Or(history.PausesFrom, writes[0].Time))
	if seen := latest.Started.Sub(t.Clock.Time(first)); seen < week && !history.Covered {
		f.Confidence = check.Possible
		f.Summary += " Only " + safe.Duration(seen) + " of its history was read."
		if history.Deferred {
			f.Summary += " `--archive` tells whether it has paused as long before."
		}
	}
	return check.Found(f)
}

// longestPause leaves out the archived writes of long ago, or one old outage would excuse every later one.
func longestPause(t check.Table, writes []*facts.Action) time.Duration {
	const enough = 150 // to show the rhythm of a table that is seldom written
	history := &t.Timeline.History
	old := slices.IndexFunc(writes, func(a *facts.Action) bool { return !a.Archived || a.Time >= history.PausesFrom })
	return slices.Max(append(measure.Gaps(measure.Newest(writes, max(enough, len(writes)-old))), history.LongestPause))
}

func firstWriteStalled(t check.Table, open *facts.Action) check.Result {
	if open == nil {
		return check.Result{}
	} else if t.Clock.Age(open.Started) <= t.Duration("silence") {
		return check.NotChecked(t.NeedAges())
	}
	// A first load may well take hours. Flink keeps a heartbeat whether it commits or not, so only files count.
	fresh := func(files facts.Activity) bool {
		return !files.Newest.IsZero() && t.Clock.FileAge(files.Newest) < t.Duration("silence")/2
	}
	if t.Files != nil && fresh(t.Files.Pending[open.Time]) || t.Traces != nil && fresh(t.Traces.Markers[open.Time]) {
		return check.NotChecked(t.NeedAges())
	}
	if t.Traces == nil {
		return check.NotChecked(check.NoTraces)
	} else if g := t.NeedStorage(); g != nil && t.Traces.Markers[open.Time].Files == 0 {
		return check.NotChecked(g)
	}
	age := t.Clock.Age(open.Started)
	f := check.Finding{Since: t.Clock.Now}
	f.Subject, f.Confidence = safe.Instant(open.Time), check.Likely
	f.Summary = safe.Sprintf("The table's first write, %s, has been %s for %s.", safe.Instant(open.Time), open.State, safe.Duration(age))
	f.Evidence = check.Evidence{"open_instant": safe.Instant(open.Time), "age_seconds": age}
	f.Consequence, f.Remedy = "Nothing has ever been committed, so queries return no rows.", stalledRemedy(t)
	return check.Found(f)
}

func stalledRemedy(t check.Table) check.Steps {
	cure := check.Steps{remedy.Note("Check that the job is running and that its source has data. Report again with `--spark`, " +
		"`--flink` or `--logs` to see why it fails.")}
	if t.Flink() || len(t.Timeline.Commits()) == 0 {
		cure = append(cure, remedy.FlinkConf("Flink commits only when a checkpoint completes. Set an interval, and if checkpoints time "+
			"out, allow more time.",
			"execution.checkpointing.interval=1min", "execution.checkpointing.timeout=20min"))
	}
	return cure
}
