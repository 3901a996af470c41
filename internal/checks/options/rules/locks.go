package rules

import (
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	modeKey          = "hoodie.write.concurrency.mode"
	lock             = "hoodie.write.lock."
	providerKey      = lock + "provider"
	earlyConflictKey = "hoodie.write.concurrency.early.conflict.detection.enable"
)

// lockReaders has, for each family of lock options, a word in the names of the providers that read it.
var lockReaders = map[string][]string{
	"zookeeper":     {"Zookeeper", "HiveMetastore"},
	"dynamodb":      {"DynamoDB"},
	"hivemetastore": {"HiveMetastore"},
	"filesystem":    {"FileSystem"},
}

func multiWriter(j *job) bool { return facts.MultiWriter(j.Value(modeKey)) }

// lockOptionsNotRead returns the settings that one of Hudi's own providers, or none, does not read.
func lockOptionsNotRead(settings []rule.Setting, provider string) []rule.Setting {
	return measure.Where(settings, func(s rule.Setting) bool {
		family, _, _ := strings.Cut(strings.TrimPrefix(s.Key, lock), ".")
		readers := lockReaders[family]
		return readers != nil && len(measure.Where(readers, func(word string) bool { return strings.Contains(provider, word) })) == 0
	})
}

var _ = rule.Add(rule.Rule{
	ID: "multi-writer-without-provider", Check: refused, Keys: []string{modeKey},
	Throws: "lock-option-missing",
	When:   `A mode for several writers is set, and no lock provider. The default of Hudi 0.x is ZooKeeper, which needs an address.`,
	Find: func(j *job) *match {
		if !multiWriter(j) || j.Sets(providerKey) || j.Sets(lock+"zookeeper.url") && !j.AtLeast(1, 0) {
			return nil
		}
		return &match{
			Says: j.Shown(modeKey) + " needs a lock, and " + j.Name(providerKey) + " is not set.",
			Harm: writeFails, Cure: j.Cure().ShareLock()[:1], Unsure: len(j.Writes()) > 0, // hudi-defaults.conf may name one
		}
	},
}, rule.Rule{
	ID: "zookeeper-lock-without-address", Check: refused, Keys: []string{providerKey},
	Throws: "lock-option-missing",
	When:   `The ZooKeeper lock provider lacks its address or its base path.`,
	Find: func(j *job) *match {
		if !strings.HasSuffix(j.Value(providerKey), ".ZookeeperBasedLockProvider") || !multiWriter(j) {
			return nil
		}
		missing := measure.Where([]string{lock + "zookeeper.url", lock + "zookeeper.base_path"}, func(key string) bool { return !j.Sets(key) })
		if len(missing) == 0 {
			return nil
		}
		names := rule.List(measure.Each(missing, j.Name))
		return &match{
			Says: "The ZooKeeper lock provider cannot start without " + names + ".",
			Harm: writeFails, Cure: rule.Advise("Set " + names + ", to the same in every writer."),
		}
	},
}, rule.Rule{
	ID: "early-conflict-detection-alone", Check: refused, Keys: []string{earlyConflictKey},
	Throws: "early-detection-without-lock",
	When:   `Early conflict detection is on, and the mode is not optimistic concurrency control.`,
	Find: func(j *job) *match {
		if !j.On(earlyConflictKey) || j.Is(modeKey, facts.Optimistic) {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(earlyConflictKey) + " under " + j.Shown(modeKey) + ".", Harm: writeFails,
			Cure: j.Change("Turn it off. It is only for writers under optimistic concurrency control.", earlyConflictKey+"=false"),
		}
	},
}, rule.Rule{
	ID: "non-blocking-without-buckets", Check: refused, Keys: []string{modeKey},
	Throws: "non-blocking-unsupported",
	When:   `Non-blocking concurrency control is set on a copy-on-write table, or with no simple bucket index.`,
	Find: func(j *job) *match {
		if !j.Is(modeKey, facts.NonBlocking) || j.Writer.HudiVersion != "" && !j.AtLeast(1, 0) || mergeOnRead(j) && simpleBuckets(j) {
			return nil
		}
		return &match{
			Says: safe.Sprintf("Hudi refuses %s, which needs MERGE_ON_READ and a simple bucket index, for a %s table with %s.",
				j.Shown(modeKey), safe.Word(tableType(j)), shownIndex(j)),
			Harm: writeFails,
			Cure: j.Change("Use optimistic concurrency control. Of two writes to one file group, one then fails.", modeKey+"="+facts.Optimistic),
		}
	},
}, rule.Rule{
	ID: "lock-in-single-writer-mode", Check: noEffect, Severity: check.Info, Keys: []string{providerKey},
	When: `A lock that other processes see is set, and the concurrency mode is left at one writer. It is a warning for a lock
		that needs a server.`,
	Find: func(j *job) *match {
		provider := j.Value(providerKey)
		if !strings.Contains(provider, "Based") || j.Sets(modeKey) {
			return nil
		}
		m := &match{
			Says: safe.Sprintf("The job locks with %s, but %s allows for no other writer.", safe.ShortClass(provider), j.Shown(modeKey)),
			Harm: "If another job writes the table, this one rolls back its unfinished write and looks for no conflict, which loses rows.",
			Cure: j.Change("If the table has several writers, or a service in another job, set this on all of them.", modeKey+"="+facts.Optimistic),
		}
		if !strings.Contains(provider, "FileSystem") && !strings.Contains(provider, "StorageBased") {
			m.Severity = check.Warning
		}
		return m
	},
}, rule.Rule{
	ID: "lock-options-of-other-provider", Check: notRead, Severity: check.Info, Keys: []string{lock + "*"},
	When: `Options of ZooKeeper, DynamoDB, the metastore or the file system are set for another of Hudi's lock providers, or for none.`,
	Find: func(j *job) *match {
		switch provider := j.Given(providerKey); {
		case strings.HasPrefix(provider, "org.apache.hudi."):
			return unread(lockOptionsNotRead(j.Own, provider), "the lock provider is "+safe.ShortClass(provider))
		case provider == "" && !multiWriter(j):
			return unread(lockOptionsNotRead(j.Own, ""), "the job sets neither "+j.Name(providerKey)+" nor a mode for several writers")
		}
		return nil
	},
})
