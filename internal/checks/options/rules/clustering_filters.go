package rules

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	filterModeKey = "hoodie.clustering.plan.partition.filter.mode"
	lookbackKey   = plan + "daybased.lookback.partitions"
	skipLatestKey = plan + "daybased.skipfromlatest.partitions"
	beginKey      = plan + "cluster.begin.partition"
	endKey        = plan + "cluster.end.partition"
	selectedKey   = plan + "partition.selected"
	patternKey    = plan + "partition.regex.pattern"
	smallLimitKey = plan + "small.file.limit"

	recentDays, partitionRange = "RECENT_DAYS", "SELECTED_PARTITIONS"
)

var partitionLists = []string{selectedKey, patternKey}

// plansBySize reports whether the job clusters with Hudi's own strategy. Another class may read the filters in its own way.
func plansBySize(j *job) bool { return clusters(j) && len(j.Changed(j.Settings(plan+"class"))) == 0 }

// partitionFilter returns the options that choose partitions by name, and their test (PartitionAwareClusteringPlanStrategy).
func partitionFilter(j *job) (set []rule.Setting, takes func(string) bool) {
	listed := func(string) bool { return true }
	if selected := j.Given(selectedKey); selected != "" {
		set, listed = j.Settings(selectedKey), func(name string) bool { return slices.Contains(strings.Split(selected, ","), name) }
	} else if text := j.Given(patternKey); text != "" {
		if pattern, err := regexp.Compile("^(?:" + text + ")$"); err == nil { // Java has some syntax that Go lacks
			set, listed = j.Settings(patternKey), pattern.MatchString
		}
	}
	if !j.Is(filterModeKey, partitionRange) {
		return set, listed
	}
	begin, end := j.Given(beginKey), j.Given(endKey)
	return append(set, j.Settings(beginKey, endKey)...), func(name string) bool {
		return listed(name) && name >= begin && (end == "" || name <= end)
	}
}

// unclustered returns the partitions that have small files to merge.
func unclustered(partitions []facts.Partition) []facts.Partition {
	return measure.Where(partitions, func(p facts.Partition) bool { return p.Small.Files > 1 })
}

var _ = rule.Add(rule.Rule{
	ID: "filter-of-other-mode", Check: notRead, Keys: []string{lookbackKey, skipLatestKey, beginKey, endKey},
	When: `Clustering is given recent days, or a range of partitions, under a filter mode that does not read them.`,
	Find: func(j *job) *match {
		meant, set := partitionRange, j.Changed(j.Settings(beginKey, endKey))
		if len(set) == 0 || j.Is(filterModeKey, partitionRange) {
			meant, set = recentDays, j.Changed(j.Settings(lookbackKey, skipLatestKey))
		}
		if len(set) == 0 || j.Is(filterModeKey, meant) || !plansBySize(j) {
			return nil
		}
		return infoIf(j.Sets(filterModeKey), unreadUntil(set, "the filter is "+j.Shown(filterModeKey),
			"Clustering rewrites partitions that it was meant to leave alone. No row is lost.",
			j.Change("Choose the mode that reads them.", filterModeKey+"="+meant)))
	},
}, rule.Rule{
	ID: "clustering-skips-old-partitions", Check: noEffect, Severity: check.Info, Keys: []string{filterModeKey},
	When: "Under `RECENT_DAYS`, partitions that sort before the newest few have small files, which no plan will take.",
	Find: func(j *job) *match {
		if !j.Is(filterModeKey, recentDays) || !plansBySize(j) || j.Int(lookbackKey) <= 0 || !j.Has(check.Files) {
			return nil
		}
		all := j.Files.Partitions
		reach := min(max(j.Int(skipLatestKey), 0), int64(len(all))) + min(j.Int(lookbackKey), int64(len(all)))
		left := unclustered(all[:max(0, int64(len(all))-reach)])
		if len(left) == 0 {
			return nil
		}
		return &match{
			Says: safe.Sprintf("With %s and %s, clustering looks only at the %s last by name. Small files are left in %s of the %s, "+
				"such as %s.", j.Shown(filterModeKey), j.Shown(lookbackKey), safe.Plural(j.Int(lookbackKey), "partition"),
				safe.Count(len(left)), safe.Plural(len(all), "partition"), safe.Partition(left[0].Name)),
			Harm: filesStaySmall, Cure: j.Change("Let clustering look at every partition, at least until it has caught up.", filterModeKey+"=NONE"),
		}
	},
}, rule.Rule{
	ID: "clustering-filter-selects-nothing", Check: noEffect, Keys: []string{selectedKey, patternKey, beginKey, endKey},
	Explains: []string{"small-files"},
	When:     `The list, pattern or range of partitions to cluster matches none of the table's.`,
	Find: func(j *job) *match {
		set, takes := partitionFilter(j)
		if len(set) == 0 || !plansBySize(j) || !j.Has(check.Files) {
			return nil
		}
		all := j.Files.Partitions
		if len(all) == 0 || slices.ContainsFunc(all, func(p facts.Partition) bool { return takes(p.Name) }) {
			return nil
		}
		return &match{
			Says: safe.Sprintf("By %s, clustering selects none of the table's %s. The filter is compared with whole paths, as that of %s.",
				rule.Texts(set), safe.Plural(len(all), "partition"), check.PartitionName(all[len(all)-1].Name)),
			Harm: filesStaySmall, Cure: rule.Remove(set, ", or spell the partitions as their folders are."),
		}
	},
}, rule.Rule{
	ID: "clustering-limit-selects-nothing", Check: noEffect, Keys: []string{smallLimitKey}, Explains: []string{"small-files"},
	When: `The size under which clustering takes a file is below every file of the table, and nothing has been clustered.`,
	Find: func(j *job) *match {
		limit := j.Int(smallLimitKey)
		if !plansBySize(j) || !j.Has(check.Files) || len(onTimeline(j, facts.KindClustering)) > 0 || len(unclustered(j.Files.Partitions)) == 0 {
			return nil
		}
		smallest := slices.Min(measure.Each(j.Files.Partitions, func(p facts.Partition) int64 { return p.MinFile }))
		if smallest < limit {
			return nil
		}
		return &match{
			Says: safe.Sprintf("Clustering takes only files under %s, which is in bytes, and the table's smallest has %s.",
				j.Shown(smallLimitKey), safe.Bytes(smallest)),
			Harm: filesStaySmall, Cure: rule.Remove(j.Own, ". Its default is 300 MB."),
		}
	},
})
