package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// The cases here are ten times the usual size or more, or have a store that dies. Their names all begin with "bounds-".
var (
	widest = &table{name: "300000-partitions", partitions: 300_000, layout: hourly, groups: each(1)}
	// widestCommit has one commit of 250 MB that wrote to 150,000 of them.
	widestCommit = &table{
		name: "300000-partitions-one-commit", partitions: 300_000, layout: hourly, groups: each(1), commits: 1, logsPerCommit: 150_000,
		columns: 3,
	}
	// busy has 15,000 files, and 20 MB of active commits.
	busy = &table{name: "busy", partitions: 300, layout: hourly, groups: each(20), columns: 18}
	long = &table{name: "2000-instants", partitions: 200, layout: hourly, groups: each(20), commits: 2000}

	hugeCommit = &table{name: "1gib-commit", write: func(root string) (totals, error) {
		live, err := small.build(root)
		return live, errors.Join(err, os.Truncate(filepath.Join(root, ".hoodie", instant(129)+".deltacommit"), 1<<30))
	}}
)

func init() {
	within := target{"peak memory, MB", megabytes, atMost(250)}
	saving := target{"peak memory with the bundle, MB", func(r row, _ results) float64 { return r.tools[withBundle].megabytes }, atMost(250)}
	manyStages := eventLog{name: "bounds-175000-stages", bytes: 7.7e9, spread: 1, packed: true}
	both, alsoSaving := []target{within, saving}, []*tool{withBundle}
	register(
		benchCase{name: manyStages.name, measure: manyStages.measure, peers: alsoSaving, targets: both},
		benchCase{name: "bounds-audit-s3", table: lakeOf(60, busy), onS3: true, measure: measureAudit, targets: []target{within}},
		benchCase{name: "bounds-300000-partitions-disk", table: widest, peers: alsoSaving, targets: both},
		benchCase{name: "bounds-300000-partitions-s3", table: widest, onS3: true, targets: []target{within}},
		benchCase{name: "bounds-300000-partitions-one-commit", table: widestCommit, peers: alsoSaving, targets: both},
		benchCase{name: "bounds-1gib-commit", table: hugeCommit, measure: measureIncomplete("ulimit -d 400000"), targets: []target{within}},
		benchCase{
			name: "bounds-dead-store", table: long, onS3: true, measure: measureIncomplete(""),
			targets: []target{{"seconds", seconds, atMost(60)}},
		},
		benchCase{
			name: "bounds-dead-store-timeout", table: long, onS3: true, args: []string{"--timeout", "5s"}, measure: measureIncomplete(""),
			targets: []target{{"seconds with --timeout 5s", seconds, atMost(10)}},
		},
	)
}

// measureIncomplete runs one report after a shell command, and saves it where it goes by default. A table on S3 is in a
// store that dies after 100 requests. The report must show the timeline and say that it is incomplete.
func measureIncomplete(setUp string) func(context.Context, *lab, benchCase) (row, error) {
	incomplete := &tool{live: func(output []byte) (totals, error) {
		if gjson.GetBytes(output, "complete").Bool() || gjson.GetBytes(output, "meta_info.actions.#").Int() == 0 {
			return totals{}, errors.New("the report is complete, or shows no timeline")
		}
		return totals{}, nil
	}}
	return func(ctx context.Context, l *lab, c benchCase) (r row, err error) {
		location, _, err := l.ready(ctx, c, &r)
		if err != nil {
			return r, err
		}
		endpoint := ""
		if c.onS3 {
			var stop func()
			if endpoint, stop, err = l.serve(ctx, c.table); err != nil {
				return r, err
			}
			defer stop()
			reply, err := http.Get(endpoint + "/_die?after=100")
			if err != nil {
				return r, err
			}
			_ = reply.Body.Close()
			location = "s3://lake/" + c.table.name
		}
		folder, err := os.MkdirTemp(l.dir, "current-")
		if err != nil {
			return r, err
		}
		defer os.RemoveAll(folder)
		log.Print("measuring ", c.name)
		script := strings.TrimPrefix(fmt.Sprint(setUp, `; cd "$0" && exec "$@"`), "; ")
		command := append([]string{"sh", "-c", script, folder, l.binary, "report", location, "--format", "json", "--no-cache"}, c.args...)
		m, err := l.once(ctx, incomplete, command, endpoint, totals{})
		r.tools = map[*tool]measurement{doctor: m}
		return r, err
	}
}
