package cli_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// savedBundle returns the path that a report printed for its bundle.
func savedBundle(t *testing.T, o outcome) string {
	t.Helper()
	for line := range strings.Lines(o.stderr) {
		if path := strings.TrimSpace(line); strings.HasSuffix(path, "_true.zip") || strings.HasSuffix(path, "_false.zip") {
			return path
		}
	}
	t.Fatalf("no bundle was saved:\n%s", o.stderr)
	return ""
}

func bundleOf(t *testing.T, table string, flags ...string) string {
	t.Helper()
	return savedBundle(t, succeed(t, append([]string{"report", table, "--out", t.TempDir()}, flags...)...))
}

// entriesOf returns the files of a zip.
func entriesOf(t *testing.T, path string) map[string][]byte {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	entries := map[string][]byte{}
	for _, f := range archive.File {
		if !f.Mode().IsDir() {
			if entries[f.Name], err = readEntry(f); err != nil {
				t.Fatal(err)
			}
		}
	}
	return entries
}

// zipWith saves the zip that fill writes.
func zipWith(t *testing.T, fill func(*zip.Writer) error) string {
	t.Helper()
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	if err := fill(w); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return write(t, filepath.Join(t.TempDir(), "sent.zip"), data.String())
}

func addEntry(w *zip.Writer, header *zip.FileHeader, data []byte) error {
	entry, err := w.CreateHeader(header)
	if err == nil {
		_, err = entry.Write(data)
	}
	return err
}

func addEntries(w *zip.Writer, entries map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := addEntry(w, &zip.FileHeader{Name: name}, entries[name]); err != nil {
			return err
		}
	}
	return nil
}

func zipOf(t *testing.T, entries map[string][]byte) string {
	t.Helper()
	return zipWith(t, func(w *zip.Writer) error { return addEntries(w, entries) })
}

func manifestOf(t *testing.T, path string) (m bundle.Manifest, files map[string]int64) {
	t.Helper()
	if err := json.Unmarshal(entriesOf(t, path)["manifest.json"], &m); err != nil {
		t.Fatal(err)
	}
	files = map[string]int64{}
	for _, rule := range m.Rules {
		files[rule.Name] = rule.Files
	}
	return m, files
}

// withoutRunTimes takes from a report what differs with each run.
func withoutRunTimes(t *testing.T, text string) *report.Report {
	t.Helper()
	r := new(report.Report)
	if err := json.Unmarshal([]byte(text), r); err != nil {
		t.Fatal(err)
	}
	r.Name, r.GeneratedAt, r.Collection.Seconds, r.Collection.Requests = "", time.Time{}, 0, nil
	return r
}

// withoutTies also takes out what is chosen or ordered by name among equals, since stand-ins sort differently.
func withoutTies(r *report.Report) *report.Report {
	for i, f := range r.Findings {
		r.Findings[i] = report.Finding{ID: f.ID, Severity: f.Severity, Confidence: f.Confidence, CausedBy: f.CausedBy}
	}
	if d := r.DataInfo; d != nil {
		for i := range d.Partitions {
			d.Partitions[i].Name = ""
		}
	}
	if m := r.MetaInfo.MetadataTable; m != nil {
		slices.SortFunc(m.Partitions, func(a, b report.MetadataPartition) int { return strings.Compare(a.Name, b.Name) })
	}
	return r
}

