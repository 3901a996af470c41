//go:build integration

package integration

import (
	"slices"

	"hudidoctor/internal/checks/remedy"
)

const (
	lazy         = "cleaner.policy.failed.writes=LAZY"
	withMetadata = "metadata.enable=true "
	shortHistory = "cleaner.commits.retained=1 keep.min.commits=3 keep.max.commits=4 commits.archival.batch=1 "
	anyCommit    = "commit|deltacommit"
)

// deadWrite leaves a write that died between two that completed, and no heartbeat.
func deadWrite(p *testTable) {
	p.failedWrite(anyCommit, orders(50, 0, 1, 2, 20), lazy)
	p.write(orders(8, 1, 3, 21), lazy)
	p.sh("rm -rf .hoodie/.heartbeat")
}

// twoDeadWrites adds a later one. With that, or with the heartbeat gone, Hudi refuses a rollback under the EAGER policy.
func twoDeadWrites(p *testTable) {
	deadWrite(p)
	p.failedWrite(anyCommit, orders(51, 2, 3), lazy)
	p.sh("rm -rf .hoodie/.heartbeat")
}

// asFlinks is a script that leaves the trace by which a report knows Flink.
const asFlinks = "mkdir -p .hoodie/.aux/ckp_meta; touch .hoodie/.aux/view_storage_conf.properties .hoodie/.aux/ckp_meta/1.COMPLETED"

// lateDelete leaves a delete pending behind a later write, and completeDelete lets it complete.
func lateDelete(p *testTable) {
	p.write(orders(50, 0), "datasource.write.operation=delete")
	p.sh("mkdir ../held; mv " + p.timeline() + "/" + p.newest(".commit") + "*.commit ../held")
	p.write(orders(8, 1), lazy+" clean.automatic=false")
}

func completeDelete(p *testTable) { p.sh("mv ../held/* " + p.timeline()); p.remember() }

func savepoint(p *testTable) { p.call("create_savepoint", "", "") }

func lostFilesIndex(p *testTable) { p.remember(); p.sh("rm -r .hoodie/metadata/files") }

func deadRestore(p *testTable) {
	p.write(orders(8, 1, 2, 21), "")
	p.write(orders(9, 3, 22), "")
	p.failAt(completing("restore"), func() { _ = p.tryCall("rollback_to_savepoint", "", "") })
}

