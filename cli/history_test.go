package cli_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/s2"

	"hudidoctor/internal/storage/cache"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/internal/testutil/longtable"
	"hudidoctor/reporter/report"
)

// oldTable is a table with 25 archive files, most of whose live files are from its first commit.
type oldTable struct {
	longtable.Shape
	t     *testing.T
	dir   string
	cache string
}

func eachLayout(t *testing.T, test func(*testing.T, *oldTable)) {
	for _, version := range []int{6, 9} {
		t.Run("v"+strconv.Itoa(version), func(t *testing.T) {
			o := &oldTable{t: t, dir: filepath.Join(t.TempDir(), "events")}
			o.Shape = longtable.Shape{Version: version, Archived: 250, Active: 30, Partitions: 3, Groups: 300, Stats: 1}
			o.forget()
			test(t, o)
		})
	}
}

// forget moves to a machine that has not seen the table.
func (o *oldTable) forget() {
	o.cache = filepath.Join(o.t.TempDir(), "cache")
	o.t.Setenv(cache.Variable, o.cache)
}

func (o *oldTable) write() {
	o.t.Helper()
	if err := os.RemoveAll(o.dir); err != nil {
		o.t.Fatal(err)
	}
	if _, err := o.Write(o.dir); err != nil {
		o.t.Fatal(err)
	}
}

func (o *oldTable) asOf() string { return "--as-of=" + o.AsOf().Format(time.RFC3339) }

func (o *oldTable) report(flags ...string) *report.Report {
	o.t.Helper()
	return reportOn(o.t, o.dir, append(flags, o.asOf())...)
}

func (o *oldTable) remove(pattern string) (count int) {
	o.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(o.dir, pattern))
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			o.t.Fatal(err)
		}
	}
	if len(paths) == 0 {
		o.t.Fatalf("no file is named like %s", pattern)
	}
	return len(paths)
}

func (o *oldTable) expire() int { return o.remove("*/*_" + longtable.Instant(0) + ".parquet") }

// expectAsUncached returns how many files the report with the cache read.
func (o *oldTable) expectAsUncached(when string) (reads int64) {
	o.t.Helper()
	args := []string{"report", o.dir, "--no-save", "--format", "json", "--archive", o.asOf()}
	cached, uncached := succeed(o.t, args...).stdout, succeed(o.t, append(args, "--no-cache")...).stdout
	if a, b := asJSON(o.t, withoutRunTimes(o.t, uncached)), asJSON(o.t, withoutRunTimes(o.t, cached)); a != b {
		o.t.Errorf("%s (-uncached +cached)\n%s", when, cmp.Diff(a, b))
	}
	return parseReport(o.t, cached).Collection.Requests["get"]
}

// fewReads is the properties, the manifest, the ten commits that are shown in full, and a look in the report folder.
const fewReads = 15

func TestTheWholeHistoryIsJudged(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.write()
		r := o.report()
		if r.Status != report.StatusHealthy || notChecked(r, "missing-data-file") || notChecked(r, "replaced-files-not-cleaned") {
			t.Errorf("%s, with %v and %v", r.Status, r.Findings, r.NotChecked)
		}
		lost := o.expire()
		missing := expectAlarms(t, o.report(), []string{"missing-data-file"}, nil)["missing-data-file"]
		if got := fmt.Sprint(missing.Evidence["missing_files"]); got != strconv.Itoa(lost) {
			t.Errorf("%s files are missing, of %d that were removed", got, lost)
		}

		o.ReplaceAt, o.Replaced = 3, 20
		o.forget()
		o.write()
		overwritten := []string{"mass-delete"} // the groups are replaced with none
		expectAlarms(t, o.report(), []string{"replaced-files-not-cleaned"}, overwritten)
		o.Cleaned = true
		o.write()
		expectAlarms(t, o.report(), nil, overwritten)
	})
}

func TestRevivedGroupsThatTakeUpdatesAreStillAFinding(t *testing.T) {
	o := &oldTable{t: t, dir: fixture.Table(t, "clustering_archived_v6")}
	before := reportOn(t, o.dir)
	commits := slices.DeleteFunc(before.MetaInfo.Actions, func(a report.Action) bool { return a.Action != "commit" })
	replacer := alarms(before)["replaced-files-not-cleaned"].Subject
	for path := range stored(t, o.dir) {
		if cut := strings.LastIndexByte(path, '_') + 1; path[0] != '.' && strings.HasSuffix(path, ".parquet") && path[cut:] < replacer {
			write(t, filepath.Join(o.dir, path[:cut]+commits[len(commits)-1].Instant+".parquet"), "PAR1 updated PAR1")
			o.remove(path)
		}
	}
	if f := alarms(reportOn(t, o.dir))["replaced-files-not-cleaned"]; f.Severity != report.SeverityCritical || f.Subject != replacer {
		t.Errorf("the finding is %+v", f)
	}
}

