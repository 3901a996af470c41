package cli_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// recordedApp unpacks an application that real Spark ran, and serves what its UI answered.
func recordedApp(t *testing.T, name string) (dir, ui string) {
	t.Helper()
	dir = fixture.Unzip(t, fixture.Root("testdata", "spark", name+".zip"))
	return dir, engineAt(t, func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, "rest", r.URL.Path+".json"))
	})
}

// recordedFlink serves what a real Flink answered about jobs that write orders and payments.
func recordedFlink(t *testing.T) string {
	t.Helper()
	var replies map[string]json.RawMessage
	data, err := os.ReadFile(fixture.Root("testdata", "flink", "1.20.0.json"))
	if err == nil {
		err = json.Unmarshal(data, &replies)
	}
	if err != nil {
		t.Fatal(err)
	}
	return engineAt(t, func(w http.ResponseWriter, r *http.Request) {
		if replies[r.URL.Path] == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(replies[r.URL.Path])
	})
}

func engineAt(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func verdicts(r *report.Report) (all []string) {
	for _, f := range r.Findings {
		if f.Severity != report.SeverityInfo {
			all = append(all, f.ID+" "+string(f.Severity))
		}
	}
	return all
}

func TestAFailedWriteFromEverySource(t *testing.T) {
	for _, release := range []string{"0.15.0", "1.2.0"} {
		dir, ui := recordedApp(t, "failed_write_"+release)
		events, log := filepath.Join(dir, "eventlog"), filepath.Join(dir, "driver.log")
		for _, flags := range [][]string{{"--event-log", events}, {"--spark", ui}, {"--logs", log}, {"--event-log", events, "--logs", log}} {
			r := reportOn(t, filepath.Join(dir, "refunds"), flags...)
			f, pending := alarms(r)["write-failed"], r.MetaInfo.Actions[2].Instant
			if f.Severity != report.SeverityCritical || f.Subject != pending ||
				f.Evidence["exception"] != "org.apache.spark.SparkNumberFormatException" {
				t.Errorf("%s %v: %+v, want the failure of %s", release, flags, f, pending)
			}
			if !r.Complete || !strings.HasPrefix(r.Name, "refunds_"+release+"_") {
				t.Errorf("%s %v: named %s, with problems %v", release, flags, r.Name, r.Collection.Problems)
			}
			if len(flags) > 2 && f.Evidence["failures"] != 2.0 {
				t.Errorf("%s: two writes failed, and the log makes that %v", release, f.Evidence["failures"])
			}
		}
	}
}

func TestOnlyThisTablesWorkCounts(t *testing.T) {
	for name, tables := range map[string]map[string]int{
		"two_tables_0.15.0": {"orders": 2, "payments": 2, "rates": 0}, "two_tables_1.2.0": {"orders": 2, "payments": 2, "rates": 0},
		"streaming_0.15.0": {"clicks": 2}, // each commit took about a second, and a zip rounds file times down by up to two
	} {
		dir, ui := recordedApp(t, name)
		for table, commits := range tables {
			logged := reportOn(t, filepath.Join(dir, table), "--event-log", filepath.Join(dir, "eventlog"))
			e, live := logged.EngineInfo, reportOn(t, filepath.Join(dir, table), "--spark", ui).EngineInfo
			if len(e.Commits) != commits || (len(e.Phases) > 0) != (commits > 0) || len(verdicts(logged)) > 0 ||
				notChecked(logged, "write-failed") != (commits == 0) {
				t.Errorf("%s/%s: %d commits, %d phases, findings %v", name, table, len(e.Commits), len(e.Phases), verdicts(logged))
			}
			for _, c := range e.Commits {
				if c.BytesWritten == nil || *c.BytesWritten == 0 {
					t.Errorf("%s/%s: %s wrote no bytes", name, table, c.Instant)
				}
			}
			if !reflect.DeepEqual([]any{e.Phases, e.Commits, e.Owners}, []any{live.Phases, live.Commits, live.Owners}) {
				t.Errorf("%s/%s: the event log gives %+v, and the UI %+v", name, table, e.Commits, live.Commits)
			}
		}
	}
}

// One application wrote the three tables. They are small, and were recorded without their data files.
func TestRealSkewSpillAndMemoryLoss(t *testing.T) {
	const skew, spill, memory = "task-skew", "parallelism-too-low", "executor-memory-pressure"
	dir, ui := recordedApp(t, "strained")
	lowered := []string{"--threshold", skew + ".task_duration=1s", "--threshold", spill + ".duration=1s", "--threshold", spill + ".spill=1MB"}
	for _, c := range []struct {
		table     string
		flags     []string
		id, words string
	}{
		{"hot_key", nil, "", ""},
		{"spilled", nil, "", ""},
		{"hot_key", lowered, skew, "The data is uneven"},
		{"spilled", lowered, spill, "tasks that spilled"},
		{"spilled", []string{"--threshold", memory + ".stage_duration=1s", "--threshold", memory + ".gc_share=3%"}, memory, "garbage collection"},
		{"documents", nil, memory, "ran out of heap in the write phase. That cost 1 executor and 1 task"},
	} {
		for _, source := range [][]string{{"--event-log", filepath.Join(dir, "eventlog")}, {"--spark", ui}} {
			found := alarms(reportOn(t, filepath.Join(dir, c.table), slices.Concat(source, c.flags, []string{"--data-info=false"})...))
			for _, id := range []string{skew, spill, memory} {
				if f, fired := found[id]; fired != (id == c.id) || fired && !strings.Contains(f.Summary, c.words) {
					t.Errorf("%s with %s %v: %s says %q", c.table, source[0], c.flags, id, f.Summary)
				}
			}
			if cause := found["write-failed"].CausedBy; (cause != nil && *cause == memory) != (c.table == "documents") {
				t.Errorf("%s with %s: %+v", c.table, source[0], found["write-failed"])
			}
		}
	}
}

// engineFigures is what a report says of the engine, less names and messages.
func engineFigures(r *report.Report) []any {
	e := r.EngineInfo
	figures := []any{
		verdicts(r), r.NotChecked, r.Table.HudiVersion, e.Engine, e.MatchedBy, e.HudiJars, e.Gaps, e.Phases, e.Commits, e.Owners, e.Flink,
	}
	for _, row := range e.Runtime {
		figures = append(figures, row.Status, row.Owner, row.Stage, row.Vertex)
	}
	for _, f := range e.Failures {
		root := f.Chain[len(f.Chain)-1]
		f.Chain = nil
		figures = append(figures, f, root.Class, root.Frames)
	}
	return figures
}

// manyStages is a log with more stages than one file of a bundle takes.
func manyStages(t *testing.T) string {
	var log strings.Builder
	for id := range 2100 {
		fmt.Fprintf(&log,
			`{"Event":"SparkListenerStageSubmitted","Stage Info":{"Stage ID":%d,"Stage Name":"count at refunds.py:1","Number of Tasks":%[1]d}}`+
				"\n", id)
	}
	return write(t, filepath.Join(t.TempDir(), "local-1"), log.String())
}

func TestABundleCarriesTheEngineMasked(t *testing.T) {
	failed, ui := recordedApp(t, "failed_write_1.2.0")
	two, _ := recordedApp(t, "two_tables_0.15.0")
	refunds, orders := filepath.Join(failed, "refunds"), filepath.Join(two, "orders")
	for source, args := range map[string][]string{
		"event log":   {refunds, "--event-log", filepath.Join(failed, "eventlog")},
		"UI":          {refunds, "--spark", ui},
		"logs":        {refunds, "--logs", filepath.Join(failed, "driver.log")},
		"two tables":  {orders, "--event-log", filepath.Join(two, "eventlog")},
		"many stages": {refunds, "--event-log", manyStages(t)},
		"Flink":       {orders, "--flink", recordedFlink(t), "--flink-job", "ingest-orders"},
	} {
		t.Run(source, func(t *testing.T) {
			out := t.TempDir()
			made := succeed(t, slices.Concat([]string{"report", "--format", "json", "--out", out}, args)...)
			page, _ := os.ReadFile(newestMatch(t, out, "*.html"))
			if strings.Contains(made.stdout+made.stderr+string(page), "CNRY") {
				t.Error("the report holds a planted secret or value")
			}
			bundle := strings.TrimSuffix(newestMatch(t, out, "*.html"), ".html") + ".zip"
			for name, content := range zipped(t, bundle) {
				for _, word := range []string{"CNRY", "refunds", "orders", "payments", "nightly-load", "/tmp/etl", "order_id", "emea"} {
					if strings.Contains(name+content, word) {
						t.Errorf("the bundle's %s holds %q", name, word)
					}
				}
			}
			want, got := engineFigures(parseReport(t, made.stdout)), engineFigures(reportOn(t, bundle))
			if len(got) != len(want) {
				t.Fatalf("the bundle gives %d figures, want %d", len(got), len(want))
			}
			for i := range want {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Errorf("the bundle gives %+v, want %+v", got[i], want[i])
				}
			}
		})
	}
}

