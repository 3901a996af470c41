package historytest

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/reporter/report"
)

func init() {
	register("catalog keeps what cannot be read", catalogUnreadable)
	register("catalog gives clashing names a suffix", catalogClashes)
	register("catalog shares a table between jobs", catalogShared)
	register("catalog survives a write that is cut off or fenced", catalogCutOff)
	register("catalog trends stay bounded", catalogTrends)
}

// catalogProcess is a process that writes the catalog. Its clock is that of the runs, and moves by a minute with each.
type catalogProcess struct {
	*catalog.Catalog
	t     *testing.T
	store *history.Store
	clock time.Time
}

func (d Database) catalogProcess(t *testing.T) *catalogProcess {
	k := &catalogProcess{t: t, store: d.open(t), clock: time.Now().AddDate(-2, 0, 0).Truncate(24 * time.Hour)}
	k.restart()
	return k
}

func (k *catalogProcess) restart() {
	var err error
	k.Catalog, err = catalog.Open(k.t.Context(), k.store)
	must(k.t, err)
}

// found is a table that calls itself as its folder does, with a warning for each id.
func found(at string, ids ...string) ranking.Table {
	t := ranking.Table{Path: at, Name: path.Base(at), Status: report.StatusHealthy, Complete: true, Files: new(int64(3)), Bytes: new(int64(9))}
	t.Rows = &report.Rows{Count: 27, Exact: true}
	for _, id := range ids {
		t.Status, t.Findings = report.StatusWarning, append(t.Findings, ranking.Finding{ID: id, Severity: report.SeverityWarning})
	}
	return t
}

func unreadable(at string) ranking.Table {
	return ranking.Table{Path: at, Status: ranking.StatusError, Error: "access is denied"}
}

// record puts a run's tasks into the history.
func (k *catalogProcess) record(job string, whole bool, tables ...ranking.Table) catalog.Run {
	k.clock = k.clock.Add(time.Minute)
	tasks := make([]history.Task, len(tables))
	for i, t := range tables {
		tasks[i] = task(t.Database, t.Name, k.clock)
		tasks[i].Properties[execution.PropertyPath] = t.Path
	}
	run := begin(k.t, k.store, job, k.clock, tasks...)
	must(k.t, run.Finish(k.t.Context(), execution.Successful, nil))
	return catalog.Run{Job: job, JobID: run.ID, Tables: tables, Whole: whole}
}

func (k *catalogProcess) run(job string, tables ...ranking.Table) {
	k.t.Helper()
	must(k.t, k.Apply(k.t.Context(), k.store, k.record(job, true, tables...)))
}

