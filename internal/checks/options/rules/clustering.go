package rules

import (
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	inlineClusteringKey   = "hoodie.clustering.inline"
	scheduleClusteringKey = "hoodie.clustering.schedule.inline"
	asyncClusteringKey    = "hoodie.clustering.async.enabled"
	inlineCommitsKey      = "hoodie.clustering.inline.max.commits"
	asyncCommitsKey       = "hoodie.clustering.async.max.commits"
	plan                  = "hoodie.clustering.plan.strategy."
	sortColumnsKey        = plan + "sort.columns"
	curveKey              = "hoodie.layout.optimize.strategy"

	filesStaySmall = "Small files are not merged, and queries open more of them. No row is lost."
)

var clusteringSwitches = []string{inlineClusteringKey, scheduleClusteringKey, asyncClusteringKey}

func clusters(j *job) bool { return slices.ContainsFunc(clusteringSwitches, j.On) }

var _ = rule.Add(rule.Rule{
	ID: "clustering-run-and-only-planned", Check: refused, Keys: []string{scheduleClusteringKey},
	Throws: "clustering-inline-and-scheduled",
	When:   `Clustering is both to be run inline and only to be planned.`,
	Find: func(j *job) *match {
		if !j.On(scheduleClusteringKey) || !j.On(inlineClusteringKey) {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(scheduleClusteringKey) + " together with " + j.Shown(inlineClusteringKey) + ".",
			Harm: writeFails, Cure: j.Change("Keep inline clustering, which makes its own plans.", scheduleClusteringKey+"=false"),
		}
	},
}, rule.Rule{
	ID: "clustering-on-simple-buckets", Check: refused, Keys: []string{inlineClusteringKey}, Explains: []string{"clustering-stuck"},
	When: `Inline clustering is on under a bucket index with a fixed number of buckets.`,
	Find: func(j *job) *match {
		if !j.On(inlineClusteringKey) || !simpleBuckets(j) || j.Sets("hoodie.clustering.execution.strategy.class") {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(inlineClusteringKey) + " under " + j.Shown(indexKey) + ", whose file groups are fixed.",
			Harm: "The job fails when clustering is due, after its rows are committed, and the plan that it leaves blocks later upserts.",
			Cure: j.Change("Turn clustering off. The number of buckets decides the files' size.", inlineClusteringKey+"=false"),
		}
	},
}, rule.Rule{
	ID: "async-clustering-in-batch", Check: noEffect, Keys: []string{asyncClusteringKey}, Engines: rule.DataSource,
	Explains: []string{"small-files"},
	When:     `A batch job asks for asynchronous clustering, which only a stream runs, and the timeline has no clustering.`,
	Find: func(j *job) *match {
		if !j.On(asyncClusteringKey) || j.On(inlineClusteringKey) || j.On(scheduleClusteringKey) || !inBatches(j) ||
			len(onTimeline(j, facts.KindClustering)) > 0 || simpleBuckets(j) {
			return nil
		}
		return &match{
			Says: j.Shown(asyncClusteringKey) + " works only in a stream. This is a batch job, in which it plans and runs nothing, " +
				"and the timeline has no clustering.",
			Harm: filesStaySmall,
			Cure: j.Change("Cluster at the end of the write.", asyncClusteringKey+"=false", inlineClusteringKey+"=true",
				inlineCommitsKey+"="+strconv.FormatInt(j.Int(asyncCommitsKey), 10)),
		}
	},
}, rule.Rule{
	ID: "clustering-options-without-clustering", Check: notRead, Severity: check.Info, Engines: rule.DataFrame | rule.Streamer,
	Keys: []string{"hoodie.clustering.plan.*", inlineCommitsKey, asyncCommitsKey, curveKey},
	When: `The job says how or when to cluster, but turns no kind of clustering on, and the timeline has none.`,
	Find: func(j *job) *match {
		if clusters(j) || !j.JobOnly && len(onTimeline(j, facts.KindClustering)) > 0 {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), "no kind of clustering is on", filesStaySmall,
			rule.Advise("Give them to the job that clusters the table. If there is none, set "+j.Name(inlineClusteringKey)+" to true."))
	},
}, rule.Rule{
	ID: "async-limit-under-inline-clustering", Check: notRead, Keys: []string{asyncCommitsKey},
	When: `Clustering is inline, and only the number of commits for asynchronous clustering is set.`,
	Find: func(j *job) *match {
		if !j.On(inlineClusteringKey) || j.On(asyncClusteringKey) || j.Sets(inlineCommitsKey) {
			return nil
		}
		return unreadUntil(j.Changed(j.Own), "inline clustering goes by "+j.Shown(inlineCommitsKey),
			"Clustering comes at other times than was meant.",
			j.Change("Give the number to inline clustering.", inlineCommitsKey+"="+strconv.FormatInt(j.Int(asyncCommitsKey), 10)))
	},
}, rule.Rule{
	ID: "curve-without-columns", Check: notRead, Keys: []string{curveKey},
	When: `Clustering is to order rows along a Z-order or Hilbert curve, and has no columns to sort by.`,
	Find: func(j *job) *match {
		if strings.EqualFold(j.Value(curveKey), "linear") || !clusters(j) || j.Given(sortColumnsKey) != "" {
			return nil
		}
		return unreadUntil(j.Own, j.Name(sortColumnsKey)+" names no columns to order by",
			"Clustering merges files without that order, so queries skip no more of them.",
			rule.Advise("Set "+j.Name(sortColumnsKey)+" to the columns that queries filter on."))
	},
}, rule.Rule{
	ID: "clustering-planned-never-run", Check: noEffect, Keys: []string{scheduleClusteringKey}, Explains: []string{"clustering-stuck"},
	When: `The job only plans clustering, a plan has waited through three writes, and none has ever run.`,
	Find: func(j *job) *match {
		return neverRun(j, facts.KindClustering, scheduleClusteringKey,
			"Small files are not merged, and by default an update to a file group in a waiting plan fails.",
			j.Change(runThemHere, inlineClusteringKey+"=true", scheduleClusteringKey+"=false"))
	},
}, rule.Rule{
	ID: "clustering-not-on-timeline", Check: noEffect, Keys: []string{inlineClusteringKey},
	When: `Inline clustering is on with no filter, a partition has several small files, and twice its number of commits have passed
		with no clustering.`,
	Find: func(j *job) *match {
		if !j.On(inlineClusteringKey) || j.JobOnly || !j.On(servicesKey) || len(j.Timeline.Pending()) > 0 || j.Bucketed() ||
			len(j.Changed(j.Settings(append([]string{filterModeKey, plan + "class"}, partitionLists...)...))) > 0 {
			return nil
		}
		since, limit := writesSince(j, facts.KindClustering), j.Int(smallLimitKey)
		if since < 2*max(j.Int(inlineCommitsKey), 1) || !j.Has(check.Files) ||
			!slices.ContainsFunc(j.Files.Partitions, func(p facts.Partition) bool { return p.Groups > 1 && p.MaxFile < limit }) {
			return nil
		}
		return &match{
			Says: safe.Sprintf("%s and %s ask for a clustering that the last %s did not get, although there are small files.",
				j.Shown(inlineClusteringKey), j.Shown(inlineCommitsKey), safe.Plural(since, "write")),
			Harm: filesStaySmall, Unsure: true, Cure: rule.Advise(passThemOn),
		}
	},
})
