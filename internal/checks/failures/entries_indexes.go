package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const hashField = "hoodie.bucket.index.hash.field"

var _ = catalogue(Area{"Indexes", facts.DoingWrite}, []Entry{
	{
		ID: "two-groups-in-bucket",
		Signs: []Sign{
			{Text: "Find multiple files at partition path={partition} …the same bucket id = {n}"},
			{Text: "Duplicate fileId {group} from bucket {n} of partition {partition} found"},
		},
		Cause: "A bucket[[ (number {n})]][[ of partition {partition}]] has two file groups[[, the later one from {instant}]]. " +
			"The bucket index allows one, so every write to that partition fails, an overwrite too.",
		Cure: "Take the steps of the finding duplicate-bucket-id, which set the partition's rows aside, drop it, and load it again. " +
			"Do not delete either group: each may hold rows that the other lacks.",
		Explain: explainTwoGroups,
		Causes:  []string{"duplicate-bucket-id"},
		Case:    "two_groups_in_bucket",
	},
	{
		ID:    "bucket-index-on-plain-files",
		Signs: []Sign{{Class: "NumberFormatException", Frame: "BucketIdentifier.bucketIdFromFileId"}},
		Cause: "The job has the bucket index, which reads a bucket's number from the start of each file's name. " +
			"The table has files that were written without that index, and whose names start otherwise.",
		Cure:    "Write this table with the index that it was made with. The bucket index needs a new table.",
		Options: []safe.Text{"hoodie.index.type=SIMPLE"},
		Warning: "If it was made with a global index, name that one, or a row whose partition changes is doubled.",
		Explain: explainPlainFiles,
		Case:    "bucket_index_on_plain_files",
	},
	{
		ID: "bucket-count-lowered",
		Signs: []Sign{
			{Class: "IndexOutOfBoundsException", Frame: "BucketIndexPartitioner"},
			{Class: "IndexOutOfBoundsException", Frame: "BucketIndexBulkInsertPartitioner"},
		},
		Cause: "A file belongs to a bucket beyond `hoodie.bucket.index.num.buckets`[[, which is {n}]]. " +
			"The table was written with more buckets than this job has.",
		Cure:    "Set the number that the table was made with, in every writer. With any other, keys go to other buckets and are doubled.",
		Explain: func(s *Scene) { s.slots["n"], s.Guess = take("n", s.Value(facts.BucketCount.Key)), true },
		Composed: thrownAt("java.lang.ArrayIndexOutOfBoundsException: Index 7 out of bounds for length 4",
			"table.action.commit.SparkBucketIndexPartitioner.getPartition"),
	},
	{
		ID: "bucket-hash-field",
		Signs: []Sign{
			{Text: "Bucket index key (if configured) must be subset of record key"},
			{Text: "should be a subset of or equal to the recordKey fields"},
		},
		Cause: "`" + hashField + "`[[, which is `{columns}`,]] may name only columns of the record key[[, which is `{columns2}`]].",
		Cure:  "Hash columns of the record key.",
		Explain: func(s *Scene) {
			s.Set("columns", s.Value(hashField))
			keys := splitList(s.Value("hoodie.datasource.write.recordkey.field"))
			s.Set("columns2", strings.Join(keys, ","))
			if len(keys) == 1 && s.warnUnlessNew() {
				s.Set("column", keys[0])
				s.Options = []safe.Text{hashField + "={column}"}
			} else {
				s.Warning = "If the table has rows, name the columns that they were hashed by. With others, keys are doubled."
			}
		},
		Case: "bucket_hash_field",
	},
	{
		ID: "consistent-hashing-on-copy-on-write",
		Signs: []Sign{
			{Text: "Consistent hashing bucket index does not work with COW table"}, {Text: "Consistent hash bucket index doesn't support CoW"},
		},
		Cause:   "The bucket index with consistent hashing needs a merge-on-read table, and this one is copy-on-write.",
		Cure:    "Use a fixed number of buckets, or make a new merge-on-read table.",
		Options: []safe.Text{"hoodie.index.bucket.engine=SIMPLE"},
		Explain: func(s *Scene) {
			if !s.warnUnlessNew() {
				s.Cause = "The bucket index with consistent hashing needs a merge-on-read table, and the job's is copy-on-write."
				s.instead("The table has rows, so give the job the table type and the index that it was written with. Another index needs " +
					"a new table.")
			}
		},
		Case: "consistent_hashing_on_copy_on_write",
	},
	{
		ID:      "bulk-insert-into-bucket",
		Signs:   []Sign{{Text: "Multiple bulk inserts into COW with simple bucket"}},
		Cause:   "A bulk insert cannot add to a bucket that already has a file in a copy-on-write table.",
		Cure:    "Write each batch after the first with upsert.",
		Options: []safe.Text{"hoodie.datasource.write.operation=upsert"},
		Warning: "A row then replaces the stored one with the same key, where a bulk insert would keep both.",
		Case:    "bulk_insert_into_bucket",
	},
	{
		ID: "file-group-gone",
		Signs: []Sign{
			{Text: "FileID {group} of partition path {partition} does not exist"},
			{Text: "Error in finding the old file path at commit …for fileId: {group}"},
			{Text: "Failed to find the base file for partition: {partition}, fileId: {group}"},
			{Text: "No value present in Option", Frame: "HoodieMergeHandle.<init>"},
		},
		Cause: "The index sent rows to a file group[[, {group},]][[ of partition {partition}]] that has no committed base file. " +
			"So the index is behind the table: the group was rolled back, replaced or deleted after the index had learnt of it.",
		Cure:    "Run the write again, in a new session, with no other writer or service at work.",
		Explain: explainGoneGroup,
		Causes:  []string{"missing-data-file", "metadata-out-of-sync", "multi-writer-without-lock"},
		Composed: thrownAt("java.util.NoSuchElementException: FileID 7a41bae9-0ee9-4415-acff-974ad33d943c-0 of partition path p does not exist.",
			"io.HoodieMergeHandle.getLatestBaseFile"),
	},
	{
		ID: "bloom-filter-missing",
		Signs: []Sign{
			{Class: "NullPointerException", Frame: "HoodieKeyLookupHandle.addKey"},
		},
		Cause: "The bloom index met a base file that has no bloom filter. Writers with another index leave the filter out.",
		Cure:  "Use the index that reads the keys themselves. Take GLOBAL_SIMPLE in the place of GLOBAL_BLOOM.",
		Explain: func(s *Scene) {
			if index := s.indexType(); strings.HasSuffix(index, "BLOOM") {
				s.Set("word", strings.TrimSuffix(index, "BLOOM")+"SIMPLE")
				s.Options = []safe.Text{"hoodie.index.type={word}"}
			}
		},
		Composed: thrownAt(hudiException+"HoodieIndexException: Error checking bloom filter index.\n"+
			"Caused by: java.lang.NullPointerException", "io.HoodieKeyLookupHandle.addKey"),
	},
	{
		ID: "hbase-unreachable",
		Signs: []Sign{
			{Class: "HoodieDependentSystemUnavailableException"}, {Text: "because of exception with HBase Client"},
		},
		Cause: "The index is in HBase, which the tasks could not use.",
		Cure: "Check that executors reach `hoodie.index.hbase.zkquorum` at `hoodie.index.hbase.zkport`, and that the table in " +
			"`hoodie.index.hbase.table` exists, with the column family `_s`. Do not write with another index meanwhile: HBase would " +
			"miss those keys.",
		Composed: thrownAt(hudiException+"HoodieIndexException: Failed to Tag indexed locations because of exception with HBase Client",
			"index.hbase.SparkHoodieHBaseIndex.locationTagFunction"),
	},
	{
		ID:    "merge-lost-rows",
		Signs: []Sign{{Text: "Record write count decreased for file: {group}, Partition Path: {partition} "}},
		Cause: "The new version of the file group[[ {group}]][[ in partition {partition}]] had fewer rows than the old one, " +
			"less its deletes. `hoodie.merge.data.validation.enabled` stopped the commit. A key that is twice in the old file does that.",
		Cure:   "Keep the validation on, and report again with `--sample-keys`, which shows whether the partition holds a key twice.",
		Causes: []string{"duplicate-key-risk"},
		Composed: thrownAt(hudiException+"HoodieCorruptedDataException: Record write count decreased for file: "+
			"7a41bae9-0ee9-4415-acff-974ad33d943c-0, Partition Path: p (20260102000000000:4 + 0 < 20260101000000000:5)",
			"io.HoodieMergeHandle.performMergeDataValidationCheck"),
	},
})

