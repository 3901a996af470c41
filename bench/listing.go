package main

import (
	"fmt"
	"time"
)

func byTime(fields string, step time.Duration, format string) layout {
	return layout{fields, func(p int) string { return epoch.Add(-step * time.Duration(p+1)).Format(format) }}
}

func each(groups int) func(int) int { return func(int) int { return groups } }

var (
	hourly = byTime("day,hour", time.Hour, "day=2006-01-02/hour=15")

	small = &table{name: "small", partitions: 10, layout: hourly, groups: each(10)}
	usual = &table{name: "usual", partitions: 2000, layout: hourly, groups: each(20)}
	large = &table{name: "large", partitions: 20000, layout: hourly, groups: each(20)}
	deep  = &table{name: "deep", partitions: 2, layout: hourly, groups: each(20000)}
	wide  = &table{name: "wide", partitions: 20000, layout: hourly, groups: each(1)}
)

func init() {
	register(
		benchCase{name: "small-disk", table: small, peers: allPeers, targets: []target{{"milliseconds", milliseconds, atMost(50)}}},
		benchCase{name: "small-s3", table: small, onS3: true, peers: []*tool{hudiRS, hudiView}, targets: []target{fewListings}},
		benchCase{name: "usual-disk", table: usual, peers: allPeers, targets: []target{
			{"time, as a multiple of find's", timesSlowerThan(find), atMost(1.25)},
			{"times faster than hudi-rs", timesFasterThan(hudiRS), atLeast(8)},
		}},
		benchCase{name: "deep-disk", table: deep, peers: []*tool{find}},
		benchCase{name: "wide-disk", table: wide, peers: []*tool{find}},
		benchCase{name: "large-disk", table: large, peers: allPeers, targets: []target{
			{"time, as a multiple of usual-disk's", timesCase("usual-disk"), atMost(15)},
			{"peak memory, MB", megabytes, atMost(100)},
		}},
		benchCase{name: "usual-s3", table: usual, onS3: true, peers: []*tool{hudiRS, hudiView}, targets: []target{
			{"times faster than hudi-rs", timesFasterThan(hudiRS), atLeast(50)}, fewListings,
		}},
	)
	nearUsual := target{"seconds, within twice usual-s3's or 1.2", seconds, func(_ row, all results) (float64, bool) {
		if base, ran := all["usual-s3"].tools[doctor]; ran {
			return max(1.2, 2*base.seconds), true
		}
		return 1.2, true
	}}
	for _, t := range []*table{deep, wide} {
		register(benchCase{name: t.name + "-s3", table: t, onS3: true, targets: []target{nearUsual, fewListings}})
	}
	for _, t := range []*table{
		large,
		{name: "skewed", partitions: 1000, layout: hourly, groups: func(p int) int { return 1 + 6000/(p+1) }},
		{name: "dated", partitions: 2000, layout: byTime("year,month,day", 24*time.Hour, "2006/01/02"), groups: each(20)},
		{name: "one-level", partitions: 20000, layout: layout{"customer", func(p int) string { return fmt.Sprint("customer=", p) }},
			groups: each(1)},
		{name: "bucket-index", partitions: 10, layout: hourly, groups: each(2000), bucketIDs: true},
		{name: "unpartitioned", partitions: 1, layout: layout{"", func(int) string { return "" }}, groups: each(40000)},
	} {
		register(benchCase{name: t.name + "-s3", table: t, onS3: true, targets: []target{fewListings}})
	}
}
