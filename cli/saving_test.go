package cli_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

func savedReports(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	return paths
}

func TestReportsAtOneTimeAreAllKept(t *testing.T) {
	for name, flags := range map[string][]string{"named by the time": nil, "named by the application": {"--event-log", someEventLog(t)}} {
		table, outcomes := fixture.Table(t, "unpartitioned_v6"), make([]outcome, 6)
		var running sync.WaitGroup
		for i := range outcomes {
			running.Go(func() { outcomes[i] = run(t, append([]string{"report", table, "--format", "json"}, flags...)...) })
		}
		running.Wait()
		folder := filepath.Join(table, ".hoodie", "report")
		for _, o := range outcomes {
			own := filepath.Join(folder, parseReport(t, o.stdout).Name)
			contains(t, name, o.stderr, own+".json", own+".html", own+".zip", "_0_true.json")
			if saved, err := os.ReadFile(own + ".json"); err != nil || string(saved) != o.stdout {
				t.Errorf("%s: %s is not what was printed: %v", name, own, err)
			}
		}
		if files := visibleFiles(folder); len(files) != 3*len(outcomes) {
			t.Errorf("%s: %q", name, files)
		}
	}
}

func TestWhatIsLeftOfAReportIsNotReplaced(t *testing.T) {
	table, events := fixture.Table(t, "unpartitioned_v6"), someEventLog(t)
	for _, left := range []string{".json", ".zip"} {
		out := t.TempDir()
		name := parseReport(t, succeed(t, "report", table, "--event-log", events, "--no-save", "--format", "json").stdout).Name
		path := write(t, filepath.Join(out, name+left), "mine")
		succeed(t, "report", table, "--event-log", events, "--out", out)
		if now, _ := os.ReadFile(path); string(now) != "mine" || len(visibleFiles(out)) != 4 {
			t.Errorf("with a %s there: %q", left, visibleFiles(out))
		}
	}
}

func TestThePluginReplacesOnlyItsOwnReport(t *testing.T) {
	out, tables := t.TempDir(), []string{fixture.Table(t, "cow_v6"), fixture.Table(t, "cow_v6")}
	for _, table := range slices.Concat(tables, tables) {
		jarRequest{table: table, application: "etl", settings: map[string]string{"output": out}}.send(t)
	}
	var reported []string
	for _, path := range savedReports(out) {
		text, _ := os.ReadFile(path)
		if r := parseReport(t, string(text)); r.Trigger == report.TriggerCommit {
			reported = append(reported, r.Table.BasePath)
		}
	}
	slices.Sort(reported)
	if !slices.Equal(reported, tables) {
		t.Errorf("there are reports on %q", reported)
	}
}

func TestAReportWithoutKeepHonoursAnEarlierKeep(t *testing.T) {
	table := fixture.Table(t, "unpartitioned_v6")
	folder := filepath.Join(table, ".hoodie", "report")
	for _, application := range []string{"a", "b"} {
		jarRequest{table: table, application: application}.send(t)
	}
	for range 21 {
		succeed(t, "report", table, "--zip=false", "--keep", "0")
	}
	for _, step := range []struct {
		flag string
		want int
	}{{"--zip=false", 2 + 22}, {"--keep=21", 2 + 21}, {"--zip=false", 2 + 21}, {"--keep=1", 2 + 1}, {"--zip=false", 2 + 2}} {
		succeed(t, "report", table, step.flag)
		if len(savedReports(folder)) != step.want {
			t.Errorf("%s leaves %d reports, want %d", step.flag, len(savedReports(folder)), step.want)
		}
	}
}

func TestTablesThatShareAReportFolderKeepTheirOwn(t *testing.T) {
	base := t.TempDir()
	props := write(t, filepath.Join(t.TempDir(), "p"), "hoodie.write.diagnostic.reporter.base_path="+base)
	a, b := fixture.Table(t, "unpartitioned_v6"), fixture.Table(t, "unpartitioned_v6")
	for _, table := range []string{a, b, b} {
		succeed(t, "report", table, "--props", props, "--keep", "1")
	}
	if left := savedReports(filepath.Join(base, "report")); len(left) != 2 {
		t.Errorf("left: %q", left)
	}
}