// The remedy for orphans would move these committed files out of the table.
func TestFilesBehindASavepointAreNoOrphansWhenTheArchiveIsDeleted(t *testing.T) {
	archives := map[string]string{"beyond_savepoint_v6": ".hoodie/archived", "beyond_savepoint_v9": ".hoodie/timeline/history"}
	for name, archive := range archives {
		for _, savepoint := range []string{"kept", "deleted"} {
			o := &oldTable{t: t, dir: fixture.Table(t, name)}
			o.remove(archive)
			if savepoint == "deleted" {
				o.remove(filepath.Join(filepath.Dir(archive), "*savepoint*"))
			}
			if r := reportOn(t, o.dir); alarms(r)["orphan-files"].ID != "" || !notChecked(r, "orphan-files") || r.Complete {
				t.Errorf("%s with its savepoint %s: %v, and %v", name, savepoint, r.Status, r.Collection.Problems)
			}
		}
	}
}

func TestLifetimeTotalsReachPastTheActionsThatAreKept(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.Archived, o.MergeFrom, o.MergeTo = 1100, 1, 105
		o.write()
		for range 2 {
			r := o.report("--archive")
			if got := r.MetaInfo.Totals; !got.Lifetime || got.ByAction["commit"].Completed != 1130 || got.FirstInstant != longtable.Instant(0) {
				t.Errorf("the totals are %+v", got)
			}
			if r.Status != report.StatusHealthy || notChecked(r, "replaced-files-not-cleaned") {
				t.Errorf("%s, with %v", r.Status, r.NotChecked)
			}
		}
		if rows := timelineOf(t, o.dir); len(rows) != 1130 {
			t.Errorf("the timeline has %d rows", len(rows))
		}
	})
}

func TestACachedReportIsTheUncachedOne(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.ReplaceAt, o.Replaced = 270, 20
		for _, step := range []struct {
			what      string
			change    func()
			mostReads int64
		}{
			{"at first", func() {}, 100},
			{"with no change", func() {}, fewReads},
			{"after three commits", func() { o.Active += 3 }, fewReads},
			{"after an archival", func() { o.Archived, o.Active = o.Archived+10, o.Active-10 }, fewReads + 1},
			{"after a merge", func() { o.MergeFrom, o.MergeTo = 11, 20 }, fewReads + 1},
			{"after a restore past the replace commit", func() { o.Active, o.ReplaceAt = 9, 0 }, fewReads},
			{"after other commits", func() { o.Active = 30 }, 100},
			{"after it was made anew with the same instants", func() { o.Seed = 7 }, 200},
			{"after it was made anew and is young", func() { o.Seed, o.Groups, o.Archived, o.MergeTo = 8, 280, 0, 0 }, 100},
		} {
			step.change()
			o.write()
			o.expire()
			if o.Seed != 0 { // its files have the same names and sizes, but are written later
				touchAll(t, filepath.Join(o.dir, ".hoodie"), func(at time.Time) time.Time { return at.Add(time.Second) })
			}
			if reads := o.expectAsUncached(step.what); reads > step.mostReads {
				t.Errorf("%s: %d reads", step.what, reads)
			}
		}
	})
}

func TestACacheForgetsArchiveFilesThatAreDeleted(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.ReplaceAt, o.Replaced, o.Cleaned = 125, 20, true
		o.write()
		o.expectAsUncached("at first")
		o.remove(map[int]string{6: ".hoodie/archived/*.13_*", 9: ".hoodie/timeline/history/" + longtable.Instant(120) + "*"}[o.Version])
		o.expectAsUncached("without the file of the replace commit")
		r := o.report()
		expectAlarms(t, r, nil, nil)
		if r.Status != report.StatusIncomplete || !notChecked(r, "missing-data-file") {
			t.Errorf("%s, with %v", r.Status, r.NotChecked)
		}
	})
}

