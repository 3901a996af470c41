package rules

import (
	"cmp"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	cleanPolicyKey = "hoodie.cleaner.policy"
	commitsKeptKey = "hoodie.cleaner.commits.retained"
	autoCleanKey   = "hoodie.clean.automatic"
	keepMinKey     = "hoodie.keep.min.commits"
	keepMaxKey     = "hoodie.keep.max.commits"
)

// retention is a policy of the cleaner, with the one number that it reads.
type retention struct {
	policy, key, flinkKey string
	unit                  safe.Text
}

var retentions = []retention{
	{facts.KeepCommits, commitsKeptKey, "clean.retain_commits", "commit"},
	{facts.KeepHours, "hoodie.cleaner.hours.retained", "clean.retain_hours", "hour"},
	{facts.KeepVersions, "hoodie.cleaner.fileversions.retained", "clean.retain_file_versions", "file version"},
}

var retentionKeys = measure.Each(retentions, func(r retention) string { return r.key })

// cleanPolicy returns Spark's policy. From 0.14, Hudi takes the one whose number is the only one set.
func cleanPolicy(j *job) string {
	given := strings.ToUpper(j.Given(cleanPolicyKey))
	set := measure.Where(retentions, func(r retention) bool { return j.Sets(r.key) })
	if given == "" && len(set) == 1 && set[0].policy != facts.KeepCommits && j.AtLeast(0, 14) {
		return set[0].policy
	}
	return cmp.Or(given, facts.KeepCommits)
}

// otherRetention matches the numbers of the policies that are not in use. It is mild if the one in use has its own number.
func otherRetention(j *job, policyKey, policy string, keyOf func(retention) string) *match {
	var used, meant retention
	var ignored []rule.Setting
	for _, r := range retentions {
		if r.policy == policy {
			used = r
		} else if set := j.Settings(keyOf(r)); len(set) > 0 {
			meant, ignored = r, append(ignored, set...)
		}
	}
	if used.policy == "" || len(ignored) == 0 {
		return nil
	}
	because := safe.Sprintf("the cleaner's policy is %s, which keeps %s", safe.Word(policy), safe.Plural(j.Int(keyOf(used)), used.unit))
	if j.Sets(keyOf(used)) {
		return infoIf(true, unread(j.Changed(ignored), because))
	}
	return infoIf(len(j.Changed(ignored)) == 0, unreadUntil(ignored, because,
		"The table keeps another length of history than was meant: more storage, or fewer old versions for long and incremental queries.",
		rule.Warn(j.Change("Choose the policy that reads it.", policyKey+"="+meant.policy),
			"The next clean deletes the old file versions that this policy does not keep.")))
}

func archiveAbove(j *job, kept int64) check.Steps {
	return j.Change("Raise archival's bounds.", keepMinKey+"="+strconv.FormatInt(kept+10, 10), keepMaxKey+"="+strconv.FormatInt(kept+20, 10))
}

var _ = rule.Add(rule.Rule{
	ID: "retention-of-other-policy", Check: notRead, Keys: retentionKeys,
	When: `A number of commits, hours or file versions is set for a policy that the cleaner does not use. It is info if the policy in
		use has its own number too.`,
	Find: func(j *job) *match {
		return otherRetention(j, cleanPolicyKey, cleanPolicy(j), func(r retention) string { return r.key })
	},
}, rule.Rule{
	ID: "retention-without-cleaner", Check: notRead, Severity: check.Info, Keys: retentionKeys,
	When: `A retention is set, automatic cleaning is off, and no other job has cleaned the table.`,
	Find: func(j *job) *match {
		if j.On(autoCleanKey) || !j.JobOnly && len(onTimeline(j, facts.KindClean)) > 0 {
			return nil
		}
		return &match{
			Says: "This job cleans nothing by " + rule.Texts(j.Own) + ", since it has " + j.Shown(autoCleanKey) + ".",
			Harm: "Old file versions stay on storage until another job cleans them.",
			Cure: rule.Advise("Give the retention to the job that cleans the table. If there is none, remove " + j.Name(autoCleanKey) + "."),
		}
	},
}, rule.Rule{
	ID: "archive-bounds-crossed", Check: refused, Keys: []string{keepMinKey, keepMaxKey},
	Throws: "archival-limits",
	When:   `The most commits to keep on the active timeline is not above the least.`,
	Find: func(j *job) *match {
		least := j.Int(keepMinKey)
		if j.Int(keepMaxKey) > least || cleanPolicy(j) != facts.KeepCommits {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(keepMaxKey) + ", which has to be greater than " + j.Shown(keepMinKey) + ".",
			Harm: writeFails, Cure: j.Change("Raise the upper bound.", keepMaxKey+"="+strconv.FormatInt(least+10, 10)),
		}
	},
}, rule.Rule{
	ID: "archival-starves-cleaner", Check: noEffect, Keys: []string{keepMaxKey, commitsKeptKey}, From: hudi014,
	Explains: []string{"cleaner-behind"},
	When: `Archival keeps the active timeline shorter than the commits that the cleaner is to keep. Hudi raises archival's bounds only
		once the timeline is that long. It is info until archival has run, unless its bound was set.`,
	Find: func(j *job) *match {
		kept := j.Int(commitsKeptKey)
		active := int64(len(measure.Active(j.Timeline.Commits())))
		if j.Int(keepMaxKey) >= kept || j.Int(keepMaxKey) <= j.Int(keepMinKey) || cleanPolicy(j) != facts.KeepCommits || active > kept ||
			!j.On(autoCleanKey) || !j.On("hoodie.archive.automatic") || !j.On(servicesKey) {
			return nil
		}
		return infoIf(len(j.Timeline.Archived) == 0 && !j.Sets(keepMaxKey), &match{
			Says: "The cleaner waits for more commits than " + j.Shown(commitsKeptKey) + " on the active timeline, which archival keeps " +
				"shorter than that by " + j.Shown(keepMaxKey) + ".",
			Harm: "No old file version is ever deleted, so storage grows with each update.", Unsure: len(j.Timeline.Archived) == 0,
			Cure: rule.Warn(archiveAbove(j, kept), "Once the timeline is that long, the cleaner deletes what the older commits left."),
		})
	},
}, rule.Rule{
	ID: "archival-inside-retention", Check: refused, Keys: []string{keepMinKey, commitsKeptKey}, Before: hudi014,
	Source: "HoodieCompactionConfig and HoodieWriteConfig.Builder.validate, up to 0.13",
	Throws: "archival-before-cleaning",
	When:   `Archival is told to keep no more commits than the cleaner does.`,
	Find: func(j *job) *match {
		kept := j.Int(commitsKeptKey)
		if j.Int(keepMinKey) > kept || cleanPolicy(j) != facts.KeepCommits {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(keepMinKey) + ", which has to be greater than " + j.Shown(commitsKeptKey) + ".",
			Harm: writeFails, Cure: archiveAbove(j, kept),
		}
	},
})
