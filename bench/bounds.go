package main

// The cases here are ten times the usual size, or more, and hold memory to one bound.
var withinBound = target{"peak memory, MB", megabytes, atMost(250)}

var widest = &table{name: "300000-partitions", partitions: 300_000, layout: hourly, groups: each(1)}

// busy has 15,000 files, and 20 MB of active commits.
var busy = &table{name: "busy", partitions: 300, layout: hourly, groups: each(20), columns: 18}

func init() {
	manyStages := eventLog{name: "bounds-175000-stages", bytes: 7.7e9, spread: 1, packed: true}
	register(
		benchCase{name: manyStages.name, measure: manyStages.measure, targets: []target{withinBound}},
		benchCase{name: "bounds-audit-s3", table: lakeOf(60, busy), onS3: true, measure: measureAudit, targets: []target{withinBound}},
		benchCase{name: "bounds-300000-partitions-disk", table: widest, targets: []target{withinBound}},
		benchCase{name: "bounds-300000-partitions-s3", table: widest, onS3: true, targets: []target{withinBound}},
	)
}