// expectSameFromBundle returns the bundle. It is read without its report.json, and without the flags that made it.
func expectSameFromBundle(t *testing.T, table, names string, flags ...string) string {
	t.Helper()
	o := succeed(t, append([]string{"report", table, "--format", "json", "--out", t.TempDir(), names}, flags...)...)
	entries := entriesOf(t, savedBundle(t, o))
	if string(entries["report.json"]) != o.stdout {
		t.Error("the bundle's report.json is not the report")
	}
	delete(entries, "report.json")
	sent := zipOf(t, entries)
	want, got := withoutRunTimes(t, o.stdout), withoutRunTimes(t, succeed(t, "report", sent, "--no-save", "--format", "json").stdout)
	if names == "--anonymize" {
		want, got = withoutTies(want), withoutTies(got)
	}
	if a, b := asJSON(t, want), asJSON(t, got); a != b {
		t.Errorf("%s (-table +bundle)\n%s", names, cmp.Diff(a, b))
	}
	return sent
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestABundleGivesItsTablesReportAndTimeline(t *testing.T) {
	asOf := map[string]time.Time{}
	for _, c := range fixture.Cases[label](t, "labels.json") {
		asOf[c.Name] = c.Want.AsOf
	}
	xtable := fixture.Case[struct{}]{Name: "xtable", Zip: fixture.Root("testdata", "external", "xtable_v6.zip")}
	for _, c := range append(fixture.Cases[struct{}](t, "expected.json"), xtable) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			table, flags := fixture.Unzip(t, c.Zip), []string{"--sample-keys", "--validate-metadata", "--archive"}
			if at, ok := asOf[c.Name]; ok {
				flags = append(flags, "--as-of", at.Format(time.RFC3339))
			}
			if !strings.HasPrefix(c.Name, "corpus/") {
				expectSameFromBundle(t, table, "--keep-names", flags...)
			}
			sent := expectSameFromBundle(t, table, "--anonymize", flags...)
			for _, which := range []string{"--metadata-table=false", "--metadata-table"} {
				want, got := run(t, "timeline", table, "--format", "csv", which), run(t, "timeline", sent, "--format", "csv", which)
				if got.stdout != want.stdout || got.code != want.code {
					t.Errorf("timeline %s: %s (-table +bundle)\n%s", which, got.err, cmp.Diff(want.stdout, got.stdout))
				}
			}
		})
	}
}

func TestABundleKeepsWhatShapedItsReport(t *testing.T) {
	props := write(t, filepath.Join(t.TempDir(), "writer.properties"), "hoodie.index.type=BLOOM\nhoodie.cleaner.commits.retained=1\n")
	for _, flags := range [][]string{
		{"--listing", "metadata"}, {"--data-info=false"}, {"--commits", "2", "--skip", "small-files"}, {"--props", props},
	} {
		for _, names := range []string{"--keep-names", "--anonymize"} {
			expectSameFromBundle(t, fixture.Table(t, "private_v9"), names, flags...)
		}
	}
}

func TestABundlePicksTheSamePartitionAmongTies(t *testing.T) {
	table := fixture.Table(t, "cow_v6")
	file := newestMatch(t, table, "*/*.parquet")
	for i := range 150 { // more than a report lists
		folder := filepath.Join(table, "tied"+strconv.Itoa(i))
		write(t, filepath.Join(folder, ".hoodie_partition_metadata"), "")
		for group := range 9 {
			write(t, filepath.Join(folder, strconv.Itoa(group)+filepath.Base(file)), strings.Repeat("x", 100+i%50))
		}
	}
	expectSameFromBundle(t, table, "--anonymize")
}

func TestABundleLacksTheOwnersTimeZone(t *testing.T) {
	carried := entriesOf(t, bundleOf(t, fixture.Table(t, "cow_v6"), "--as-of", "2027-01-01T09:00:00+09:00"))["facts.json"]
	contains(t, "facts.json", string(carried), `"2027-01-01T00:00:00Z"`)
}

func TestABundleOfFilesWithTimesBelowTheMillisecond(t *testing.T) {
	table := fixture.Table(t, "compaction_died_v6")
	touchAll(t, table, func(at time.Time) time.Time { return at.Add(123_999_999) })
	expectSameFromBundle(t, table, "--keep-names")
}

func TestABundleCarriesTheEngine(t *testing.T) {
	job := fixture.Unzip(t, fixture.Root("testdata", "spark", "failed_write_1.2.0.zip"))
	for _, names := range []string{"--keep-names", "--anonymize"} {
		sent := expectSameFromBundle(t, filepath.Join(job, "refunds"), names, "--event-log",
			newestMatch(t, job, "eventlog/*"), "--logs", filepath.Join(job, "driver.log"))
		if e := reportOn(t, sent).EngineInfo; e == nil || len(e.Failures) == 0 {
			t.Errorf("%s: the engine from the bundle is %+v", names, e)
		}
	}
}

