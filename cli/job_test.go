package cli_test

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

const speculatingJob = `spark = SparkSession.builder.config("spark.speculation", "true").getOrCreate()
rows.write.format("hudi").option("hoodie.table.name", "zq_trips").option("hoodie.datasource.write.recordkey.field", "zq_id") \
    .option("hoodie.datasource.hive_sync.password", "zq_hunter2").option("hoodie.zq_secret", "zq_value") \
    .options(**zq_load()).save("s3://zq-lake/zq_trips")
`

func jobFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func withStdin(t *testing.T, content string) {
	t.Helper()
	file, err := os.Open(jobFile(t, "stdin", content))
	if err != nil {
		t.Fatal(err)
	}
	before := os.Stdin
	os.Stdin = file
	t.Cleanup(func() {
		os.Stdin = before
		file.Close()
	})
}

func hasFinding(r *report.Report, id string) bool {
	return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.ID == id })
}

func TestAJobIsJudgedWithNoTableAndNothingIsSaved(t *testing.T) {
	job := jobFile(t, "job.py", speculatingJob)
	here := t.TempDir()
	_, _ = reportSchema() // it is found from the current folder
	t.Chdir(here)
	o := run(t, "report", "--props", job, "--hudi-version", "1.0.2", "--format", "json", "--fail-on", "warning")
	r := parseReport(t, o.stdout)
	if o.code != 3 || !hasFinding(r, "speculation-enabled") || r.Job.Engine != "Spark DataFrame" || r.Job.Whole || r.MetaInfo != nil ||
		r.Table.HudiVersion.Value != "1.0.2" || r.Table.BasePath != "s3://zq-lake/zq_trips" || len(r.Collection.Requests) > 0 {
		t.Errorf("exit %d: %s", o.code, o.stdout)
	}
	if p := r.Collection.Problems; len(p) != 1 || !strings.Contains(p[0].Reason, "line 4 of --props") {
		t.Errorf("problems %v", p)
	}
	for _, format := range []string{"text", "markdown", "html"} {
		out := succeed(t, "report", "--props", job, "--format", format).stdout
		if !strings.Contains(out, "No table was read") || strings.Contains(out, "table version") || strings.Contains(out, "hunter2") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
	if saved, _ := os.ReadDir(here); len(saved) > 0 {
		t.Errorf("saved %v", saved)
	}
}

func TestAJobsBundleHidesItsNamesAndGivesTheSameReport(t *testing.T) {
	out := t.TempDir()
	first := parseReport(t, succeed(t, "report", "--props", jobFile(t, "job.py", speculatingJob), "--out", out, "--format", "json").stdout)
	path := filepath.Join(out, first.Name+".zip")
	bundle, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	for _, f := range bundle.File {
		content, err := f.Open()
		if err != nil {
			t.Fatal(err)
		}
		if data, _ := io.ReadAll(content); strings.Contains(string(data), "zq_") || strings.Contains(string(data), "zq-") {
			t.Errorf("%s has a name:\n%s", f.Name, data)
		}
	}
	again := parseReport(t, succeed(t, "report", path, "--no-save", "--format", "json").stdout)
	if again.Job == nil || again.Status != first.Status || !hasFinding(again, "speculation-enabled") ||
		again.Job.OptionsSet != first.Job.OptionsSet || len(again.Collection.Problems) != 1 {
		t.Errorf("from the bundle: %+v", again)
	}
}

func TestOptionsAndLogsComeFromStdin(t *testing.T) {
	const clean = "hoodie.table.name=trips\nspark.speculation=false\n"
	for content, code := range map[string]int{clean: 0, clean + "include=more.properties\n": 4, "spark.speculation true": 3} {
		withStdin(t, content)
		if o := run(t, "report", "--props", "-", "--fail-on", "warning"); o.code != code {
			t.Errorf("%q: exit %d: %s%s", content, o.code, o.err, o.stdout)
		}
	}
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	withStdin(t, "org.apache.hudi.exception.HoodieIOException: Could not read /lake/trips/.hoodie/hoodie.properties\n"+
		"\tat org.apache.hudi.client.SparkRDDWriteClient.upsert(SparkRDDWriteClient.java:1)\n")
	r := parseReport(t, succeed(t, "report", "--logs", "-", "--format", "json").stdout)
	if left, _ := os.ReadDir(scratch); len(r.Findings) == 0 || r.Table.BasePath != "/lake/trips" || len(left) > 0 {
		t.Errorf("findings %v, table %q, left %v", r.Findings, r.Table.BasePath, left)
	}
}

func TestMistakesWithNoTable(t *testing.T) {
	job, empty := jobFile(t, "job.py", speculatingJob), jobFile(t, "empty", "# nothing\n")
	for want, args := range map[string][]string{
		"needs TABLE":           {},
		"say what stdin holds":  {"-"},
		"nothing to judge":      {"--props", empty},
		"read a table":          {"--props", job, "--sample-keys"},
		"only one of":           {"--logs", "-", "--event-log", "-"},
		"not a release of Hudi": {"--props", job, "--hudi-version", "latest"},
	} {
		if o := run(t, append([]string{"report"}, args...)...); o.code != 2 || !strings.Contains(o.err, want) {
			t.Errorf("%q: exit %d: %s", args, o.code, o.err)
		}
	}
}

func TestAnUnreadLineLeavesATablesReportAndItsAuditIncomplete(t *testing.T) {
	table, job := fixture.Table(t, "unpartitioned_v6"), jobFile(t, "job.properties", "hoodie.index.type=SIMPLE\ninclude=s3://lake/base\n")
	if r := parseReport(t, succeed(t, "report", table, "--no-save", "--props", job, "--format", "json").stdout); r.Complete || r.Job != nil {
		t.Errorf("complete %t, job %v", r.Complete, r.Job)
	}
	if o := run(t, "audit", table, "--props", job, "--hudi-version", "0.15.0", "--fail-on", "critical"); o.code != 4 {
		t.Errorf("exit %d: %s%s", o.code, o.err, o.stdout)
	}
}
