package historytest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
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
	register("each audience of a job has its own changes", changesPerAudience)
	register("each job has its own retention", ownRetention)
	register("a section is kept once, and while a report has it", sharedSections)
	register("a writer's whole config is kept once", sharedConfig)
	register("sections are shared while others prune", sectionsUnderPruning)
	register("the runs, reports and standings of schema 5 carry on", schema5)
}

func keeping(job string, days int, roots ...string) history.Series {
	return history.Series{Job: job, Roots: roots, Retention: history.Retention{Given: true, Days: days}}
}

func prune(t *testing.T, store *history.Store, all ...history.Series) {
	t.Helper()
	for _, series := range all {
		must(t, store.Retain(t.Context(), series))
	}
	must(t, store.Prune(t.Context()))
}

// commit records a run of a series. It returns the run's id, and the findings that the first table had open before.
func commit(t *testing.T, store *history.Store, of history.Series, at time.Time, tasks ...history.Task) (id, before string) {
	t.Helper()
	job := execution.Job{StartTime: at.UnixMilli(), Properties: map[string]string{"audit.roots": strings.Join(of.Roots, ",")}}
	run, err := store.Begin(t.Context(), of, job)
	must(t, err)
	standing, _, err := store.LastState(t.Context(), of.Key(), tasks[0].TableState.Path)
	must(t, errors.Join(err, run.Add(t.Context(), len(tasks), tasks), run.Finish(t.Context(), execution.Successful, nil),
		run.Commit(t.Context())))
	for _, f := range standing.Open {
		before += f.ID
	}
	return run.ID, before
}

func changesPerAudience(t *testing.T, d Database) {
	store, at := d.open(t), time.Now().Add(-time.Hour)
	series := func(reader string, roots ...string) history.Series {
		return history.Series{Job: "audit", Audience: reader, Alerts: reader != "", Roots: roots}
	}
	elsewhere := series("", "/other")
	elsewhere.Covers = func(path string) bool { return strings.HasPrefix(path, "/other") }
	for i, step := range []struct {
		what   string
		series history.Series
		want   string // the step whose finding it is compared with
	}{
		{"by hand, on one table", series("", "/lake/sales/orders"), ""},
		{"the first with an alarm", series("pager", "/lake", "/b"), ""},
		{"by hand, on the same roots", series("", "/b", "/lake"), "1"},
		{"the alarm again", series("pager", "/b", "/lake", "/b"), "1"},
		{"by hand with the alarm, on one root", series("pager", "/lake"), "3"},
		{"by hand, on a new root too", series("", "/lake", "/b", "/c"), "2"},
		{"the alarm, on the new root too", series("pager", "/lake", "/b", "/c"), "3"},
		{"another lake", elsewhere, ""},
		{"by hand on one table again", series("", "/lake/sales/orders"), "0"},
		{"another job", history.Series{Job: "other"}, ""},
	} {
		at = at.Add(time.Minute)
		if _, got := commit(t, store, step.series, at, task("sales", "orders", at, fmt.Sprint(i))); got != step.want {
			t.Errorf("%s: compared with step %q, want %q", step.what, got, step.want)
		}
	}
}

func ownRetention(t *testing.T, d Database) {
	store, old := d.open(t), time.Now().AddDate(-3, 0, 0)
	forever, nightly, usual := keeping("forever", 0), keeping("audit", 5000, "/lake"), history.Series{Job: "usual"}
	for _, series := range []history.Series{forever, nightly, usual} {
		commit(t, store, series, old, task("sales", "orders", old, "open"))
	}
	expect := func(when string, want int) {
		t.Helper()
		if runs, tableStates := d.count(t, "gobblin_job_executions"), d.count(t, "doctor_standings"); runs != want || tableStates != want {
			t.Errorf("%s: %d runs and %d standings, want %d", when, runs, tableStates, want)
		}
	}
	must(t, store.Prune(t.Context(), "audit", "forever"))
	expect("with a job left out", 3)
	prune(t, store, keeping("audit", 1, "/lake/sales"), history.Series{Job: "forever"}, history.Series{Job: "audit", Roots: nightly.Roots})
	expect("after runs by hand", 2)
	nightly.Retention.Days, nightly.Audience = 30, "another"
	prune(t, store, nightly)
	expect("with a shorter time", 1)
}

// sickTask has a report with large sections, of which the given name is no part.
func sickTask(t *testing.T, name string, at time.Time, size int) (history.Task, masking.Report) {
	t.Helper()
	sick := rendertest.Sick(size)
	sick.ReportVersion, sick.Name = 1, name
	text, err := json.Marshal(sick)
	must(t, err)
	saved, err := masking.Load(bytes.NewReader(text))
	must(t, err)
	with := task("sales", "orders", at, "open")
	packed, err := history.Pack(saved)
	must(t, err)
	text, err = json.Marshal(packed) // as it comes from an executor
	must(t, errors.Join(err, json.Unmarshal(text, &with.Report)))
	return with, saved
}

func expectReport(t *testing.T, store *history.Store, jobID string, want masking.Report) {
	t.Helper()
	got, err := store.Report(t.Context(), "task_"+strings.TrimPrefix(jobID, "job_")+"_0")
	must(t, err)
	if diff := cmp.Diff(want.Data(), got.Data()); diff != "" {
		t.Error(diff)
	}
}

