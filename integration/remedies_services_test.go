//go:build integration

package integration

import (
	"crypto/rand"
	"slices"
	"strings"
)

const (
	planEach   = "compact.schedule.inline=true compact.inline.max.delta.commits=1"
	buckets    = "index.type=BUCKET bucket.index.num.buckets=2 "
	bulkInsert = "datasource.write.operation=bulk_insert "
	ownPayload = "datasource.write.payload.class=KeepStoredValues "
	fewFiles   = "threshold.small-files.files=3 threshold.small-files.share=30%"
)

// plannedCompaction leaves a plan, and updates since then, of which one comes too late.
func plannedCompaction(p *testTable) {
	p.write(orders(8, 7, 8), planEach)
	p.newest(".compaction.requested")
	p.write(append(orders(9, 0, 7), orders(2, 2)...), "")
}

// deadCompaction leaves a plan that was started, and updates since then.
func deadCompaction(p *testTable) {
	p.failedWrite("commit", orders(8, 7, 8), "compact.inline=true compact.inline.max.delta.commits=1")
	p.newest(".compaction.inflight")
	p.write(append(orders(9, 0, 7), orders(2, 2)...), "")
}

func smallFiles(operation string) func(*testTable) {
	return func(p *testTable) {
		p.set("parquet.small.file.limit=0")
		p.write(orders(5, 12, 13, 14), operation)
		p.write(orders(5, 15, 16, 17), operation)
	}
}

func plannedClustering(p *testTable) {
	p.write(orders(5, 12, 13, 14), bulkInsert)
	p.call("run_clustering", "op => 'schedule'", "")
}

func deadClustering(p *testTable) {
	p.failedWrite("replacecommit", orders(5, 12, 13, 14), bulkInsert+"clustering.inline=true clustering.inline.max.commits=1")
}

func expectFiles(pattern string, least int) func(*operator) {
	return func(r *operator) {
		if found := r.files(pattern); len(found) < least {
			r.Errorf("%s matches %v, want %d at least", pattern, found, least)
		}
	}
}

