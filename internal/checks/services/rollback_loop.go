package services

import (
	"maps"
	"slices"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "rollback-loop",
	Title: "Writes keep failing and being rolled back",
	Needs: check.NeedsTable,
	Signal: `Several writes in a row were rolled back, which is critical; or many of the latest attempts were; or a rollback
		is stale; or two rollbacks were aimed at one write. Also critical when a restore, which is a run of rollbacks, is stale.`,
	Quiet:  `One rollback at a restart; old rollbacks, which are archived on their own count; retries of a table service.`,
	Remedy: `Rollbacks are a symptom: fix the failing write, or add a lock.`,
	Causes: []string{"corrupt-instant-file", "multi-writer-without-lock", "executor-memory-pressure"},
	Thresholds: withStale(
		check.CountLimit("in_a_row", "3", "This many rolled-back writes since the last completed one are a loop."),
		check.CountLimit("attempts", "20", "How many of the latest attempts are looked at."),
		check.ShareLimit("share", "30%", "More than this share of them rolled back is a loop."),
	),
	NeedsToPass: check.Inputs{check.Content(facts.KindRollback), signsOfLife(facts.KindRollback, facts.KindRestore)},
	Run:         findRollbackLoop,
})

// failedWrites returns how many rollbacks were aimed at each write that did not complete in the end.
func failedWrites(t check.Table) map[string]int {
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

func findRollbackLoop(t check.Table) check.Result {
	if restores := staleRestores(t); len(restores) > 0 {
		return unfinishedRestore(t, restores)
	}
	writes, failed := t.Timeline.Completed(facts.KindWrite), failedWrites(t)
	attempts := slices.Concat(measure.Instants(writes), slices.Collect(maps.Keys(failed)))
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
	attempts = measure.Newest(attempts, t.Int("attempts"))
	undone := measure.Where(attempts, func(instant string) bool { return failed[instant] > 0 })
	twice := measure.Where(undone, func(instant string) bool { return failed[instant] > 1 })

	var f check.Finding
	f.Evidence = check.Evidence{
		"attempts": len(attempts), "rolled_back": len(undone), "targets": safe.Each(measure.Newest(undone, facts.MaxExamples), safe.Instant),
	}
	f.Consequence = "Each failed attempt wastes a whole write and delays the data."
	f.Remedy = check.Steps{remedy.Note("Find why the write fails: report again with `--logs` and the driver's log, or with `--event-log`. " +
		"If two jobs write this table, they need a lock, or each rolls the other back.")}
	if ended := measure.Where(app.Failures(t), func(x *facts.Failure) bool { return x.EndedWrite }); len(ended) > 0 {
		f.Evidence["first_failure"] = app.Thrown(ended[0]) + app.InPhase(ended[0].Phase)
		f.Remedy = check.Steps{remedy.Note("Rollbacks are a symptom. Fix the write that fails: see write-failed.")}
	}
	switch stale := staleOf(t, facts.KindRollback); {
	case inARow > 0 && inARow >= t.Int("in_a_row"):
		f.Severity, f.Summary = check.Critical, safe.Sprintf("The last %s all failed and were rolled back.", safe.Plural(inARow, "write"))
		f.Consequence = "No data has arrived since they began."
		f.Subject = safe.Instant(newestAttempt)
		if len(writes) > 0 {
			f.Since, f.Evidence["last_success"] = measure.Last(writes).Last(), safe.Instant(measure.Last(writes).Time)
		}
	case len(stale) > 0:
		describeStaleRollback(t, &f, stale)
	case len(undone) >= 3 && len(attempts) >= check.MinWrites && measure.Ratio(len(undone), len(attempts)) > t.Float("share"):
		f.Subject, f.Since = safe.Instant(undone[len(undone)-1]), t.Clock.Time(undone[len(undone)-1])
		f.Summary = safe.Sprintf("%d of the last %d writes failed and were rolled back.", len(undone), len(attempts))
	case len(twice) > 0:
		f.Subject, f.Since, f.Confidence = safe.Instant(twice[0]), t.Clock.Time(twice[0]), check.Likely
		f.Summary = safe.Sprintf("Write %s was rolled back %d times, as happens when two jobs act on one table.", safe.Instant(twice[0]),
			failed[twice[0]])
	default:
		return check.Result{}
	}
	return check.Found(f)
}

func describeStaleRollback(t check.Table, f *check.Finding, stale []pending) {
	p := stale[0]
	f.Subject, f.Confidence, f.Since, f.Instants = safe.Instant(p.Time), staleConfidence(t), p.Started, pendingInstants(stale)
	f.Blames = f.Instants
	f.Evidence = staleEvidence(t, stale)
	f.Evidence["targets"] = safe.Each(p.Undoes, safe.Instant)
	f.Summary = safe.Sprintf("Rollback %s has been %s for %s.", safe.Instant(p.Time), p.State, safe.Duration(p.age))
	f.Consequence = "The failed write stays pending, and the metadata table and archival may be held back."
	f.Remedy = check.Steps{t.Cure().RetryRollback()}
	// Rolling its target back takes the pending rollback up again.
	if targets := measure.Where(measure.Instants(t.Timeline.Pending(facts.KindWrite)), func(write string) bool {
		return slices.Contains(p.Undoes, write)
	}); len(targets) > 0 {
		f.Remedy = rollBack(t, targets)
	}
}

// staleRestores leaves out those that a later restore has made good.
func staleRestores(t check.Table) []pending {
	done := t.Timeline.Completed(facts.KindRestore)
	return measure.Where(staleOf(t, facts.KindRestore), func(p pending) bool { return len(measure.After(done, p.Time)) == 0 })
}

func unfinishedRestore(t check.Table, stale []pending) check.Result {
	p := stale[0]
	f := check.Finding{
		Since: p.Started, Instants: append(pendingInstants(stale), measure.Instants(t.Timeline.Pending(facts.KindRollback))...), NoCause: true,
	}
	f.Severity, f.Subject, f.Confidence, f.Evidence = check.Critical, safe.Instant(p.Time), staleConfidence(t), staleEvidence(t, stale)
	f.Summary = safe.Sprintf("Restore %s has been %s for %s.", safe.Instant(p.Time), p.State, safe.Duration(p.age))
	f.Consequence = "The table may be restored only in part, and its metadata table may list files that are gone."
	f.Remedy = t.Cure().FinishRestore()
	return check.Found(f)
}
