package checks

import (
	"cmp"
	"slices"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var compactionStuck = Check{
	ID:    "compaction-stuck",
	Title: "A compaction was planned and does not finish",
	Needs: NeedsTable,
	Signal: `A compaction or log compaction is stale; or plans pile up with none running, for over half the stale limit and
		twice as long as any took before; or two pending plans share a file group.`,
	Quiet:  `A plan that is running, or that has waited no longer than this table's plans usually do.`,
	Remedy: `Run the plan. If it dies, add memory and make later plans smaller. Never unschedule it or delete its file.`,
	Causes: []string{"corrupt-instant-file", "missing-data-file"},
	Thresholds: withStale(
		count("piled_plans", "3", "This many plans made since the last compaction finished are a pile."),
		span("critical_after", "24h", "A plan this old is critical."),
	),
	run: findCompactionStuck,
}

func findCompactionStuck(t table) result {
	all := t.pendingOf(facts.KindCompaction, facts.KindLogCompaction)
	stuck := where(all, pending.stale)
	var how safe.Text // what follows "was planned an hour ago"
	switch shared := where(all, func(p pending) bool { return p.Plan != nil && p.Plan.SharedGroups > 0 }); {
	case len(stuck) > 0 && (stuck[0].State == hudi.Inflight || stuck[0].rollbacks > 0):
		how = " and started, but never finished: its job has died or keeps failing"
	case len(stuck) > 0:
		how = " and never started"
	case len(shared) > 0:
		stuck, how = shared, " over file groups that an earlier pending plan has too"
	case t.plansPileUp(all):
		stuck, how = all, ", and plans are being made faster than they are run"
	default:
		return notChecked(cmp.Or(t.needSignsOfLife(facts.KindCompaction, facts.KindLogCompaction), t.needPlans(all)))
	}
	p := stuck[0]
	f := finding{since: p.Started, instants: pendingInstants(all), blames: pendingInstants(stuck)}
	f.Subject, f.Confidence, f.Evidence = safe.Instant(p.Time), t.staleConfidence(), t.staleEvidence(stuck)
	f.Severity = criticalIf(p.age > t.duration("critical_after"))
	service := safe.Text("Compaction ")
	if p.Kind == facts.KindLogCompaction {
		service = "Log compaction "
	}
	f.Summary = service + safe.Instant(p.Time) + " was planned " + safe.Duration(p.age) + " ago" + how + "." + inAll(len(stuck), "plans")
	if p.Plan != nil {
		f.Evidence["file_groups"], f.Evidence["log_files"], f.Evidence["log_bytes"] = p.Plan.Groups, p.Plan.Logs.Files, p.Plan.Logs.Bytes
	}
	f.Consequence = "Its file groups cannot be compacted by any later plan, so their logs grow and reads slow down. Archival cannot pass it."
	f.Remedy = t.compactionRemedy(p, all)
	return found(f)
}

// needPlans returns why it is not known what the plans hold, or how often they were rolled back, or nil.
func (t table) needPlans(all []pending) *gap {
	if len(all) == 0 {
		return nil
	}
	return t.needContent(facts.KindCompaction, facts.KindRollback)
}

// plansPileUp allows for an offline compactor, which lets plans gather and then runs them all.
func (t table) plansPileUp(all []pending) bool {
	done := t.Timeline.Completed(facts.KindCompaction)
	piled := where(all, func(p pending) bool { return len(done) == 0 || p.Started.After(last(done).Last()) })
	if len(piled) == 0 || len(piled) < t.int("piled_plans") {
		return false
	}
	running := slices.ContainsFunc(all, func(p pending) bool { return p.State == hudi.Inflight && p.alive })
	return !running && piled[0].age > max(t.duration("stale_after")/2, 2*percentile(durations(done), 100))
}

func (t table) compactionRemedy(p pending, all []pending) steps {
	plans := where(all, func(p pending) bool { return p.Kind == facts.KindCompaction })
	switch {
	case slices.ContainsFunc(all, func(p pending) bool { return p.Damage != nil }):
		return steps{remedy.RestoreFile("The plan cannot run as it is.")}
	case slices.ContainsFunc(all, func(p pending) bool { return p.Plan != nil && p.Plan.SharedGroups > 0 }):
		return steps{remedy.Note("Two jobs planned without a lock between them. Hudi can run neither plan, and removing one can lose the updates " +
			"since. Stop the writers, keep a copy of the table, and ask Hudi's maintainers, with this report's bundle.")}
	case p.Kind == facts.KindLogCompaction:
		return t.cure().RunLogCompactions()
	}
	return t.cure().RunCompactions(actionsOf(plans), p.State == hudi.Inflight || p.rollbacks > 0)
}
