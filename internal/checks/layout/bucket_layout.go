package layout

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "bucket-layout-mismatch",
	Title: "The files do not fit the bucket index",
	Needs: check.NeedsTable,
	Signal: `Bucket ids and random ids share a partition, or a bucket number reaches the given count, which is critical; or
		the median bucket is far too large, or far too small over many files.`,
	Quiet:  `Consistent hashing; per-partition bucket counts; unused buckets; a UUID that starts with digits.`,
	Remedy: `Copy the rows to a new table with one bucket count, and give all writers that count. It cannot be changed in place.`,
	Thresholds: []check.Threshold{
		check.SizeLimit("large_bucket", "2GB", "A median bucket over this is too large."),
		check.SizeLimit("small_bucket", "8MB", "One under this is too small,"),
		check.CountLimit("files", "1000", "if the table has more live files than this."),
	},
	Requires: check.Inputs{check.Files},
	Run:      findBucketLayoutMismatch,
})

func findBucketLayoutMismatch(t check.Table) check.Result {
	bucketed, partitions := t.Bucketed(), t.Files.Partitions
	configured, given := t.Writer.Int(facts.BucketCount)
	given = given && t.Writer.Is("BUCKET", facts.IndexType.Key) && t.Traces != nil && !t.Traces.BucketIndex
	// One random id in 43,000 looks like a bucket's. A real bucket's number is low, or it has company.
	mixed := measure.Where(partitions, func(p facts.Partition) bool {
		return p.Buckets > 0 && p.Buckets < p.Groups && (bucketed || p.MaxBucket < 16 || p.Buckets > 2+p.Groups/1000)
	})
	beyond := measure.Where(partitions, func(p facts.Partition) bool { return given && bucketed && int64(p.MaxBucket) >= configured })
	usual := measure.Median(measure.Each(partitions, func(p facts.Partition) int64 { return p.Bytes() / p.Groups }))

	var f check.Finding
	shown := partitions
	switch {
	case len(mixed) > 0:
		f.Severity, shown = check.Critical, mixed
		f.Summary = safe.Sprintf("In %s, %d of %d file groups have bucket ids and the rest random ones.%s", check.PartitionName(mixed[0].Name),
			mixed[0].Buckets, mixed[0].Groups, check.InAll(len(mixed), "partitions"))
		f.Consequence = "Writers with different index types have written there. The bucket index fails on the other files or misses their " +
			"keys, which doubles rows."
	case len(beyond) > 0:
		f.Severity, shown = check.Critical, beyond
		f.Summary = safe.Sprintf("The writer has %d buckets, but %s has bucket %d.%s", configured, check.PartitionName(beyond[0].Name),
			beyond[0].MaxBucket, check.InAll(len(beyond), "partitions"))
		f.Consequence = "Keys now hash to other buckets than those that hold them, so upserts double rows."
	case bucketed && usual > t.Int64("large_bucket"):
		f.Summary = safe.Sprintf("The median bucket holds %s.", safe.Bytes(usual))
		f.Consequence = "One task writes each bucket, so writes and compactions are slow and need much memory."
	case bucketed && usual < t.Int64("small_bucket") && t.Files.Live.Files() > t.Int64("files"):
		f.Summary = safe.Sprintf("The median bucket holds only %s, over %s.", safe.Bytes(usual), safe.Plural(t.Files.Live.Files(), "file"))
		f.Consequence = "Every write and query opens many tiny files."
	case bucketed && t.Traces == nil:
		return check.NotChecked(check.NoTraces)
	default:
		return check.Result{}
	}
	if f.Severity == check.Critical {
		f.Subject = safe.Partition(shown[0].Name)
	}
	f.Evidence = check.Evidence{"median_bucket_bytes": check.Bytes(usual),
		"partitions": measure.Each(measure.Examples(shown), func(p facts.Partition) check.Evidence {
			return check.Evidence{"partition": safe.Partition(p.Name), "file_groups": p.Groups, "buckets": p.Buckets, "highest_bucket": p.MaxBucket,
				"bytes": check.Bytes(p.Bytes())}
		})}
	f.Remedy = t.Cure().CopyTable(remedy.NewTable{
		Why: "Copy the rows to a new table whose buckets hold about 1GB.", Buckets: suitableBuckets(partitions), Deduplicate: true,
	})
	f.Remedy = append(f.Remedy, remedy.Note("Every writer needs the same `hoodie.index.type`, `hoodie.bucket.index.num.buckets` and "+
		"`hoodie.bucket.index.hash.field`. Spark's and Flink's default counts differ."))
	return check.Found(f)
}
