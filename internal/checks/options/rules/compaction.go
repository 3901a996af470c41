package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

const (
	inlineCompactionKey   = "hoodie.compact.inline"
	scheduleCompactionKey = "hoodie.compact.schedule.inline"
	asyncCompactionKey    = "hoodie.datasource.compaction.async.enable"
	triggerKey            = "hoodie.compact.inline.trigger.strategy"
	deltaCommitsKey       = "hoodie.compact.inline.max.delta.commits"
	deltaSecondsKey       = "hoodie.compact.inline.max.delta.seconds"

	logsGather = "Logs gather, so snapshot queries slow down, and read-optimized queries miss the updates in them. No row is lost."
)

var compactionLimits = []string{triggerKey, deltaCommitsKey, deltaSecondsKey}

// otherTrigger matches the limit that the trigger strategy does not read.
func otherTrigger(j *job, strategyKey, commitsKey, secondsKey string) *match {
	used, ignored, either := commitsKey, secondsKey, "NUM_OR_TIME"
	switch strategy := strings.ToUpper(j.Value(strategyKey)); {
	case strategy == "TIME_ELAPSED":
		used, ignored = secondsKey, commitsKey
	case !strings.HasPrefix(strategy, "NUM_COMMITS"):
		return nil
	}
	set := j.Changed(j.Settings(ignored))
	if len(set) == 0 || !mergeOnRead(j) {
		return nil
	}
	if j.Engine == rule.Flink {
		either = strings.ToLower(either)
	}
	return infoIf(j.Sets(used), unreadUntil(set, j.Shown(strategyKey)+" goes by "+j.Shown(used)+" alone",
		"Compaction comes at other times than was meant.", j.Change("Compact at whichever limit is reached first.", strategyKey+"="+either)))
}

// writesPastPlan is how many writes a table's first plan has to wait through.
const writesPastPlan = 3

// neverRun matches a plan that waits while none has ever run.
func neverRun(j *job, kind facts.Kind, scheduleKey string, harm safe.Text, cure check.Steps) *match {
	if j.JobOnly || !j.On(scheduleKey) {
		return nil
	}
	plans := onTimeline(j, kind)
	if len(plans) == 0 || slices.ContainsFunc(plans, func(a *facts.Action) bool { return a.State != hudi.Requested }) {
		return nil
	}
	passed := len(measure.After(j.Timeline.Completed(facts.KindWrite), plans[0].Time))
	if passed < writesPastPlan {
		return nil
	}
	return &match{
		Says: safe.Sprintf("%s only makes plans, and no job has ever run one. Plan %s has waited through %s.",
			j.Shown(scheduleKey), safe.Instant(plans[0].Time), safe.Plural(passed, "write")),
		Harm: harm, Unsure: true, Cure: cure,
	}
}

const runThemHere = "Unless another job is meant to run the plans, have this one do so. Its next write runs those that wait."

