package historytest

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
)

func init() { register("search chooses runs as Gobblin does", search) }

func search(t *testing.T, d Database) {
	store, start := d.open(t), time.Now().Add(-24*time.Hour).Truncate(time.Second)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	var ids []string // by hour
	for i, job := range []string{"a", "a_1", "a", "a_1", "a", "a"} {
		at := hour(i)
		tasks := []history.Task{task("sales", "orders", at), task("hr", "orders", at), task("hr", "people", at)}[:[]int{3, 1, 3, 3, 1, 0}[i]]
		for n := range tasks {
			tasks[n].Metrics.Add("live", "files", int64(n))
		}
		ids = append(ids, record(t, store, job, at, tasks...))
		d.exec(t, `UPDATE gobblin_job_executions SET end_time = ? WHERE job_id = ?`,
			at.Add(time.Minute).UTC().Format("2006-01-02 15:04:05.000"), ids[i])
	}
	type query = history.Query
	for name, c := range map[string]struct {
		history.Search
		hours, tasks []int
	}{
		"by name":             {history.Search{Query: query{JobName: "a", Limit: 2}}, []int{5, 4}, []int{0, 1}},
		"with tasks":          {history.Search{Query: query{JobName: "a", Limit: 1}, SkipEmpty: true}, []int{4}, []int{1}},
		"by id":               {history.Search{Query: query{JobID: ids[3]}}, []int{3}, []int{3}},
		"distinct":            {history.Search{Distinct: true}, []int{5, 3}, []int{0, 3}},
		"distinct with tasks": {history.Search{Distinct: true, SkipEmpty: true}, []int{4, 3}, []int{1, 3}},
		"bounds are strict": {history.Search{After: hour(1).UnixMilli(), Before: hour(4).Add(time.Minute).UnixMilli()},
			[]int{3, 2}, []int{3, 3}},
		"a limit for each": {history.Search{Query: query{Table: "hr.people", Limit: 1}}, []int{3, 2}, []int{1, 1}},
		"any database":     {history.Search{Query: query{Table: "orders", Limit: 1}}, []int{4, 3}, []int{1, 2}},
		"by path":          {history.Search{Query: query{Path: "/lake/hr/orders"}}, []int{3, 2, 0}, []int{1, 1, 1}},
		"a table in a range": {history.Search{
			Query: query{Table: "orders"}, After: hour(0).UnixMilli(), Before: hour(3).Add(time.Second).UnixMilli(),
		}, []int{2, 1}, []int{2, 1}},
		"no such table": {history.Search{Query: query{Table: "sales.people"}}, nil, nil},
	} {
		matches, err := store.Search(t.Context(), c.Search, 100)
		must(t, err)
		var hours, tasks []int
		for _, m := range matches {
			run, err := store.Load(t.Context(), m, history.Parts{Tasks: true})
			must(t, err)
			hours, tasks = append(hours, slices.Index(ids, m.JobID)), append(tasks, len(run.Tasks))
		}
		if !slices.Equal(hours, c.hours) || !slices.Equal(tasks, c.tasks) {
			t.Errorf("%s: the runs of the hours %v with %v tasks, want %v with %v", name, hours, tasks, c.hours, c.tasks)
		}
	}

	run, err := store.Load(t.Context(), history.Match{JobID: ids[0]}, history.Parts{Tasks: true, TaskProperties: true, TaskMetrics: true})
	must(t, err)
	if diff := cmp.Diff(runs(t, store, query{JobID: ids[0], Tasks: true}), []execution.Job{*run}, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("a whole run (-listed +loaded):\n%s", diff)
	}
}