// explainPlainFiles names the simple index only where that finds every key: it reads no log file, and no other partition.
func explainPlainFiles(s *Scene) {
	t := s.Table
	switch {
	case t.Bucketed():
		s.instead("Most of the table's files are those of buckets, so keep the bucket index, and give it to every writer and table " +
			"service. Load the rows into a new table: another index would miss keys, or write more such files.")
	case s.onFlink():
		s.instead(s.Cure, "index.type=FLINK_STATE", "index.bootstrap.enabled=true")
	case t.NeedFiles() != nil || t.Files.Live.Logs.Files > 0 || t.Flink() || s.hasRecordIndex():
		s.instead(s.Cure)
		s.Warning = "Do not guess it. An index that misses a stored key, in a log file or in another partition, doubles its row."
	}
}

func explainTwoGroups(s *Scene) {
	files := s.Table.Files
	if files == nil || files.Twins.Count == 0 || !s.Table.Bucketed() {
		s.instead("Stop the writers, and report again with the table, which gives the steps to load that partition again. " +
			"Do not delete either group: each may hold rows that the other lacks.")
		if s.Table.NeedFiles() == nil && s.hasTable() && files.Twins.Count == 0 {
			s.Cure = "The table shows no such bucket now, so run the write again."
		}
		return
	}
	twins := files.Twins.Items
	twin := twins[max(0, slices.IndexFunc(twins, func(b facts.BucketTwins) bool { return b.Partition == s.Slot("partition") }))]
	s.Set("partition", twin.Partition)
	s.setNumber("n", int64(twin.Bucket))
	later := max(twin.Instants[0], twin.Instants[1])
	s.Set("instant", later)
	if a := s.action(later); a != nil && a.Does("BULK_INSERT") {
		s.Cause += " That write was a bulk insert, which starts a new group even where the bucket has one."
	}
	s.seeFinding("duplicate-bucket-id")
}

func explainGoneGroup(s *Scene) {
	s.Guess = true
	switch {
	case s.lostFiles():
		s.instead("Restore the missing files first, and report again. An index that is built now would hide their loss.")
	case s.onFlink() && s.indexType() != "BUCKET":
		s.Cause += " Flink keeps that index in its state."
		s.instead("Stop the job, and start it without its state, so that it loads the index from the table.", "index.bootstrap.enabled=true")
		s.Warning = noStateWarning
	case s.hasRecordIndex():
		s.Cause += " That index is the metadata table's record index."
		s.Steps = rebuildSteps(s)
	default:
		s.otherwise("If it comes back, set `hoodie.embed.timeline.server=false`, so that tasks do not use the driver's older view of the files.")
	}
}