var serviceProofs = []proof{
	{
		name: "planned compaction", on: mor, sicken: plannedCompaction, finding: "compaction-stuck",
		steps: "count-rows run-compaction-plan compact-inline",
	},
	{
		name: "dead compaction", quick: true, on: mor, sicken: deadCompaction, finding: "compaction-stuck",
		steps: "run-compaction-plan cap-compaction",
		options: withMetadata + "metadata.record.index.enable=true metadata.record.index.min.filegroup.count=1 index.type=RECORD_INDEX " +
			"metadata.index.column.stats.enable=true",
	},
	{
		name: "dead compaction with a partitioned record index", from: "1.1", on: mor, sicken: deadCompaction, finding: "compaction-stuck",
		options: withMetadata + "metadata.record.level.index.enable=true index.type=RECORD_LEVEL_INDEX embed.timeline.server=true",
	},
	{
		name: "dead compaction with a custom payload", on: mor, options: ownPayload, finding: "compaction-stuck",
		sicken: func(p *testTable) { p.write(with(orders(8, 3, 10), "note", nil), ""); deadCompaction(p) },
	},
	{name: "dead compaction with a bucket index", on: mor, options: buckets, sicken: deadCompaction, finding: "compaction-stuck"},
	{
		name: "dead compaction where the last write wins", on: mor, sicken: deadCompaction, finding: "compaction-stuck",
		options: "datasource.write.payload.class=org.apache.hudi.common.model.OverwriteWithLatestAvroPayload",
		changes: func(rows []order) []order { // Hudi 1.x shows the late row from the start
			return append(slices.DeleteFunc(rows, func(row order) bool { return row["id"] == "k2" }), orders(2, 2)...)
		},
	},
	{
		name: "dead compaction with no ordering field", on: mor, sicken: deadCompaction, finding: "compaction-stuck",
		options: "datasource.write.precombine.field=", last: true, // on Hudi 0.x the writer's own compaction would go by ts
	},
	{
		name: "planned compaction of two writers with a lock", on: mor, given: true, finding: "compaction-stuck",
		sicken: func(p *testTable) { p.shareLock(); plannedCompaction(p) }, needsLock: "run-compaction-plan",
	},
	{
		name: "planned compaction of a table held at version 6", from: "1", on: mor, options: "write.table.version=6 write.auto.upgrade=false",
		sicken: plannedCompaction, finding: "compaction-stuck",
	},
	{
		name: "planned compaction after a column was renamed", on: mor, plainPath: true, empty: true, options: "schema.on.read.enable=true",
		finding: "compaction-stuck",
		sicken: func(p *testTable) {
			p.schema = strings.Replace(orderSchema, "note", "remark", 1)
			p.write(with(orders(5, upTo(12)...), "remark", "stored under the old name"), "")
			p.schema = orderSchema
			for _, statement := range []string{
				"set hoodie.schema.on.read.enable=true", "set hoodie.datasource.write.schema.allow.auto.evolution.column.drop=true",
				"set hoodie.metadata.enable=false", "drop table if exists renamed",
				"create table renamed using hudi location '" + p.path + "'",
				"alter table renamed rename column remark to note", "reset",
			} {
				p.do(request{"do": "sql", "text": statement})
			}
			plannedCompaction(p)
		},
	},
	{
		name: "planned compaction of a table that Flink writes", on: mor, finding: "compaction-stuck", skip: "flink-options",
		sicken: func(p *testTable) { plannedCompaction(p); p.sh(asFlinks) },
	},
	{
		name: "planned clustering of a changelog table", on: cow, empty: true, finding: "clustering-stuck", refusedBy: "open-pyspark-session",
		options: bulkInsert + "datasource.write.row.writer.enable=false allow.operation.metadata.field=true",
		sicken:  func(p *testTable) { p.write(orders(5, upTo(12)...), ""); plannedClustering(p); p.sh(asFlinks) },
	},
	{
		name: "dead log compaction", on: mor, finding: "compaction-stuck", writes: 1, steps: "compact-logs-inline",
		sicken: func(p *testTable) {
			p.write(orders(8, 0, 1), "")
			p.failAt(`/orders/\.hoodie/(timeline/)?[0-9]+\.logcompaction\.inflight`, func() {
				_ = p.tryWrite(orders(9, 0, 1), "log.compaction.enable=true log.compaction.inline=true log.compaction.blocks.threshold=1")
			})
		},
	},
	{
		name: "no compaction planned", quick: true, on: mor, finding: "compaction-never-scheduled",
		steps:    "make-savepoint compact drop-own-savepoint",
		settings: "threshold.compaction-never-scheduled.delta_commits=1 threshold.compaction-never-scheduled.span=0s",
		sicken:   func(p *testTable) { p.write(orders(8, 7), "") },
	},
	{
		name: "no compaction planned, with a savepoint of the owner's", on: mor, options: withMetadata, finding: "compaction-never-scheduled",
		settings: "threshold.compaction-never-scheduled.delta_commits=1 threshold.compaction-never-scheduled.span=0s",
		sicken:   func(p *testTable) { savepoint(p); p.write(orders(8, 7), "") },
		then: func(r *operator) {
			if left := r.files(r.timeline() + "/*.savepoint"); len(left) != 1 {
				r.Errorf("the savepoints are %v", left)
			}
		},
	},
	{
		name: "logs that gather", on: mor, finding: "log-file-buildup", settings: "threshold.log-file-buildup.log_files=2", writes: 1,
		sicken: func(p *testTable) { p.routine(3); p.remember() }, steps: "compact-more-often",
	},

	{name: "planned clustering", on: both, sicken: plannedClustering, finding: "clustering-stuck", steps: "run-clustering-plan"},
	{name: "dead clustering", on: both, options: withMetadata, sicken: deadClustering, finding: "clustering-stuck",
		steps: "run-clustering-plan"},
	{
		name: "dead clustering with a custom payload", on: mor, options: ownPayload, finding: "clustering-stuck",
		sicken: func(p *testTable) { p.write(with(orders(8, 3, 10), "note", nil), ""); deadClustering(p) },
	},
	{
		name: "dead clustering abandoned", from: "1.1", on: both, plainPath: true, options: withMetadata, sicken: deadClustering,
		finding: "clustering-stuck",
		choose:  "abandon-clustering-plan", steps: "abandon-clustering-plan",
	},
	{
		name: "planned resizing of consistent buckets", on: mor, finding: "clustering-stuck",
		options: buckets + "index.bucket.engine=CONSISTENT_HASHING bucket.index.max.num.buckets=4 " +
			"clustering.updates.strategy=org.apache.hudi.client.clustering.update.strategy.SparkConsistentBucketDuplicateUpdateStrategy",
		sicken: func(p *testTable) {
			p.call("run_clustering", "op => 'schedule'", "bucket.index.split.threshold=0.00001 bucket.index.merge.threshold=0")
			p.write(orders(8, 7, 8), "")
		},
	},
	{
		name: "small files of bulk inserts", on: both, sicken: smallFiles(bulkInsert), finding: "small-files", settings: fewFiles,
		steps: "cluster cluster-inline",
	},
	{
		name: "small files of inserts", on: cow, sicken: smallFiles("datasource.write.operation=insert"),
		finding: "small-files", settings: fewFiles,
		steps: "cluster pack-small-files",
	},
	{
		name: "oversized files", on: cow, given: true, finding: "oversized-files", steps: "cluster estimate-row-size",
		sicken: func(p *testTable) {
			rows := with(orders(5, upTo(3000)[100:]...), "area", "a")
			for row := range slices.Values(rows) {
				row["note"] = rand.Text() + rand.Text()
			}
			p.write(rows, "")
			p.write(orders(8, 0), "")
			p.set("parquet.max.file.size=50000")
		},
		then: expectFiles("a/*.parquet", 7),
	},
}
