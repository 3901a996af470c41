package hudi

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hudidoctor/internal/storage"
)

func filesNamed(names ...string) []storage.File {
	files := make([]storage.File, len(names))
	for i, name := range names {
		files[i].Name = name
	}
	return files
}

// commits replaces and names what it lists.
type commits []string

func (c commits) Replaced(id string) bool { return slices.Contains(c, id) }
func (c commits) Names(f *DataFile) bool  { return slices.Contains(c, f.Name) }

var classNames = map[Class]string{
	LiveBase: "live", LiveLog: "live", Superseded: "superseded", Replaced: "replaced", Uncommitted: "uncommitted", CDC: "cdc",
}

func classify(t rapid.TB, v *View, said commits, names []string) map[string]string {
	var files []*DataFile
	for _, name := range names {
		f, ok := ParseDataFile(name)
		if !ok {
			t.Fatalf("%s is no data file", name)
		}
		f.File = &storage.File{Name: name}
		files = append(files, &f)
	}
	classes := map[string]string{}
	for g := range v.Groups(files, said) {
		for _, f := range g.Files {
			classes[f.Name] = classNames[f.Class]
			if f.Class.Live() != (f == g.Base || slices.Contains(g.Logs, f)) {
				t.Errorf("%s is %s, but its group says otherwise", f.Name, classes[f.Name])
			}
		}
	}
	return classes
}

// Real tables are compared with Hudi's own view in package cli. These are the corners that they do not reach.
var viewCases = map[string]struct {
	version  int
	timeline string
	archived map[string]string // completion times
	said     commits
	files    string // each followed by its class
}{
	"no completed write commits nothing": {6, "10.commit.requested 10.inflight", nil, nil,
		"a_0-0-0_05.parquet uncommitted  a_0-0-0_10.parquet uncommitted"},
	"what is older than the timeline counts as committed": {6, "20.commit 30.inflight", nil, nil,
		"a_0-0-0_05.parquet superseded  a_0-0-0_10.parquet live  a_0-0-0_25.parquet uncommitted  a_0-0-0_30.parquet uncommitted"},
	"layout 0 has one file for an instant": {0, "20.commit 30.inflight", nil, nil, "a_1_20.parquet live  a_1_30.parquet uncommitted"},
	"a pending compaction's slice is read with the one before": {6,
		"10.deltacommit 20.compaction.requested 20.compaction.inflight 30.deltacommit", nil, nil,
		"a_0-0-0_10.parquet live  .a_10.log.1_0-0-0 live  a_0-0-0_20.parquet uncommitted  .a_20.log.1_0-0-0 live"},
	"a log that completes after a compaction was planned joins the new slice": {8,
		"10_11.deltacommit 15_25.deltacommit 16_17.deltacommit 20_30.commit", nil, nil,
		"a_0-0-0_10.parquet superseded  .a_16.log.1_0-0-0 superseded  .a_15.log.1_0-0-0 live  a_0-0-0_20.parquet live"},
	"so does one that has been archived": {9, "40_41.deltacommit", map[string]string{"15": "25", "16": "17"}, nil,
		"a_0-0-0_10.parquet superseded  .a_16.log.1_0-0-0 superseded  .a_15.log.1_0-0-0 live  a_0-0-0_20.parquet live"},
	"a pending log is dropped from version 8": {8, "10_11.deltacommit 20.deltacommit.inflight 30_31.deltacommit", nil, nil,
		"a_0-0-0_10.parquet live  .a_20.log.1_0-0-0 uncommitted  .a_30.log.1_0-0-0 live"},
	"native logs of version 10": {10, "10_11.deltacommit 20_21.deltacommit 30.deltacommit.inflight", nil, nil,
		"a_0-0-0_10.parquet live  a_0-1-1_20_1.log.parquet live  a_0-1-1_20_2.deletes.parquet live  a_0-1-1_20_1.cdc.parquet cdc  " +
			".a_20.log.3_0-1-1 live  a_0-2-2_30_1.log.parquet uncommitted"},
	"a replaced group": {6, "10.commit 20.replacecommit 30.inflight", nil, commits{"a"},
		"a_0-0-0_10.parquet replaced  .a_10.log.1_0-0-0.cdc cdc  a_0-0-0_30.parquet uncommitted  b_0-0-0_20.parquet live"},
	"of two twins the one that the commit names": {6, "10.commit", nil, commits{"a_0-0-0_10.parquet"},
		"a_0-0-0_10.parquet live  a_0-0-1_10.parquet uncommitted  a_0-0-2_10.parquet uncommitted"},
	"instants of 14 and of 17 digits": {3, "20211022151606.commit 20211022151606500.commit", nil, nil,
		"a_0-0-0_20211022151606.parquet superseded  a_0-0-0_20211022151606500.parquet live"},
}

func TestViewClassesFilesInAnyOrder(t *testing.T) {
	for name, c := range viewCases {
		t.Run(name, func(t *testing.T) {
			v := NewView(c.version, Timeline(filesNamed(strings.Fields(c.timeline)...)))
			v.ArchivedCompletion = func(instant string) (string, bool) { completion, ok := c.archived[instant]; return completion, ok }
			want := map[string]string{}
			var names []string
			for pair := range slices.Chunk(strings.Fields(c.files), 2) {
				want[pair[0]], names = pair[1], append(names, pair[0])
			}
			for seed := range 10 {
				for file, class := range classify(t, v, c.said, rapid.Permutation(names).Example(seed)) {
					if class != want[file] {
						t.Errorf("%s is %s, want %s", file, class, want[file])
					}
				}
			}
		})
	}
}
