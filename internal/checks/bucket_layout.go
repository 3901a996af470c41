package checks

import (
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var bucketLayoutMismatch = Check{
	ID:    "bucket-layout-mismatch",
	Title: "The files do not fit the bucket index",
	Needs: NeedsTable,
	Signal: `Bucket ids and random ids share a partition, or a bucket number reaches the given count, which is critical; or
		the median bucket is far too large, or far too small over many files.`,
	Quiet:  `Consistent hashing; per-partition bucket counts; unused buckets; a UUID that starts with digits.`,
	Remedy: `Copy the rows to a new table with one bucket count, and give all writers that count. It cannot be changed in place.`,
	Thresholds: []Threshold{
		size("large_bucket", "2GB", "A median bucket over this is too large."),
		size("small_bucket", "8MB", "One under this is too small,"),
		count("files", "1000", "if the table has more live files than this."),
	},
	run: findBucketLayoutMismatch,
}

func findBucketLayoutMismatch(t table) result {
	if g := t.needFiles(); g != nil {
		return notChecked(g)
	}
	bucketed, partitions := t.Bucketed(), t.Files.Partitions
	configured, given := t.Writer.Int(facts.BucketCount)
	given = given && t.Writer.Is("BUCKET", facts.IndexType.Key) && t.Traces != nil && !t.Traces.BucketIndex
	// One random id in 43,000 looks like a bucket's. A real bucket's number is low, or it has company.
	mixed := where(partitions, func(p facts.Partition) bool {
		return p.Buckets > 0 && p.Buckets < p.Groups && (bucketed || p.MaxBucket < 16 || p.Buckets > 2+p.Groups/1000)
	})
	beyond := where(partitions, func(p facts.Partition) bool { return given && bucketed && int64(p.MaxBucket) >= configured })
	usual := median(each(partitions, func(p facts.Partition) int64 { return p.Bytes() / p.Groups }))

	var f finding
	shown := partitions
	switch {
	case len(mixed) > 0:
		f.Severity, shown = critical, mixed
		f.Summary = safe.Sprintf("In %s, %d of %d file groups have bucket ids and the rest random ones.%s", partitionName(mixed[0].Name), mixed[0].Buckets, mixed[0].Groups, inAll(len(mixed), "partitions"))
		f.Consequence = "Writers with different index types have written there. The bucket index fails on the other files or misses their keys, which doubles rows."
	case len(beyond) > 0:
		f.Severity, shown = critical, beyond
		f.Summary = safe.Sprintf("The writer has %d buckets, but %s has bucket %d.%s", configured, partitionName(beyond[0].Name), beyond[0].MaxBucket, inAll(len(beyond), "partitions"))
		f.Consequence = "Keys now hash to other buckets than those that hold them, so upserts double rows."
	case bucketed && usual > t.int64("large_bucket"):
		f.Summary = safe.Sprintf("The median bucket holds %s.", safe.Bytes(usual))
		f.Consequence = "One task writes each bucket, so writes and compactions are slow and need much memory."
	case bucketed && usual < t.int64("small_bucket") && t.Files.Live.Files() > t.int64("files"):
		f.Summary = safe.Sprintf("The median bucket holds only %s, over %s.", safe.Bytes(usual), safe.Plural(t.Files.Live.Files(), "file"))
		f.Consequence = "Every write and query opens many tiny files."
	case bucketed && t.Traces == nil:
		return notChecked(noTraces)
	default:
		return result{}
	}
	if f.Severity == critical {
		f.Subject = safe.Partition(shown[0].Name)
	}
	f.Evidence = evidence{"median_bucket_bytes": usual, "partitions": each(examples(shown), func(p facts.Partition) evidence {
		return evidence{"partition": safe.Partition(p.Name), "file_groups": p.Groups, "buckets": p.Buckets, "highest_bucket": p.MaxBucket, "bytes": p.Bytes()}
	})}
	f.Remedy = t.cure().CopyTable(remedy.NewTable{
		Why: "Copy the rows to a new table whose buckets hold about 1GB.", Buckets: suitableBuckets(partitions), Deduplicate: true,
	})
	f.Remedy = append(f.Remedy, remedy.Note("Every writer needs the same `hoodie.index.type`, `hoodie.bucket.index.num.buckets` and "+
		"`hoodie.bucket.index.hash.field`. Spark's and Flink's default counts differ."))
	return found(f)
}
