//go:build integration

package integration

import (
	"maps"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/remedy"
)

const (
	sampleKeys  = "include.sample.keys=true "
	complexKeys = "datasource.write.keygenerator.class=org.apache.hudi.keygen.ComplexKeyGenerator "
)

// doubled stores keys of two partitions a second time: one newer than the first copy, one older, and one twice more in a file.
func doubled(p *testTable) {
	p.write(append(append(orders(8, 0, 20), orders(2, 3)...), append(orders(6, 7), orders(9, 7)...)...), bulkInsert)
}

// twinBuckets gives a bucket of one partition a second file group, which has one row that the first lacks.
func twinBuckets(p *testTable) {
	p.write(append(orders(8, 0, 3, 21), orders(2, 6)...), bulkInsert+"write.concurrency.mode=SINGLE_WRITER")
}

// inHiveStyle writes as a job does that has the other style of partition, and is not held to the table's.
func inHiveStyle(p *testTable, rows []order, more string) {
	p.sh("cp .hoodie/hoodie.properties ../kept; echo hoodie.datasource.write.hive_style_partitioning=true >>.hoodie/hoodie.properties")
	p.write(rows, more+" datasource.write.hive_style_partitioning=true")
	p.sh("cp ../kept .hoodie/hoodie.properties")
}

// copyAsMergeOnRead asks for the remedy of write-amplification directly.
func copyAsMergeOnRead(p *testTable) remedy.Steps {
	return remedy.For(p.facts()).CopyTable(remedy.NewTable{Why: "Copy.", MergeOnRead: true})
}

// toNewTable answers a remedy that copies the table, and makes the writer follow.
func toNewTable(p proof) proof {
	answers := map[string]func(*testTable) string{"location of the new": func(p *testTable) string { return strconv.Quote(p.path + " 2") }}
	maps.Copy(answers, p.answers)
	var old []order
	p.answers, p.alters, p.steps = answers, true, "copy-to-new-table check-new-table switch-to-new-table"
	p.byHand = map[string]func(*testTable){
		"stop-writers": func(p *testTable) { old = p.query() },
		"switch-to-new-table": func(p *testTable) {
			wanted := p.rows
			p.rows = old
			p.expectRows("in the old table")
			p.rows, p.path = wanted, p.path+" 2"
		},
	}
	return p
}

func expectListed(keys ...string) func(*operator) {
	return func(r *operator) {
		listed := r.printed["list-duplicates"]
		for _, key := range keys {
			if !strings.Contains(listed, "id:"+key+" ") || strings.Count(listed, "id:") != len(keys) {
				r.Errorf("the query lists %s, want %v", listed, keys)
			}
		}
	}
}

// losing has a write remove most of the table's rows, which the remedy has to bring back beside those of a later write.
func losing(rows []order, operation string) func(*testTable) {
	return func(p *testTable) {
		p.remember()
		p.routine(1)
		p.write(rows, "datasource.write.operation="+operation)
		if operation != "delete" {
			p.rows = newestOf(append(p.rows, rows...))
		}
		if p.spark.release == "1.0.2" && p.options["hoodie.datasource.write.table.type"] == mergeOnRead && operation == "delete" {
			p.upsert(orders(60, 30), "") // that release cannot read a key that follows its own delete in the logs
			return
		}
		p.upsert(orders(60, 0, 30), "")
	}
}

