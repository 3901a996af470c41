package cli_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"hudidoctor/internal/testutil/fixture"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, err := w.Write([]byte(text))
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestLogsAreZippedWithoutTheirSecrets(t *testing.T) {
	const secret, given = "zqsecret7k", "zqgiven7k"
	const log = "INFO SparkContext: Running Spark version 3.5.1\r\nspark.hadoop.fs.s3a.secret.key=" + secret + "\r\nlogin failed with " +
		given + "\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	logs, out, long := t.TempDir(), t.TempDir(), gzipped(t, strings.Repeat(log, 20000))
	for name, content := range map[string]string{
		"driver.log": log, "driver.log.gz": gzipped(t, log), "container_01/stderr.gz": gzipped(t, log) + gzipped(t, log), "powershell.txt": wide,
		"cut.log.gz": long[:len(long)/2], "twice.gz.gz": gzipped(t, gzipped(t, log)),
		"old.zip": string(contentOf(t, zipOf(t, map[string][]byte{"log": []byte(log)}))),
		".env":    "KEY " + secret,
	} {
		write(t, filepath.Join(logs, name), content)
	}
	props := write(t, filepath.Join(t.TempDir(), "writer.properties"), "hoodie.datasource.hive_sync.password="+given)
	o := succeed(t, "report", fixture.Table(t, "cow_v6"), "--out", out, "--zip-logs", "--logs", logs, "--props", props)
	saved := newestMatch(t, out, "*_logs.zip")
	contains(t, "stderr", o.stderr, saved, "read it before you share it")
	decodeAll(t, rawFiles(t, out), false).lacks(secret, given)

	entries := entriesOf(t, saved)
	want := []string{"LEFT-OUT.txt", "container_01/stderr", "cut.log", "driver.log", "driver.log.more", "powershell.txt"}
	if got := slices.Sorted(maps.Keys(entries)); !slices.Equal(got, want) {
		t.Fatalf("the zip holds %q", got)
	}
	for _, name := range want[1:] {
		contains(t, name, string(entries[name]), "Running Spark version 3.5.1\r\n", "secret.key=<masked>\r\n", "failed with <masked>\r\n")
	}
	contains(t, "the list of what was left out", string(entries["LEFT-OUT.txt"]),
		"old.zip: ", "twice.gz.gz: ", "cut.log.gz: it is damaged or cut off")
}

func TestZippedLogsLackTheStoresSecretsFromTheEnvironment(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "zqfirst7k")
	t.Setenv("AWS_SESSION_TOKEN", "zqsecond7k")
	log, out := write(t, filepath.Join(t.TempDir(), "stdout"), "tried zqfirst7k and zqsecond7k\n"), t.TempDir()
	succeed(t, "report", fixture.Table(t, "cow_v6"), "--out", out, "--zip-logs", "--logs", log)
	if got := string(entriesOf(t, newestMatch(t, out, "*_logs.zip"))["stdout"]); got != "tried <masked> and <masked>\n" {
		t.Errorf("the zip holds %q", got)
	}
}

func TestOneLogFileAndNone(t *testing.T) {
	table, out := fixture.Table(t, "cow_v6"), t.TempDir()
	succeed(t, "report", table, "--out", out, "--zip-logs", "--logs",
		write(t, filepath.Join(t.TempDir(), "stdout.gz"), gzipped(t, "started\n")))
	if got := entriesOf(t, newestMatch(t, out, "*_logs.zip")); len(got) != 1 || string(got["stdout"]) != "started\n" {
		t.Errorf("the zip holds %q", got)
	}
	out = t.TempDir()
	contains(t, "stderr", succeed(t, "report", table, "--out", out, "--zip-logs", "--logs", t.TempDir()).stderr, "there is no log file there")
	if len(stored(t, out)) != 3 {
		t.Errorf("saved %v", stored(t, out))
	}
}

func TestLogsAreSavedOnlyWhenAsked(t *testing.T) {
	table := fixture.Table(t, "cow_v6")
	succeed(t, "report", table, "--logs", write(t, filepath.Join(t.TempDir(), "driver.log"), "26/10/02 09:00:00 INFO Job: row zqcell\n"))
	saved := rawFiles(t, filepath.Join(table, ".hoodie", "report"))
	if len(saved) == 0 {
		t.Fatal("nothing was saved")
	}
	decodeAll(t, saved, false).lacks("zqcell")
	if o := run(t, "report", table, "--zip-logs"); o.code != 2 || !strings.Contains(o.err, "--logs") {
		t.Errorf("--zip-logs alone: %+v", o)
	}
}
