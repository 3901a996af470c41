package checks_test

import (
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/failures"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/testutil/cases"
)

// jobSets gives the table a few writes if it has none, and a job that sets these "key=value" options and no others.
func jobSets(engine facts.JobEngine, pairs ...string) func(*lake) {
	return func(l *lake) {
		if len(l.Timeline.Active) == 0 && !l.JobOnly {
			l.writes(3)
		}
		l.Writer.Whole, l.Writer.Engine = true, engine
		for _, pair := range pairs {
			key, value, _ := strings.Cut(pair, "=")
			entry := facts.Entry{Key: key, Value: value, From: facts.FromFile, Form: facts.FormProperties}
			l.Writer.Set, l.Writer.Config[entry.Name()] = append(l.Writer.Set, entry), value
		}
	}
}

func frameSets(pairs ...string) func(*lake) { return jobSets(facts.SparkDataFrame, pairs...) }

const (
	frameKey       = "hoodie.datasource.write.recordkey.field="
	framePartition = "hoodie.datasource.write.partitionpath.field="
	frameOperation = "hoodie.datasource.write.operation="
	frameDrops     = "hoodie.datasource.write.insert.drop.duplicates=true"
	keepHours      = "hoodie.cleaner.hours.retained=48"
)

var _ = tell([]story{
	{"archival's bounds cross", "options-refused", frameSets("hoodie.keep.min.commits=30")},
	{"another record key than the table's", "option-differs-from-table", frameSets(frameKey + "zq_other")},
	{"an upsert that drops known keys", "option-changes-rows", frameSets(frameOperation+"upsert", frameDrops)},
	{"asynchronous clustering in a batch job", "option-without-effect", frameSets("hoodie.clustering.async.enabled=true")},
	{"hours under the policy that counts commits", "option-not-read", frameSets(keepHours, "hoodie.cleaner.policy=KEEP_LATEST_COMMITS")},
})

var _ = nearly([]nearMiss{
	{"options-refused", "bounds one apart", frameSets("hoodie.keep.min.commits=29"), frameSets("hoodie.keep.max.commits=29")},
	{"option-differs-from-table", "the table's own key", frameSets(frameKey + "zq_id"), frameSets(frameKey + "zq_id,zq_shop")},
	{
		"option-changes-rows", "an insert that drops known keys",
		frameSets(frameOperation+"insert", frameDrops), frameSets(frameOperation + "upsert"),
	},
	{
		"option-without-effect", "a retention as long as the timeline may grow",
		frameSets("hoodie.cleaner.commits.retained=30"), frameSets("hoodie.keep.max.commits=29"),
	},
	{"option-not-read", "a policy that Hudi infers", frameSets(keepHours), frameSets("hoodie.cleaner.policy=KEEP_LATEST_COMMITS")},
})

func allRules() (all []rule.Rule) {
	for _, c := range checks.All {
		all = append(all, rule.Of(c)...)
	}
	return all
}

// rulesMatched returns the ids of the rules in a table's findings, and of the checks on options that were not checked.
func rulesMatched(t *testing.T, tell func(*lake)) (matched, unchecked []string) {
	t.Helper()
	v := judge(t, story{tell: tell}.facts())
	for _, f := range v.Findings {
		list, _ := f.Evidence["rules"].([]check.Evidence)
		for _, e := range list {
			matched = append(matched, safe.Of(e["rule"].(rule.ID)).Unmasked())
		}
	}
	for _, gap := range v.NotChecked {
		if c, _ := checks.Find(gap.ID); len(rule.Of(c)) > 0 {
			unchecked = append(unchecked, gap.ID)
		}
	}
	return matched, unchecked
}

// sourceRule is a job that a rule with no case matches, and the option that cures it.
type sourceRule struct {
	sick func(*lake)
	cure string
}

