package cli_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// copiedTable is a table of which people send a part.
type copiedTable struct {
	dir   string
	label label
	files map[string]fs.FileInfo
	names []string
	whole *report.Report
}

func eachCopiedTable(t *testing.T, test func(*testing.T, copiedTable)) {
	chosen := []string{
		"mor_v9", "compaction_died_v6", "clustering_pending_v9", "odd_partitions_v9", "unpartitioned_v6", "duplicate_buckets_v6",
	}
	for _, c := range fixture.Cases[label](t, "labels.json") {
		if own, ok := strings.CutPrefix(c.Name, "testdata/"); ok && slices.Contains(chosen, own) {
			t.Run(own, func(t *testing.T) {
				t.Parallel()
				table := copiedTable{dir: fixture.Unzip(t, c.Zip), label: c.Want}
				table.files, table.whole = stored(t, table.dir), table.report(t, table.dir)
				table.names = slices.Sorted(maps.Keys(table.files))
				test(t, table)
			})
		}
	}
}

func (c copiedTable) report(t *testing.T, sent string, flags ...string) *report.Report {
	t.Helper()
	return reportOn(t, sent, append(flags, "--as-of", c.label.AsOf.Format(time.RFC3339))...)
}

// zipped zips .hoodie, with the entries that headers gives for each path inside it.
func (c copiedTable) zipped(t *testing.T, headers func(name string, at time.Time) []zip.FileHeader) string {
	t.Helper()
	return zipWith(t, func(w *zip.Writer) (err error) {
		for _, file := range c.names {
			if name, ok := strings.CutPrefix(file, ".hoodie/"); ok {
				for _, header := range headers(name, c.files[file].ModTime()) {
					err = errors.Join(err, addEntry(w, &header, contentOf(t, filepath.Join(c.dir, file))))
				}
			}
		}
		return err
	})
}