var _ = rule.Add(rule.Rule{
	ID: "compaction-run-and-only-planned", Check: refused, Keys: []string{scheduleCompactionKey}, Engines: rule.DataSource,
	Throws: "compaction-inline-and-scheduled",
	When:   `Compaction is both to be run inline and only to be planned. A batch write to a merge-on-read table turns the first on unasked.`,
	Find: func(j *job) *match {
		switch {
		case !j.On(scheduleCompactionKey):
		case j.On(inlineCompactionKey):
			return &match{
				Says: "Hudi refuses " + j.Shown(scheduleCompactionKey) + " together with " + j.Shown(inlineCompactionKey) + ".",
				Harm: writeFails, Cure: j.Change("Keep inline compaction, which makes its own plans.", scheduleCompactionKey+"=false"),
			}
		case !j.Sets(inlineCompactionKey, asyncCompactionKey) && mergeOnRead(j) && (j.JobOnly || len(j.Writes()) == 0 || inBatches(j)) &&
			j.AtLeast(0, 14):
			return &match{
				Says: "Hudi refuses " + j.Shown(scheduleCompactionKey) + " in a batch write to a merge-on-read table, for which it turns " +
					j.Name(inlineCompactionKey) + " on unasked.",
				Harm: writeFails, Unsure: j.JobOnly,
				Cure: j.Change("Turn inline compaction off. Another job then has to run the plans.", inlineCompactionKey+"=false"),
			}
		}
		return nil
	},
}, rule.Rule{
	ID: "inline-compaction-on-copy-on-write", Check: refused, Keys: []string{inlineCompactionKey, scheduleCompactionKey},
	Engines: rule.DataSource, From: hudi014,
	Throws: "compaction-of-copy-on-write",
	When:   `Compaction is to be run or planned after each write of a copy-on-write table.`,
	Find: func(j *job) *match {
		set := switchedOn(j.Own)
		if len(set) == 0 || mergeOnRead(j) || !j.On(servicesKey) {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + rule.Texts(set) + " on a COPY_ON_WRITE table, which has no logs to compact.",
			Harm: failsAfterCommit, Cure: rule.Remove(set, ". It is clustering that merges small files."),
		}
	},
}, rule.Rule{
	ID: "compaction-on-copy-on-write", Check: notRead, Severity: check.Info,
	Keys: append([]string{"hoodie.compaction.strategy", "hoodie.compaction.target.io"}, compactionLimits...),
	When: `Compaction is tuned for a copy-on-write table.`,
	Find: func(j *job) *match {
		set := j.Changed(j.Own)
		if len(set) == 0 || mergeOnRead(j) {
			return nil
		}
		return unread(set, "the table is COPY_ON_WRITE and has no logs to compact")
	},
}, rule.Rule{
	ID: "limit-of-other-trigger", Check: notRead, Keys: []string{deltaCommitsKey, deltaSecondsKey},
	When: `Seconds are set for a trigger that counts commits, or the reverse. It is info if the trigger's own limit is set too.`,
	Find: func(j *job) *match { return otherTrigger(j, triggerKey, deltaCommitsKey, deltaSecondsKey) },
}, rule.Rule{
	ID: "async-compaction-in-batch", Check: noEffect, Keys: []string{asyncCompactionKey}, Engines: rule.DataSource,
	Explains: []string{"compaction-never-scheduled"},
	When:     `A batch job asks for asynchronous compaction, which only a stream runs, and the timeline has no compaction.`,
	Find: func(j *job) *match {
		if !j.On(asyncCompactionKey) || j.On(inlineCompactionKey) || j.On(scheduleCompactionKey) || !mergeOnRead(j) || !inBatches(j) ||
			len(onTimeline(j, facts.KindCompaction)) > 0 {
			return nil
		}
		return &match{
			Says: j.Shown(asyncCompactionKey) + " works only in a stream. This is a batch job, in which it plans and runs nothing, " +
				"and the timeline has no compaction.",
			Harm: logsGather, Cure: j.Change("Compact at the end of the write.", inlineCompactionKey+"=true"),
		}
	},
}, rule.Rule{
	ID: "compaction-limit-without-compaction", Check: notRead, Severity: check.Info, Keys: compactionLimits, Engines: rule.DataSource,
	When: `A batch job says when to compact, but has turned compaction off, and the timeline has none.`,
	Find: func(j *job) *match {
		if !j.Sets(inlineCompactionKey) || j.On(inlineCompactionKey) || j.On(scheduleCompactionKey) || j.Sets(asyncCompactionKey) ||
			!mergeOnRead(j) || !inBatches(j) || len(onTimeline(j, facts.KindCompaction)) > 0 {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), "a batch job with "+j.Shown(inlineCompactionKey)+" plans no compaction", logsGather,
			rule.Advise("Give them to the job that compacts the table. If there is none, set "+j.Name(inlineCompactionKey)+" to true."))
	},
}, rule.Rule{
	ID: "services-switched-off", Check: noEffect, Keys: []string{servicesKey}, Explains: []string{"compaction-never-scheduled"},
	When: `Table services are off as a whole, one of them is turned on, and no other job has run it.`,
	Find: func(j *job) *match {
		if j.On(servicesKey) {
			return nil
		}
		idle := func(kind facts.Kind) bool { return j.JobOnly || len(onTimeline(j, kind)) == 0 }
		asked := switchedOn(j.Settings(inlineCompactionKey, scheduleCompactionKey))
		if len(asked) > 0 && (!idle(facts.KindCompaction) || !mergeOnRead(j)) {
			asked = nil
		}
		if idle(facts.KindClustering) {
			asked = append(asked, switchedOn(j.Settings(clusteringSwitches...))...)
		}
		if len(asked) == 0 {
			return nil
		}
		return &match{
			Says: j.Shown(servicesKey) + " overrides " + rule.Texts(asked) + ".",
			Harm: "This job neither compacts, clusters, cleans nor archives.",
			Cure: j.Change("Turn the services on, unless another job is meant to run them.", servicesKey+"=true"),
		}
	},
}, rule.Rule{
	ID: "compaction-planned-never-run", Check: noEffect, Keys: []string{scheduleCompactionKey}, Explains: []string{"compaction-stuck"},
	When: `The job only plans compactions, a plan has waited through three writes, and none has ever run.`,
	Find: func(j *job) *match {
		return neverRun(j, facts.KindCompaction, scheduleCompactionKey, logsGather,
			j.Change(runThemHere, inlineCompactionKey+"=true", scheduleCompactionKey+"=false"))
	},
}, rule.Rule{
	ID: "compaction-not-on-timeline", Check: noEffect, Keys: []string{inlineCompactionKey}, Engines: rule.DataSource,
	Explains: []string{"compaction-never-scheduled"},
	When:     `Inline compaction is on, and the newest writes that left logs are over twice its limit, with no compaction among them.`,
	Find: func(j *job) *match {
		if !j.On(inlineCompactionKey) || j.JobOnly || !mergeOnRead(j) || !j.On(servicesKey) || !j.Is(triggerKey, "NUM_COMMITS") ||
			j.Sets("hoodie.compaction.strategy") || len(j.Timeline.Pending()) > 0 || !j.Has(check.Content(facts.KindWrite)) {
			return nil
		}
		writes, since, withLogs := j.Writes(), writesSince(j, facts.KindCompaction), int64(0)
		for _, a := range writes[max(0, len(writes)-int(since)):] {
			withLogs += min(a.Write.Logs, 1)
		}
		if withLogs <= 2*j.Int(deltaCommitsKey) {
			return nil
		}
		return &match{
			Says: safe.Sprintf("%s and %s ask for a compaction that the last %s did not get.",
				j.Shown(inlineCompactionKey), j.Shown(deltaCommitsKey), safe.Plural(since, "write")),
			Harm: logsGather, Unsure: true, Cure: rule.Advise(passThemOn),
		}
	},
})

const passThemOn = "Unless these options are new, the job that writes the table does not get them. Give them to the write itself, " +
	"and look for a later setting that overrides them."
