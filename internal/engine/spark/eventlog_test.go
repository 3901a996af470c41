package spark

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/testutil/fixture"
)

var codecs = []string{"lz4", "snappy", "lzf", "zstd"}

func plainLog(t testing.TB, name string) string {
	t.Helper()
	text, release, err := decompress(bytes.NewReader(onlyFile(t, recorded(t, name), "eventlog", "*")))
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	return string(must(io.ReadAll(text))(t))
}

func TestEventLogEqualsREST(t *testing.T) {
	names := append([]string{"rolling", "strained"}, codecs...)
	for _, version := range hudiVersions {
		names = append(names, "two_tables_"+version, "failed_write_"+version, "streaming_"+version)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			dir := recorded(t, name)
			log, rest := readLog(t, dir, "eventlog"), readREST(t, dir)
			wantGaps(t, log)
			wantGaps(t, rest, facts.GapInProgress)
			if len(log.Stages) < 5 {
				t.Fatalf("only %d stages", len(log.Stages))
			}
			// The API has no root execution and no message for a failed one, and it gives a driver's times as those of its process.
			if diff := cmp.Diff(rest, log,
				cmpopts.IgnoreFields(facts.Engine{}, "Gaps", "Failures", "Application.End"),
				cmpopts.IgnoreFields(facts.SparkJob{}, "ExecutionID"),
				cmpopts.IgnoreFields(facts.SparkExecutor{}, "PeakHeapMemory", "TotalGCTime", "TotalDuration"),
				cmpopts.EquateEmpty(),
			); diff != "" {
				t.Error(diff)
			}
			ofTasks := func(e *facts.Engine) []facts.Failure {
				return slices.DeleteFunc(e.Failures, func(f facts.Failure) bool { return f.Origin != facts.OriginTask })
			}
			if diff := cmp.Diff(ofTasks(rest), ofTasks(log)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// wantTotals compares with a case of the corpus, which Spark's History Server gave.
func wantTotals(t *testing.T, e *facts.Engine, want map[string]any) {
	t.Helper()
	got := map[string]any{"app_id": e.Application.ID, "app_name": e.Application.Name, "hudi": e.HudiVersion}
	states := map[string]any{}
	var stages []map[string]any
	must(0, json.Unmarshal(must(json.Marshal(e.Stages))(t), &stages))(t)
	for _, field := range []string{
		"executorRunTime", "inputBytes", "shuffleReadBytes", "shuffleWriteBytes", "diskBytesSpilled", "numFailedTasks",
	} {
		sum := 0.0
		clear(states)
		for _, s := range stages {
			if state := s["status"].(string); state == facts.SparkComplete || state == facts.SparkFailed {
				count, _ := states[state].(float64)
				sum, states[state] = sum+s[field].(float64), count+1
			}
		}
		got[field], got["stages"] = sum, states
	}
	for field, value := range got {
		if want[field] != nil && !cmp.Equal(value, want[field]) {
			t.Errorf("%s is %v, want %v", field, value, want[field])
		}
	}
}

func TestCorpus(t *testing.T) {
	corpus, ok := fixture.Corpus()
	if !ok {
		t.Skip("the public corpus is not beside the checkout")
	}
	var logs, jobs map[string]map[string]any
	must(0, json.Unmarshal(onlyFile(t, corpus, "spark", "expected.json"), &logs))(t)
	must(0, json.Unmarshal(onlyFile(t, corpus, "jobs", "labels.json"), &jobs))(t)
	folders := map[string]string{}
	for name, want := range logs {
		archive, log, _ := strings.Cut(name, "/")
		if folders[archive] == "" {
			folders[archive] = fixture.Unzip(t, filepath.Join(corpus, "spark", archive+".zip"))
		}
		t.Run(name, func(t *testing.T) { wantTotals(t, readLog(t, folders[archive], log), want) })
	}
	for name, want := range jobs {
		t.Run(name, func(t *testing.T) {
			dir := fixture.Unzip(t, filepath.Join(corpus, "jobs", name+".zip"))
			for _, e := range []*facts.Engine{readLog(t, dir, want["event_log"].(string)), readREST(t, dir)} {
				wantTotals(t, e, want)
				e = attribution.Join(e, tableAt(t, dir, "table"))
				wantWritersInWritePhases(t, e, dir, "table")
				if len(e.Table.Owners) != 1 || len(failedWrites(e)) != len(want["must"].([]any)) {
					t.Errorf("owners %+v, failed writes %+v", e.Table.Owners, failedWrites(e))
				}
			}
		})
	}
}

func TestSameLogInOtherForms(t *testing.T) {
	plain := plainLog(t, "two_tables_1.2.0") // several chunks long
	want := readLog(t, folderOf(t, map[string]string{"log": plain}), "log")
	zipped := func(text string) string {
		var out bytes.Buffer
		w := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))(t)
		must(io.WriteString(w, text))(t)
		must(0, w.Close())(t)
		return out.String()
	}
	var sorted strings.Builder
	for line := range strings.Lines(plain) {
		var e map[string]json.RawMessage
		must(0, json.Unmarshal([]byte(line), &e))(t)
		sorted.WriteString(strings.ReplaceAll(string(must(json.MarshalIndent(e, "", ""))(t)), "\n", " ") + "\n")
	}
	half := strings.LastIndexByte(plain[:len(plain)/2], '\n') + 1
	for name, files := range map[string]map[string]string{
		"gzip":                {"log.gz": zipped(plain)},
		"zstd then gzip":      {"log.zstd.gz": zipped(string(onlyFile(t, recorded(t, "two_tables_1.2.0"), "eventlog", "*")))},
		"BOM and CRLF":        {"log.txt": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + "\r\n"},
		"UTF-16":              {"log.txt": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain))(t)},
		"no last line end":    {"log": strings.TrimSpace(plain)},
		"sorted, with spaces": {"log": sorted.String()},
		"among other files":   {"log": plain, "README": "notes", ".log.crc": "x", "driver.log": "26/01/02 03:04:05 INFO x"},
		"Databricks":          {"eventlog-2026-01-02--03-00.gz": zipped(plain[:half]), "eventlog": plain[half:]},
	} {
		if diff := cmp.Diff(want, readLog(t, folderOf(t, files), "")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRollingLog(t *testing.T) {
	dir := recorded(t, "rolling")
	want := readLog(t, dir, "eventlog")
	if diff := cmp.Diff(want, readLog(t, dir, "download.zip")); diff != "" {
		t.Error(diff)
	}
	parts := must(filepath.Glob(filepath.Join(dir, "eventlog", "*", "events_*")))(t)
	must(0, os.Remove(parts[1]))(t)
	wantGaps(t, readLog(t, dir, "eventlog"), facts.GapUnread)
	for _, part := range parts[2:] { // with the first alone, no number is missing
		must(0, os.Remove(part))(t)
	}
	wantGaps(t, readLog(t, dir, "eventlog"), facts.GapUnread)

	compacted := readLog(t, recorded(t, "compacted"), "eventlog")
	wantGaps(t, compacted, facts.GapCompacted)
	if len(compacted.Jobs) >= len(want.Jobs) || compacted.Application != want.Application {
		t.Errorf("compacted: %d jobs of %+v", len(compacted.Jobs), compacted.Application)
	}
}

func TestRollingPartsSortAsNumbers(t *testing.T) {
	files := map[string]string{"eventlog_v2_a/appstatus_a.inprogress": ""}
	for n := 1; n <= 11; n++ {
		files[fmt.Sprintf("eventlog_v2_a/events_%d_a", n)] = started(fmt.Sprint("part", n), "")
	}
	e := readLog(t, folderOf(t, files), "")
	wantGaps(t, e, facts.GapInProgress)
	if e.Application.ID != "part11" {
		t.Errorf("read %s last", e.Application.ID)
	}
}

func TestCutOffAndDamaged(t *testing.T) {
	for _, codec := range append(codecs, "plain") {
		var log string
		if codec == "plain" {
			log = plainLog(t, "zstd")
		} else {
			log = string(onlyFile(t, recorded(t, codec), "eventlog", "*"))
		}
		cut := log[:len(log)*9/10]
		damaged := cut + strings.Repeat("\xff", 200) + "\n" + log[len(cut)+201:]
		for _, c := range []struct {
			name, content string
			want          facts.EngineGapKind
		}{{"a.inprogress", cut, facts.GapInProgress}, {"a", cut, facts.GapDamaged}, {"a", damaged, facts.GapDamaged}} {
			t.Run(codec+"/"+c.name, func(t *testing.T) {
				e := readLog(t, folderOf(t, map[string]string{c.name: c.content}), c.name)
				wantGaps(t, e, c.want)
				if len(e.Stages) == 0 {
					t.Error("the stages before the damage were lost")
				}
			})
		}
	}
}

func started(id, attempt string) string {
	return fmt.Sprintf(`{"Event":"SparkListenerApplicationStart","App ID":%q,"App Attempt ID":%q,"Timestamp":1}`+"\n", id, attempt)
}

func TestChoosingALog(t *testing.T) {
	const yarn = "application_17_0001"
	attempts := map[string]string{yarn + "_2.inprogress": started(yarn, "2"), yarn + "_10": started(yarn, "10")}
	several := map[string]string{
		yarn + "_2": started(yarn, "2"), "local-5": started("local-5", ""), "eventlog_v2_spark-ab/events_1_spark-ab": started("spark-ab", ""),
	}
	for _, c := range []struct {
		files     map[string]string
		app, want string
	}{
		{attempts, "", yarn + "/10"},
		{attempts, yarn + "/2", yarn + "/2"},
		{attempts, yarn + "/3", "no application there has that id"},
		{attempts, "other", "no application there has that id; choose with --app: " + yarn},
		{several, "", "there are 3 applications; choose with --app: spark-ab, local-5, " + yarn},
		{several, " local-5 ", "local-5/"},
		{several, "spark-ab", "spark-ab/"},
		{several, yarn, yarn + "/2"},
		{map[string]string{"renamed": started("local-5", "")}, "local-5", "local-5/"},
		{nil, "", "there is no Spark event log there"},
		{map[string]string{"driver.log": "26/01/02 03:04:05 INFO x\n"}, "", "is not a Spark event log"},
		{map[string]string{"a.zstd.inprogress": ""}, "", "still empty"},
	} {
		e, err := ReadEventLog(t.Context(), disk.NewStore(folderOf(t, c.files)), "", c.app)
		got := fmt.Sprint(err)
		if err == nil {
			got = e.Application.ID + "/" + e.Application.AttemptID
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("app %q: got %q, want %q", c.app, got, c.want)
		}
	}
	emptyZip := "PK\x05\x06" + strings.Repeat("\x00", 18)
	download := disk.NewStore(folderOf(t, map[string]string{"z": emptyZip}))
	if _, err := ReadEventLog(t.Context(), download, "z", ""); !strings.Contains(fmt.Sprint(err), "live Spark UI") {
		t.Errorf("an empty zip: %v", err)
	}
}

func TestLimits(t *testing.T) {
	padded := func(n int) string {
		return `{"Event":"SparkListenerApplicationEnd","Timestamp":5,"x":"` + strings.Repeat("x", n) + "\"}\n"
	}
	deep := `{"Event":"SparkListenerJobEnd","x":` + strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6) + "}\n"
	r := newReplay()
	log := started("a", "") + padded(9*chunkSize) + deep + padded(3*chunkSize) + started("b", "") + padded(5*chunkSize)
	must(0, r.readLines(t.Context(), strings.NewReader(log), 4*chunkSize))(t)
	if want := map[safe.Text]int{lineTooLong: 2, lineTooDeep: 1}; r.events != 3 || !cmp.Equal(r.badLines, want) {
		t.Errorf("%d events, bad lines %v", r.events, r.badLines)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := newReplay().readLines(ctx, strings.NewReader(log), chunkSize); err == nil {
		t.Error("read on after the context ended")
	}
}

func TestExecutorsAndSpeculation(t *testing.T) {
	var log strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&log, `{"Event":"SparkListener`+format+"}\n", args...) }
	for id := range 3 {
		line(`ExecutorAdded","Timestamp":10,"Executor ID":"%d","Executor Info":{"Host":"h","Total Cores":4}`, id)
	}
	line(`ExecutorRemoved","Timestamp":20,"Executor ID":"0","Removed Reason":"Executor killed by driver."`)
	line(`StageSubmitted","Stage Info":{"Stage ID":0,"Stage Attempt ID":0,"Submission Time":30}`)
	const lost = "Container killed by YARN for exceeding physical memory limits. Exit code is 137"
	for range 3 {
		line(`TaskEnd","Stage ID":0,"Task End Reason":{"Reason":"ExecutorLostFailure","Executor ID":"1","Loss Reason":%q},"Task `+
			`Info":{"Executor ID":"1"}`, lost)
	}
	line(`ExecutorRemoved","Timestamp":40,"Executor ID":"1","Removed Reason":%q`, lost)
	line(`TaskEnd","Stage ID":0,"Task End Reason":{"Reason":"TaskKilled"},"Task Info":{"Executor ID":"2","Speculative":true}`)
	e := readLog(t, folderOf(t, map[string]string{"a": log.String()}), "a")
	if x := e.Executors; x[0].Removal != facts.FailureReleased || x[1].Removal != facts.FailureContainer || x[1].ExitCode != 137 ||
		x[2].Removal != "" {
		t.Errorf("executors %+v", x)
	}
	if s := e.Stages[0]; s.Cores != 8 || s.NumFailedTasks != 3 || s.NumKilledTasks != 1 || s.NumSpeculativeTasks != 1 {
		t.Errorf("stage %+v", s)
	}
	if f := e.Failures; len(f) != 1 || f[0].Count != 3 || f[0].Kind != facts.FailureContainer {
		t.Errorf("failures %+v", f)
	}
}