// expect takes each table as its name, path, status and findings.
func (k *catalogProcess) expect(want ...string) {
	k.t.Helper()
	var got []string
	for _, e := range k.Snapshot().ByName() {
		words := []string{e.FQTN, e.Latest.Path, string(e.Latest.Status)}
		for _, f := range e.Table().Findings {
			words = append(words, f.ID)
		}
		got = append(got, strings.Join(words, " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		k.t.Errorf("the catalog (-want +got):\n%s", diff)
	}
}

func catalogUnreadable(t *testing.T, d Database) {
	k, orders := d.catalogProcess(t), found("/lake/a/folder", "small-files")
	orders.Database, orders.Name = "sales", "orders"
	k.run("j", orders, found("/lake/a/t"), found("/lake/ab/u"))
	read := k.Snapshot().Find("sales.orders").ReportTask

	k.run("j", unreadable("/lake/a"), unreadable("/lake/new"))
	k.expect("default.new /lake/new error", "default.t /lake/a/t error", "sales.orders /lake/a/folder error small-files")
	if e := k.Snapshot().Find("sales.orders"); e.ReportTask != read || read == "" ||
		e.Latest.Error != "the folder /lake/a cannot be read: access is denied" {
		t.Errorf("the table has the report of %q and the error %q, want that of %q and its folder's", e.ReportTask, e.Latest.Error, read)
	}

	k.run("j", unreadable("/lake/a/folder"), found("/lake/new/v"))
	k.expect("default.v /lake/new/v healthy", "sales.orders /lake/a/folder error small-files")
	k.run("j", unreadable("/"))
	k.expect("default.v /lake/new/v error", "sales.orders /lake/a/folder error small-files")

	must(t, k.Apply(t.Context(), k.store, k.record("j", false, orders)))
	k.expect("default.v /lake/new/v error", "sales.orders /lake/a/folder warning small-files")
}

func catalogClashes(t *testing.T, d Database) {
	k := d.catalogProcess(t)
	k.run("j", found("/c/t"), unreadable("/a/t"), found("/b/t"))
	a, c := "default.t_30b0c2 /a/t ", "default.t_3084fa /c/t "
	k.expect("default.t /b/t healthy", c+"healthy", a+"error")

	k.restart()
	k.run("j", found("/a/t"), found("/c/t")) // a name that is freed goes to no table that has one
	k.expect(c+"healthy", a+"healthy")

	dotted, other := found("/x"), found("/y")
	dotted.Database, dotted.Name, other.Database, other.Name = "a.b", "c", "a", "b.c"
	k.run("j", dotted, other, found("/moved/t"))
	k.expect("a.b.c_3c46b5 /y healthy", "a.b.c /x healthy", "default.t /moved/t healthy")
}

func catalogShared(t *testing.T, d Database) {
	k := d.catalogProcess(t)
	slow := k.record("slow", true, found("/t", "old-news"), found("/u"))
	k.run("quick", found("/t"))
	must(t, k.Apply(t.Context(), k.store, slow))
	k.expect("default.t /t healthy", "default.u /u healthy")

	before := k.Snapshot().Version
	k.run("quick")
	k.run("slow", found("/t"), found("/u"))
	if u := k.Snapshot().Since(before); u.Version != before || len(u.Updated)+len(u.Deleted) > 0 {
		t.Errorf("runs that found nothing new gave %+v after version %d", u, before)
	}

	k.run("quick", found("/t"))
	must(t, k.Keep(t.Context(), k.store, []string{"quick"}))
	k.expect("default.t /t healthy")
	if u := k.Snapshot().Since(before); !slices.Equal(u.Deleted, []string{"TABLE:default.u"}) || len(u.Updated) > 0 {
		t.Errorf("without its job, the updates are %+v", u)
	}
}

func catalogCutOff(t *testing.T, d Database) {
	k, tables := d.catalogProcess(t), make([]ranking.Table, 450)
	for i := range tables {
		tables[i] = found(fmt.Sprint("/lake/", i, "/t"))
	}
	run := k.record("j", true, tables...)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		k.Wait(ctx, 0)
		cancel()
	}()
	_ = k.Apply(ctx, k.store, run) // it may get further than its first write, or to its end
	early := k.Snapshot().Since(0)
	k.restart()
	must(t, k.Apply(t.Context(), k.store, run))
	if late := k.Snapshot().Since(early.Version); early.Version == 0 || len(early.Updated)+len(late.Updated) != len(tables) ||
		late.Version != int64(len(tables)) {
		t.Errorf("%d tables came before the cut, and %d after it, up to version %d", len(early.Updated), len(late.Updated), late.Version)
	}
	if trend, err := k.store.Trend(t.Context(), tables[0].Path); err != nil || len(trend) != 1 {
		t.Errorf("one run applied twice gave the trend %v, %v", trend, err)
	}

	err := k.store.WriteCatalog(t.Context(), history.CatalogHead{}, history.CatalogHead{ID: "x", Revision: 1}, history.CatalogWrite{})
	if !errors.Is(err, history.ErrCatalogMoved) {
		t.Errorf("a write from an old revision gave %v", err)
	}

	d.exec(t, `DELETE FROM doctor_catalog`)
	d.exec(t, `UPDATE doctor_catalog_head SET catalog_id = '', revision = 0`)
	must(t, k.Refresh(t.Context()))
	k.expect()
}

func catalogTrends(t *testing.T, d Database) {
	k := d.catalogProcess(t)
	k.run("j", found("/t", "small-files"), found("/gone"))
	k.run("j", unreadable("/t"))
	trend, err := k.store.Trend(t.Context(), "/t")
	must(t, err)
	if diff := cmp.Diff([]ranking.Point{
		{
			Time: k.clock.Add(-time.Minute), Status: report.StatusWarning, Warning: 1, Files: new(int64(3)), Bytes: new(int64(9)),
			Rows: &report.Rows{Count: 27, Exact: true},
		},
		{Time: k.clock, Status: ranking.StatusError, Warning: 1},
	}, trend); diff != "" {
		t.Errorf("the trend (-want +got):\n%s", diff)
	}
	if n := d.count(t, "doctor_trends"); n != 3 {
		t.Errorf("%d points are kept, want two runs and a day of the table that is left", n)
	}

	var write history.CatalogWrite
	const perDay = 4
	for i := range perDay * 500 {
		at := k.clock.Add(time.Duration(i) * 24 * time.Hour / perDay)
		write.Points = append(write.Points, history.Point{Path: "/busy", Number: int64(i), Point: ranking.Point{Time: at, Warning: i}})
	}
	head, _, _, err := k.store.ReadCatalog(t.Context(), history.CatalogHead{})
	must(t, err)
	must(t, k.store.WriteCatalog(t.Context(), head, history.CatalogHead{ID: head.ID, Revision: head.Revision + 1}, write))
	trend, err = k.store.Trend(t.Context(), "/busy")
	must(t, err)
	var got, want []int
	for _, p := range trend {
		got = append(got, p.Warning)
	}
	for i := perDay * (500 - history.TrendDays); i < perDay*500; i++ {
		if i%perDay == perDay-1 || i >= perDay*500-history.TrendRuns {
			want = append(want, i)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the trend has the runs %v, want %v", got, want)
	}
}
