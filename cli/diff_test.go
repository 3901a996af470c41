package cli_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/demo"
	"hudidoctor/internal/render/diff"
	"hudidoctor/internal/testutil/fixture"
)

// savedReport returns the path of a JSON report on a table.
func savedReport(t *testing.T, table string, flags ...string) string {
	t.Helper()
	text := succeed(t, append([]string{"report", table, "--no-save", "--format", "json"}, flags...)...).stdout
	return write(t, filepath.Join(t.TempDir(), "saved.json"), text)
}

func diffOf(t *testing.T, args ...string) (d diff.Diff) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, append([]string{"diff", "--format", "json"}, args...)...).stdout), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func changeOf(d diff.Diff, id string) diff.Change {
	if at := slices.IndexFunc(d.Findings, func(f diff.Finding) bool { return f.ID == id }); at >= 0 {
		return d.Findings[at].Change
	}
	return ""
}

func TestDiffTellsGoneFromNotChecked(t *testing.T) {
	const id = "stale-pending-write"
	table := filepath.Join(t.TempDir(), "table")
	at, err := demo.Unpack(table)
	if err != nil {
		t.Fatal(err)
	}
	asOf := "--as-of=" + at.Format(time.RFC3339)
	sick := savedReport(t, table, asOf)
	if got := changeOf(diffOf(t, sick, savedReport(t, table, asOf, "--skip", id)), id); got != diff.Unknown {
		t.Errorf("a finding whose check was skipped is %q", got)
	}

	pending, err := filepath.Glob(filepath.Join(table, ".hoodie", alarms(reportOn(t, table, asOf))[id].Subject+".*"))
	if err != nil || len(pending) != 2 {
		t.Fatalf("the pending write's files are %q: %v", pending, err)
	}
	for _, file := range pending {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	files := len(stored(t, table))
	d := diffOf(t, sick, table, asOf)
	if changeOf(d, id) != diff.Gone || len(d.Warnings) != 0 ||
		!slices.Contains(d.Growth, diff.Measure{Name: "pending_instants", Unit: diff.Count, Old: 1}) {
		t.Errorf("once the write is gone: %+v", d)
	}
	contains(t, "the diff backwards", succeed(t, "diff", table, sick, asOf).stdout, "new      "+id, "pending instants")
	if now := len(stored(t, table)); now != files {
		t.Errorf("the table had %d files, and now has %d", files, now)
	}
}

func TestDiffShowsAChangedConfig(t *testing.T) {
	table := fixture.Table(t, "cow_v6")
	with := func(index string) string {
		return savedReport(t, table, "--props", write(t, filepath.Join(t.TempDir(), "writer.properties"), "hoodie.index.type="+index))
	}
	contains(t, "the diff", succeed(t, "diff", with("BLOOM"), with("SIMPLE")).stdout, "hoodie.index.type: BLOOM -> SIMPLE", "Size: no change")
}

func TestDiffWarnsOfUnlikeReports(t *testing.T) {
	table := fixture.Table(t, "cow_v6")
	saved := savedReport(t, table)
	contains(t, "two tables", succeed(t, "diff", saved, fixture.Table(t, "mor_v9")).stdout, "different tables")
	contains(t, "stand-ins", succeed(t, "diff", saved, savedReport(t, table, "--anonymize")).stdout, "stand-ins")
}

func TestDiffReadsABundle(t *testing.T) {
	out := t.TempDir()
	succeed(t, "report", fixture.Table(t, "mor_v9"), "--out", out, "--keep-names")
	d := diffOf(t, newestMatch(t, out, "*.json"), newestMatch(t, out, "*.zip"))
	if len(d.Growth) == 0 || slices.ContainsFunc(d.Growth, func(m diff.Measure) bool { return m.Old != m.New }) ||
		d.Old.Status != d.New.Status {
		t.Errorf("a report differs from its own bundle: %+v", d)
	}
}

func TestDiffReadsASavedReportFromS3(t *testing.T) {
	saved := savedReport(t, fixture.Table(t, "cow_v6"))
	server := httptest.NewServer(http.StripPrefix("/lake/reports", http.FileServer(http.Dir(filepath.Dir(saved)))))
	defer server.Close()
	d := diffOf(t, "s3://lake/reports/"+filepath.Base(saved), saved, "--s3-endpoint", server.URL, "--s3-region", "us-east-1")
	if d.Old != d.New || d.Old.Table.Name == "" {
		t.Errorf("the report on S3 is %+v, and on disk %+v", d.Old, d.New)
	}
}

func TestDiffNamesTheSideThatCannotBeRead(t *testing.T) {
	table, dir := fixture.Table(t, "cow_v6"), t.TempDir()
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{table}, 2, "needs NEW"},
		{[]string{write(t, filepath.Join(dir, "page.html"), "<html>"), table}, 1, "OLD: this is not a JSON report"},
		{[]string{table, write(t, filepath.Join(dir, "later.json"), `{"report_version":99}`)}, 1, "NEW: the report has version 99"},
		{[]string{table, filepath.Join(dir, "absent.json")}, 1, "absent.json"},
	} {
		if o := run(t, append([]string{"diff"}, c.args...)...); o.code != c.code || !strings.Contains(o.err, c.want) || o.stdout != "" {
			t.Errorf("%q: %+v, want exit %d and %q", c.args, o, c.code, c.want)
		}
	}
}
