package upgrade

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var pendingCheck = check.Register(check.Check{
	ID:    "upgrade-pending-compaction",
	Title: "A compaction has to run before the upgrade",
	Needs: check.NeedsTable,
	Signal: `With --upgrade-to, from table version 6 to 8 or 9: a compaction is pending. Critical if writes have completed since
		it was planned, whose log files are named after the plan.`,
	Quiet:  `A job that holds the table version; a table of version 8; a pending clustering, clean or write.`,
	Remedy: `Run the plan with today's release.`,
	Run:    ifNewer(findPendingCompaction),
})

var untriedPending = &check.Gap{
	Code: "upgrade-untried", Reason: "no upgrade has been run over a pending restore, indexing or log compaction, so finish that first",
}

// Version 8 reads the instant in a log file's name as that of the write, and skips the file while that instant is pending.
// Up to version 6 it is the instant of the slice, which may be a plan. The upgrade runs only a compaction of its own.
func findPendingCompaction(m move) check.Result {
	var gap *check.Gap
	if m.to > m.from && len(m.Timeline.Pending(facts.KindRestore, facts.KindIndexing, facts.KindLogCompaction)) > 0 {
		gap = untriedPending
	}
	plans := m.Timeline.Pending(facts.KindCompaction)
	if len(plans) == 0 || !m.crosses(8) {
		return check.NotChecked(gap)
	}
	later := measure.After(m.Timeline.Completed(facts.KindWrite), plans[0].Time)
	f := check.Finding{Severity: check.CriticalIf(len(later) > 0), Subject: safe.Instant(plans[0].Time), Evidence: m.evidence()}
	f.Evidence["pending_plans"], f.Evidence["writes_since"] = len(plans), len(later)
	f.Summary = "The compaction " + f.Subject + " is pending, and the upgrade does not run it." + check.InAll(len(plans), "plans")
	f.Consequence = "No write fails, but until the plan has run, queries silently miss the updates that were written to its file groups " +
		"between the plan and the upgrade."
	if len(later) > 0 {
		f.Consequence += " The table has had " + safe.Plural(len(later), "write") + " since the plan."
	}
	f.Remedy = m.Cure().RunCompactionsBeforeUpgrade(plans)
	return check.Found(f).Or(gap)
}