func sharedSections(t *testing.T, d Database) {
	store, old := d.open(t), time.Now().AddDate(0, 0, -10)
	stored := func() (bytes int) {
		const query = `SELECT (SELECT SUM(LENGTH(report_gzip)) FROM doctor_reports) + (SELECT SUM(LENGTH(section_gzip)) FROM doctor_sections)`
		must(t, d.SQL.QueryRowContext(t.Context(), query).Scan(&bytes))
		return bytes
	}
	first, _ := sickTask(t, "first", old, 2000)
	record(t, store, "a", old, first)
	once, sections := stored(), d.count(t, "doctor_sections")
	second, want := sickTask(t, "the-second", time.Now(), 2000)
	id := record(t, store, "a", time.Now(), second)
	if grown := stored() - once; grown > 5000 || once < 4*grown {
		t.Errorf("the first report takes %d bytes, and the second %d", once, grown)
	}
	changed, _ := sickTask(t, "changed", old, 1000)
	record(t, store, "a", old, changed)
	before := d.count(t, "doctor_sections")
	prune(t, store, keeping("a", 5))
	if after := d.count(t, "doctor_sections"); before <= sections || after != sections {
		t.Errorf("%d sections, then %d, and %d after pruning", sections, before, after)
	}
	expectReport(t, store, id, want)
}

func sharedConfig(t *testing.T, d Database) {
	store, want := d.open(t), map[string]string{"job.name": "a"}
	for i := range 400 {
		want[fmt.Sprint("hoodie.option.", i)] = fmt.Sprint("<", i, ">")
	}
	for _, days := range []int{-10, -2} {
		job := execution.Job{StartTime: time.Now().AddDate(0, 0, days).UnixMilli(), Properties: want}
		run, err := store.Begin(t.Context(), history.Series{Job: "a"}, job)
		must(t, err)
		must(t, run.Finish(t.Context(), execution.Successful, nil))
	}
	if rows, sections := d.count(t, "gobblin_job_properties"), d.count(t, "doctor_sections"); rows != 2 || sections != 1 {
		t.Errorf("%d rows and %d sections", rows, sections)
	}
	prune(t, store, keeping("a", 5))
	if diff := cmp.Diff(want, runs(t, store, history.Query{})[0].Properties); diff != "" {
		t.Error(diff)
	}
	prune(t, store, keeping("a", 1))
	if d.count(t, "doctor_sections") != 0 {
		t.Error("the config outlives its runs")
	}
}

// sectionsUnderPruning has each run expire at once, so that its sections are removed while others want them.
func sectionsUnderPruning(t *testing.T, d Database) {
	old := time.Now().AddDate(0, 0, -10)
	with, want := sickTask(t, "same", old, 50)
	var group errgroup.Group
	for i := range 4 {
		store := d.open(t)
		group.Go(func() error {
			for range 5 {
				run, err := store.Begin(t.Context(), keeping(fmt.Sprint(i), 1), execution.Job{StartTime: old.UnixMilli()})
				if err != nil {
					return err
				}
				err = run.Add(t.Context(), 1, []history.Task{with})
				got, unread := store.Report(t.Context(), "task_"+strings.TrimPrefix(run.ID, "job_")+"_0")
				if err = errors.Join(err, unread, run.Finish(t.Context(), execution.Successful, nil), store.Prune(t.Context())); err != nil {
					return err
				}
				if !cmp.Equal(want.Data(), got.Data()) {
					return errors.New("a report came back changed")
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	if runs := d.count(t, "gobblin_job_executions"); runs != 0 {
		t.Errorf("%d runs are left", runs)
	}
}

func schema5(t *testing.T, d Database) {
	store, old := d.open(t), time.Now().AddDate(-3, 0, 0)
	nightly := history.Series{Job: "audit", Roots: []string{"/lake"}, Audience: "pager", Alerts: true}
	with, want := sickTask(t, "old", old, 50)
	id, _ := commit(t, store, nightly, old, with)
	var whole bytes.Buffer
	w := gzip.NewWriter(&whole)
	must(t, errors.Join(json.NewEncoder(w).Encode(want.Data()), w.Close()))
	for _, table := range []string{"doctor_configs", "doctor_report_sections", "doctor_sections", "doctor_retentions", "doctor_series"} {
		d.exec(t, `DROP TABLE `+table)
	}
	d.exec(t, `UPDATE doctor_reports SET report_gzip = ?`, whole.Bytes())
	d.exec(t, `UPDATE doctor_standings SET job_name = 'audit'`)
	for range 2 { // the second time as after a migration that was cut off
		d.exec(t, `DELETE FROM doctor_schema WHERE version > 5`)
		store = d.open(t)
	}

	byHand := history.Series{Job: "audit", Roots: nightly.Roots}
	for _, series := range []history.Series{byHand, nightly} {
		if _, before := commit(t, store, series, time.Now(), task("sales", "orders", time.Now(), "news")); before != "open" {
			t.Errorf("%+v is compared with %q", series, before)
		}
	}
	prune(t, store, byHand, keeping("audit", 1, "/lake/sales"))
	expectReport(t, store, id, want)
	prune(t, store, keeping("audit", 30, "/lake"))
	if len(runs(t, store, history.Query{JobID: id})) > 0 {
		t.Error("the job's own retention leaves the old run")
	}
}