func flinkSets(pairs ...string) func(*lake) {
	return then(func(l *lake) { l.Writer.HudiVersion = "1.1.1" }, jobSets(facts.FlinkEngine, pairs...))
}

// flinkOnNoFiles is for a job with buckets, which the table's files would contradict.
func flinkOnNoFiles(pairs ...string) func(*lake) {
	return then(flinkSets(pairs...), func(l *lake) { l.Files = &facts.Files{} })
}

func streamerSets(pairs ...string) func(*lake) { return jobSets(facts.HudiStreamer, pairs...) }

var sourceRules = map[rule.ID]sourceRule{
	"archival-inside-retention": {
		then(func(l *lake) { l.version(5) }, frameSets("hoodie.cleaner.commits.retained=20")), "hoodie.keep.min.commits=21",
	},
	"streamer-filters-upserts":    {streamerSets("--filter-dupes=true"), "--op=INSERT"},
	"streamer-without-combining":  {streamerSets("hoodie.combine.before.upsert=false"), "hoodie.combine.before.upsert=true"},
	"streamer-table-type-differs": {streamerSets("--table-type=MERGE_ON_READ"), "--table-type=COPY_ON_WRITE"},
	"streamer-ordering-differs": {
		then(func(l *lake) { l.Config["hoodie.table.precombine.field"] = "zq_at" },
			streamerSets("--source-ordering-field=zq_other", "--payload-class=com.example.Payload")),
		"--source-ordering-field=zq_at",
	},
	"flink-layout-differs": {
		then(func(l *lake) { l.Config["hoodie.table.partition.fields"] = "zq_day" }, flinkSets(framePartition+"zq_other")),
		framePartition + "zq_day",
	},
	"flink-buckets-differ":                 {flinkSets("index.type=BUCKET"), "index.type=FLINK_STATE"},
	"flink-archive-bounds-crossed":         {flinkSets("archive.min_commits=60"), "archive.max_commits=61"},
	"flink-table-type-differs":             {flinkSets("table.type=MERGE_ON_READ"), "table.type=COPY_ON_WRITE"},
	"flink-fields-differ":                  {flinkSets(frameKey + "zq_other"), frameKey + "zq_id"},
	"flink-hash-field-outside-key":         {flinkOnNoFiles("index.type=BUCKET", flinkHashes+"zq_shop"), flinkHashes + "zq_id"},
	"flink-buckets-in-append-mode":         {flinkOnNoFiles("index.type=BUCKET", "write.operation=insert"), "write.operation=upsert"},
	"flink-clustering-outside-append-mode": {flinkSets("clustering.async.enabled=true"), "write.operation=insert"},
	"flink-compaction-on-copy-on-write":    {flinkSets("compaction.delta_commits=2"), "compaction.delta_commits=5"},
	"flink-retention-of-other-policy":      {flinkSets("clean.retain_hours=48"), "clean.policy=KEEP_LATEST_BY_HOURS"},
	"flink-buckets-under-other-index":      {flinkOnNoFiles("hoodie.bucket.index.num.buckets=8"), "index.type=BUCKET"},
	"flink-state-options-under-buckets":    {flinkOnNoFiles("index.type=BUCKET", "index.bootstrap.enabled=true"), "index.type=FLINK_STATE"},
	"flink-sync-options-without-sync":      {flinkSets("hive_sync.mode=hms", "hive_sync.table=zq_orders"), "hive_sync.enable=true"},
	"flink-interval-in-batch-read":         {flinkSets("read.streaming.check-interval=4"), "read.streaming.enabled=true"},
	"flink-record-index-incomplete": {
		flinkSets("index.type=GLOBAL_RECORD_LEVEL_INDEX", "metadata.enabled=false"), "metadata.enabled=true",
	},
	"flink-limit-of-other-trigger": {
		then((*lake).mergeOnRead, flinkSets("compaction.delta_seconds=60")), "compaction.trigger.strategy=num_or_time",
	},
	"flink-compaction-planned-never-run": {then(func(l *lake) {
		l.mergeOnRead()
		l.begin(facts.KindCompaction, hudi.Requested)
		l.writes(3)
	}, flinkSets("compaction.async.enabled=false")), "compaction.async.enabled=true"},
}

