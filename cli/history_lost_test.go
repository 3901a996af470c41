package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/storage/cache"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/internal/testutil/longtable"
	"hudidoctor/reporter/report"
)

// inLogFiles has the layout of table version 6, where no manifest tells that an archive file is gone.
func inLogFiles(t *testing.T, stats int) *oldTable {
	o := &oldTable{t: t, dir: filepath.Join(t.TempDir(), "events")}
	o.Shape = longtable.Shape{Version: 6, Archived: 100, Active: 20, Partitions: 3, Groups: 300, Stats: stats}
	o.forget()
	return o
}

func TestAnExpiryRuleThatTakesTheArchiveWithTheDataIsNotHealthy(t *testing.T) {
	for _, stats := range []int{0, 1} { // without updates, no commit names an older one
		o := inLogFiles(t, stats)
		o.write()
		o.remove(".hoodie/archived/*.[12]_*")
		if r := o.report(); r.Status != report.StatusHealthy || !notChecked(r, "missing-data-file") {
			t.Errorf("with only the archive trimmed: %s, with %v", r.Status, r.Collection.Problems)
		}
		o.expire()
		if stats > 0 {
			o.remove("*/*_202501010[012]*.parquet")
			o.remove("*/*_2025010103[01]*.parquet")
		}
		r := o.report()
		expectAlarms(t, r, nil, nil)
		if r.Status != report.StatusIncomplete || !notChecked(r, "missing-data-file") {
			t.Errorf("with %d updates to a commit: %s, with %v", stats, r.Status, r.NotChecked)
		}
		if r := o.report("--skip=missing-data-file"); r.Status != report.StatusHealthy {
			t.Errorf("without the check: %s, with %v", r.Status, r.Collection.Problems)
		}
	}
}

func TestTheLossOfTheNewestArchiveFileIsNotHealthy(t *testing.T) {
	o := inLogFiles(t, 1)
	o.ReplaceAt, o.Replaced = 95, 20
	o.write()
	o.remove(".hoodie/archived/*.10_*")
	if r := o.report(); r.Status != report.StatusIncomplete || !notChecked(r, "replaced-files-not-cleaned") {
		t.Errorf("%s, with %v", r.Status, r.NotChecked)
	}
}

func TestAFileOfAnotherSizeIsNotResolvedWhenItsCommitIsDeleted(t *testing.T) {
	o := inLogFiles(t, 1)
	o.write()
	paths, _ := filepath.Glob(filepath.Join(o.dir, "*", "*_"+longtable.Instant(0)+".parquet"))
	write(t, paths[0], "PAR1 cut short PAR1")
	audit := []string{"audit", o.dir, o.asOf(), "--format", "json", "--history", filepath.Join(t.TempDir(), "h.db")}
	contains(t, "the first audit", run(t, audit...).stdout, "invalid-data-file")
	o.remove(".hoodie/archived/*.1_*")
	if second := run(t, audit...).stdout; !strings.Contains(second, `"change": "unchecked"`) {
		t.Errorf("the second audit is\n%s", second)
	}
}

func TestOnlyAReportThatCachesItsDigestPromisesToResume(t *testing.T) {
	const promise = "the next report goes on"
	o := inLogFiles(t, 1)
	o.write()
	promises := func(flags ...string) bool {
		args := []string{"report", o.dir, o.asOf(), "--archive-budget=1", "--zip=false", "--format", "json"}
		return strings.Contains(succeed(t, append(args, flags...)...).stdout, promise)
	}
	if !promises("--no-save") {
		t.Error("no promise with the user's cache")
	}
	for _, folder := range []string{"off", filepath.Join(fixture.Root("go.mod"), "cache")} {
		t.Setenv(cache.Variable, folder)
		if unsaved, saved := promises("--no-save"), promises(); unsaved || !saved {
			t.Errorf("with the cache %s: %t unsaved, and %t saved", folder, unsaved, saved)
		}
	}
}