func zipped(t *testing.T, path string) map[string]string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	files := map[string]string{}
	for _, f := range archive.File {
		if !f.FileInfo().IsDir() {
			content, err := fs.ReadFile(archive, f.Name)
			if err != nil {
				t.Fatal(err)
			}
			files[f.Name] = string(content)
		}
	}
	return files
}

func TestFlinkFindings(t *testing.T) {
	dir, _ := recordedApp(t, "two_tables_1.2.0")
	address := recordedFlink(t)
	for _, c := range []struct {
		table, job string
		want       []string
	}{
		{"orders", "ingest-orders", []string{"flink-back-pressure warning", "flink-checkpoints-failing critical"}},
		{"payments", "ingest-payments", []string{"flink-checkpoints-failing critical", "flink-back-pressure warning"}},
		{"rates", "ingest-orders", nil},
	} {
		r := reportOn(t, filepath.Join(dir, c.table), "--flink", address, "--flink-job", c.job)
		if !slices.Equal(verdicts(r), c.want) || notChecked(r, "flink-back-pressure") != (c.want == nil) {
			t.Errorf("%s with %s: %v, want %v", c.table, c.job, verdicts(r), c.want)
		}
	}
}

func TestAnEngineInTroubleCostsOnlyItsSection(t *testing.T) {
	dir, _ := recordedApp(t, "two_tables_1.2.0")
	table := filepath.Join(dir, "orders")
	want := reportOn(t, table).DataInfo.Live
	answers := func(status int, body string) string {
		return engineAt(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}
	hung := engineAt(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	dropping := engineAt(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for name, c := range map[string]struct {
		flags  []string
		reason string
	}{
		"hung":       {[]string{"--spark", hung, "--timeout", "6s"}, "time ran out"},
		"hung Flink": {[]string{"--flink", hung, "--timeout", "6s"}, "time ran out"},
		"starting": {
			[]string{"--spark", answers(200, "Spark is starting up. Please wait a while until it's ready."), "--timeout", "6s"}, "still starting",
		},
		"dying":         {[]string{"--spark", dropping}, "cut off"},
		"a login page":  {[]string{"--spark", answers(200, "<html>CNRY")}, "web page"},
		"Flink's page":  {[]string{"--flink", answers(200, "<html>CNRY")}, "web page"},
		"locked":        {[]string{"--spark", answers(401, "CNRY")}, "HUDI_DOCTOR_SPARK_TOKEN"},
		"two jobs":      {[]string{"--flink", recordedFlink(t)}, "--flink-job"},
		"no event log":  {[]string{"--event-log", filepath.Join(dir, "absent")}, "no Spark event log"},
		"the wrong log": {[]string{"--event-log", write(t, filepath.Join(t.TempDir(), "stderr"), "26/01/02 03:04:05 INFO A: CNRY\n")}, "--logs"},
		"no logs":       {[]string{"--logs", filepath.Join(dir, "absent")}, "no log file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := run(t, slices.Concat([]string{"report", table, "--no-save", "--format", "json", "--fail-on", "warning"}, c.flags)...)
			r := parseReport(t, o.stdout)
			problems := r.Collection.Problems
			if len(problems) != 1 || !strings.Contains(problems[0].Reason, c.reason) || strings.Contains(o.stdout, "CNRY") {
				t.Errorf("the problems are %+v, want one about %q", problems, c.reason)
			}
			if o.code != 4 || r.EngineInfo != nil || r.DataInfo == nil || r.DataInfo.Live != want || !notChecked(r, "write-failed") {
				t.Errorf("exit %d, engine %v, data %+v", o.code, r.EngineInfo, r.DataInfo)
			}
		})
	}
}