const flinkHashes = "hoodie.bucket.index.hash.field="

func TestEveryOptionRuleHasItsCaseOrItsSource(t *testing.T) {
	labels, seen := cases.All(t), map[rule.ID]bool{}
	entries := map[string]bool{}
	for _, e := range failures.Entries() {
		entries[e.ID] = true
	}
	for _, r := range allRules() {
		if seen[r.ID] || r.When == "" {
			t.Errorf("the rule %s is declared twice, or says nothing for the docs", r.ID)
		}
		seen[r.ID] = true
		for _, id := range r.Explains {
			if _, err := checks.Find(id); err != nil {
				t.Errorf("%s: %v", r.ID, err)
			}
		}
		if r.Throws != "" && !entries[r.Throws] {
			t.Errorf("%s: the catalogue of failures has no entry %s", r.ID, r.Throws)
		}
		for _, key := range r.Keys {
			if !strings.HasSuffix(key, "*") && len(options.Hudi.Find(key)) == 0 {
				t.Errorf("%s: no release has the option %s", r.ID, key)
			}
		}
		shows := func(c cases.Case) bool {
			return c.Name == r.Case() && c.Finds == r.Check.ID && slices.Contains(c.Says, `"`+string(r.ID)+`"`)
		}
		// Cases run Spark's data source, from Hudi 0.15.
		runnable := (r.Engines.Has(rule.DataFrame) || r.Engines.Has(rule.SQL)) && (r.Before == hudi.Release{} || r.Before.AtLeast(0, 16))
		if runnable && !slices.ContainsFunc(labels, shows) || !runnable && r.Source == "" {
			t.Errorf("no case shows the rule %s", r.ID)
		}
	}
}

func TestRulesReadFromTheSource(t *testing.T) {
	for _, r := range allRules() {
		if r.Source == "" {
			continue
		}
		job, told := sourceRules[r.ID]
		if !told {
			t.Errorf("no job trips the rule %s", r.ID)
			continue
		}
		sick, _ := rulesMatched(t, job.sick)
		cured, _ := rulesMatched(t, then(job.sick, func(l *lake) { jobSets(l.Writer.Engine, job.cure)(l) }))
		if !slices.Equal(sick, []string{string(r.ID)}) || len(cured) > 0 {
			t.Errorf("%s: the job matches %v, and %v after the cure", r.ID, sick, cured)
		}
	}
}

