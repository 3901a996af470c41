package main

// largeCommits has two commits of 20,000 write stats, each with the statistics of 13 columns.
var largeCommits = &table{name: "100mb-commits", partitions: 4000, layout: hourly, groups: each(20), commits: 2, logsPerCommit: 20000,
	columns: 13}

var manyInstants = &table{name: "10000-instants", partitions: 1000, layout: hourly, groups: each(20), commits: 10000}

func init() {
	for _, t := range []*table{manyInstants, largeCommits} {
		register(
			benchCase{name: t.name + "-disk", table: t, peers: []*tool{find, hudiRS}},
			benchCase{name: t.name + "-s3", table: t, onS3: true, targets: []target{fewListings}},
		)
	}
}
