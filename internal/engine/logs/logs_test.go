package logs

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/testutil/fixture"
)

func scan(t *testing.T, log string) []facts.Failure {
	t.Helper()
	s := newScanner()
	if err := scanLog(t.Context(), strings.NewReader(log), s); err != nil {
		t.Fatal(err)
	}
	return s.found.List()
}

func eachLine(text string, change func(string) string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(change(line))
	}
	return out.String()
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestLayouts(t *testing.T) {
	_, java, _ := strings.Cut(py4jTrace, "\n: ")
	log4j := "26/01/02 03:04:04 INFO A: fine\n26/01/02 03:04:05 ERROR B: failed\n" + java + "26/01/02 03:04:06 INFO A: fine\n"
	python := "26/01/02 03:04:05 INFO A: fine\nTraceback (most recent call last):\n  File \"/job.py\", line 1, in <module>\n    save()\n" +
		py4jTrace
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log4j)
	if got := scan(t, wide); len(got) != 1 || !slices.Equal(classes(got[0]), py4jChain) {
		t.Errorf("as PowerShell redirects it: %+v", got)
	}
	for name, log := range map[string]string{
		"Spark":        log4j,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(log4j, "\n", "\r\n"),
		"Flink":        "2026-01-02 03:04:05,000 WARN  org.apache.flink.Task [] - failed\n" + java,
		"with a zone":  "[2026-01-02T05:04:05.000+02:00] ERROR failed: " + java,
		"colours":      "\x1b[31m26/01/02 03:04:05 ERROR\x1b[0m B: failed\n" + java,
		"uncaught":     "26/01/02 03:04:05 INFO A: fine\nException in thread \"main\" " + java,
		"Python":       python,
		"YARN":         "Container: container_1 on h\nLogType:stderr\nLog Contents:\n" + log4j + "End of LogType:stderr\n",
		"kubectl":      eachLine(log4j, func(l string) string { return "2026-01-02T03:04:05.000000000Z " + l }),
		"Airflow":      eachLine(python, func(l string) string { return "[2026-01-02T03:04:05.000+0000] {spark_submit.py:495} INFO - " + l }),
		"Docker":       eachLine(log4j, func(l string) string { return `{"log":` + quote(l) + `,"time":"2026-01-02T03:04:05Z"}` + "\n" }),
		"Logstash":     `{"@timestamp":"2026-01-02T03:04:05Z","level":"ERROR","message":"failed","stack_trace":` + quote(java) + "}\n",
		"truncated":    strings.Repeat("\x00", 9999) + log4j,
		"a long line":  strings.Repeat("x", 3*maxLine) + "\n" + log4j,
	} {
		got := scan(t, log+"\n"+strings.TrimLeft(log, "\ufeff\x00"))
		if len(got) != 1 || !slices.Equal(classes(got[0]), py4jChain) || got[0].Count != 2 ||
			!got[0].First.Equal(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestOtherRecords(t *testing.T) {
	for log, want := range map[string]facts.FailureKind{
		`{"ts":"2026-01-02T03:04:05.678Z","level":"ERROR","msg":"x","exception":{"class":"a.XException","msg":"m",` +
			`"stacktrace":[{"class":"com.acme.B","method":"c","file":"B.java","line":1}]}}`: facts.FailureJobCode,
		`{"instant":{"epochSecond":5},"level":"WARN","message":"x","thrown":{"name":"a.XException",` +
			`"cause":{"name":"java.lang.OutOfMemoryError"}}}`: facts.FailureHeap,
		"26/01/02 03:04:05 ERROR YarnScheduler: Lost executor 3 on h: " +
			"Container killed by YARN for exceeding memory limits.": facts.FailureContainer,

		"#\n# java.lang.OutOfMemoryError: Java heap space\n# -XX:OnOutOfMemoryError=\"kill %p\"":                            facts.FailureHeap,
		"Traceback (most recent call last):\n  File \"/a/job.py\", line 3, in f\n    row['x']\nKeyError: 'x'":               facts.FailureJobCode,
		"26/01/02 03:04:05 ERROR A: x\ncom.acme.Oops: m\n\tat com.acme.B.c(B.java:1)":                                       facts.FailureJobCode,
		"26/01/02 03:04:05 INFO A: retrying after java.io.IOException: m\n26/01/02 03:04:05 INFO A: 0 Errors, no Exception": "",
	} {
		if got := scan(t, log); want == "" && len(got) > 0 || want != "" && (len(got) != 1 || got[0].Kind != want) {
			t.Errorf("%q gave %+v", log, got)
		}
	}
}

func TestRealDriverLogs(t *testing.T) {
	for _, version := range []string{"0.15.0", "1.2.0"} {
		dir := fixture.Unzip(t, fixture.Root("testdata", "spark", "failed_write_"+version+".zip"))
		logs, err := ReadLogs(t.Context(), disk.NewStore(dir), "driver.log")
		if err != nil || len(logs.Failures) == 0 || len(logs.Failures) > 4 {
			t.Fatalf("%+v, %v", logs, err)
		}
		var last facts.Failure
		for _, f := range logs.Failures {
			if f.InWrite {
				last = f
			}
		}
		if want := []string{"HoodieUpsertException", "SparkException", "SparkNumberFormatException"}; !slices.Equal(classes(last), want) ||
			last.Level != "" {
			t.Errorf("%s: %+v", version, last)
		}
		for _, f := range logs.Failures {
			for _, e := range f.Chain {
				if strings.Contains(e.Message, "id = 33") {
					t.Errorf("%q quotes SQL", e.Message)
				}
			}
		}
	}
}

func TestFolderOfLogs(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(py4jTrace))
	w.Close()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a/stdout": py4jTrace, "b/stderr.gz": zipped.String(), "b/cut.gz": zipped.String()[:12], "logs.zip": "PK\x03\x04", ".git/old": py4jTrace,
	} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	logs, err := ReadLogs(t.Context(), disk.NewStore(dir), "")
	if err != nil || len(logs.Failures) != 1 || logs.Failures[0].Count != 2 || len(logs.Gaps) != 1 ||
		!strings.HasPrefix(string(logs.Gaps[0].Reason), "2 of") {
		t.Errorf("%+v, %v", logs, err)
	}
	for _, path := range []string{"missing", "logs.zip"} {
		if _, err := ReadLogs(t.Context(), disk.NewStore(dir), path); err == nil {
			t.Errorf("%s: no error", path)
		}
	}
}

