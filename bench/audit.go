package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tidwall/gjson"
)

const (
	tablesPerDatabase = 100
	requestCap        = 64
)

var (
	eachReport = &tool{name: "hudi-doctor report, on each"}
	tenthAudit = &tool{name: "hudi-doctor, on a tenth"}
)

func init() {
	register(
		benchCase{name: "audit-1000-disk", table: lakeOf(1000, small), peers: []*tool{eachReport, tenthAudit}, measure: measureAudit,
			targets: []target{
				{"time as a share of 1,000 reports'", timesSlowerThan(eachReport), atMost(0.5)},
				{"peak memory as a multiple of 100 tables'",
					func(r row, all results) float64 { return megabytes(r, all) / r.tools[tenthAudit].megabytes }, atMost(1.5)},
			}},
		benchCase{name: "audit-200-s3", table: lakeOf(200, small), onS3: true, measure: measureAudit, targets: []target{
			{"share of the cap on requests in flight that is used",
				func(r row, _ results) float64 { return r.tools[doctor].meanInFlight / requestCap }, atLeast(0.7)},
			{"most requests in flight", func(r row, _ results) float64 { return r.tools[doctor].peakInFlight }, atMost(requestCap)},
		}},
	)
}

// lakeOf holds copies of a table, as db0/0 to dbN/99. Its totals are those of one copy.
func lakeOf(tables int, each *table) *table {
	return &table{name: fmt.Sprint("lake-", tables, "-", each.name), write: func(root string) (live totals, err error) {
		for i := 0; i < tables && err == nil; i++ {
			live, err = each.build(filepath.Join(root, fmt.Sprint("db", i/tablesPerDatabase), strconv.Itoa(i%tablesPerDatabase)))
		}
		return live, err
	}}
}

// measureAudit records each audit in a new history, as part of its time.
func measureAudit(ctx context.Context, l *lab, c benchCase) (r row, err error) {
	root, live, err := l.ready(ctx, c, &r)
	if err != nil {
		return r, err
	}
	tables, _ := filepath.Glob(filepath.Join(root, "db*", "*"))
	endpoint := ""
	if c.onS3 {
		var stop func()
		if endpoint, stop, err = l.serve(ctx, c.table); err != nil {
			return r, err
		}
		defer stop()
		root = "s3://lake/" + c.table.name
	}
	audit := func(root string, tables int) (measurement, error) {
		samples, history := make([]measurement, min(l.runs, 3)), filepath.Join(l.dir, "history")
		command := []string{l.binary, "audit", root, "--no-cache", "--format", "json", "--history", filepath.Join(history, "h.db"),
			"--concurrency", strconv.Itoa(requestCap)}
		for i := range samples {
			if err = os.RemoveAll(history); err == nil {
				samples[i], err = l.once(ctx, &tool{live: eachAudited(tables, live)}, command, endpoint, totals{})
			}
			if err != nil {
				return measurement{}, err
			}
		}
		return summarise(samples), nil
	}

	log.Print("measuring ", c.name)
	r.tools = map[*tool]measurement{}
	r.tools[doctor], err = audit(root, len(tables))
	if err != nil || c.onS3 {
		return r, err
	}
	if r.tools[tenthAudit], err = audit(filepath.Join(root, "db0"), tablesPerDatabase); err != nil {
		return r, err
	}
	var sum measurement
	for _, table := range tables {
		m, err := l.once(ctx, doctor, doctor.command(l, c, table), "", live)
		if err != nil {
			return r, err
		}
		sum.seconds, sum.cpuSeconds, sum.megabytes = sum.seconds+m.seconds, sum.cpuSeconds+m.cpuSeconds, max(sum.megabytes, m.megabytes)
	}
	r.tools[eachReport] = sum
	return r, nil
}

// eachAudited checks that a ranking has so many tables, each complete and with the same live files.
func eachAudited(tables int, live totals) func([]byte) (totals, error) {
	return func(output []byte) (totals, error) {
		right := 0
		for _, t := range gjson.GetBytes(output, "tables").Array() {
			if t.Get("complete").Bool() && t.Get("files").Int() == live.BaseFiles+live.LogFiles &&
				t.Get("bytes").Int() == live.BaseBytes+live.LogBytes {
				right++
			}
		}
		if right != tables {
			return totals{}, fmt.Errorf("the totals of %d tables are right, and there are %d", right, tables)
		}
		return totals{}, nil
	}
}
