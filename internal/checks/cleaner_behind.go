package checks

import (
	"cmp"
	"maps"
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var cleanerBehind = Check{
	ID:    "cleaner-behind",
	Title: "Old file versions are not being removed",
	Needs: NeedsTable,
	Signal: `Files that were superseded or replaced before the retention horizon hold much of the table's bytes, or a clean is
		stale. The retention is the writer's if given, or else is measured at the latest clean, or else is taken to be 30 commits.`,
	Quiet: `Tables with nothing to clean; savepointed files; the one version kept from before the horizon; long retention. A
		cleaner that waits for an instant which is still alive, such as a backfill, is only info.`,
	Remedy: `Resolve pending instants. Then clean once over all partitions, by the writer's retention or the last clean's; if neither is known, the command asks for it.`,
	Causes: []string{"corrupt-instant-file", "stale-pending-write", "compaction-stuck", "clustering-stuck"},
	Thresholds: withStale(
		share("share", "20%", "The reclaimable files must hold more than this share of all data bytes."),
		size("size", "1GB", "And more than this."),
	),
	run: findCleanerBehind,
}

func findCleanerBehind(t table) result {
	var f finding
	f.Evidence = evidence{}
	stale := t.staleOf(facts.KindClean)
	if len(stale) > 0 {
		p := stale[0]
		f.Subject, f.Confidence, f.Evidence = safe.Instant(p.Time), t.staleConfidence(), t.staleEvidence(stale)
		f.since, f.instants, f.blames = p.Started, pendingInstants(stale), pendingInstants(stale)
		f.Summary = safe.Sprintf("Clean %s has been %s for %s.", safe.Instant(p.Time), p.State, safe.Duration(p.age))
	}
	g := t.needStorage()
	if g == nil {
		t.addReclaimable(&f)
	}
	if f.Summary == "" {
		return notChecked(cmp.Or(g, t.needSignsOfLife(facts.KindClean), t.needRetention()))
	}
	if clean := last(t.Timeline.Completed(facts.KindClean)); clean != nil {
		f.Evidence["last_clean"] = safe.Instant(clean.Time)
	}
	f.Consequence = "Storage grows with every write, and listings get slower."
	cure := t.cure().Clean()
	if len(stale) > 0 { // no other is planned while it is pending
		cure = t.cure().FinishClean()
	}
	f.Remedy = slices.Concat(f.Remedy, cure, steps{t.cure().CleanInline()})
	return found(f).or(g)
}

// flinkVersionsRetained is the default of Flink's clean.retain_file_versions, which differs from Spark's.
const flinkVersionsRetained = 5

func (t table) addReclaimable(f *finding) {
	horizon, reclaimable := t.Retention.Horizon, t.Files.Reclaimable
	versions, given := t.Writer.Int(facts.VersionsRetained)
	if !given && t.Flink() {
		versions = flinkVersionsRetained
	}
	if t.Retention.Policy == facts.KeepVersions && int64(t.Files.MostSlices) <= versions {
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
	if f.Summary != "" {
		f.Summary += " "
	}
	f.Summary += safe.Sprintf("%s in %s, %s of the table, should have been cleaned by now.",
		safe.Bytes(reclaimable.Bytes), safe.Plural(reclaimable.Files, "old file"), safe.Percent(part))
	maps.Copy(f.Evidence, evidence{
		"reclaimable_files": reclaimable.Files, "reclaimable_bytes": reclaimable.Bytes, "reclaimable_share": part,
		"horizon": safe.Instant(horizon), "retention": t.Retention.Source,
	})
	guessed := t.Retention.Source == facts.Assumed || t.Retention.Policy == facts.KeepVersions && !given && !t.Writer.Known()
	if guessed && f.Confidence == "" {
		f.Confidence = likely
	}
	// The cleaner's horizon never passes a pending write.
	capping := where(t.pendingOf(), func(p pending) bool { return p.Action.Action.WritesData() && p.Time < horizon })
	if len(capping) > 0 {
		p := capping[0]
		if len(f.blames) == 0 && !slices.ContainsFunc(capping, pending.stale) && t.Traces != nil {
			f.Severity = info // it is alive, and will go by itself
		}
		f.Evidence["capped_by"], f.blames = safe.Instant(p.Time), slices.Concat(f.blames, pendingInstants(capping))
		f.Remedy = steps{remedy.Note(safe.Sprintf("The cleaner cannot pass the pending %s %s, so let that finish or roll it back first.", p.Kind, safe.Instant(p.Time)))}
	}
	f.alone = len(f.blames) == 0
}

// needRetention returns why the retention could not be measured, or nil.
func (t table) needRetention() *gap {
	if t.Retention.Source == facts.Given {
		return nil
	}
	return t.needContent(facts.KindClean)
}