func TestABundleCarriesDamage(t *testing.T) {
	for name, pattern := range map[string]string{
		"private_v6": "archived/.commits_.archive.2*", "private_v9": "timeline/history/*.parquet",
		"cow_v6": "*.commit", "cow_v9": "timeline/*.clean", "mor_v9": "timeline/history/manifest_*", "mor_v6": "hoodie.properties",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := fixture.Table(t, name)
			file := newestMatch(t, filepath.Join(table, ".hoodie"), pattern)
			whole := contentOf(t, file)
			write(t, file, string(whole[:len(whole)/3]))
			expectSameFromBundle(t, table, "--keep-names", "--archive")
			expectSameFromBundle(t, table, "--anonymize", "--archive")
		})
	}
}

func TestTheManifestAccountsForEveryFile(t *testing.T) {
	for _, name := range []string{"private_v6", "private_v9"} {
		table := fixture.Table(t, name)
		saved := bundleOf(t, table)
		m, byRule := manifestOf(t, saved)
		var files, size, copied int64
		for _, rule := range m.Rules {
			files, size = files+rule.Files, size+rule.Bytes
			if rule.Treatment != "left out" {
				copied += rule.Files
			}
		}
		for _, f := range stored(t, table) {
			files, size = files-1, size-f.Size()
		}
		for entry := range entriesOf(t, saved) {
			if strings.HasPrefix(entry, ".hoodie/") {
				copied--
			}
		}
		if files != 0 || size != 0 || copied != 0 || len(m.Missing) > 0 || !m.StandIns || m.Version != 1 {
			t.Errorf("%s: off by %d files, %d bytes and %d entries: %+v", name, files, size, copied, m)
		}
		schemas, _ := filepath.Glob(filepath.Join(table, ".hoodie", ".schema", "*.schemacommit"))
		for _, schema := range schemas {
			contains(t, "the schema history", string(entriesOf(t, saved)[".hoodie/.schema/"+filepath.Base(schema)]), `"name":"col_`)
		}
		if len(schemas) == 0 || byRule["archive"] == 0 || byRule["metadata table timeline"] == 0 || byRule["metadata table indexes"] == 0 {
			t.Errorf("%s: %d schemas, and %v", name, len(schemas), byRule)
		}
	}
}

