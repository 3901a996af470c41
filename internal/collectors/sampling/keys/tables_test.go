package keys

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/collectors/sampling"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/testutil/fixture"
)

// replaced is the file ids that a table's replace commits replaced in one partition.
type replaced map[string]bool

func (r replaced) Replaced(id string) bool { return r[id] }
func (replaced) Names(*hudi.DataFile) bool { return false }

// liveFiles offers a chooser the live base files of a real table.
func liveFiles(t *testing.T, dir string) (sampling.Input, keyFormat) {
	must := func(err error) {
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			t.Fatal(err)
		}
	}
	store := disk.NewStore(dir)
	text, err := os.ReadFile(filepath.Join(dir, hudi.MetaFolder, hudi.PropertiesFile))
	if err != nil {
		t.Skip("no table config")
	}
	file, err := properties.Parse(text)
	must(err)
	config := hudi.TableConfig(file.Map())
	folder, err := store.List(t.Context(), config.TimelineFolder())
	must(err)
	timeline, gone := hudi.Timeline(folder.Files), map[string]replaced{}
	for _, instant := range timeline {
		if instant.Action != hudi.ActionReplaceCommit || instant.Pending() {
			continue
		}
		data, err := storage.ReadFile(t.Context(), store, path.Join(folder.Path, instant.Files[hudi.Completed].Name), 1<<30)
		must(err)
		commit, err := hudi.ReadCommit(data, func(string, *hudi.WriteStat) {})
		must(err)
		for partition, ids := range commit.ReplacedIDs {
			if gone[partition] == nil {
				gone[partition] = replaced{}
			}
			for _, id := range ids {
				gone[partition][id] = true
			}
		}
	}
	chooser := sampling.Chooser{MaxFiles: Sampler.Budget.Files}
	view := hudi.NewView(config.Version(), timeline)
	must(store.Walk(t.Context(), "", []string{hudi.MetaFolder}, func(folder storage.Folder) error {
		var stored []*hudi.DataFile
		for i := range folder.Files {
			if f, ok := hudi.ParseDataFile(folder.Files[i].Name); ok {
				f.File, stored = &folder.Files[i], append(stored, &f)
			}
		}
		var live []sampling.File
		for group := range view.Groups(stored, gone[folder.Path]) {
			if base := group.Base; base != nil {
				f := sampling.File{Path: storage.Join(folder.Path, base.Name), Size: base.Size, FileID: base.FileID, Instant: base.Instant}
				for _, log := range group.Logs {
					f.Logs = append(f.Logs, storage.Join(folder.Path, log.Name))
				}
				live = append(live, f)
			}
		}
		chooser.Offer(folder.Path, live, false)
		return folder.Err
	}))
	in := sampling.Input{Store: store, Selection: chooser.Selection(), Budget: Sampler.Budget}
	return in, keyFormat{Fields: config.RecordKeyFields(), MetaFields: config.StoresKeys(), Complex: config.ComplexKeys()}
}

func TestTablesThatHudiWrote(t *testing.T) {
	// In the four public tables, two live base files of one partition hold the same key, as pyarrow also reads them.
	proven := map[string]int64{
		"duplicate_keys_v6": 4, "duplicate_keys_v9": 6, "clustering_archived_v6": 15,
		"mor_v9_nonpartitioned_rollback": 1, "mor_v9_timebasedkeygen_nonhivestyle": 1,
		"cow_v9_timebasedkeygen_nonhivestyle": 1, "cow_v9_timebasedkeygen_epochmillis": 1,
	}
	damaged := map[string]int{"truncated_file_v6": 1}
	for _, c := range fixture.Cases[any](t, "expected.json") {
		t.Run(c.Name, func(t *testing.T) {
			dir, name := fixture.Unzip(t, c.Zip), path.Base(c.Name)
			in, format := liveFiles(t, dir)
			got, err := sample(t.Context(), in, format)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := json.Marshal(got)
			t.Logf("%v %s", format, text)
			if got.Duplicates.Proven != proven[name] || len(got.Damaged) != damaged[name] || len(got.Unread)+int(got.Duplicates.Unproven) > 0 {
				t.Error("wrong duplicates or problems")
			}
			if lance := strings.Contains(name, "lance"); lance != (got.Skipped != nil) ||
				!lance && in.LiveFiles > 0 && (got.Keys == 0 || got.Shape == facts.ShapeUnknown) {
				t.Error("wrong files read")
			}
			if name == "one_field_complex_key_v8" && (got.Bare != got.Keys || got.Prefixed > 0) {
				t.Error("wrong forms")
			}
			if name == "mixed_key_encoding_v6" && (got.Bare == 0 || got.Prefixed == 0) ||
				name == "ordered_keys_v6" && got.Order != facts.OrderOrdered ||
				name == "uuid_keys_v9" && (got.Order != facts.OrderRandom || got.Shape != facts.ShapeUUID) {
				t.Error("wrong profile")
			}
			for _, example := range got.Duplicates.Examples {
				if len(example.Key.Values) == 0 || example.Rows[0].CommitTime == "" || example.Rows[1].CommitTime == "" {
					t.Error("an example is incomplete")
				}
			}
		})
	}
}
