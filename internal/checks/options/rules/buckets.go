package rules

import (
	"slices"
	"strconv"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// rowsToFill is how many rows for each bucket make it all but certain that none stays empty.
const rowsToFill = 20

// bucketsInUse returns the table's number of buckets, if its files show that it is less than the job's: a partition has
// every bucket up to the highest, none has a higher one, and there are rows enough to have filled the rest.
func bucketsInUse(j *job, given int64) (count int64, fewer bool) {
	var rows int64
	for _, a := range j.Writes() {
		rows += a.Write.Inserts
	}
	for _, p := range j.Files.Partitions {
		count = max(count, int64(p.MaxBucket)+1)
	}
	filled := slices.ContainsFunc(j.Files.Partitions, func(p facts.Partition) bool { return p.Buckets == count })
	return count, filled && count < given && rows/int64(len(j.Files.Partitions))/rowsToFill >= given
}

// hasPlainFiles reports whether the table has file groups, none of which is a bucket.
func hasPlainFiles(j *job) bool {
	return !j.JobOnly && j.Has(check.Files, check.Traces) && j.Files.Live.Groups > 0 && !j.Traces.BucketIndex &&
		!slices.ContainsFunc(j.Files.Partitions, func(p facts.Partition) bool { return p.Buckets > 0 })
}

var _ = rule.Add(rule.Rule{
	ID: "bucket-index-on-plain-table", Check: differs, Keys: []string{indexKey},
	Throws: "bucket-index-on-plain-files",
	When:   `The job uses the bucket index, and the table's file groups are not buckets.`,
	Find: func(j *job) *match {
		if !simpleBuckets(j) || !hasPlainFiles(j) {
			return nil
		}
		return &match{
			Says: safe.Sprintf("The job has %s, but the table's %s have random ids, in which that index looks for a bucket's number.",
				j.Shown(indexKey), safe.Plural(j.Files.Live.Groups, "file group")),
			Harm: "An upsert into a stored partition fails with a NumberFormatException, and commits no row.",
			Cure: rule.Warn(j.Change("Go back to an index that looks keys up: the one that the table was written with, or else this."+newTable,
				indexKey+"=SIMPLE"), "If a key can change its partition, this index doubles its row: use GLOBAL_SIMPLE then."),
		}
	},
}, rule.Rule{
	ID: "other-index-on-buckets", Check: differs, Keys: []string{indexKey, tableNameKey}, Engines: rule.DataFrame,
	Explains: []string{"bucket-layout-mismatch"},
	When:     `The table's file groups are buckets, and the job uses another index.`,
	Find: func(j *job) *match {
		if j.JobOnly || !j.Has(check.Files) || !j.Bucketed() || j.Config[indexKey] != "" || slices.Contains([]string{"BUCKET", ""}, index(j)) {
			return nil
		}
		return &match{
			Says: "The table's file groups are buckets, but the job uses " + shownIndex(j) + ". The job wins, " +
				"and puts new keys in any file group.",
			Harm: "Writers with the bucket index then miss those keys and double them, or fail on a file group that is no bucket.",
			Cure: rule.Advise("Set " + j.Name(indexKey) + " to BUCKET, with the number of buckets and the hash field of the " +
				"table's other writers."),
			Unsure: !j.Sets(indexKey),
		}
	},
}, rule.Rule{
	ID: "bucket-count-raised", Check: differs, Keys: []string{bucketCountKey, indexKey},
	Explains: []string{"duplicate-key-risk"},
	When:     `The job hashes keys into more buckets than the table has, although it has rows enough to have filled them.`,
	Find: func(j *job) *match {
		if !simpleBuckets(j) {
			return nil
		}
		return raisedBuckets(j)
	},
})

// raisedBuckets matches a job with the bucket index that has more buckets than the table.
func raisedBuckets(j *job) *match {
	if j.JobOnly || !j.Has(check.Files, check.Traces, check.Content(facts.KindWrite)) || !j.Bucketed() ||
		j.Traces.BucketIndex || j.Sets(hashFieldKey) && !slices.Equal(columns(j.Given(hashFieldKey)), recordKeys(j)) {
		return nil
	}
	count, fewer := bucketsInUse(j, j.Int(bucketCountKey))
	if !fewer {
		return nil
	}
	return &match{
		Says: safe.Sprintf("The job has %s, but the table's files show %s. The job wins, and looks for most keys in the wrong bucket.",
			j.Shown(bucketCountKey), safe.Plural(count, "bucket")),
		Harm: "An upsert of a stored key writes a second row, with no error.", Unsure: true,
		Cure: j.Change("Use the number that the table was written with."+newTable, bucketCountKey+"="+strconv.FormatInt(count, 10)),
	}
}