func TestAMergedArchiveIsWhole(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		for _, merged := range [][2]int{{1, 10}, {11, 20}, {23, 25}} {
			o.MergeFrom, o.MergeTo = merged[0], merged[1]
			o.write()
			if r := o.report(); r.Status != report.StatusHealthy || notChecked(r, "missing-data-file") {
				t.Errorf("%v: %s, with %v and %v", merged, r.Status, r.Collection.Problems, r.NotChecked)
			}
			o.expire()
			expectAlarms(t, o.report(), []string{"missing-data-file"}, nil)
		}
	})
}

func TestADamagedCacheIsIgnored(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.write()
		o.expire()
		o.report()
		for how, damage := range map[string]func([]byte) []byte{
			"empty": func([]byte) []byte { return nil },
			"cut":   func(data []byte) []byte { return data[:len(data)-3] },
			"text":  func([]byte) []byte { return []byte("{}") },
			"a bit": func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
		} {
			paths, _ := filepath.Glob(filepath.Join(o.cache, "*"))
			for _, path := range paths {
				write(t, path, string(damage(contentOf(t, path))))
			}
			if reads := o.expectAsUncached(how); len(paths) != 3 || reads < 55 {
				t.Errorf("%s: %d reads with the cache %q", how, reads, paths)
			}
		}
	})
}

func TestTheNextReportResumesWhereTheBudgetEnded(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.ReplaceAt, o.Replaced, o.Archived = 3, 20, 60
		o.write()
		for run := 1; run <= 6; run++ {
			r := o.report("--archive-budget=1")
			if run == 6 {
				expectAlarms(t, r, []string{"replaced-files-not-cleaned"}, nil)
				break
			}
			if r.Status != report.StatusIncomplete || !notChecked(r, "replaced-files-not-cleaned") || !notChecked(r, "missing-data-file") {
				t.Fatalf("run %d: %s, with %v", run, r.Status, r.NotChecked)
			}
			contains(t, "the problem", r.Collection.Problems[0].Reason, strconv.Itoa(6-run)+" archive file", "--archive")
		}
		o.forget()
		expectAlarms(t, o.report("--archive-budget=1", "--archive"), []string{"replaced-files-not-cleaned"}, nil)
	})
}

func TestNothingIsResolvedUntilTheHistoryIsCovered(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.ReplaceAt, o.Replaced = 3, 20
		o.write()
		audit := []string{"audit", o.dir, o.asOf(), "--format", "json", "--history", filepath.Join(t.TempDir(), "h.db")}
		contains(t, "the first audit", run(t, audit...).stdout, "replaced-files-not-cleaned")
		o.forget()
		second := run(t, append(audit, "--archive-budget=1")...).stdout
		contains(t, "the second audit", second, `"incomplete"`, "replaced-files-not-cleaned", `"change": "unchecked"`)
		if strings.Contains(second, `"change": "resolved"`) {
			t.Errorf("the second audit is\n%s", second)
		}
	})
}

func TestTheMetadataTableAnswersForCommitsThatAreUnknown(t *testing.T) {
	for name, archive := range map[string]string{"mor_v6": ".hoodie/archived", "private_v9": ".hoodie/timeline/history"} {
		o := &oldTable{t: t, dir: fixture.Table(t, name)}
		whole := reportOn(t, o.dir)
		o.remove(archive)
		if r := reportOn(t, o.dir); len(alarms(r)) > len(alarms(whole)) || notChecked(r, "missing-data-file") {
			t.Errorf("%s: %v, with %v", name, alarms(r), r.NotChecked)
		}
		first := slices.IndexFunc(whole.MetaInfo.Actions, func(a report.Action) bool { return strings.HasSuffix(a.Action, "commit") })
		bases := slices.DeleteFunc(slices.Collect(maps.Keys(stored(t, o.dir))), func(path string) bool {
			return path[0] == '.' || !strings.HasSuffix(path, ".parquet") ||
				path[strings.LastIndexByte(path, '_')+1:] > whole.MetaInfo.Actions[first].Instant
		})
		for _, path := range bases {
			o.remove(path)
		}
		var want []string
		if name == "mor_v6" { // the other's old files have all been replaced
			want = []string{"missing-data-file"}
		}
		for _, source := range []string{o.dir, bundleOf(t, o.dir)} {
			expectAlarms(t, reportOn(t, source), want, slices.Collect(maps.Keys(alarms(whole))))
		}
	}
}

