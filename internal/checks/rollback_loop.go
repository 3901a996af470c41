package checks

import (
	"cmp"
	"maps"
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var rollbackLoop = Check{
	ID:    "rollback-loop",
	Title: "Writes keep failing and being rolled back",
	Needs: NeedsTable,
	Signal: `Several writes in a row were rolled back, which is critical; or many of the latest attempts were; or a rollback
		is stale; or two rollbacks were aimed at one write. Also critical when a restore, which is a run of rollbacks, is stale.`,
	Quiet:  `One rollback at a restart; old rollbacks, which are archived on their own count; retries of a table service.`,
	Remedy: `Rollbacks are a symptom: fix the failing write, or add a lock.`,
	Causes: []string{"corrupt-instant-file", "multi-writer-without-lock", "executor-memory-pressure"},
	Thresholds: withStale(
		count("in_a_row", "3", "This many rolled-back writes since the last completed one are a loop."),
		count("attempts", "20", "How many of the latest attempts are looked at."),
		share("share", "30%", "More than this share of them rolled back is a loop."),
	),
	run: findRollbackLoop,
}

// failedWrites returns how many rollbacks were aimed at each write that did not complete in the end.
func (t table) failedWrites() map[string]int {
	lives := map[string]bool{} // a compaction or a clustering keeps its instant through a rollback
	for a := range t.Timeline.All() {
		lives[a.Time] = lives[a.Time] || a.Action.WritesData() && (a.Kind != facts.KindWrite || !a.Pending())
	}
	failed := map[string]int{}
	for _, a := range t.Timeline.Completed(facts.KindRollback) {
		for _, target := range a.Undoes {
			if !lives[target] {
				failed[target]++
			}
		}
	}
	return failed
}

func findRollbackLoop(t table) result {
	if restores := t.staleRestores(); len(restores) > 0 {
		return t.unfinishedRestore(restores)
	}
	writes, failed := t.Timeline.Completed(facts.KindWrite), t.failedWrites()
	attempts := slices.Concat(instants(writes), slices.Collect(maps.Keys(failed)))
	slices.Sort(attempts)
	if !t.Timeline.WholeArchive && len(writes) > 0 { // what succeeded before that is not known
		attempts = attempts[slices.Index(attempts, writes[0].Time):]
	}
	inARow, newestAttempt := 0, ""
	if len(attempts) > 0 {
		newestAttempt = attempts[len(attempts)-1]
	}
	for inARow < len(attempts) && failed[attempts[len(attempts)-1-inARow]] > 0 {
		inARow++
	}
	attempts = newest(attempts, t.int("attempts"))
	undone := where(attempts, func(instant string) bool { return failed[instant] > 0 })
	twice := where(undone, func(instant string) bool { return failed[instant] > 1 })

	var f finding
	f.Evidence = evidence{"attempts": len(attempts), "rolled_back": len(undone), "targets": safe.Each(newest(undone, facts.MaxExamples), safe.Instant)}
	f.Consequence = "Each failed attempt wastes a whole write and delays the data."
	f.Remedy = steps{remedy.Note("Find why the write fails: report again with `--logs` and the driver's log, or with `--event-log`. " +
		"If two jobs write this table, they need a lock, or each rolls the other back.")}
	if ended := where(t.failures(), func(x *facts.Failure) bool { return x.EndedWrite }); len(ended) > 0 {
		f.Evidence["first_failure"] = thrown(ended[0]) + inPhase(ended[0].Phase)
		f.Remedy = steps{remedy.Note("Rollbacks are a symptom. Fix the write that fails: see write-failed.")}
	}
	switch stale := t.staleOf(facts.KindRollback); {
	case inARow > 0 && inARow >= t.int("in_a_row"):
		f.Severity, f.Summary = critical, safe.Sprintf("The last %s all failed and were rolled back.", safe.Plural(inARow, "write"))
		f.Consequence = "No data has arrived since they began."
		f.Subject = safe.Instant(newestAttempt)
		if len(writes) > 0 {
			f.since, f.Evidence["last_success"] = last(writes).Last(), safe.Instant(last(writes).Time)
		}
	case len(stale) > 0:
		t.describeStaleRollback(&f, stale)
	case len(undone) >= 3 && len(attempts) >= minWrites && ratio(len(undone), len(attempts)) > t.float("share"):
		f.Subject, f.since = safe.Instant(undone[len(undone)-1]), t.Clock.Time(undone[len(undone)-1])
		f.Summary = safe.Sprintf("%d of the last %d writes failed and were rolled back.", len(undone), len(attempts))
	case len(twice) > 0:
		f.Subject, f.since, f.Confidence = safe.Instant(twice[0]), t.Clock.Time(twice[0]), likely
		f.Summary = safe.Sprintf("Write %s was rolled back %d times, as happens when two jobs act on one table.", safe.Instant(twice[0]), failed[twice[0]])
	default:
		return notChecked(cmp.Or(t.needContent(facts.KindRollback), t.needSignsOfLife(facts.KindRollback, facts.KindRestore)))
	}
	return found(f)
}

func (t table) describeStaleRollback(f *finding, stale []pending) {
	p := stale[0]
	f.Subject, f.Confidence, f.since, f.instants = safe.Instant(p.Time), t.staleConfidence(), p.Started, pendingInstants(stale)
	f.blames = f.instants
	f.Evidence = t.staleEvidence(stale)
	f.Evidence["targets"] = safe.Each(p.Undoes, safe.Instant)
	f.Summary = safe.Sprintf("Rollback %s has been %s for %s.", safe.Instant(p.Time), p.State, safe.Duration(p.age))
	f.Consequence = "The failed write stays pending, and the metadata table and archival may be held back."
	f.Remedy = steps{t.cure().RetryRollback()}
	// Rolling its target back takes the pending rollback up again.
	if targets := where(instants(t.Timeline.Pending(facts.KindWrite)), func(write string) bool { return slices.Contains(p.Undoes, write) }); len(targets) > 0 {
		f.Remedy = t.rollBack(targets)
	}
}

// staleRestores leaves out those that a later restore has made good.
func (t table) staleRestores() []pending {
	done := t.Timeline.Completed(facts.KindRestore)
	return where(t.staleOf(facts.KindRestore), func(p pending) bool { return len(after(done, p.Time)) == 0 })
}

func (t table) unfinishedRestore(stale []pending) result {
	p := stale[0]
	f := finding{since: p.Started, instants: append(pendingInstants(stale), instants(t.Timeline.Pending(facts.KindRollback))...), alone: true}
	f.Severity, f.Subject, f.Confidence, f.Evidence = critical, safe.Instant(p.Time), t.staleConfidence(), t.staleEvidence(stale)
	f.Summary = safe.Sprintf("Restore %s has been %s for %s.", safe.Instant(p.Time), p.State, safe.Duration(p.age))
	f.Consequence = "The table may be restored only in part, and its metadata table may list files that are gone."
	f.Remedy = t.cure().FinishRestore()
	return found(f)
}