// fetched copies .hoodie as hadoop fs -get does, which drops the times.
func (c copiedTable) fetched(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, ".hoodie"), os.DirFS(filepath.Join(c.dir, ".hoodie"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func under(prefix string) func(string, time.Time) []zip.FileHeader {
	return func(name string, at time.Time) []zip.FileHeader {
		return []zip.FileHeader{{Name: prefix + name, Method: zip.Deflate, Modified: at}}
	}
}

var pacific = time.FixedZone("", -8*3600)

// asWindowsZips has backslashes, and the wall clock's time with no zone.
func asWindowsZips(name string, at time.Time) []zip.FileHeader {
	at = at.In(pacific)
	return []zip.FileHeader{{
		Name: `.hoodie\` + strings.ReplaceAll(name, "/", `\`), Method: zip.Deflate,
		ModifiedDate: uint16(at.Day() + int(at.Month())<<5 + (at.Year()-1980)<<9),
		ModifiedTime: uint16(at.Second()/2 + at.Minute()<<5 + at.Hour()<<11),
	}}
}

func asFinderZips(name string, at time.Time) []zip.FileHeader {
	return slices.Concat(under("trips/.hoodie/")(name, at),
		under("__MACOSX/trips/.hoodie/")(path.Join(path.Dir(name), "._"+path.Base(name)), at))
}

func instantsOf(actions []report.Action) (rows []string) {
	for _, a := range actions {
		rows = append(rows, fmt.Sprint(a.Instant, a.Action, a.State, a.Operation))
	}
	return rows
}

func TestOnlyHoodieAsPeopleSendIt(t *testing.T) {
	eachCopiedTable(t, func(t *testing.T, c copiedTable) {
		for how, sent := range map[string]string{
			"zip -r":     c.zipped(t, under(".hoodie/")),
			"from above": c.zipped(t, under("data/lake/trips/.hoodie/")), "from inside": c.zipped(t, under("")),
			"renamed": c.zipped(t, under("hoodie copy/")), "Windows": c.zipped(t, asWindowsZips), "macOS": c.zipped(t, asFinderZips),
			"a folder": c.fetched(t), "the folder itself": filepath.Join(c.fetched(t), ".hoodie"),
		} {
			t.Run(how, func(t *testing.T) {
				r := c.report(t, sent)
				must := slices.DeleteFunc(slices.Clone(c.label.Must), func(id string) bool { return notChecked(r, id) })
				expectAlarms(t, r, must, slices.Concat(c.label.Must, c.label.May))
				if !notChecked(r, "orphan-files") || !notChecked(r, "missing-data-file") || r.Complete || r.Status == report.StatusHealthy {
					t.Errorf("the report is %s, and has not checked %+v", r.Status, r.NotChecked)
				}
				contains(t, "the notes", strings.Join(r.Collection.Notes, " "), "put the table's own path")
				if d := r.DataInfo; d != nil && d.Live != c.whole.DataInfo.Live {
					t.Errorf("the live files are %+v, and in the table %+v", d.Live, c.whole.DataInfo.Live)
				}
				if got, want := instantsOf(timelineOf(t, sent)), instantsOf(timelineOf(t, c.dir)); !slices.Equal(got, want) {
					t.Errorf("the timeline is %q, and in the table %q", got, want)
				}
			})
		}
	})
}

func TestAZipOfAWholeTable(t *testing.T) {
	eachCopiedTable(t, func(t *testing.T, c copiedTable) {
		r := c.report(t, fixture.Root("testdata", "tables", filepath.Base(c.dir)+".zip"), "--sample-keys", "--validate-metadata")
		expectAlarms(t, r, c.label.Must, slices.Concat(c.label.May, c.label.WithKeys))
		if !r.Complete || r.DataInfo.Live != c.whole.DataInfo.Live {
			t.Errorf("%+v, with %+v", r.DataInfo.Live, r.Collection.Problems)
		}
	})
}

func (c copiedTable) listed(head string, line func(name string, size int64, at time.Time) string) string {
	var text strings.Builder
	text.WriteString(head)
	for _, name := range c.names {
		text.WriteString(line(name, c.files[name].Size(), c.files[name].ModTime().UTC()) + "\n")
	}
	return text.String()
}

func TestAListingFileMakesAFullReport(t *testing.T) {
	eachCopiedTable(t, func(t *testing.T, c copiedTable) {
		hadoop := func(root string, zone *time.Location) string {
			return c.listed("WARN util.NativeCodeLoader: "+
				"Unable to load native-hadoop library\ndrwxr-xr-x   - hive hadoop          0 2026-01-01 00:00 "+root+".hoodie\n",
				func(name string, size int64, at time.Time) string {
					return fmt.Sprintf("-rw-r--r--   3 hive hadoop %10d %s %s%s", size, at.In(zone).Format("2006-01-02 15:04"), root, name)
				})
		}
		redirected, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(hadoop("/lake/t/", time.UTC),
			"\n", "\r\n"))
		fetched := c.fetched(t)
		for how, listing := range map[string]string{
			"HDFS": hadoop("hdfs://namenode:8020/lake/t/", time.UTC), "Azure, in the west": hadoop("abfss://lake@acme.dfs.example/t/", pacific),
			"PowerShell": redirected,
			"gsutil": c.listed("", func(name string, size int64, at time.Time) string {
				return fmt.Sprintf("%10d  %s  gs://lake/t/%s", size, at.Format(time.RFC3339), name)
			}),
			"CSV": c.listed("", func(name string, size int64, at time.Time) string {
				return fmt.Sprintf(`"%s",%d,%d`, name, size, at.UnixMilli())
			}),
			"Excel": c.listed("\ufeffPath;Size;Last Modified\r\n", func(name string, size int64, at time.Time) string {
				return fmt.Sprintf("\"/lake/t/%s\"; %d; %s\r", name, size, at.Format("02.01.2006 15:04:05"))
			}),
		} {
			t.Run(how, func(t *testing.T) {
				file, sent := write(t, filepath.Join(t.TempDir(), "files.txt"), listing), fetched
				if how == "PowerShell" {
					sent = c.zipped(t, asWindowsZips)
				}
				r := c.report(t, sent, "--listing-file", file)
				expectAlarms(t, r, c.label.Must, c.label.May)
				if got, want := asJSON(t, r.DataInfo.Storage), asJSON(t, c.whole.DataInfo.Storage); got != want || !r.Complete {
					t.Errorf("storage is %s, and in the table %s\n%+v", got, want, r.Collection)
				}
				for _, gap := range r.NotChecked {
					if !notChecked(c.whole, gap.ID) && gap.ID != "multi-writer-without-lock" { // which needs times to the second
						t.Errorf("%s is not checked: %s", gap.ID, gap.Reason)
					}
				}
				if how == "HDFS" {
					rows := timelineOf(t, expectSameFromBundle(t, sent, "--anonymize", "--listing-file", file))
					if got, want := asJSON(t, rows[len(rows)-len(r.MetaInfo.Actions):]), asJSON(t, r.MetaInfo.Actions); got != want {
						t.Errorf("(-report +timeline of its bundle)\n%s", cmp.Diff(want, got))
					}
				}
			})
		}
		if len(stored(t, fetched)) != len(stored(t, filepath.Join(c.dir, ".hoodie"))) {
			t.Error("the copy was written to")
		}
	})
}

func TestABundleOfOnlyHoodie(t *testing.T) {
	eachCopiedTable(t, func(t *testing.T, c copiedTable) {
		expectSameFromBundle(t, c.zipped(t, asWindowsZips), "--keep-names")
		expectSameFromBundle(t, c.fetched(t), "--anonymize")
	})
}