func TestRulesJudgeOnlyWhatIsKnown(t *testing.T) {
	crossed := frameSets("hoodie.keep.min.commits=30")
	jobOnly := func(l *lake) { l.JobOnly, l.Config, l.Files, l.Traces = true, nil, nil, nil }
	const payloadOption = "hoodie.datasource.write.payload.class=org.apache.hudi.common.model."
	storesPayload := func(l *lake) {
		l.version(6)
		l.Config["hoodie.compaction.payload.class"] = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
	}
	policy := frameSets(frameOperation+"insert", "hoodie.datasource.insert.dup.policy=drop")
	for name, c := range map[string]struct {
		tell               func(*lake)
		matched, unchecked string
	}{
		"a part of the options":      {then(crossed, func(l *lake) { l.Writer.Whole = false }), "", "options-refused"},
		"a value that is a variable": {then(crossed, func(l *lake) { l.Writer.Set[0].Unknown = true }), "", "options-refused"},
		"a part that holds all that the rule needs": {
			then(frameSets(frameKey+"zq_other"), func(l *lake) { l.Writer.Whole = false }), "record-key-differs", "",
		},
		"what the plugin passes on unasked": {then(frameSets(), func(l *lake) { l.given("hoodie.keep.min.commits=30") }), "", ""},
		"a write that Hudi has begun": {
			then(frameSets(frameKey+"zq_other"), func(l *lake) { l.Writer.Set[0].From = facts.FromPlugin }), "", "",
		},
		"a newer spelling": {
			then(func(l *lake) { l.version(9) }, frameSets("hoodie.clean.hours.retained=48", "hoodie.clean.policy=KEEP_LATEST_COMMITS")),
			"retention-of-other-policy", "",
		},
		"Hudi Streamer with another key": {streamerSets(frameKey + "zq_other"), "record-key-differs", ""},
		"another partitionBy": {then(frameSets("hoodie.table.name=zq_orders"), func(l *lake) {
			l.Config["hoodie.table.name"], l.Config["hoodie.table.partition.fields"] = "zq_orders", "zq_day"
			l.Writer.Config["hoodie.datasource.write.partitionpath.field"] = "zq_other"
		}), "partition-field-differs", ""},
		"a payload that deletes": {then((*lake).mergeOnRead, frameSets(payloadOption+"EmptyHoodieRecordPayload"), storesPayload), "", ""},
		"a payload that merges": {
			then((*lake).mergeOnRead, frameSets(payloadOption+"PartialUpdateAvroPayload"), storesPayload), "payload-differs-for-readers", "",
		},
		"a record index that is not turned on": {
			then(jobOnly, frameSets("hoodie.index.type=RECORD_INDEX"), func(l *lake) { l.Writer.HudiVersion = "0.15.0" }),
			"lookup-without-index", "",
		},
		"no table":                {then(jobOnly, crossed), "archive-bounds-crossed", ""},
		"no table to differ from": {then(jobOnly, frameSets(frameKey+"zq_other")), "", "option-differs-from-table"},
		"a type as SQL abbreviates it": {
			then(jobOnly, jobSets(facts.SparkSQL, "hoodie.datasource.write.table.type=mor", "hoodie.compact.inline=true")), "", "",
		},
		"no table, and no release": {then(jobOnly, policy), "", "option-not-read"},
		"no table, and a release":  {then(jobOnly, policy, func(l *lake) { l.Writer.HudiVersion = "0.14.1" }), "dup-policy-in-data-frame", ""},
		"a release that reads it":  {then(policy, func(l *lake) { l.Writer.HudiVersion = "1.0.2" }), "", ""},
	} {
		matched, unchecked := rulesMatched(t, c.tell)
		if strings.Join(matched, " ") != c.matched || c.unchecked != "" && !slices.Contains(unchecked, c.unchecked) {
			t.Errorf("%s: matched %v, and did not check %v", name, matched, unchecked)
		}
	}
}

func TestAFindingLeadsWithItsWorstRuleAndKeepsTheOthers(t *testing.T) {
	tell := frameSets("hoodie.compact.inline.max.delta.commits=2", "hoodie.datasource.read.begin.instanttime=0")
	findings := judge(t, story{tell: tell}.facts()).Findings
	if spell(findings) != "option-not-read" {
		t.Fatalf("found %s", spell(findings))
	}
	summary := plain(findings[0].Summary)
	warning, info := strings.Index(summary, "begin.instanttime"), strings.Index(summary, "delta.commits")
	if warning < 0 || info < warning || len(findings[0].Remedy) != 2 {
		t.Errorf("%s: %+v", summary, findings[0].Remedy)
	}
}

func TestARuleIsTheCauseOfWhatItExplains(t *testing.T) {
	tell := frameSets("hoodie.index.type=RECORD_INDEX", "hoodie.metadata.record.index.enable=true", "hoodie.metadata.enable=false")
	got := spell(judge(t, story{tell: tell}.facts()).Findings)
	if want := "option-without-effect; record-index-not-used < option-without-effect"; got != want {
		t.Errorf("found %q, want %q", got, want)
	}
}
