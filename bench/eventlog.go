package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

func init() {
	targets := []target{
		{"peak memory, MB", megabytes, atMost(200)},
		{"times faster than the History Server's replay", timesFasterThan(historyServer), atLeast(10)},
	}
	for _, e := range []eventLog{{name: "eventlog-1gb-many-tasks", bytes: 1e9, spread: 100},
		{name: "eventlog-1gb-many-stages", bytes: 1e9, spread: 1}} {
		register(benchCase{name: e.name, peers: []*tool{historyServer}, targets: targets, measure: e.measure})
	}
}

// measure has the report and the History Server read one log. Both must count its tasks right.
func (e eventLog) measure(ctx context.Context, l *lab, c benchCase) (row, error) {
	if err := doctor.prepare(ctx, l); err != nil {
		return row{}, err
	}
	dir := filepath.Join(l.dir, e.name)
	log.Print("building ", dir)
	tasks, err := e.write(dir)
	if err != nil {
		return row{}, err
	}
	events := filepath.Join(dir, "events")
	c.args = []string{"--event-log", events}
	counting := &tool{live: func(output []byte) (totals, error) {
		if !gjson.GetBytes(output, "complete").Bool() || gjson.GetBytes(output, "engine_info.phases.#").Int() == 0 {
			return totals{}, errors.New("the report is incomplete, or gives the table no work")
		}
		const counts = "engine_info.[engine_runtime_info.#.numCompleteTasks,stages_left_out.#.totals.numCompleteTasks].@flatten"
		return totals{}, sameTasks(gjson.GetBytes(output, counts), tasks)
	}}

	log.Print("measuring ", c.name)
	samples := make([]measurement, l.runs)
	for i := range samples {
		if samples[i], err = l.once(ctx, counting, doctor.command(l, c, filepath.Join(dir, recordedTable)), "", totals{}); err != nil {
			return row{}, err
		}
	}
	r := row{files: 1, tools: map[*tool]measurement{doctor: summarise(samples)}}
	if slices.Contains(c.peers, withBundle) {
		command := withBundle.command(l, c, filepath.Join(dir, recordedTable))
		if r.tools[withBundle], err = l.once(ctx, counting, command, "", totals{}); err != nil {
			return row{}, err
		}
	}
	if slices.Contains(c.peers, historyServer) {
		if r.tools[historyServer], err = l.replay(ctx, events, tasks); err != nil {
			return row{}, fmt.Errorf("%s: %w", historyServer.name, err)
		}
	}
	return r, nil
}

func sameTasks(counts gjson.Result, want int64) error {
	var got int64
	for _, count := range counts.Array() {
		got += count.Int()
	}
	if got != want {
		return fmt.Errorf("it counts %d completed tasks, and the log has %d", got, want)
	}
	return nil
}