func TestWhatAKilledRunLeftIsRemoved(t *testing.T) {
	table, out := fixture.Table(t, "unpartitioned_v6"), t.TempDir()
	folder := filepath.Join(table, ".hoodie", "report")
	name := parseReport(t, succeed(t, "report", table, "--format", "json").stdout).Name
	lost, young := strings.Replace(name, "cli-2", "cli-1", 1), strings.Replace(name, "cli-2", "cli-3", 1)
	stays := map[string]bool{
		filepath.Join(out, ".hudi-doctor-OLD.tmp"): false, filepath.Join(out, lost+".zip"): true,
	}
	for file, kept := range map[string]bool{
		".hudi-doctor-OLD.tmp": false, lost + ".zip": false, lost + ".html": false, lost + "_logs.zip": false, lost + ".failed.zip": false,
		name + ".zip": true, "ticket-7_" + lost + ".zip": true, lost + " (1).zip": true, "mine.zip": true, "mine.tmp": true,
	} {
		stays[filepath.Join(folder, file)] = kept
	}
	for path := range stays {
		if err := os.Chtimes(write(t, path, ""), time.Time{}, time.Now().Add(-2*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range []string{".hudi-doctor-YOUNG.tmp", young + ".zip"} { // another run is at work on these
		stays[write(t, filepath.Join(folder, file), "")] = true
	}
	succeed(t, "report", table)
	succeed(t, "report", table, "--out", out)
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: stays is %t", path, !want)
		}
	}
}

func TestNoTableIsWrittenByAReportOnAnother(t *testing.T) {
	lake := newLake(t, "a=mor_v9", "b=cow_v6")
	a, b, here := filepath.Join(lake, "a"), filepath.Join(lake, "b"), t.TempDir()
	metadata, partition := filepath.Join(a, ".hoodie", "metadata"), filepath.Dir(newestMatch(t, b, "*/*.parquet"))
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(metadata, link); err != nil {
		t.Fatal(err)
	}
	bundle := savedBundle(t, succeed(t, "report", b, "--out", t.TempDir()))
	base := func(path string) string {
		return "--props=" + write(t, filepath.Join(t.TempDir(), "p"), "hoodie.write.diagnostic.reporter.base_path="+path)
	}
	before := slices.Sorted(maps.Keys(stored(t, lake)))
	for _, c := range []struct {
		in   string
		code int
		args []string
	}{
		{here, 0, []string{"report", metadata}},
		{here, 0, []string{"report", link}},
		{here, 0, []string{"audit", metadata, "--save", "--zip"}},
		{metadata, 1, []string{"report", "."}},
		{here, 1, []string{"report", metadata, "--out", metadata + "/.hoodie/report"}},
		{here, 1, []string{"report", a, "--out", b}},
		{here, 1, []string{"report", a, "--out", partition + "/new"}},
		{here, 1, []string{"report", b, "--out", link + "/files"}},
		{partition, 1, []string{"report", bundle}},
		{here, 2, []string{"report", a, base(".hoodie/metadata/.hoodie")}},
		{here, 2, []string{"report", a, base(".hoodie/timeline")}},
		{here, 2, []string{"report", a, base("../b")}},
		{here, 2, []string{"report", b, base(partition)}},
		{here, 1, []string{"audit", a, "--history", b + "/h.db"}},
	} {
		t.Chdir(c.in)
		if o := run(t, c.args...); o.code != c.code || !slices.Equal(slices.Sorted(maps.Keys(stored(t, lake))), before) {
			t.Fatalf("%q: exit %d (%s), and %d files from %d", c.args, o.code, o.err, len(stored(t, lake)), len(before))
		}
	}
	succeed(t, "report", a, "--out", filepath.Join(b, ".hoodie", "report"))
	succeed(t, "report", a, base("diagnostics"))
}

func TestTheFolderOfACopyIsNotTakenForATable(t *testing.T) {
	here := t.TempDir()
	if err := os.Rename(filepath.Join(fixture.Table(t, "cow_v6"), ".hoodie"), filepath.Join(here, ".hoodie")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(here)
	succeed(t, "report", ".")
	if len(savedReports(here)) != 1 {
		t.Errorf("it has %q", visibleFiles(here))
	}
}