func TestWhatIsNoLogDoesNotPassForAQuietOne(t *testing.T) {
	for _, content := range []string{`{"Event":"SparkListenerLogStart"}`, "LZ4Block", strings.Repeat("ab\x01", 99)} {
		if err := scanLog(t.Context(), strings.NewReader(content), newScanner()); err == nil || !strings.Contains(err.Error(), "--event-log") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add(py4jTrace)
	f.Add("26/01/02 03:04:05 ERROR A: Lost executor 1\nTraceback (most recent call last):\nKeyError: 1")
	f.Add(`{"ts":1,"level":"ERROR","msg":"x","exception":{"class":"a.XException","stacktrace":[{"class":"a.B"}]}}`)
	f.Fuzz(func(t *testing.T, log string) {
		s := newScanner()
		for line := range strings.Lines(log) {
			s.raw(line)
		}
		s.finish()
		for _, failure := range append(s.found.List(), Parse(log)) {
			if len(failure.Chain) == 0 || len(failure.Chain) > maxLinks+1 || failure.Kind == "" {
				t.Errorf("%+v", failure)
			}
		}
	})
}

func BenchmarkLog(b *testing.B) {
	dir := fixture.Unzip(b, fixture.Root("testdata", "spark", "failed_write_1.2.0.zip"))
	log, err := os.ReadFile(filepath.Join(dir, "driver.log"))
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if err := scanLog(b.Context(), bytes.NewReader(log), newScanner()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestWhatHealthyJobsPrintIsNoFailure(t *testing.T) {
	const sizing = "# WARNING: Unable to attach Serviceability Agent: [org.openjdk.jol.vm.sa.SASupportException: Sense failed.]\n"
	if got := scan(t, sizing+"26/01/02 03:04:05 INFO A: fine\n"); len(got) > 0 {
		t.Errorf("found %+v", got)
	}
	if got := scan(t, "WARNING: java.lang.OutOfMemoryError: Java heap space\n"); len(got) != 1 {
		t.Errorf("a warning of a known kind gives %+v", got)
	}
}

func TestTheWriterIsTheNewestRun(t *testing.T) {
	run := func(day, release string) string {
		at := "26/01/" + day + " 03:04:05 INFO "
		return at + "SparkContext: Running Spark version 3.5.6\n" +
			at + "SparkContext: Added JAR file:///opt/hudi-spark3.5-bundle_2.12-" + release + ".jar with timestamp 1\n" +
			at + "Job: copying hudi-common-0.9.0.jar\n" +
			at + "HoodieActiveTimeline: Creating a new instant [==>202601" + day + "030405000__commit__REQUESTED]\n"
	}
	dir := t.TempDir()
	for name, log := range map[string]string{"a.log": run("02", "0.14.1") + run("03", "0.15.0"), "a.log.1": run("01", "0.13.1")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(log), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	logs, err := ReadLogs(t.Context(), disk.NewStore(dir), "")
	if w := logs.Writer; err != nil || !slices.Equal(w.Jars, []string{"hudi-spark3.5-bundle_2.12-0.15.0.jar"}) ||
		!slices.Contains(w.Instants, "20260103030405000") {
		t.Errorf("%+v, %v", w, err)
	}
}
