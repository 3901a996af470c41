package checks_test

import (
	"fmt"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// overlap ends the history with a write that starts and ends within another.
func overlap(l *lake, length time.Duration) {
	l.writes(12)
	l.writes(1, taking(l.gap+length+time.Second))
	l.writes(1, taking(length))
	l.wait(length)
}

// streamed adds one write for each Streamer checkpoint, and returns the last.
func streamed(l *lake, checkpoints ...string) (a *facts.Action) {
	for _, checkpoint := range checkpoints {
		a = l.writes(1)
		a.Write.Checkpoint = new(checkpoint)
	}
	return a
}

const early, late = "zq-topic,0:100,1:100", "zq-topic,0:900,1:900"

// schemas adds one write for each list of "name:type" fields, where "type?" is nullable, and returns the last.
func schemas(l *lake, lists ...string) (a *facts.Action) {
	for _, list := range lists {
		var fields []string
		for field := range strings.FieldsSeq(list) {
			name, kind, _ := strings.Cut(field, ":")
			plain, nullable := strings.CutSuffix(kind, "?")
			kind = `"` + plain + `"`
			if nullable {
				kind = `["null",` + kind + `]`
			}
			fields = append(fields, fmt.Sprintf(`{"name":"zq_%s","type":%s}`, name, kind))
		}
		a = l.writes(1)
		a.Write.Schema = `{"type":"record","name":"zq","fields":[` + strings.Join(fields, ",") + `]}`
	}
	return a
}

const lockProviders = "hoodie.write.lock.provider=org.apache.hudi.client.transaction.lock."

var _ = tell([]story{
	{"writes overlap, config unknown", "multi-writer-without-lock", func(l *lake) { overlap(l, minute) }},
	{"writes overlap for 4s", quiet, func(l *lake) { overlap(l, 4*time.Second) }},
	{"writes overlap under the in-process lock", "multi-writer-without-lock critical", func(l *lake) {
		overlap(l, minute)
		l.given(lockProviders + "InProcessLockProvider")
	}},
	{"writes overlap under the storage lock", quiet, func(l *lake) { overlap(l, minute); l.Traces.StorageLock = true }},
	{"a write overlaps a clustering", quiet, func(l *lake) { taking(3 * hour)(l.done(facts.KindClustering)); l.writes(12, taking(minute)) }},
	{"Flink hands instants over", quiet, func(l *lake) { l.Traces.Flink, l.gap = true, minute; l.writes(12, taking(70*time.Second)) }},
	{"the file system lock on S3", "multi-writer-without-lock critical", func(l *lake) {
		l.Location = "s3://zq-bucket/zq_orders"
		l.given(lockProviders + "FileSystemBasedLockProvider")
	}},
	{"a write went on after its rollback", "multi-writer-without-lock; orphan-files < multi-writer-without-lock", func(l *lake) {
		l.writes(12)
		target := l.failures(1)
		l.wait(2 * minute)
		l.Files.Orphans[target] = facts.Orphans{Activity: l.files(3), RolledBack: true}
	}},

	{"five writes under one checkpoint", "checkpoint-stuck", func(l *lake) { streamed(l, early, late, late, late, late, late) }},
	{"four writes under one checkpoint", quiet, func(l *lake) { streamed(l, early, late, late, late, late) }},
	{"an idle source", quiet, func(l *lake) { streamed(l, early, late); l.writes(9, writing(facts.Write{Checkpoint: new(late)})) }},
	{"a source with no checkpoints", quiet, func(l *lake) { streamed(l, "", "", "", "", "", "") }},
	{"a checkpoint that went back", "checkpoint-stuck critical", func(l *lake) { streamed(l, late, early) }},
	{"a reset that was asked for", quiet, func(l *lake) { streamed(l, late, early).Write.CheckpointReset = early }},
	{"another topic's lower offsets", quiet, func(l *lake) { streamed(l, late, "zq-other,0:1,1:1") }},
	{"a checkpoint that became empty", "checkpoint-stuck", func(l *lake) { streamed(l, late, "") }},
	{"the last checkpoint is archived", "checkpoint-stuck", func(l *lake) { l.archive(streamed(l, late)); l.writes(20) }},

	{"a field dropped", "schema-incompatible-change", func(l *lake) { schemas(l, "a:int b:int", "a:int") }},
	{"a field renamed in case", "schema-incompatible-change", func(l *lake) { schemas(l, "a:int", "A:int") }},
	{"a string made a long", "schema-incompatible-change", func(l *lake) { schemas(l, "a:string", "a:long") }},
	{"a required field added", "schema-incompatible-change", func(l *lake) { schemas(l, "a:int", "a:int b:int") }},
	{"a nullable field added, and an int widened", quiet, func(l *lake) { schemas(l, "a:int", "a:int b:int?", "a:long b:int?") }},
	{"a commit with no schema", quiet, func(l *lake) { schemas(l, "a:int"); l.writes(1); schemas(l, "a:int") }},
	{"a drop that schema-on-read tracks", quiet, func(l *lake) { schemas(l, "a:int b:int", "a:int").Write.SchemaTracked = true }},
	{"a drop just after the commits that are archived", "schema-incompatible-change", func(l *lake) {
		l.archive(schemas(l, "a:int b:int"))
		schemas(l, "a:int")
	}},
	{"a drop that is archived", quiet, func(l *lake) { l.archive(schemas(l, "a:int b:int"), schemas(l, "a:int")); schemas(l, "a:int") }},
	{"a new schema by overwriting a partition", "schema-incompatible-change", func(l *lake) {
		a := schemas(l, "a:int", "b:int")
		a.Operation, a.Write.Largest.Name = "INSERT_OVERWRITE", somePartition
	}},
	{"a new schema by overwriting a table with no partitions", quiet, func(l *lake) {
		delete(l.Config, "hoodie.table.partition.fields")
		l.partitions(1, 2, 100*mb)
		named(l, "")
		schemas(l, "a:int", "b:int").Operation = "INSERT_OVERWRITE"
	}},
	{"a new schema by overwriting the table", quiet, func(l *lake) { schemas(l, "a:int", "b:int").Operation = "INSERT_OVERWRITE_TABLE" }},

	{"a commit with failed rows", "ignored-write-errors critical", func(l *lake) {
		l.writes(1, writing(facts.Write{Errors: 3, ErrorPartitions: []string{somePartition}}))
	}},
	{"failed rows go to an error table", quiet, func(l *lake) {
		l.given("hoodie.errortable.enable=true")
		l.writes(1, writing(facts.Write{Errors: 3}))
	}},
	{"a stream that ignores failures", "ignored-write-errors", func(l *lake) {
		l.given("hoodie.datasource.write.streaming.ignore.failed.batch=true")
	}},

	{"a 0.13 writer on version 6", "table-version-mismatch critical", func(l *lake) { l.Writer.HudiVersion = "0.13.1" }},
	{"a 0.15 writer on version 6", quiet, func(l *lake) { l.Writer.HudiVersion = "0.15.0" }},
	{"a 1.x writer about to upgrade", "table-version-mismatch", func(l *lake) { l.Writer.HudiVersion = "1.1.1" }},
	{"a 1.x writer that holds version 6", quiet, func(l *lake) { l.Writer.HudiVersion = "1.1.1"; l.given("hoodie.write.table.version=6") }},
	{"an upgrade cut short", "table-version-mismatch critical", func(l *lake) { l.Properties.OtherLayout = true }},

	{"a record index that is not there", "record-index-not-used", func(l *lake) { l.given("hoodie.index.type=RECORD_INDEX"); l.writes(2) }},
	{"a record index before the second write", quiet, func(l *lake) { l.given("hoodie.index.type=RECORD_INDEX"); l.writes(1) }},
	{"a record index whose build died", "record-index-not-used", func(l *lake) { buildIndex(l, 5) }},
	{"a record index being built", quiet, func(l *lake) { buildIndex(l, 1) }},
})

func buildIndex(l *lake, later int) {
	l.Config["hoodie.table.metadata.partitions.inflight"] = "record_index"
	plan(l, facts.KindIndexing, hudi.Inflight, later)
}

var _ = tell([]story{
	{"hoodie.properties is gone", "table-properties-damaged critical", func(l *lake) {
		l.Properties = facts.Properties{Fault: "is missing", Inferred: true}
	}},
	{"only its backup is left", "table-properties-damaged critical", func(l *lake) {
		l.Properties = facts.Properties{Fault: "is missing", FromBackup: true, Backup: true}
	}},
	{"a backup is left beside it", "table-properties-damaged", func(l *lake) { l.Properties.Backup = true }},
	{"it may not be read", quiet, func(l *lake) { l.Properties.Inferred = true }},

	{"an empty clean plan", "corrupt-instant-file critical", func(l *lake) { damage(plan(l, facts.KindClean, hudi.Requested, 1), 0) }},
	{"an empty rollback plan", "corrupt-instant-file critical", func(l *lake) { damage(plan(l, facts.KindRollback, hudi.Requested, 1), 0) }},
	{"a plan that is being written", quiet, func(l *lake) { damage(plan(l, facts.KindClean, hudi.Requested, 0), 0); l.wait(4 * minute) }},
	{"a commit that does not parse", "corrupt-instant-file critical", func(l *lake) { damage(l.writes(1), 700); l.writes(1) }},
	{"an empty commit file", "corrupt-instant-file", func(l *lake) { damage(l.writes(1), 0); l.writes(1) }},
	{"a commit in an unknown format", quiet, func(l *lake) { a := l.writes(1); a.Write, a.Unread = nil, true; l.writes(1) }},

	{"a live file is gone", "missing-data-file critical", func(l *lake) {
		l.savepoint(l.writes(1))
		l.Files.Missing = fault(facts.FaultAbsent, l.writes(1), true)
	}},
	{"a partition's marker is gone", "missing-data-file critical", func(l *lake) {
		l.Files.Missing = fault(facts.FaultNoMarker, l.writes(1), true)
	}},
	{"a listing that missed folders", quiet, func(l *lake) { l.writes(12); l.Files.Partial = true }},

	{"a live file is cut short", "invalid-data-file critical", func(l *lake) {
		l.Files.Invalid = fault(facts.FaultOtherSize, l.writes(1), true)
	}},
	{"an old version is cut short", "invalid-data-file", func(l *lake) { l.Files.Invalid = fault(facts.FaultTooShort, l.writes(1), false) }},
	{"a base file has a twin", "invalid-data-file critical", func(l *lake) { l.Files.Invalid = fault(facts.FaultTwin, l.writes(1), true) }},
	{"a sampled file is no Parquet", "invalid-data-file critical", func(l *lake) {
		l.Keys = &facts.Keys{Damaged: []facts.KeyFileProblem{{File: someKeyFile}}}
	}},
	{"a sampled file could not be read", quiet, func(l *lake) { l.Keys = &facts.Keys{Unread: []facts.KeyFileProblem{{File: someKeyFile}}} }},
	{"a compaction met corrupt blocks", "invalid-data-file", func(l *lake) {
		l.writes(5)
		l.done(facts.KindCompaction).Write.CorruptBlocks = 2
	}},
	{"a failed write tore them", quiet, func(l *lake) { l.failures(1); l.writes(5); l.done(facts.KindCompaction).Write.CorruptBlocks = 2 }},

	{"files of an instant on no timeline", "orphan-files", func(l *lake) { orphans(l, false) }},
	{"orphans that archival has passed", "orphan-files critical", func(l *lake) { orphans(l, true) }},
	{"archival beyond a savepoint hides files", "orphan-files critical", hiddenFiles},
	{"the same behind a write that is pending", "orphan-files critical", func(l *lake) {
		l.begin(facts.KindWrite, hudi.Inflight)
		passed := l.writes(1)
		l.archive(passed)
		l.Files.Hidden[passed.Time] = l.files(2)
	}},
	{"markers a day old", "orphan-files info", func(l *lake) { l.Traces.Markers[l.writes(1).Time] = l.files(1); l.writes(49) }},
	{"markers of this morning", quiet, func(l *lake) { l.Traces.Markers[l.writes(1).Time] = l.files(1); l.writes(20) }},

	{"a declared index is gone", "metadata-out-of-sync critical", func(l *lake) {
		l.withMetadata()
		l.writes(3)
		clear(l.Metadata.Partitions)
	}},
	{"the metadata table lacks a write", "metadata-out-of-sync critical", func(l *lake) {
		l.withMetadata()
		l.writes(5)
		l.Metadata.Actions = l.Metadata.Actions[:4]
	}},
	{"it was built after the first writes", quiet, func(l *lake) { l.writes(5); l.withMetadata(); l.writes(5) }},
	{"it has a write that is still committing", quiet, func(l *lake) { l.withMetadata(); l.record(deadWrite(l, 0)) }},
	{"its index differs from storage", "metadata-out-of-sync critical", func(l *lake) {
		l.withMetadata()
		l.Metadata.Validation = &facts.Validation{OnlyStored: facts.Examples{Count: 1, Paths: []string{somePath}}}
	}},
	{"its index agrees with storage", quiet, func(l *lake) { l.withMetadata(); l.Metadata.Validation = &facts.Validation{Compared: 8} }},
})

func orphans(l *lake, visible bool) {
	l.writes(3)
	l.Files.Orphans[l.action(facts.KindWrite, hudi.Inflight).Time] = facts.Orphans{Activity: l.files(3), Visible: visible}
	l.writes(3)
}

func hiddenFiles(l *lake) {
	l.savepoint(l.writes(1))
	passed := l.writes(1)
	l.archive(passed)
	l.Files.Hidden[passed.Time] = l.files(2)
	l.writes(20)
}

var someKeyFile = facts.KeyFile{Partition: somePartition, Name: "zq-file.parquet", FileID: "zq-file"}

func duplicates(l *lake) {
	row := facts.KeyRow{File: someKeyFile}
	l.Keys = &facts.Keys{Keys: 800, Duplicates: facts.Duplicates{
		Proven: 1, AcrossFiles: 1,
		Examples: []facts.Duplicate{{Key: facts.MaskedKey{Values: []string{"999"}, Named: true}, Rows: [2]facts.KeyRow{row, row}}},
	}}
}

func complexKey(l *lake) { l.Config["hoodie.table.keygenerator.type"] = "COMPLEX" }

// named gives the partitions other names.
func named(l *lake, names ...string) {
	for i, name := range names {
		l.Files.Partitions[i].Name = name
	}
}

var twins = top(1, facts.BucketTwins{Partition: somePartition, FileIDs: [2]string{"00000001-zq-a", "00000001-zq-b"}})

var _ = tell([]story{
	{"an insert among upserts", "duplicate-key-risk info", func(l *lake) { l.writes(3); l.writes(1, inserting) }},
	{"an insert as the first load", quiet, func(l *lake) { l.writes(1, inserting); l.writes(3) }},
	{"upserts with no meta fields", "duplicate-key-risk info", func(l *lake) {
		l.Config["hoodie.populate.meta.fields"] = "false"
		l.writes(3)
	}},
	{"a key sampled twice", "duplicate-key-risk critical", func(l *lake) { l.writes(3); duplicates(l) }},
	{"the same where hoodie.properties names no key, as old ones do not", "duplicate-key-risk critical", func(l *lake) {
		delete(l.Config, "hoodie.table.recordkey.fields")
		l.writes(3)
		duplicates(l)
	}},
	{"a key twice in an append-only table", quiet, func(l *lake) { l.writes(3, inserting); duplicates(l) }},
	{"a key in two partitions", "duplicate-key-risk info", func(l *lake) {
		l.writes(3)
		l.Keys = &facts.Keys{Duplicates: facts.Duplicates{AcrossPartitions: 1}}
	}},
	{"a key twice that a log may delete", quiet, func(l *lake) {
		l.writes(3)
		l.Keys = &facts.Keys{Duplicates: facts.Duplicates{Unproven: 1}}
	}},

	{"the complex generator with one field", "key-encoding-drift", complexKey},
	{"with two fields", quiet, func(l *lake) { complexKey(l); l.Config["hoodie.table.recordkey.fields"] = "zq_a,zq_b" }},
	{"with the encoding pinned", quiet, func(l *lake) { complexKey(l); l.given("hoodie.write.complex.keygen.new.encoding=true") }},
	{"on a table born at version 9", quiet, func(l *lake) { complexKey(l); l.version(9); l.Config["hoodie.table.initial.version"] = "9" }},
	{"keys stored in both forms", "key-encoding-drift critical", func(l *lake) { complexKey(l); l.Keys = &facts.Keys{Prefixed: 5, Bare: 5} }},
	{"bare keys at version 9", "key-encoding-drift critical", func(l *lake) { complexKey(l); l.version(9); l.Keys = &facts.Keys{Bare: 5} }},
	{"one partition in both styles", "key-encoding-drift critical", func(l *lake) { named(l, "zq00003") }},
	{"partitions of two styles", "key-encoding-drift", func(l *lake) { named(l, "zq-a", "zq-b") }},
	{"one stray folder", "key-encoding-drift info", func(l *lake) { named(l, "zq-backfill") }},
	{"the null partition", quiet, func(l *lake) { named(l, "__HIVE_DEFAULT_PARTITION__") }},

	{"a bucket with two groups", "duplicate-bucket-id critical", func(l *lake) { l.bucketed(); l.Files.Twins = twins }},
	{"two UUIDs that start alike", quiet, func(l *lake) { l.Files.Twins = twins }},
})

// amplified is an upsert that rewrites 2GB to change 100 rows.
var amplified = facts.Write{Updates: 100, Rows: 20_000, Bytes: 2 * gb, Files: 8}

// lopsided is a write that puts 3GB of 4GB into one of 12 partitions.
func lopsided(partition string) func(*facts.Action) {
	return writing(facts.Write{
		Inserts: 9, Rows: 9, Bytes: 4 * gb, Files: 40, Partitions: 12, Largest: facts.PartitionBytes{Name: partition, Bytes: 3 * gb},
	})
}

var _ = tell([]story{
	{"26 small files in each of four partitions", "small-files", func(l *lake) { l.partitions(4, 26, mb) }},
	{"25 small files in each", quiet, func(l *lake) { l.partitions(4, 25, mb) }},
	{"small files that are a third of all", quiet, func(l *lake) { l.partitions(4, 30, mb); l.Files.Live.Groups *= 3 }},
	{"one small file in each of 500 partitions", quiet, func(l *lake) { l.partitions(500, 1, mb) }},
	{"small buckets", quiet, func(l *lake) { l.partitions(4, 64, mb); l.bucketed() }},
	{"small buckets under consistent hashing", quiet, func(l *lake) { l.partitions(4, 64, mb); l.Traces.BucketIndex = true }},
	{"small files in today's partitions only", quiet, func(l *lake) {
		l.partitions(4, 1, 100*mb)
		today := []string{"zq_shop=a/zq_day=2026-03-02", "zq_shop=b/zq_day=2026-03-02"}
		named(l, today[0], today[1])
		for i := range today {
			l.Files.Partitions[i].Small = facts.Usage{Files: 300, Bytes: 300 * mb}
		}
		l.writes(1, writing(facts.Write{Inserts: 9, Partitions: 2, Touched: today}))
	}},

	{"five heavy slices of 80", "log-file-buildup", func(l *lake) {
		l.mergeOnRead()
		l.partitions(4, 20, 100*mb)
		l.Files.Heavy = top(5, someSlice)
	}},
	{"four heavy slices of 80", quiet, func(l *lake) { l.mergeOnRead(); l.partitions(4, 20, 100*mb); l.Files.Heavy = top(4, someSlice) }},
	{"one heavy slice of eight", "log-file-buildup", func(l *lake) { l.mergeOnRead(); l.Files.Heavy = top(1, someSlice) }},

	{"a 2GB file was rewritten", "oversized-files", func(l *lake) { l.Files.Oversized = top(1, someSlice) }},
	{"a 2GB bucket was rewritten", quiet, func(l *lake) { l.bucketed(); l.Files.Oversized = top(1, someSlice) }},

	{"1001 tiny partitions", "too-many-partitions", func(l *lake) { l.partitions(1001, 1, mb) }},
	{"1000 tiny partitions", quiet, func(l *lake) { l.partitions(1000, 1, mb) }},
	{"1001 partitions of 20MB", quiet, func(l *lake) { l.partitions(1001, 1, 20*mb) }},
	{"three years of small days", "too-many-partitions info", func(l *lake) { l.withMetadata(); l.partitions(1100, 1, mb); l.byDay() }},
	{"each commit touches 1001 partitions", "too-many-partitions", func(l *lake) {
		l.writes(12, writing(facts.Write{Inserts: 9, Partitions: 1001}))
	}},

	{"buckets and random ids in one partition", "bucket-layout-mismatch critical", func(l *lake) {
		l.partitions(4, 8, 100*mb)
		l.bucketed()
		l.Files.Partitions[0].Buckets = 6
	}},
	{"one UUID that starts with digits", quiet, func(l *lake) { p := &l.Files.Partitions[0]; p.Buckets, p.MaxBucket = 1, 48213 }},
	{"more buckets than the writer has", "bucket-layout-mismatch critical", func(l *lake) {
		l.bucketed()
		l.given("hoodie.index.type=BUCKET", "hoodie.bucket.index.num.buckets=1")
	}},
	{"buckets that are not used yet", quiet, func(l *lake) {
		l.bucketed()
		l.given("hoodie.index.type=BUCKET", "hoodie.bucket.index.num.buckets=64")
	}},
	{"buckets of 3GB", "bucket-layout-mismatch", func(l *lake) { l.partitions(1, 2, 3*gb); l.bucketed() }},
	{"1024 buckets of 1MB", "bucket-layout-mismatch", func(l *lake) { l.partitions(4, 256, mb); l.bucketed() }},

	{"200 rows rewritten for each change", "write-amplification", func(l *lake) { l.writes(12, writing(amplified), taking(10*minute)) }},
	{"the same once a day", quiet, func(l *lake) { l.gap = day; l.writes(12, writing(amplified), taking(10*minute)) }},
	{"the same on a copy that has lost its durations", quiet, func(l *lake) {
		l.Clock.Copy = true
		l.writes(12, writing(amplified), taking(0))
	}},
	{"100 rows rewritten for each change", quiet, func(l *lake) {
		w := amplified
		w.Updates = 200
		l.writes(12, writing(w), taking(10*minute))
	}},

	{"one partition takes most of each write", "task-skew", func(l *lake) { l.writes(12, lopsided(somePartition)) }},
	{"today's partition does", quiet, func(l *lake) { l.writes(12, lopsided("zq_day=2026-03-02")) }},
	{"one lopsided write", quiet, func(l *lake) { l.writes(11); l.writes(1, lopsided(somePartition)) }},

	{"a stream into 20GB of even partitions", "index-mismatch info", func(l *lake) {
		l.partitions(4, 50, 100*mb)
		l.Traces.Flink = true
		l.writes(12)
	}},
	{"the same into buckets, by a batch job", quiet, func(l *lake) { l.partitions(4, 50, 100*mb); l.bucketed(); l.writes(12) }},
	{"the same, insert only", quiet, func(l *lake) { l.partitions(4, 50, 100*mb); l.Traces.Flink = true; l.writes(12, inserting) }},
})