var timelineProofs = []proof{
	{
		name: "dead write", quick: true, on: both, plainPath: true, options: withMetadata, sicken: twoDeadWrites, finding: "stale-pending-write",
		steps: "stop-writers open-sql-session add-to-catalog preview-rollback roll-back check-rows drop-from-catalog",
	},
	{
		name: "dead write at a path that the catalog cannot hold", on: both, sicken: twoDeadWrites, finding: "stale-pending-write",
		steps: "open-pyspark-session roll-back-by-client",
	},
	{
		name: "dead write that held the metadata table and archival back", on: mor, plainPath: true, finding: "stale-pending-write", writes: 1,
		options: withMetadata + shortHistory + lazy + " clean.automatic=false metadata.compact.max.delta.commits=3",
		sicken: func(p *testTable) {
			deadWrite(p)
			p.set("compact.inline=true compact.inline.max.delta.commits=2")
			p.routine(4)
			p.remember()
		},
		then: expectFiles(".hoodie/metadata/files/*.hfile", 2),
	},
	{
		name: "dead write beside another table of its name", on: cow, plainPath: true, options: "database.name=raw",
		finding: "stale-pending-write",
		sicken: func(p *testTable) {
			deadWrite(p)
			p.do(request{"do": "sql", "text": "create database if not exists raw"})
			p.do(request{"do": "sql", "text": "create table if not exists raw.orders (id string) using hudi"})
		},
	},
	{
		name: "dead write of two writers with a lock", on: both, plainPath: true, given: true, finding: "stale-pending-write",
		sicken: func(p *testTable) { p.shareLock(); deadWrite(p) }, needsLock: "roll-back",
	},
	{
		name: "dead write in a table held at version 6", from: "1", on: mor, plainPath: true, finding: "stale-pending-write",
		options: "write.table.version=6 write.auto.upgrade=false", sicken: deadWrite,
	},
	{name: "dead write that completes after the report", on: cow, plainPath: true, sicken: lateDelete,
		after: completeDelete, finding: "stale-pending-write"},
	{
		name: "dead write that completes after the report, at a path that the catalog cannot hold", on: cow,
		sicken: lateDelete, after: completeDelete,
		finding: "stale-pending-write", refusedBy: "roll-back-by-client",
	},
	{
		name: "dead write in a table that Flink writes", on: mor, plainPath: true, finding: "stale-pending-write", steps: "roll-back-by-client",
		sicken: func(p *testTable) { twoDeadWrites(p); p.sh(asFlinks) },
		then: func(r *operator) { // the newest is for Flink to commit
			if newest := r.newest(".deltacommit.inflight"); newest == r.newest(".deltacommit") {
				r.Errorf("the pending write after %s has gone too", newest)
			}
		},
	},
	{
		name: "dead first write that readers see", on: cow, plainPath: true, empty: true, finding: "stale-pending-write",
		sicken: func(p *testTable) {
			p.failedWrite(anyCommit, orders(50, 20), lazy)
			p.write(orders(5, 0, 1, 3, 4), lazy)
			p.sh("touch -d '-1 hour' .hoodie/.heartbeat/*")
		},
		changes: func(rows []order) []order {
			return slices.DeleteFunc(rows, func(row order) bool { return row["id"] == "k20" })
		},
	},
	{
		name: "dead write left to the cleaner", on: both, sicken: deadWrite, finding: "stale-pending-write", writes: 1, steps: "roll-back-lazily",
		remedy: func(p *testTable) remedy.Steps {
			old := p.facts()
			old.Writer.HudiVersion = "0.13.1"
			return remedy.For(old).RollBack(nil, false)
		},
	},
	{
		name: "dead rollback", on: both, plainPath: true, finding: "rollback-loop", steps: "roll-back",
		sicken: func(p *testTable) {
			p.failedWrite(anyCommit, orders(50, 0, 20), "")
			p.failAt(`\.rollback\.inflight`, func() { _ = p.tryWrite(orders(51, 1), "") })
		},
	},
	{
		name: "dead rollback whose write has left the timeline", on: both, finding: "rollback-loop", writes: 1, steps: "roll-back-by-listing",
		sicken: func(p *testTable) {
			p.failedWrite(anyCommit, orders(50, 0, 20), "")
			p.failedWrite("rollback", orders(51, 1), "")
		},
	},
	{
		name: "dead restore", on: both, finding: "rollback-loop", steps: "preview-restore restore",
		sicken: func(p *testTable) { savepoint(p); p.remember(); deadRestore(p) },
	},
	{
		name: "savepoint that pins archival", on: both, options: shortHistory, finding: "archival-stalled", given: true,
		settings: "threshold.archival-stalled.writes=5", writes: 1, steps: "show-savepoints delete-savepoint",
		sicken: func(p *testTable) {
			savepoint(p)
			p.set("compact.inline=true compact.inline.max.delta.commits=2")
			p.routine(5)
			p.remember()
		},
	},
	{
		name: "archival turned off", on: cow, options: shortHistory + "archive.automatic=false", finding: "archival-stalled", given: true,
		settings: "threshold.archival-stalled.writes=5", writes: 1, steps: "archive-inline",
		sicken: func(p *testTable) { p.routine(4); p.remember() },
	},
	{
		name: "archival beyond a savepoint", on: cow,
		options: shortHistory + "archive.beyond.savepoint=true keep.min.commits=5 keep.max.commits=6", finding: "orphan-files",
		steps: "archive-past-hole archive-up-to-savepoints", changes: slices.Clone[[]order],
		sicken: func(p *testTable) {
			savepoint(p)
			p.remember()
			p.upsert(orders(8, 1), "")
			p.routine(7)
		},
	},
	{
		name: "lost metadata index", on: both, plainPath: true, options: withMetadata, sicken: lostFilesIndex, finding: "metadata-out-of-sync",
		writes: 1, steps: "delete-metadata-table use-metadata-table",
	},
	{
		name: "lost metadata index at a path that the catalog cannot hold", on: cow, options: withMetadata, sicken: lostFilesIndex,
		finding: "metadata-out-of-sync", writes: 1, steps: "delete-metadata-table-by-client",
	},
	{
		name: "metadata table that nothing compacts", on: cow, options: withMetadata + "metadata.compact.max.delta.commits=1000",
		finding: "metadata-compaction-stalled", settings: "threshold.metadata-compaction-stalled.delta_commits=9",
		writes: 2, steps: "run-table-services",
		sicken: func(p *testTable) { p.routine(8); p.remember() },
	},
}
