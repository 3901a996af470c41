package checks

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var stalePendingWrite = Check{
	ID:    "stale-pending-write",
	Title: "A write died and was never rolled back",
	Needs: NeedsTable,
	Signal: `A commit, delta commit or overwrite is stale, and a later write has completed. Critical when it holds a table
		service back, or when readers already see its files.`,
	Quiet:      `The newest pending write; a long backfill with a fresh heartbeat or fresh files; compaction and clustering plans.`,
	Remedy:     `Stop the writers, and roll it back. Never delete its instant files: its data then passes as committed.`,
	Thresholds: withStale(),
	run:        findStalePendingWrite,
}

func findStalePendingWrite(t table) result {
	writes := t.Timeline.Completed(facts.KindWrite)
	passed := where(t.pendingOf(facts.KindWrite), func(p pending) bool { return len(writes) > 0 && last(writes).Time > p.Time })
	stale := where(passed, pending.stale)
	if len(passed) == 0 {
		return result{}
	} else if len(stale) == 0 {
		return notChecked(t.needSignsOfLife(facts.KindWrite))
	}
	p := stale[0]
	later := len(after(writes, p.Time))
	f := finding{since: p.Started, instants: pendingInstants(stale), criticalIfBlocking: true}
	f.Subject, f.Confidence, f.Evidence = safe.Instant(p.Time), t.staleConfidence(), t.staleEvidence(stale)
	f.Evidence["later_writes"] = later
	f.Summary = safe.Sprintf("Write %s has been %s for %s with no sign of life, while %s completed.%s",
		safe.Instant(p.Time), p.State, safe.Duration(p.age), safe.Plural(later, "later write"), inAll(len(stale), "writes"))
	f.Consequence = "Until it is rolled back, archival and the cleaner cannot pass it, and it may keep the metadata table from compacting."
	if t.Files != nil && t.Files.Visible[p.Time].Files > 0 {
		f.Severity, f.Evidence["visible_files"] = critical, t.Files.Visible[p.Time].Files
		f.Consequence = "No older write is left on the active timeline, so readers take its files for committed. " + f.Consequence
	}
	f.Remedy = t.rollBack(pendingInstants(stale))
	return found(f)
}

func (t table) rollBack(writes []string) steps {
	visible := t.Files != nil && slices.ContainsFunc(writes, func(instant string) bool { return t.Files.Visible[instant].Files > 0 })
	return t.cure().RollBack(writes, visible)
}