func TestADriverWithNoCacheFolderUsesTheReportFolders(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.write()
		digests := func() []string {
			paths, _ := filepath.Glob(filepath.Join(o.dir, ".hoodie", "report", ".digest.*"))
			return paths
		}
		for _, flags := range [][]string{{"--no-save"}, {"--out", t.TempDir()}, {"--no-cache"}} {
			succeed(t, append([]string{"report", o.dir, "--zip=false"}, flags...)...)
			if len(digests()) > 0 {
				t.Errorf("%v leaves %q", flags, digests())
			}
		}
		succeed(t, "report", o.dir, "--zip=false")
		o.forget()
		if reads := o.expectAsUncached("on a new machine"); reads > fewReads || len(digests()) != 2 {
			t.Errorf("%d reads with %q", reads, digests())
		}
		o.forget()
		o.report("--no-cache")
		if len(stored(t, filepath.Dir(o.cache))) > 0 {
			t.Error("--no-cache wrote a cache")
		}
	})
}

func TestTheCacheIsPrivateAndHoldsNoSecret(t *testing.T) {
	for _, name := range []string{"private_v6", "private_v9"} {
		o := &oldTable{t: t, dir: fixture.Table(t, name)}
		o.forget()
		succeed(t, "report", o.dir, "--no-save", "--commits=0")
		var all bytes.Buffer
		for path, info := range stored(t, o.cache) {
			_, err := all.ReadFrom(s2.NewReader(bytes.NewReader(contentOf(t, filepath.Join(o.cache, path)))))
			if err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("%s has the mode %v: %v", path, info.Mode(), err)
			}
		}
		contains(t, "the cache", all.String(), ".parquet", `"fields"`)
		for _, c := range fixture.Cases[struct{ Canaries map[string][]string }](t, "labels.json") {
			for kind, planted := range c.Want.Canaries {
				for _, text := range planted {
					if kind != "partition" && strings.Contains(all.String(), text) {
						t.Errorf("the cache of %s holds %s", name, text)
					}
				}
			}
		}
	}
}

func TestABundleOfALongTimelineGivesTheTablesReport(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.Archived, o.ReplaceAt, o.Replaced = 1100, 3, 20
		o.write()
		o.expire()
		o.report()
		saved := succeed(t, "report", o.dir, "--out", t.TempDir(), "--format", "json", "--anonymize", "--archive", o.asOf())
		want, sent := withoutRunTimes(t, saved.stdout), savedBundle(t, saved)
		got := withoutRunTimes(t, succeed(t, "report", sent, "--no-save", "--format", "json").stdout)
		contains(t, "the notes", strings.Join(got.Collection.Notes, " "), "digest")
		got.Collection.Notes = want.Collection.Notes
		a, b := asJSON(t, withoutTies(want)), asJSON(t, withoutTies(got))
		if a != b || len(alarms(got)) != 2 || len(archiveEntries(t, sent)) > 0 {
			t.Errorf("%v, with %q (-table +bundle)\n%s", alarms(got), archiveEntries(t, sent), cmp.Diff(a, b))
		}
		if text := string(entriesOf(t, sent)["digest.json"]); strings.Contains(text, `\"row\"`) || strings.Contains(text, `\"day\"`) {
			t.Error("the digest has the schema's names")
		}
		if r := reportOn(t, bundleOf(t, sent, "--zip")); len(alarms(r)) != 2 {
			t.Errorf("bundled again, it gives %v", alarms(r))
		}
	})
}

func TestABundleHoldsAShortArchiveWithALargeCommit(t *testing.T) {
	eachLayout(t, func(t *testing.T, o *oldTable) {
		o.Archived = 20
		o.write()
		o.expire()
		entries := entriesOf(t, expectSameFromBundle(t, o.dir, "--keep-names", o.asOf()))
		if entries["digest.json"] != nil {
			t.Error("the bundle has a digest")
		}
	})
}

// With no room for any completed instant, every finding has to come from the digest.
func TestADigestGivesEachTestTablesReport(t *testing.T) {
	for _, c := range fixture.Cases[label](t, "labels.json") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			saved := succeed(t, "report", fixture.Unzip(t, c.Zip), "--out", t.TempDir(), "--format", "json", "--keep-names",
				"--zip-max-size=1", "--commits=0", "--archive", "--as-of", c.Want.AsOf.Format(time.RFC3339))
			again := succeed(t, "report", savedBundle(t, saved), "--no-save", "--format", "json")
			want, got := withoutRunTimes(t, saved.stdout), withoutRunTimes(t, again.stdout)
			got.Collection.Notes = want.Collection.Notes
			if a, b := asJSON(t, want), asJSON(t, got); a != b {
				t.Errorf("(-table +bundle)\n%s", cmp.Diff(a, b))
			}
		})
	}
}