func FuzzDecompress(f *testing.F) {
	for _, codec := range codecs {
		f.Add(onlyFile(f, recorded(f, codec), "eventlog", "*")[:600])
	}
	f.Add([]byte("ZV\x00\x00\x02hiZV\x01\x00\x05\x00\x0a\x00a\xe0\x00\x00"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		if text, release, err := decompress(bytes.NewReader(data)); err == nil {
			_, _ = io.CopyN(io.Discard, text, 1<<20)
			release()
		}
	})
}

func FuzzEvents(f *testing.F) {
	seen := map[string]bool{}
	for line := range strings.Lines(plainLog(f, "failed_write_1.2.0")) {
		if name, _, _ := strings.Cut(line, ","); !seen[name] && len(line) < 20_000 {
			seen[name] = true
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, log string) {
		r := newReplay()
		for line := range strings.Lines(log) {
			if apply := decodeLine(line); apply != nil {
				apply(r)
			}
		}
		must(json.Marshal(attribution.Join(r.finish(), attribution.Table{Name: "refunds"})))(t)
	})
}

// BenchmarkEventLog reads a real Hudi job's log. Its MB/s are of plain text.
func BenchmarkEventLog(b *testing.B) {
	log := strings.Repeat(plainLog(b, "two_tables_1.2.0"), 20)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		r := newReplay()
		must(0, r.readLines(b.Context(), strings.NewReader(log), len(log)))(b)
		r.finish()
	}
}
