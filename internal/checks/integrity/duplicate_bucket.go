package integrity

import (
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:       "duplicate-bucket-id",
	Title:    "A bucket has two file groups",
	Needs:    check.NeedsTable,
	Signal:   `In a table with a simple bucket index, two live file groups of one partition start with the same bucket number.`,
	Quiet:    `A group that an overwrite replaced, or that a running write is making; consistent hashing; a UUID that starts with digits.`,
	Remedy:   `Stop the writers, set the newest row of each key aside, drop the partition and load it again.`,
	Causes:   []string{"multi-writer-without-lock", "speculation-enabled", "executor-memory-pressure", "replaced-files-not-cleaned"},
	Searches: check.Inputs{check.Files},
	Run:      findDuplicateBucketID,
})

func findDuplicateBucketID(t check.Table) check.Result {
	if !t.Bucketed() || t.Files.Twins.Count == 0 {
		return check.Result{}
	}
	twins := t.Files.Twins
	first := twins.Items[0]
	later := max(first.Instants[0], first.Instants[1])
	f := check.Finding{Since: t.Clock.Time(later)}
	f.Severity, f.Subject = check.Critical, safe.Partition(first.Partition)
	f.Summary = safe.Sprintf("Bucket %d of %s has two committed file groups, the later one from %s.%s", first.Bucket,
		check.PartitionName(first.Partition), safe.Instant(later), check.InAll(twins.Count, "buckets"))
	f.Evidence = check.Evidence{"bucket_count": twins.Count, "buckets": measure.Each(twins.Items, func(b facts.BucketTwins) check.Evidence {
		if b.Instants[0] > b.Instants[1] {
			slices.Reverse(b.Instants[:])
			slices.Reverse(b.FileIDs[:])
		}
		return check.Evidence{
			"partition": safe.Partition(b.Partition), "bucket": b.Bucket, "first_file_id": safe.FileID(b.FileIDs[0]),
			"first_instant":  safe.Instant(b.Instants[0]),
			"second_file_id": safe.FileID(b.FileIDs[1]), "second_instant": safe.Instant(b.Instants[1]),
		}
	})}
	f.Consequence = "Writes to that partition fail with \"Find multiple files at partition path\", and both groups may hold the same keys."
	partitions := slices.Compact(measure.Each(twins.Items, func(b facts.BucketTwins) string { return b.Partition }))
	f.Remedy = append(t.Cure().ReloadPartitions(partitions),
		remedy.Note("Find the cause: a second bulk insert into a filled partition, a second writer, speculation, or a Flink failover."))
	return check.Found(f)
}