func archiveEntries(t *testing.T, path string) (names []string) {
	t.Helper()
	for name := range entriesOf(t, path) {
		if strings.HasPrefix(name, ".hoodie/archived/") ||
			strings.HasPrefix(name, ".hoodie/timeline/history/") && strings.HasSuffix(name, ".parquet") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// expectSameVerdict checks that what a bundle lacks is said, and that its digest makes up for it.
func expectSameVerdict(t *testing.T, table, sent, note string) {
	t.Helper()
	whole, got := reportOn(t, table, "--archive"), reportOn(t, sent, "--archive")
	expectAlarms(t, got, slices.Collect(maps.Keys(alarms(whole))), nil)
	if got.Status != whole.Status {
		t.Errorf("the status is %s, and the table's %s", got.Status, whole.Status)
	}
	contains(t, "the notes", strings.Join(got.Collection.Notes, " "), note)
	if got.DataInfo.Live != whole.DataInfo.Live {
		t.Errorf("the live files are %+v, and in the table %+v", got.DataInfo.Live, whole.DataInfo.Live)
	}
	if diff := cmp.Diff(whole.MetaInfo.Totals, got.MetaInfo.Totals); diff != "" {
		t.Errorf("the totals (-table +bundle)\n%s", diff)
	}
}

func TestCommitsOnly(t *testing.T) {
	for _, name := range []string{"private_v6", "private_v9", "mor_v6", "cow_v9"} {
		table := fixture.Table(t, name)
		sent := bundleOf(t, table, "--zip-commits-only")
		for entry := range entriesOf(t, sent) {
			if strings.HasPrefix(entry, ".hoodie/metadata/.hoodie/") && strings.Contains(entry, "commit") {
				t.Errorf("%s: the bundle holds %s", name, entry)
			}
		}
		if _, files := manifestOf(t, sent); files["commits only"] == 0 || len(archiveEntries(t, sent)) > 0 {
			t.Errorf("%s: %v, with %q", name, files, archiveEntries(t, sent))
		}
		expectSameVerdict(t, table, sent, "--zip-commits-only")
	}
}

func TestTheOldestArchiveGoesFirstToFitTheSize(t *testing.T) {
	for _, name := range []string{"private_v6", "private_v9"} {
		table := fixture.Table(t, name)
		whole := bundleOf(t, table)
		all, limit := archiveEntries(t, whole), len(contentOf(t, whole))
		var sent string
		for kept := all; len(kept) == len(all); { // the metadata table's archive goes before the table's own
			limit -= 1000
			sent = bundleOf(t, table, "--zip-max-size", strconv.Itoa(limit))
			kept = archiveEntries(t, sent)
			if size := len(contentOf(t, sent)); size > limit || len(kept) == 0 || !slices.Equal(kept, all[len(all)-len(kept):]) {
				t.Fatalf("%s: %d bytes for a limit of %d, with %q of %q", name, size, limit, kept, all)
			}
			limit = len(contentOf(t, sent))
		}
		if _, files := manifestOf(t, sent); files["archive over the size limit"] == 0 {
			t.Errorf("%s: the manifest says %v", name, files)
		}
		expectSameVerdict(t, table, sent, "--zip-max-size")

		o := succeed(t, "report", table, "--out", t.TempDir(), "--zip-max-size", "1KB")
		contains(t, "stderr", o.stderr, "even with a digest", "--zip-max-size")
		expectSameVerdict(t, table, savedBundle(t, o), "--zip-max-size")
	}
}

func TestABundleAsPeoplePassItOn(t *testing.T) {
	saved := bundleOf(t, fixture.Table(t, "compaction_died_v6"))
	want, nested := asJSON(t, withoutRunTimes(t, succeed(t, "report", saved, "--no-save", "--format", "json").stdout)), map[string][]byte{}
	for name, data := range entriesOf(t, saved) {
		nested["my bundle/"+name], nested["__MACOSX/my bundle/._"+filepath.Base(name)] = data, []byte("\x00\x05\x16\x07")
	}
	for how, sent := range map[string]string{
		"unzipped": fixture.Unzip(t, saved), "zipped again": zipOf(t, nested), "bundled again": bundleOf(t, saved, "--zip"),
		"renamed": write(t, filepath.Join(t.TempDir(), "attachment"), string(contentOf(t, saved))),
	} {
		if got := asJSON(t, withoutRunTimes(t, succeed(t, "report", sent, "--no-save", "--format", "json").stdout)); got != want {
			t.Errorf("%s (-want +got)\n%s", how, cmp.Diff(want, got))
		}
	}
}

func TestAReportOnABundleIsSavedInTheCurrentFolder(t *testing.T) {
	saved, here := bundleOf(t, fixture.Table(t, "cow_v6")), t.TempDir()
	t.Chdir(here)
	contains(t, "stderr", succeed(t, "report", saved).stderr, "current folder")
	if left, _ := os.ReadDir(here); len(left) != 2 || len(stored(t, filepath.Dir(saved))) != 3 {
		t.Errorf("saved %v, which should be the JSON and the page alone", left)
	}
}

func TestAnUnusableTemporaryFolderCostsOnlyTheBundle(t *testing.T) {
	table, out := fixture.Table(t, "cow_v6"), t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, filepath.Join(out, "missing"))
	}
	contains(t, "stderr", succeed(t, "report", table, "--out", out).stderr, "The bundle could not be made", "TMPDIR", ".json")
}
