package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/privacy/safe"
)

const (
	bucketCountKey  = "hoodie.bucket.index.num.buckets"
	hashFieldKey    = "hoodie.bucket.index.hash.field"
	bucketEngineKey = "hoodie.index.bucket.engine"
	consistent      = "CONSISTENT_HASHING"

	bloomMoveKey  = "hoodie.bloom.index.update.partition.path"
	simpleMoveKey = "hoodie.simple.index.update.partition.path"
	recordMoveKey = "hoodie.record.index.update.partition.path"
)

// moveKeyOf has, for each global index, the option that says whether a row moves to its new partition.
var moveKeyOf = map[string]string{
	"GLOBAL_BLOOM": bloomMoveKey, "GLOBAL_SIMPLE": simpleMoveKey, "RECORD_INDEX": recordMoveKey, "GLOBAL_RECORD_LEVEL_INDEX": recordMoveKey,
}

var moveKeys = []string{bloomMoveKey, simpleMoveKey, recordMoveKey}

func simpleBuckets(j *job) bool { return index(j) == "BUCKET" && !j.Is(bucketEngineKey, consistent) }

// hashedOutsideKey matches a bucket index that hashes other columns than the key's.
func hashedOutsideKey(j *job, key []string) *match {
	outside := measure.Where(columns(j.Given(hashFieldKey)), func(name string) bool { return !slices.Contains(key, name) })
	if len(outside) == 0 || len(key) == 0 {
		return nil
	}
	return &match{
		Says: safe.Sprintf("Hudi refuses %s, since %s is not part of the record key, %s.",
			j.Shown(hashFieldKey), shownColumns(outside), shownColumns(key)),
		Harm: writeFails, Cure: rule.Remove(j.Own, ", so that the whole key is hashed, unless the table's other writers hash a part of it."),
	}
}

var _ = rule.Add(rule.Rule{
	ID: "hash-field-outside-key", Check: refused, Keys: []string{hashFieldKey},
	Throws: "bucket-hash-field",
	When:   `The bucket index hashes a column that is not part of the record key.`,
	Find: func(j *job) *match {
		if index(j) != "BUCKET" {
			return nil
		}
		return hashedOutsideKey(j, recordKeys(j))
	},
}, rule.Rule{
	ID: "consistent-hashing-without-logs", Check: refused, Keys: []string{bucketEngineKey},
	Throws: "consistent-hashing-on-copy-on-write",
	When:   `The bucket index uses consistent hashing on a copy-on-write table.`,
	Find: func(j *job) *match {
		if !j.Is(bucketEngineKey, consistent) || index(j) != "BUCKET" || mergeOnRead(j) {
			return nil
		}
		return &match{
			Says: "Hudi refuses " + j.Shown(bucketEngineKey) + " on a COPY_ON_WRITE table.", Harm: writeFails,
			Cure: j.Change("Use a fixed number of buckets. Only a merge-on-read table can resize them.", bucketEngineKey+"=SIMPLE"),
		}
	},
}, rule.Rule{
	ID: "buckets-under-other-index", Check: notRead, Keys: []string{"hoodie.bucket.index.*", bucketEngineKey},
	When: `Buckets are set up, and the index is not the bucket index. It is info if another index was chosen by name.`,
	Find: func(j *job) *match {
		if slices.Contains([]string{"BUCKET", ""}, index(j)) || j.Bucketed() {
			return nil
		}
		if j.Sets(indexKey) {
			return infoIf(true, unread(j.Changed(j.Own), "the job uses "+shownIndex(j)))
		}
		return unreadUntil(j.Changed(j.Own), "the job uses "+shownIndex(j),
			"The table has no buckets, and each upsert looks its keys up in the files.",
			rule.Advise("For buckets, write a new table with "+j.Name(indexKey)+" set to BUCKET. Do not set it on a table that has rows."))
	},
}, rule.Rule{
	ID: "bloom-lookup-under-other-index", Check: notRead, Severity: check.Info,
	Keys: measure.Each(strings.Fields("parallelism prune.by.ranges use.metadata use.treebased.filter bucketized.checking keys.per.bucket"),
		func(name string) string { return "hoodie.bloom.index." + name }),
	When: `The lookup of the bloom index is tuned, and the index is another.`,
	Find: func(j *job) *match {
		if index(j) == "" || strings.HasSuffix(index(j), "BLOOM") {
			return nil
		}
		return unread(j.Changed(j.Own), "the job uses "+shownIndex(j))
	},
}, rule.Rule{
	ID: "partition-update-under-local-index", Check: notRead, Keys: moveKeys,
	When: `Rows are to move when their partition changes, and the index looks in one partition only.`,
	Find: func(j *job) *match {
		if !slices.Contains([]string{"SIMPLE", "BLOOM", "BUCKET", "RECORD_LEVEL_INDEX"}, index(j)) {
			return nil
		}
		if !j.JobOnly && j.Has(check.Properties) && len(j.Config.PartitionFields()) == 0 {
			return infoIf(true, unread(switchedOn(j.Own), "the table has no partitions"))
		}
		return unreadUntil(switchedOn(j.Own), "the job uses "+shownIndex(j)+", which looks for a key in the row's new partition only",
			"A key whose partition changes gets two rows, one in each partition.",
			rule.Advise("If partition values can change, use a global index, such as GLOBAL_SIMPLE, once no key is in two partitions. "+
				"If they cannot, remove the option."))
	},
}, rule.Rule{
	ID: "partition-update-of-other-index", Check: notRead, Keys: moveKeys,
	When: `Whether rows move is set for another global index than the one in use, whose default is the opposite.`,
	Find: func(j *job) *match {
		own, global := moveKeyOf[index(j)]
		if !global || j.Sets(own) {
			return nil
		}
		opposed := measure.Where(j.Own, func(s rule.Setting) bool { return !j.Is(own, s.Value) })
		meant, harm := "true", safe.Text("A row whose partition value changes is updated in its old partition.")
		if j.On(own) {
			meant, harm = "false", "A row whose partition value changes is moved to the new partition."
		}
		return unreadUntil(opposed, shownIndex(j)+" goes by "+j.Shown(own), harm, j.Change("Set this index's own option.", own+"="+meant))
	},
})
