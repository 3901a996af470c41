package historytest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/render/rendertest"
	"hudidoctor/masking"
)

func init() {
	register("a run comes back as it was written", roundTrip)
	register("any text is kept as text", oddText)
	register("queries", queries)
	register("only a committed run is compared with", tableStates)
	register("only a run whose process is gone is failed", crashed)
	register("many writers at once", manyWriters)
	register("retention", retention)
}

func roundTrip(t *testing.T, d Database) {
	store, at := d.open(t), time.Date(2040, 2, 29, 23, 59, 59, 123e6, time.UTC)
	text, err := json.Marshal(rendertest.Sick(50))
	must(t, err)
	saved, err := masking.Load(bytes.NewReader(bytes.Replace(text, []byte(`"report_version":0`), []byte(`"report_version":1`), 1)))
	must(t, err)
	good, bad := task("sales", "orders", at), task("sales", "returns", at)
	good.LowWatermark, good.HighWatermark = 20260101000000000, 20260102030405678
	good.Metrics.Add("live", "bytes", 1<<62)
	good.Report, err = history.Pack(saved)
	must(t, err)
	bad.State, bad.FailureException = execution.Failed, "access is denied"

	want := execution.Job{
		JobName: "nightly", StartTime: at.UnixMilli(), LauncherType: execution.Cluster, Properties: map[string]string{"a": "1", "A": ""},
	}
	run, err := store.Begin(t.Context(), history.Series{Job: "nightly"}, want)
	must(t, err)
	must(t, run.Add(t.Context(), 3, []history.Task{good}))
	must(t, run.Add(t.Context(), 3, []history.Task{bad}))
	want.Metrics.Add("tables", "healthy", 1)
	must(t, run.Finish(t.Context(), execution.Successful, want.Metrics))
	must(t, run.Commit(t.Context()))

	want.JobID, want.State, want.EndTime = "job_nightly_2214172799123", execution.Committed, want.StartTime
	want.LaunchedTasks, want.CompletedTasks, want.Tasks = 3, 2, []execution.Task{good.Task, bad.Task}
	want.Tasks[0].State, want.Tasks[1].Metrics = execution.Committed, execution.Metrics{}
	for i := range want.Tasks {
		want.Tasks[i].JobID, want.Tasks[i].TaskID, want.Tasks[i].Duration = want.JobID, fmt.Sprint("task_nightly_2214172799123_", i), 5
	}
	store = d.open(t)
	if diff := cmp.Diff([]execution.Job{want}, runs(t, store, history.Query{Tasks: true})); diff != "" {
		t.Error(diff)
	}
	got, err := store.Report(t.Context(), want.Tasks[0].TaskID)
	must(t, err)
	if diff := cmp.Diff(saved.Data(), got.Data()); diff != "" {
		t.Error(diff)
	}
	for _, id := range []string{want.Tasks[1].TaskID, "task_none"} {
		if _, err := store.Report(t.Context(), id); !errors.Is(err, history.ErrNoReport) {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func oddText(t *testing.T, d Database) {
	store := d.open(t)
	for name, want := range map[string]string{
		`'); DROP TABLE doctor_reports; -- \'?`: "", "密🔑%_": "", "nul\x00and\nline": "", "Case": "", "case": "", "0x1F": "", "1e3": "",
		"bad\xffbyte": "bad\uFFFDbyte", strings.Repeat("密", 500): strings.Repeat("密", 128),
	} {
		if want == "" {
			want = name
		}
		job := strings.ToValidUTF8(name[:min(len(name), 99)], "")
		id := record(t, store, job, time.Now(), task(name, name, time.Now(), "small-files"))
		for _, q := range []history.Query{{JobName: job}, {JobID: id}, {Table: name}, {Path: "/lake/" + name + "/" + name}} {
			q.Tasks = true
			if got := runs(t, store, q); len(got) != 1 || len(got[0].Tasks) != 1 || got[0].Tasks[0].Table.Name != want || got[0].JobName != job {
				t.Errorf("%+v: %+v", q, got)
			}
		}
	}
}

func queries(t *testing.T, d Database) {
	store, at := d.open(t), time.Now().Add(-time.Hour)
	names := map[string]string{}
	for i, job := range []string{"a", "b", "a"} {
		at = at.Add(time.Minute)
		tasks := []history.Task{task("sales", "orders", at), task("web", "orders", at), task("", "dotted.name", at)}
		names[record(t, store, job, at, tasks[:3-i]...)] = fmt.Sprint(job, i)
	}
	for q, want := range map[history.Query]string{
		{}:             "a2:1 b1:2 a0:3",
		{Limit: 2}:     "a2:1 b1:2",
		{JobName: "a"}: "a2:1 a0:3",
		{JobName: "A"}: "",
		{JobID: history.JobID("a", at.UnixMilli())}: "a2:1",
		{Table: "orders"}:                      "a2:1 b1:2 a0:2",
		{Table: "web.orders"}:                  "b1:1 a0:1",
		{Table: "web.orders", Limit: 1}:        "b1:1",
		{Table: "web.orders", JobName: "a"}:    "a0:1",
		{Table: "dotted.name"}:                 "a0:1",
		{Table: "x", Path: "/lake/web/orders"}: "b1:1 a0:1",
		{Table: "%"}:                           "",
	} {
		var got []string
		q.Tasks = true
		for _, run := range runs(t, store, q) {
			got = append(got, fmt.Sprint(names[run.JobID], ":", len(run.Tasks)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %q, want %q", q, got, want)
		}
	}
}

func tableStates(t *testing.T, d Database) {
	store, at := d.open(t), time.Now().Add(-time.Hour)
	orders := func(minute int, watermark int64, id string) history.Task {
		task := task("sales", "orders", at.Add(time.Duration(minute)*time.Minute), id)
		task.LowWatermark, task.HighWatermark = 7, watermark
		return task
	}
	expect := func(when, job, want string) {
		t.Helper()
		standing, watermark, err := store.LastState(t.Context(), history.Series{Job: job}.Key(), "/lake/sales/orders")
		must(t, err)
		got := fmt.Sprint(watermark)
		for _, f := range standing.Open {
			got += " " + f.ID
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	record(t, store, "a", at, orders(1, 10, "first"))
	expect("committed", "a", "10 first")
	expect("another job", "b", "0")

	for _, state := range []execution.State{execution.Cancelled, execution.Failed, execution.Successful} {
		must(t, begin(t, store, "a", at, orders(2, 20, "untold")).Finish(t.Context(), state, nil))
		expect(string(state), "a", "10 first")
	}
	record(t, store, "a", at, task("sales", "returns", at))
	expect("after a run without the table", "a", "10 first")
	record(t, store, "a", at, orders(4, 40, "newer"))
	record(t, store, "a", at, orders(3, 30, "overtaken"))
	expect("after a slower run", "a", "40 newer")
	record(t, store, "a", at, orders(5, 0, "unread"))
	expect("with no instant", "a", "7 unread")
}

func crashed(t *testing.T, d Database) {
	store := d.open(t)
	dead := record(t, store, "dead", time.Now(), task("sales", "orders", time.Now()))
	d.exec(t, `UPDATE gobblin_job_executions SET state = 'RUNNING', end_time = NULL WHERE job_id = ?`, dead)
	alive := begin(t, store, "alive", time.Now())
	for job, want := range map[string]execution.State{"dead": execution.Failed, "alive": execution.Running} {
		if got := runs(t, d.open(t), history.Query{JobName: job})[0]; got.State != want || (got.EndTime == 0) != (want == execution.Running) {
			t.Errorf("%+v", got)
		}
	}
	must(t, alive.Finish(t.Context(), execution.Successful, nil))
}

// manyWriters all make the schema, and begin each run of one job on one table in the same millisecond.
func manyWriters(t *testing.T, d Database) {
	const writers, each = 6, 4
	var group errgroup.Group
	at := time.Now()
	for range writers {
		group.Go(func() error {
			for range each {
				store, err := history.Open(t.Context(), d.Source)
				if err != nil {
					return err
				}
				run, err := store.Begin(t.Context(), history.Series{Job: "same"}, execution.Job{StartTime: at.UnixMilli()})
				if err == nil {
					err = errors.Join(run.Add(t.Context(), 2, []history.Task{task("a", "b", at), task("a", "c", at)}),
						run.Finish(t.Context(), execution.Successful, nil), run.Commit(t.Context()), store.Retain(t.Context(), keeping("same", 1)),
						store.Prune(t.Context()))
				}
				if err = errors.Join(err, store.Close()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	all := runs(t, d.open(t), history.Query{Tasks: true})
	if len(all) != writers*each || slices.ContainsFunc(all,
		func(j execution.Job) bool { return j.State != execution.Committed || len(j.Tasks) != 2 }) {
		t.Errorf("%d runs: %+v", len(all), all)
	}
}

func retention(t *testing.T, d Database) {
	store := d.open(t)
	ago := func(days int) time.Time { return time.Now().AddDate(0, 0, -days).Add(time.Hour) }
	for _, days := range []int{500, 31, 30} {
		old := task("sales", fmt.Sprint(days), ago(days), "small-files")
		old.Metrics.Add("live", "files", 1)
		record(t, store, "a", ago(days), old)
	}
	running := begin(t, store, "slow", ago(40))
	prune(t, store, keeping("a", 0))
	if n := d.count(t, "gobblin_job_executions"); n != 4 {
		t.Errorf("0 days left %d runs", n)
	}
	prune(t, store, keeping("a", 30), keeping("slow", 30))
	for table, want := range map[string]int{
		"gobblin_job_executions": 2, "gobblin_task_executions WHERE table_name = '30'": 1, "gobblin_task_executions": 1,
		"gobblin_task_metrics": 1, "gobblin_task_properties": 1, "doctor_reports": 1,
	} {
		if got := d.count(t, table); got != want {
			t.Errorf("%s has %d rows, want %d", table, got, want)
		}
	}
	for name, open := range map[string]int{"500": 0, "31": 1} {
		if standing, _, err := store.LastState(t.Context(), history.Series{Job: "a"}.Key(), "/lake/sales/"+name); err != nil ||
			len(standing.Open) != open {
			t.Errorf("the table of %s days ago: %+v, %v", name, standing, err)
		}
	}
	if paths, err := store.Paths(t.Context(), history.Series{Job: "a"}.Key()); err != nil || len(paths) != 2 || !paths["/lake/sales/31"] {
		t.Errorf("a table could leave unnoticed: the job knows %v, %v", paths, err)
	}
	must(t, running.Finish(t.Context(), execution.Successful, nil))
}