var rowProofs = []proof{
	{
		name: "deleted rows", on: both, sicken: losing(orders(50, upTo(11)...), "delete"), finding: "mass-delete",
		steps: "show-rows open-past-views write-lost-rows-back",
	},
	{
		name: "overwritten rows", on: both, options: withMetadata, sicken: losing(orders(50, 1), "insert_overwrite_table"),
		finding: "mass-delete", steps: "write-lost-rows-back write-with-upsert",
	},
	{
		name: "overwritten rows of a table that only takes inserts", on: cow, empty: true, options: "datasource.write.operation=insert",
		finding: "mass-delete", steps: "write-lost-rows-back", last: true,
		sicken: func(p *testTable) {
			for seq := range 3 {
				p.write(orders(seq, upTo(5+seq)...), "")
			}
			p.remember()
			p.write(orders(9, 40), "datasource.write.operation=insert_overwrite_table")
			p.rows = append(p.rows, orders(9, 40)...)
		},
	},
	{
		name: "duplicates", quick: true, on: both, sicken: doubled, finding: "duplicate-key-risk", settings: sampleKeys, changes: newestOf,
		steps: "list-duplicates overwrite-partitions write-with-upsert", then: expectListed("k0", "k3", "k7"),
	},
	{
		name: "duplicates with a record index", on: cow, sicken: func(p *testTable) {
			p.write(append(orders(8, 0, 20), orders(2, 3)...), bulkInsert)
		},
		finding: "duplicate-key-risk", settings: sampleKeys, changes: newestOf,
		options: withMetadata + "metadata.record.index.enable=true metadata.record.index.min.filegroup.count=1 index.type=RECORD_INDEX " +
			"datasource.write.hive_style_partitioning=true",
	},
	{
		name: "duplicates with a custom payload", on: mor, options: ownPayload, sicken: doubled, finding: "duplicate-key-risk",
		settings: sampleKeys,
		changes:  newestOf,
	},
	{
		name: "duplicates without partitions", on: mor, options: "datasource.write.partitionpath.field=", sicken: doubled,
		finding: "duplicate-key-risk", settings: sampleKeys, changes: newestOf,
	},
	{
		name: "duplicates beside a row that lies in another partition than its own", on: mor, finding: "duplicate-key-risk", settings: sampleKeys,
		options: "index.type=GLOBAL_SIMPLE simple.index.update.partition.path=false", refusedBy: "set-rows-aside", until: "1",
		sicken: func(p *testTable) {
			p.write(with(orders(8, 0), "area", "b"), "")
			p.write(orders(8, 9), bulkInsert)
		},
	},
	{
		name: "duplicates in a folder of the other style", on: cow, finding: "duplicate-key-risk", settings: sampleKeys,
		refusedBy: "set-rows-aside",
		sicken:    func(p *testTable) { inHiveStyle(p, append(orders(8, 21), orders(9, 21)...), bulkInsert) },
	},
	{
		name: "bucket with two file groups in a table that only takes inserts", on: cow, empty: true, options: buckets + bulkInsert, given: true,
		finding: "duplicate-bucket-id", steps: "reload-partitions",
		sicken: func(p *testTable) { p.write(orders(5, upTo(12)...), ""); twinBuckets(p) },
		last:   true,
	},
	{
		name: "duplicates put back", on: both, sicken: func(p *testTable) { p.write(orders(8, 0), bulkInsert) }, finding: "duplicate-key-risk",
		settings: sampleKeys, choose: "go-back", steps: "go-back", stays: true,
		last: true,
	},
	{
		name: "a key in two partitions", on: cow, finding: "duplicate-key-risk", settings: sampleKeys, stays: true,
		sicken: func(p *testTable) { p.write(with(orders(8, 0), "area", "b"), "") }, then: expectListed("k0"),
	},
	{
		name: "inserts that drop known keys", on: both, finding: "duplicate-key-risk", stays: true, choose: "drop-known-keys",
		steps:  "drop-known-keys",
		sicken: func(p *testTable) { p.set("datasource.write.operation=insert"); p.write(orders(5, 20), "") },
		then: func(r *operator) {
			r.write(orders(50, 0, 21, 21), "")
			r.rows = append(r.rows, orders(50, 21)...)
			r.expectRows("after an insert")
			r.set("datasource.write.insert.drop.duplicates=")
		},
	},
	{
		name: "bucket with two file groups", on: both, options: buckets, given: true, sicken: twinBuckets, finding: "duplicate-bucket-id",
		changes: newestOf, steps: "set-rows-aside reload-partitions",
	},
	{
		name: "bucket with two file groups and no options", on: mor, options: buckets + withMetadata, sicken: twinBuckets,
		finding: "duplicate-bucket-id",
		changes: newestOf, answers: map[string]func(*testTable) string{"number of buckets": answer(`"2"`)},
	},

	toNewTable(proof{
		name: "fewer buckets than the files have", on: both, options: buckets, given: true, finding: "bucket-layout-mismatch",
		sicken: func(p *testTable) { p.set("bucket.index.num.buckets=1") },
	}),
	toNewTable(proof{
		name: "buckets beside random file ids", on: cow, options: buckets, finding: "bucket-layout-mismatch", changes: newestOf,
		sicken: func(p *testTable) { p.write(orders(8, 0, 21), bulkInsert+"index.type=SIMPLE") },
	}),
	toNewTable(proof{
		name: "two styles of partition", on: cow, finding: "key-encoding-drift", changes: newestOf,
		sicken: func(p *testTable) { inHiveStyle(p, orders(8, 0, 1, 21), "") },
	}),
	toNewTable(proof{
		name: "two forms of key", from: "1.1", on: both, finding: "key-encoding-drift", settings: sampleKeys, changes: newestOf, given: true,
		options: complexKeys + "write.table.version=8 write.auto.upgrade=false write.complex.keygen.validation.enable=false " +
			"write.complex.keygen.new.encoding=true",
		sicken: func(p *testTable) { p.set("write.complex.keygen.new.encoding=false"); p.write(orders(8, 0, 1, 21), "") },
	}),
	toNewTable(proof{
		name: "too many partitions", on: mor, options: "datasource.write.partitionpath.field=note", finding: "too-many-partitions",
		settings: "threshold.too-many-partitions.partitions=5", skip: "use-metadata-table",
		answers: map[string]func(*testTable) string{"coarser": func(p *testTable) string {
			if strings.HasSuffix(p.path, " 2") { // the writer's option, not Python
				return "area"
			}
			return `"area"`
		}},
	}),
	toNewTable(proof{
		name: "write amplification", on: cow, options: ownPayload, finding: "write-amplification",
		sicken:   func(p *testTable) { p.routine(4); p.remember() },
		answers:  map[string]func(*testTable) string{"payload": answer(`"KeepStoredValues"`)},
		settings: "threshold.write-amplification.factor=2 threshold.write-amplification.size=1 threshold.write-amplification.busy_share=0%",
	}),
	toNewTable(proof{
		name: "copy of a table with partial updates", on: cow, remedy: copyAsMergeOnRead,
		options: "datasource.write.payload.class=org.apache.hudi.common.model.PartialUpdateAvroPayload",
		then: func(r *operator) {
			r.write(with(orders(50, 0), "note", nil), "")
			r.rows = newestOf(append(r.rows, orders(50, 0)...))
			r.expectRows("after a partial update")
		},
	}),
	toNewTable(proof{
		name: "copy of a table with a timestamp in its key", on: cow, empty: true, options: "datasource.write.recordkey.field=id,at",
		remedy: copyAsMergeOnRead,
		sicken: func(p *testTable) {
			p.schema += ", at timestamp"
			p.write(with(orders(5, upTo(12)...), "at", "2024-01-01 10:00:00"), "")
		},
		then: func(r *operator) {
			r.upsert(with(orders(50, 0), "at", "2024-01-01 10:00:00"), "")
			r.expectRows("after an upsert")
		},
		last: true,
	}),
	toNewTable(proof{
		name: "change to the bucket index", on: mor, then: expectFiles("*/00000001-*", 1),
		remedy: func(p *testTable) remedy.Steps {
			return remedy.For(p.facts()).ChangeIndex("BUCKET", "", 2)
		},
	}),
}
