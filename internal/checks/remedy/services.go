package remedy

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var (
	runCompaction     = declare("run-compaction-plan", Proven)
	compact           = declare("compact", Proven)
	compactInline     = declare("compact-inline", Proven)
	compactLogsInline = declare("compact-logs-inline", Proven)
	compactOften      = declare("compact-more-often", Proven)
	capCompaction     = declare("cap-compaction", Proven)
	runClustering     = declare("run-clustering-plan", Proven)
	abandonClustering = declare("abandon-clustering-plan", Proven)
	cluster           = declare("cluster", Proven)
	clusterInline     = declare("cluster-inline", Proven)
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

// RunClusterings runs pending plans, oldest first.
func (t Table) RunClusterings(plans []*facts.Action) Steps {
	if !t.proven() {
		return Steps{t.clusterInline("Have the writer run pending plans.")}
	}
	plans = plans[:min(len(plans), maxInstants)]
	// The procedure that abandons a plan refuses one that is only requested, and fails on a path. Under consistent hashing,
	// writers rely on a plan to be run.
	s := t.openToRewrite(byName, t.settings())
	if !s.catalog || len(plans) > 1 || plans[0].State != hudi.Inflight || !t.atLeast(1, 1) || t.bucketed() {
		s = t.openToRewrite(byPath, t.settings())
	}
	var calls []safe.Text
	for _, plan := range plans {
		calls = append(calls, s.call("run_clustering", "op => 'execute'", "instants => '"+safe.Instant(plan.Time)+"'"))
	}
	steps := Steps{s.count(s.call("show_clustering")), warn(s.step(runClustering, "Run the plan.", calls...), rewrites)}
	if s.catalog {
		abandon := s.step(abandonClustering, "Or abandon it, if it fails again.",
			s.callByName("run_rollback_inflight_tableservice", "pending_instant => '"+safe.Instant(plans[0].Time)+"'", "delete_request_instant_file => true"))
		steps = append(steps, warn(abandon, "This deletes the plan and the files that it has written so far."))
	}
	return s.around(append(steps, s.check())...)
}

// ClusterSmallFiles packs the small files once.
func (t Table) ClusterSmallFiles() Steps {
	return t.cluster("Cluster the small files once. A run takes up to 30 groups of files, so a large table needs several.", nil)
}

// SplitLargeFiles rewrites the files of up to the largest size as files of the target size.
func (t Table) SplitLargeFiles(largest, target int64) Steps {
	var more settings
	more.fixed("hoodie.clustering.plan.strategy.target.file.max.bytes", plainly(target))
	more.fixed("hoodie.clustering.plan.strategy.small.file.limit", plainly(2*largest))
	more.fixed("hoodie.clustering.plan.strategy.single.group.clustering.enabled", "true")
	return t.cluster("Cluster them into smaller files.", more)
}

func (t Table) cluster(action safe.Text, more settings) Steps {
	if !t.proven() || t.bucketed() {
		return Steps{Advice(action + " Use the clustering job of the writers' Hudi release, with their options.")}
	}
	s := t.openToRewrite(byPath, append(t.settings(), more...))
	return s.guarded(warn(s.step(cluster, action, s.call("run_clustering")), rewrites))
}

func (t Table) clusterInline(action safe.Text) Step {
	if t.facts.Flink() {
		return Flink(action, "clustering.schedule.enabled=true", "clustering.async.enabled=true")
	}
	return t.options(clusterInline, action, "hoodie.clustering.inline=true")
}

var (
	packFiles   = declare("pack-small-files", Proven)
	stopPacking = declare("stop-packing", Proven)
	sizeRows    = declare("estimate-row-size", Proven)
)

// KeepClustering is for a writer that never packs files.
func (t Table) KeepClustering(why safe.Text) Step {
	return t.clusterInline(why + " never packs files, so keep clustering.")
}

// PackFiles lets inserts fill small files.
func (t Table) PackFiles() Step {
	return t.options(packFiles, "Let inserts and upserts pack small files.", t.pair(facts.SmallFileLimit, safe.Setting(facts.SmallFileLimit.Key, facts.SmallFileLimit.Default)))
}

// StopPacking is for a table whose writes go mostly into rewriting small files.
func (t Table) StopPacking() Step {
	return t.options(stopPacking, "Write inserts to new files, and cluster them later.", t.pair(facts.SmallFileLimit, 0), "hoodie.clustering.inline=true")
}

// SizeByRow gives the writer the measured size of a row.
func (t Table) SizeByRow(bytes int64) Step {
	return t.options(sizeRows, "Size new files by the measured size of a row.", safe.Sprintf("hoodie.copyonwrite.record.size.estimate=%v", bytes))
}
