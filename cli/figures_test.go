package cli_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// view is what Hudi's own file system view says of a table.
type view struct {
	Name, Type string
	Version    int `json:"table_version"`
	Pending    []string
	Total      report.Live
	Partitions map[string]report.Live
	Writes     []commitRow
}

type commitRow struct {
	Instant, Action string
	report.Counts
}

func TestFiguresEqualHudisOwnView(t *testing.T) {
	for _, c := range fixture.Cases[view](t, "expected.json") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			table, want := fixture.Unzip(t, c.Zip), c.Want
			r := reportOn(t, table)
			if r.DataInfo == nil {
				t.Fatalf("no data_info: %+v", r.Collection)
			}
			got := view{
				Name: r.Table.Name, Type: r.Table.Type, Version: r.Table.TableVersion,
				Total: r.DataInfo.Live, Pending: []string{}, Writes: []commitRow{},
			}
			for _, a := range r.MetaInfo.Actions {
				if a.State != report.StateCompleted {
					got.Pending = append(got.Pending, a.Instant)
				} else if strings.HasSuffix(a.Action, "commit") {
					got.Writes = append(got.Writes, commitRow{a.Instant, a.Action, a.Counts})
				}
			}
			got.Partitions = maps.Clone(want.Partitions) // the report lists at most 100
			for _, p := range r.DataInfo.Partitions {
				got.Partitions[p.Name] = report.Live{
					FileGroups: p.FileGroups, BaseFiles: p.BaseFiles, BaseBytes: p.BaseBytes, LogFiles: p.LogFiles, LogBytes: p.LogBytes,
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-Hudi +ours)\n%s", diff)
			}
			checkSummaries(t, r.DataInfo, want)
			checkStorage(t, r.DataInfo, table)
			checkMetadataListing(t, r, table)
		})
	}
}

func checkSummaries(t *testing.T, d *report.DataInfo, want view) {
	t.Helper()
	files := want.Total.BaseFiles + want.Total.LogFiles
	if d.Total.DataFiles != strconv.FormatInt(files, 10) || d.FileSizes.Count != files || len(d.Partitions) != min(100, len(want.Partitions)) {
		t.Errorf("total %+v, %d sizes and %d partitions for %d files", d.Total, d.FileSizes.Count, len(d.Partitions), files)
	}
	var binned int64
	for _, bin := range d.FileSizes.Histogram {
		binned += bin.Bytes
	}
	if binned != want.Total.BaseBytes+want.Total.LogBytes {
		t.Errorf("the histogram holds %d bytes", binned)
	}
	if len(want.Partitions) == 0 {
		return
	}
	volume := func(name string) int64 { return want.Partitions[name].BaseBytes + want.Partitions[name].LogBytes }
	largest := slices.MaxFunc(slices.Sorted(maps.Keys(want.Partitions)), func(a, b string) int { return int(volume(a) - volume(b)) })
	if d.MaxDataVolume.Name != largest {
		t.Errorf("the largest partition is %q, want %q", d.MaxDataVolume.Name, largest)
	}
}

// checkStorage checks that every file under the table is in exactly one class.
func checkStorage(t *testing.T, d *report.DataInfo, table string) {
	t.Helper()
	var want, got report.Usage
	for _, file := range stored(t, table) {
		want.Files, want.Bytes = want.Files+1, want.Bytes+file.Size()
	}
	s := d.Storage
	for _, class := range []report.Usage{s.LiveBase, s.LiveLog, s.Superseded, s.Replaced, s.Uncommitted, s.CDC, s.Hoodie, s.Other} {
		got.Files, got.Bytes = got.Files+class.Files, got.Bytes+class.Bytes
	}
	if got != want || s.LiveBase.Bytes != d.Live.BaseBytes || s.LiveLog.Files != d.Live.LogFiles {
		t.Errorf("the classes hold %+v of %+v: %+v", got, want, s)
	}
}

// checkMetadataListing checks that a metadata table which is in step gives the same live figures as storage.
func checkMetadataListing(t *testing.T, fromStorage *report.Report, table string) {
	t.Helper()
	r := reportOn(t, table, "--listing", "metadata")
	usable := strings.Contains(fromStorage.MetaInfo.Configs.Hoodie["hoodie.table.metadata.partitions"], "files")
	found := alarms(reportOn(t, table, "--validate-metadata"))
	for _, id := range []string{"metadata-out-of-sync", "missing-data-file", "invalid-data-file"} {
		if _, outOfStep := found[id]; outOfStep {
			return
		}
	}
	if listed := *r.Collection.Listing; usable != (listed == "metadata") || usable == (len(r.Collection.Notes) > 0) {
		t.Fatalf("listed from %s with notes %q, where the index is usable: %t", listed, r.Collection.Notes, usable)
	}
	want := fromStorage.DataInfo.Live
	if r.Table.TableVersion < 8 && r.MetaInfo.Totals.ByAction["deltacommit"].Pending > 0 {
		// The name of an old-style log does not tell that its write is pending, so on storage Hudi counts it.
		want.LogFiles, want.LogBytes = r.DataInfo.Live.LogFiles, r.DataInfo.Live.LogBytes
	}
	if diff := cmp.Diff(want, r.DataInfo.Live); diff != "" {
		t.Errorf("(-storage +metadata table)\n%s", diff)
	}
	if usable && (r.DataInfo.Storage != nil || !notChecked(r, "orphan-files") || !notChecked(r, "missing-data-file")) {
		t.Error("the metadata table cannot show storage classes, orphans or missing files")
	}
}
