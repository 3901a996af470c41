package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hudidoctor/internal/testutil/longtable"
)

func withHistory(name string, shape longtable.Shape) *table {
	return &table{name: name, write: func(root string) (totals, error) {
		live, err := shape.Write(root)
		return totals{Partitions: int64(shape.Partitions), FileGroups: live.Files, BaseFiles: live.Files, BaseBytes: live.Bytes}, err
	}}
}

// firstReport starts from an empty cache, and secondReport from what that has left. They run in turn.
var (
	firstReport = &tool{
		name: "hudi-doctor, first", live: doctor.live,
		command: func(l *lab, c benchCase, location string) []string {
			_ = os.RemoveAll(l.cache()) // if it stays, the targets are missed
			return withCache(l, c, location)
		},
	}
	secondReport = &tool{name: "hudi-doctor, second", live: doctor.live, command: withCache}
)

func (l *lab) cache() string { return filepath.Join(l.dir, "cache") }

func withCache(l *lab, c benchCase, location string) []string {
	return slices.DeleteFunc(doctor.command(l, c, location), func(arg string) bool { return arg == "--no-cache" })
}

// measureArchive is the usual measurement, with the size of the archive.
func measureArchive(ctx context.Context, l *lab, c benchCase) (row, error) {
	c.measure = nil
	r, err := l.measure(ctx, c)
	if err != nil {
		return r, err
	}
	err = filepath.WalkDir(filepath.Join(l.dir, "lake", c.table.name, ".hoodie"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), ".commits_") && filepath.Ext(path) != ".parquet" {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			r.archiveBytes += info.Size()
		}
		return err
	})
	return r, err
}

func init() {
	both, whole := []*tool{firstReport, secondReport}, []string{"--archive"}
	speed := target{
		"MB of archive a second", func(r row, _ results) float64 { return float64(r.archiveBytes) / 1e6 / r.seconds(doctor) }, atLeast(200),
	}
	memory := target{
		"peak memory, MB",
		func(r row, _ results) float64 { return max(r.tools[doctor].megabytes, r.tools[firstReport].megabytes) }, atMost(150),
	}
	reads := target{
		"reads of the second report, as a share of the first's",
		func(r row, _ results) float64 {
			return float64(r.tools[secondReport].reads) / float64(r.tools[firstReport].reads)
		}, atMost(0.1),
	}
	heavy := longtable.Shape{Version: 6, Archived: 5000, Active: 30, Partitions: 100, Groups: 20000, Stats: 2000}
	parquet, light := heavy, heavy
	parquet.Version, light.Groups, light.Stats = 9, 2000, 200
	again := target{"seconds of the second report", func(r row, _ results) float64 { return r.seconds(secondReport) }, atMost(1.5)}
	register(
		benchCase{
			name: "history-2gb-disk", table: withHistory("archive-2gb", heavy), args: whole, peers: both,
			measure: measureArchive, targets: []target{speed, memory},
		},
		benchCase{
			name: "history-parquet-disk", table: withHistory("archive-parquet", parquet), args: whole, peers: both,
			targets: []target{memory},
		},
		benchCase{
			name: "history-500-files-s3", table: withHistory("archive-500-files", light), onS3: true, peers: both, targets: []target{reads},
		},
		benchCase{name: "history-10000-instants-s3", table: manyInstants, onS3: true, peers: both, targets: []target{reads, again}},
	)
}
