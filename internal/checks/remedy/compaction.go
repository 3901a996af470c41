package remedy

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	runCompaction     = declare("run-compaction-plan", Proven)
	compact           = declare("compact", Proven)
	compactInline     = declare("compact-inline", Proven)
	compactLogsInline = declare("compact-logs-inline", Proven)
	compactOften      = declare("compact-more-often", Proven)
	capCompaction     = declare("cap-compaction", Proven)
)

const (
	rewrites = "This rewrites data files. The old ones stay until the cleaner removes them."
	// maxInstants is how many instants one remedy acts on. The next report has the rest.
	maxInstants = 20
)

// RunCompactions runs pending plans, oldest first. It never offers to unschedule one: from the moment that a plan exists,
// updates go to log files that belong to it.
func (t Table) RunCompactions(plans []*facts.Action, died bool) Steps {
	keepUp := t.compactInline("Have the writer run its own plans.")
	if died && !t.facts.Flink() {
		keepUp = t.options(capCompaction, "If compactions keep dying, give their executors more memory, and cap the size of later plans (in MB).",
			"hoodie.compaction.target.io=51200")
	}
	if !t.proven() {
		return Steps{t.compactInline("Have the writer run pending plans. Never delete a plan's file: newer logs are named after it.")}
	}
	s := t.openToRewrite(byPath, t.settings())
	var calls []safe.Text
	for _, plan := range plans[:min(len(plans), maxInstants)] {
		calls = append(calls, s.call("run_compaction", "op => 'run'", "timestamp => "+safe.Instant(plan.Time)))
	}
	run := s.step(runCompaction, "Run the plan. Never unschedule it or delete its file: the updates since then would go with it.", calls...)
	return append(s.around(s.count(s.call("show_compaction")), warn(run, rewrites+t.lateRowsWin()), s.check()), keepUp)
}

// lateRowsWin announces what running a plan does under the default payload of Hudi 0.x, whoever runs it. That payload
// compares ordering values among the rows in logs, but not between those and a base file's.
func (t Table) lateRowsWin() safe.Text {
	overwrites := t.stored("hoodie.compaction.payload.class") == "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"
	if !overwrites || len(t.ordering()) == 0 || t.facts.Config.Version() > 6 {
		return ""
	}
	return " This table's payload lets the last write win over a base file. So a row that was written after the plan, with a lower " +
		"ordering value, takes effect now and changes the checksum, as it would if the writer ran the plan."
}

// RunLogCompactions is for plans that no procedure runs.
func (t Table) RunLogCompactions() Steps {
	return Steps{t.options(compactLogsInline, "Have the writer run pending log compactions.",
		"hoodie.log.compaction.enable=true", "hoodie.log.compaction.inline=true")}
}

// Compact plans and runs a compaction, and has the writer do so from now on.
func (t Table) Compact() Steps {
	keepUp := t.compactInline("Have the writer compact as it goes. Batch jobs and foreachBatch run no async services.")
	if !t.proven() {
		return Steps{keepUp}
	}
	settings := t.settings()
	settings.fixed(facts.CompactionCommits.Key, "1")
	s := t.openToRewrite(byPath, settings)
	return append(s.guarded(warn(s.step(compact, "Compact once.", s.call("run_compaction", "op => 'run'")), rewrites)), keepUp)
}

func (t Table) compactInline(action safe.Text) Step {
	if t.facts.Flink() {
		return Flink("Have the job plan and run compactions. A bounded job needs the offline compactor.",
			"compaction.schedule.enabled=true", "compaction.async.enabled=true")
	}
	return t.options(compactInline, action, "hoodie.compact.inline=true", "hoodie.compact.schedule.inline=false")
}

// CompactMoreOften is for logs that gather although compactions run.
func (t Table) CompactMoreOften() Step {
	if t.facts.Flink() {
		return Flink("Compact more often.", "compaction.delta_commits=5")
	}
	return t.options(compactOften, "Compact more often.", "hoodie.compact.inline=true", "hoodie.compact.schedule.inline=false",
		t.pair(facts.CompactionCommits, 5))
}
