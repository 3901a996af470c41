package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
)

const (
	flinkTableType          = "table.type"
	flinkOperation          = "write.operation"
	flinkIndex              = "index.type"
	flinkOrdering           = "precombine.field"
	flinkAsyncCompaction    = "compaction.async.enabled"
	flinkScheduleCompaction = "compaction.schedule.enabled"
	flinkAsyncClustering    = "clustering.async.enabled"
	flinkScheduleClustering = "clustering.schedule.enabled"
	flinkKeepMin            = "archive.min_commits"
	flinkKeepMax            = "archive.max_commits"
	flinkCommitsKept        = "clean.retain_commits"
	flinkStreamingRead      = "read.streaming.enabled"

	flinkFails = "The job fails as it starts, and writes nothing."
)

// appends reports whether the sink writes new files with no index (OptionsResolver.isAppendMode).
func appends(j *job) bool {
	return j.Is(flinkOperation, "insert") && (mergeOnRead(j) || !j.On("write.insert.cluster"))
}

var _ = rule.Add(rule.Rule{
	ID: "flink-table-type-differs", Check: differs, Keys: []string{flinkTableType}, Engines: rule.Flink, From: hudi1,
	Source: "HoodieTableFactory.setupTableOptions",
	When:   `The job's table type is not the table's, which wins.`,
	Find:   otherTableType,
}, rule.Rule{
	ID: "flink-fields-differ", Check: differs, Keys: []string{recordKey, flinkOrdering}, Engines: rule.Flink,
	Source: "HoodieTableFactory.setupTableOptions",
	When:   `The job's record key or ordering field is not the table's. Flink uses the job's, with no error.`,
	Find: func(j *job) *match {
		stored := map[string]string{j.Key(recordKey): j.Stored(storedKey), j.Key(flinkOrdering): storedOrdering(j)}
		differing := measure.Where(j.Own, func(s rule.Setting) bool {
			return stored[s.Key] != "" && s.Value != "no_precombine" && !slices.Equal(columns(s.Value), columns(stored[s.Key]))
		})
		if len(differing) == 0 {
			return nil
		}
		s := differing[0]
		return &match{
			Says: "The job has " + s.Text() + ", but the table has " + shownColumns(columns(stored[s.Key])) +
				". Flink writes by the job's with no error, and other engines go by the table's.",
			Harm: "Updates can miss their stored rows and double them, or the wrong version of a row can win.", Unsure: true,
			Cure: j.Change("Use the table's value."+newTable, s.Key+"="+stored[s.Key]),
		}
	},
}, rule.Rule{
	ID: "flink-archive-bounds-crossed", Check: refused, Keys: []string{flinkKeepMin, flinkKeepMax, flinkCommitsKept}, Engines: rule.Flink,
	Source: "FlinkWriteClients.getHoodieClientConfig and HoodieWriteConfig.Builder.validate",
	When:   `The most commits to keep on the active timeline is not above the least, or before 0.14 the least is not above the cleaner's.`,
	Find: func(j *job) *match {
		if j.Sets(keepMinKey, keepMaxKey, cleanPolicyKey) || !j.Is("clean.policy", facts.KeepCommits, "") {
			return nil
		}
		upper, lower := flinkKeepMax, flinkKeepMin
		if j.Int(flinkKeepMin) <= j.Int(flinkCommitsKept) && !j.Sets(commitsKeptKey) && !j.AtLeast(0, 14) {
			upper, lower = flinkKeepMin, flinkCommitsKept
		}
		if j.Int(upper) > j.Int(lower) {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(upper) + ", which has to be greater than " + j.Shown(lower) + ".", Harm: flinkFails, Unsure: true,
			Cure: rule.Advise("Raise " + j.Name(upper) + ", and keep the most commits above the least."),
		}
	},
}, rule.Rule{
	ID: "flink-hash-field-outside-key", Check: refused, Keys: []string{hashFieldKey}, Engines: rule.Flink,
	Source: "HoodieTableFactory.setupHoodieKeyOptions",
	When:   `The bucket index hashes a column that is not part of the record key.`,
	Find: func(j *job) *match {
		if !j.Is(flinkIndex, "BUCKET") {
			return nil
		}
		return hashedOutsideKey(j, recordKeys(j))
	},
}, rule.Rule{
	ID: "flink-buckets-in-append-mode", Check: refused, Keys: []string{flinkIndex}, Engines: rule.Flink, From: hudi11,
	Source: "Pipelines.append",
	When:   `The bucket index is set for the operation insert.`,
	Find: func(j *job) *match {
		if !j.Is(flinkIndex, "BUCKET") || !appends(j) {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(flinkIndex) + " with " + j.Shown(flinkOperation) + ", which appends with no index.", Harm: flinkFails,
			Cure: rule.Advise("Use the operation upsert, which keeps one row for each key. To keep every row, write a table with no bucket index."),
		}
	},
}, rule.Rule{
	ID: "flink-record-index-incomplete", Check: refused, Keys: []string{flinkIndex}, Engines: rule.Flink,
	Source: "HoodieTableFactory.checkIndexType",
	When:   `The global record index is set, and the metadata table or global lookups are turned off.`,
	Find: func(j *job) *match {
		off := measure.Where(j.Settings("metadata.enabled", "index.global.enabled"), func(s rule.Setting) bool {
			return strings.EqualFold(s.Value, "false")
		})
		if len(off) == 0 || !j.Is(flinkIndex, "GLOBAL_RECORD_LEVEL_INDEX") {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(flinkIndex) + " with " + rule.Texts(off) + ".", Harm: flinkFails,
			Cure: rule.Advise("Set " + rule.Names(off) + " to true."),
		}
	},
}, rule.Rule{
	ID: "flink-clustering-outside-append-mode", Check: noEffect, Keys: []string{flinkScheduleClustering, flinkAsyncClustering},
	Engines: rule.Flink, Source: "OptionsResolver.needsScheduleClustering",
	When: `Clustering is turned on for an upsert, and the index does not use consistent hashing.`,
	Find: func(j *job) *match {
		asked := switchedOn(j.Own)
		if len(asked) == 0 || !j.Is(flinkOperation, "upsert") || j.Is(bucketEngineKey, consistent) {
			return nil
		}
		return &match{
			Says: "Flink clusters only under the operation insert, so with " + j.Shown(flinkOperation) + " it ignores " + rule.Texts(asked) + ".",
			Harm: filesStaySmall, Cure: rule.Advise("Remove " + rule.Names(asked) + ". An upsert fills small files up by itself."),
		}
	},
}, rule.Rule{
	ID: "flink-compaction-planned-never-run", Check: noEffect, Keys: []string{flinkAsyncCompaction}, Engines: rule.Flink,
	Explains: []string{"compaction-stuck"}, Source: "HoodieTableSink.getSinkRuntimeProvider",
	When: `The job plans compactions and does not run them, a plan has waited through three writes, and none has ever run.`,
	Find: func(j *job) *match {
		if j.On(flinkAsyncCompaction) {
			return nil
		}
		return neverRun(j, facts.KindCompaction, flinkScheduleCompaction, logsGather,
			j.Change("Unless another job is meant to run the plans, have this one do so.", flinkAsyncCompaction+"=true"))
	},
}, rule.Rule{
	ID: "flink-compaction-on-copy-on-write", Check: notRead, Severity: check.Info, Keys: []string{"compaction.*"}, Engines: rule.Flink,
	Source: "OptionsResolver.needsScheduleCompaction",
	When:   `Compaction is set up for a copy-on-write table.`,
	Find: func(j *job) *match {
		set := without(j, j.Changed(j.Own), flinkAsyncCompaction, flinkScheduleCompaction)
		if len(set) == 0 || mergeOnRead(j) {
			return nil
		}
		return unread(set, "the table is COPY_ON_WRITE and has no logs to compact")
	},
}, rule.Rule{
	ID: "flink-limit-of-other-trigger", Check: notRead, Keys: []string{"compaction.delta_commits", "compaction.delta_seconds"},
	Engines: rule.Flink, Source: "ScheduleCompactionActionExecutor.needCompact",
	When: `Seconds are set for a trigger that counts commits, or the reverse. It is info if the trigger's own limit is set too.`,
	Find: func(j *job) *match {
		return otherTrigger(j, "compaction.trigger.strategy", "compaction.delta_commits", "compaction.delta_seconds")
	},
}, rule.Rule{
	ID: "flink-retention-of-other-policy", Check: notRead, Engines: rule.Flink, Source: "FlinkWriteClients.getHoodieClientConfig",
	Keys: measure.Each(retentions, func(r retention) string { return r.flinkKey }),
	When: `A number of commits, hours or file versions is set for a policy that the cleaner does not use. Flink never infers the policy.`,
	Find: func(j *job) *match {
		if j.Sets(cleanPolicyKey, "hoodie.clean.policy") {
			return nil
		}
		return otherRetention(j, "clean.policy", strings.ToUpper(j.Value("clean.policy")), func(r retention) string { return r.flinkKey })
	},
}, rule.Rule{
	ID: "flink-buckets-under-other-index", Check: notRead, Keys: []string{bucketCountKey, hashFieldKey}, Engines: rule.Flink,
	Source: "OptionsResolver.isBucketIndexType",
	When:   `Buckets are set up, and no index is chosen.`,
	Find: func(j *job) *match {
		if j.Sets(flinkIndex, indexKey) {
			return nil
		}
		return unreadUntil(j.Own, "the job uses "+j.Shown(flinkIndex), "The job writes no buckets, and holds every key in Flink's state.",
			rule.Advise("For buckets, write a new table with "+j.Name(flinkIndex)+" set to BUCKET. Do not set it on a table that has rows."))
	},
}, rule.Rule{
	ID: "flink-state-options-under-buckets", Check: notRead, Severity: check.Info, Engines: rule.Flink,
	Keys: []string{"index.state.ttl", "index.bootstrap.enabled"}, Source: "Pipelines.bootstrap",
	When: `The index in Flink's state is tuned, and the job uses the bucket index.`,
	Find: func(j *job) *match {
		if !j.Is(flinkIndex, "BUCKET") {
			return nil
		}
		return unread(j.Changed(j.Own), "the bucket index keeps no keys in Flink's state")
	},
}, rule.Rule{
	ID: "flink-sync-options-without-sync", Check: notRead, Keys: []string{"hive_sync.table", "hive_sync.mode"}, Engines: rule.Flink,
	Source: "StreamWriteOperatorCoordinator.TableState",
	When:   `The sync to a catalog is set up, and its switch is not set. It is info unless both the table and the mode are named.`,
	Find: func(j *job) *match {
		if j.Sets("hive_sync.enabled", "hive_sync.enable") {
			return nil
		}
		return syncWithoutSwitch(j, "hive_sync.enabled", "hive_sync.table", "hive_sync.mode")
	},
}, rule.Rule{
	ID: "flink-interval-in-batch-read", Check: notRead, Severity: check.Info, Keys: []string{"read.streaming.check-interval"},
	Engines: rule.Flink, Source: "HoodieTableSource.getScanRuntimeProvider",
	When: `An interval to look for new commits is set, and the read is not a stream.`,
	Find: func(j *job) *match {
		if j.Sets(flinkStreamingRead) {
			return nil
		}
		return unreadUntil(j.Own, "the table has "+j.Shown(flinkStreamingRead), "A query reads the table once, and ends.",
			j.Change("To follow new commits, read it as a stream.", flinkStreamingRead+"=true"))
	},
})
