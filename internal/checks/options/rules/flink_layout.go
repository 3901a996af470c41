package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/privacy/safe"
)

// otherLayout says how a Flink table's key, partitions and folders differ from the table's. Its PRIMARY KEY and PARTITIONED BY
// are no options, and the writer's config has them as such.
func otherLayout(j *job) (differences []safe.Text) {
	compare := func(what safe.Text, key, storedKey string) {
		given, _ := j.Writer.Get(key)
		own, stored := columns(given), columns(j.Stored(storedKey))
		if len(own) > 0 && len(stored) > 0 && !slices.Equal(own, stored) {
			differences = append(differences, "The job's "+what+" is "+shownColumns(own)+", but the table's is "+shownColumns(stored)+".")
		}
	}
	if len(j.Settings(recordKey)) == 0 { // or else flink-fields-differ has it
		compare("primary key", recordKey, storedKey)
	}
	compare("partition field", partitionKey, storedPartitions)
	for _, s := range j.Settings(hiveStyleKey, urlEncodeKey) {
		stored := rule.Setting{Key: s.Key, Value: j.Stored(s.Key)}
		if stored.Value != "" && !strings.EqualFold(stored.Value, s.Value) && len(j.Config.PartitionFields()) > 0 {
			differences = append(differences, "The job has "+s.Text()+", but the table has "+stored.Text()+".")
		}
	}
	return differences
}

var _ = rule.Add(rule.Rule{
	ID: "flink-layout-differs", Check: differs, Keys: []string{partitionKey, hiveStyleKey, urlEncodeKey, "path"}, Engines: rule.Flink,
	Source: "HoodieTableFactory.setupHoodieKeyOptions",
	When:   `The job's primary key, partition columns or spelling of folders is not the table's. Flink uses the job's, with no error.`,
	Find: func(j *job) *match {
		if !j.Has(check.Properties) {
			return nil
		}
		differences := otherLayout(j)
		if len(differences) == 0 {
			return nil
		}
		return &match{
			Says: safe.Join(differences, " ") + " Flink writes by the job's with no error, and other engines go by the table's.",
			Harm: "Updates can miss their stored rows and double them.", Unsure: true,
			Cure: rule.Advise("Declare the table with the key, partitions and folders that it has." + newTable),
		}
	},
}, rule.Rule{
	ID: "flink-buckets-differ", Check: differs, Keys: []string{flinkIndex}, Engines: rule.Flink,
	Source: "BucketStreamWriteFunction.bootstrapIndexIfNeed",
	When:   `The job uses the bucket index, and the table's file groups are not buckets, or are fewer buckets than the job's.`,
	Find: func(j *job) *match {
		if !j.Is(flinkIndex, "BUCKET") || j.Is(bucketEngineKey, consistent) {
			return nil
		}
		if !hasPlainFiles(j) {
			return raisedBuckets(j)
		}
		return &match{
			Says: "The job has " + j.Shown(flinkIndex) + ", but the table's file groups have random ids, in which that index looks for " +
				"a bucket's number.",
			Harm: "A write to a stored partition fails, or misses its stored rows and doubles them.", Unsure: true,
			Cure: rule.Advise("Go back to the index that the table was written with." + newTable),
		}
	},
})
