package layout

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "index-mismatch",
	Title: "Another index would suit the table better",
	Needs: check.NeedsBoth,
	Signal: `The index adviser prefers another index than the one in use, and the lookup takes much of each write. Without
		engine data, or if the index in use is unknown, the advice is only info.`,
	Quiet:  `Insert-only tables; small tables; a quick lookup; writes whose slow part is reading the source.`,
	Remedy: `Set hoodie.index.type as the adviser says.`,
	Thresholds: []check.Threshold{
		check.SizeLimit("size", "1GB", "A table under this size is too small to matter."),
		check.CountLimit("file_groups", "20", "So is one with fewer file groups than this."),
		check.ShareLimit("share", "40%", "The lookup must take more than this share of a write,"),
		check.TimeLimit("duration", "2m", "and longer than this."),
	},
	Requires: check.Inputs{check.Files},
	Run:      findIndexMismatch,
})

// betterIndex returns the adviser's advice, if the table is large enough for it to matter and has another index.
func betterIndex(t check.Table) (indexAdvice, bool) {
	a := advise(t.Table)
	current, _ := t.Setting(facts.IndexType)
	large := t.Files.Live.Bytes() >= t.Int64("size") && t.Files.Live.Groups >= t.Int64("file_groups")
	return a, large && len(a.settings) > 0 && a.index != noIndex && check.IndexFamily(a.index) != check.IndexFamily(current)
}

func findIndexMismatch(t check.Table) check.Result {
	a, better := betterIndex(t)
	lookup, whole := lookupTime(t)
	slow := lookup > t.Duration("duration") && measure.Ratio(lookup, whole) > t.Float("share")
	if !better || lookup > 0 && !slow {
		return check.NotChecked(app.NeedStages(t)).Or(t.NeedContent(facts.KindWrite))
	}
	var f check.Finding
	f.Severity, f.Confidence = check.Info, check.Possible
	f.Summary = safe.Sprintf("The %s index may suit this table better than %s, which is %s. %s", indexName(a.index), indexName(a.current),
		a.source, a.reason)
	f.Evidence = check.Evidence{"advised": indexName(a.index), "current": indexName(a.current), "rule": a.rule}
	f.Consequence = "Looking keys up may take more of each write than it needs to."
	f.Remedy = t.Cure().ChangeIndex(a.index, a.caveat, suitableBuckets(t.Files.Partitions))
	if !slow {
		return check.Found(f).Or(app.NeedStages(t))
	}
	w := measureWorkload(t, "")
	f.Evidence["lookup_share"], f.Evidence["lookup_seconds"] = check.Share(measure.Ratio(lookup, whole)), lookup
	f.Evidence["key_order"], f.Evidence["updated_groups_share"] = w.order, check.Share(w.spread)
	f.Summary = safe.Sprintf("Looking keys up takes %s of a write, or %s. ", safe.Percent(measure.Ratio(lookup, whole)),
		safe.Duration(lookup)) + f.Summary
	// Without the shuffle that de-duplicates them, the incoming rows are computed inside the lookup's stages.
	if a.source != facts.Assumed && len(app.Stages(t, facts.PhaseSource)) > 0 {
		f.Severity, f.Confidence, f.Consequence = check.Warning, check.Likely, "Every write pays for that lookup, and it grows with the table."
	}
	if current, _ := t.Setting(facts.IndexType); slices.Contains([]string{"BLOOM", "GLOBAL_BLOOM"}, check.IndexFamily(current)) {
		f.Remedy = append(f.Remedy, remedy.Advice("To stay on bloom filters, load with `hoodie.bulkinsert.sort.mode=GLOBAL_SORT`, and "+
			"raise `hoodie.index.bloom.num_entries` and "+
			"`hoodie.bloom.index.filter.dynamic.max.entries` to the rows in a file. Only files written afterwards gain."))
	}
	return check.Found(f)
}

// lookupTime returns how long the average write that looks keys up spends on that, and in all. Table services are no
// part of it. Spark is lazy, so the lookup ends while the workload is profiled.
func lookupTime(t check.Table) (lookup, whole time.Duration) {
	if t.Engine == nil {
		return 0, 0
	}
	looksUp := func(p facts.PhaseWork) bool { return p.Phase == facts.PhaseLookup }
	var phases []facts.PhaseWork
	writes := 0
	for _, c := range t.Engine.Table.Commits {
		if slices.ContainsFunc(c.Phases, looksUp) {
			phases, writes = append(phases, c.Phases...), writes+1
		}
	}
	if writes == 0 && slices.ContainsFunc(t.Engine.Table.Phases, looksUp) { // no instant could be matched
		phases = t.Engine.Table.Phases
		writes = len(measure.Where(t.Engine.Executions, func(x facts.SQLExecution) bool { return x.Writes && x.Owner == facts.OwnerThisTable }))
	}
	for _, p := range phases {
		switch p.Phase {
		case facts.PhaseLookup, facts.PhaseProfile:
			lookup += measure.Millis(p.WallMS)
			fallthrough
		case facts.PhaseSource, facts.PhaseSmallFiles, facts.PhaseWrite, facts.PhaseCommit, facts.PhaseMarkers, facts.PhaseMetadata,
			facts.PhaseUnattributed:
			whole += measure.Millis(p.WallMS)
		}
	}
	n := time.Duration(max(writes, 1))
	return lookup / n, whole / n
}
