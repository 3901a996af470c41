package main

import (
	"os"
	"path/filepath"
	"slices"
)

// withBundle is hudi-doctor when it also saves the report and the bundle, outside the table.
var withBundle = &tool{
	name: "hudi-doctor, saving",
	command: func(l *lab, c benchCase, location string) []string {
		out := filepath.Join(l.dir, "saved")
		_ = os.RemoveAll(out) // a failure only wastes disk space
		command := slices.DeleteFunc(doctor.command(l, c, location), func(arg string) bool { return arg == "--no-save" })
		return append(command, "--out", out)
	},
	live: doctor.live,
}

func init() {
	memory := target{"peak memory with the bundle, MB", func(r row, _ results) float64 { return r.tools[withBundle].megabytes }, atMost(300)}
	register(
		benchCase{
			name: "bundle-disk", peers: []*tool{withBundle},
			table:   &table{name: "large-10000-instants", partitions: 20000, layout: hourly, groups: each(20), commits: 10000},
			targets: []target{{"time with the bundle, as a multiple of the report's", timesFasterThan(withBundle), atMost(3)}, memory},
		},
		benchCase{name: "bundle-100mb-commits-disk", table: largeCommits, peers: []*tool{withBundle}, targets: []target{memory}},
	)
}
