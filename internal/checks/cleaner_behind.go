package checks

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/human"
	"hudidoctor/reporter/report"
)

var cleanerBehind = Check{
	ID:    "cleaner-behind",
	Title: "Old file versions are not being removed",
	Needs: NeedsTable,
	Signal: `Files that were superseded or replaced before the retention horizon hold much of the table's bytes, or a clean is
		stale. The retention is the writer's if given, or else is measured at the latest clean, or else is taken to be 30 commits.`,
	Quiet: `Tables with nothing to clean; savepointed files; the one version kept from before the horizon; long retention. A
		cleaner that waits for an instant which is still alive, such as a backfill, is only info.`,
	Remedy: `Resolve pending instants, check the cleaner's options, and clean once over all partitions.`,
	Causes: []string{"corrupt-instant-file", "stale-pending-write", "compaction-stuck", "clustering-stuck"},
	Thresholds: withStale(
		share("share", "20%", "The reclaimable files must hold more than this share of all data bytes."),
		size("size", "1GB", "And more than this."),
	),
	run: findCleanerBehind,
}

// runClean spells the retention out, since the procedure would otherwise keep only Hudi's default of 10 commits.
func (t table) runClean() report.Step {
	r := t.Retention
	keep := t.set(facts.CommitsRetained, r.Commits)
	switch versions, _ := t.Writer.Int(facts.VersionsRetained); r.Policy {
	case facts.KeepHours:
		keep = t.set(facts.HoursRetained, math.Ceil(r.Window.Hours()))
	case facts.KeepVersions:
		keep = t.set(facts.VersionsRetained, versions)
	}
	pairs := []string{t.set(facts.CleanPolicy, r.Policy), keep, t.set(facts.CleanIncremental, false)}
	clean := t.call("Clean once, over all partitions.", "run_clean", "options => "+quoted(strings.Join(pairs, ",")))
	if !t.atLeast(0, 14) {
		clean = t.utility(clean.Action, "HoodieCleaner", t.confFlags(pairs...)...)
	}
	return warn(clean, warnDeletes+"Make sure that the retention in it is the writer's. "+asWriter)
}

func (t table) cleanerOptions() report.Step {
	if t.Flink() {
		return options("Have the job clean as it goes.", "clean.async.enabled=true", "clean.retain_commits=30")
	}
	return options("Have one writer clean as it goes.", t.set(facts.CleanAutomatic, true))
}

func findCleanerBehind(t table) result {
	var f finding
	f.Evidence = evidence{}
	stale := t.staleOf(facts.KindClean)
	if len(stale) > 0 {
		p := stale[0]
		f.Subject, f.Confidence, f.Evidence = p.Time, t.staleConfidence(), t.staleEvidence(stale)
		f.since, f.instants, f.blames = p.Started, pendingInstants(stale), pendingInstants(stale)
		f.Summary = fmt.Sprintf("Clean %s has been %s for %s.", p.Time, p.State, human.Duration(p.age))
	}
	g := t.needStorage()
	if g == nil {
		t.addReclaimable(&f)
	}
	if f.Summary == "" {
		return notChecked(cmp.Or(g, t.needSignsOfLife(facts.KindClean)))
	}
	if clean := last(t.Timeline.Completed(facts.KindClean)); clean != nil {
		f.Evidence["last_clean"] = clean.Time
	}
	f.Consequence = "Storage grows with every write, and listings get slower."
	f.Remedy = append(f.Remedy, t.runClean(), t.cleanerOptions())
	return found(f).or(g)
}

func (t table) addReclaimable(f *finding) {
	horizon, reclaimable := t.Retention.Horizon, t.Files.Reclaimable
	if versions, _ := t.Writer.Int(facts.VersionsRetained); t.Retention.Policy == facts.KeepVersions && int64(t.Files.MostSlices) <= versions {
		reclaimable = facts.Usage{} // however old they are
	}
	for instant, left := range t.Files.Replaced {
		if instant < horizon && !left.Archived {
			reclaimable.Add(left.Usage)
		}
	}
	part := ratio(reclaimable.Bytes, t.Files.Storage.Total().Bytes)
	if reclaimable.Bytes <= t.int64("size") || part <= t.float("share") {
		return
	}
	f.Summary = strings.TrimSpace(fmt.Sprintf("%s %s in %s, %s of the table, should have been cleaned by now.",
		f.Summary, human.Bytes(reclaimable.Bytes), human.Plural(reclaimable.Files, "old file"), human.Percent(part)))
	maps.Copy(f.Evidence, evidence{
		"reclaimable_files": reclaimable.Files, "reclaimable_bytes": reclaimable.Bytes, "reclaimable_share": part,
		"horizon": horizon, "retention": string(t.Retention.Source),
	})
	if t.Retention.Source == facts.Assumed && f.Confidence == "" {
		f.Confidence = likely
	}
	// The cleaner's horizon never passes a pending write.
	capping := where(t.pendingOf(), func(p pending) bool { return p.Action.Action.WritesData() && p.Time < horizon })
	if len(capping) > 0 {
		p := capping[0]
		if len(f.blames) == 0 && !slices.ContainsFunc(capping, pending.stale) && t.Traces != nil {
			f.Severity = info // it is alive, and will go by itself
		}
		f.Evidence["capped_by"], f.blames = p.Time, slices.Concat(f.blames, pendingInstants(capping))
		f.Remedy = steps{advice(fmt.Sprintf("The cleaner cannot pass the pending %s %s, so let that finish or roll it back first.", p.Kind, p.Time))}
	}
	f.alone = len(f.blames) == 0
}
