package filesindex

import (
	"errors"
	"path"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/testutil/fixture"
)

const indexFolder = hudi.MetadataTable + "/files"

// placeholderSize is what a rollback of table version 6 records as the size of the failed write's log files.
const placeholderSize = 1

// Tables whose files were changed behind the index's back.
var outOfStep = []string{"truncated_file_v6", "orphan_files_v8", "metadata_behind_v6", "missing_file_v9"}

func folderFiles(t *testing.T, store storage.Store, dir string) []storage.File {
	folder, err := store.List(t.Context(), dir)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		t.Fatal(err)
	}
	return folder.Files
}

// timeline returns a table's active instants, and a table version that slices as the table's does.
func timeline(t *testing.T, store storage.Store, table string) ([]hudi.Instant, int) {
	meta := storage.Join(table, hudi.MetaFolder)
	if instants := hudi.Timeline(folderFiles(t, store, meta+"/timeline")); len(instants) > 0 {
		return instants, 8
	}
	return hudi.Timeline(folderFiles(t, store, meta)), 6
}

type noCommits struct{}

func (noCommits) Replaced(string) bool      { return false }
func (noCommits) Names(*hudi.DataFile) bool { return false }

func latestSlice(view *hudi.View, stored []storage.File) (slice Slice) {
	var files []*hudi.DataFile
	for i := range stored {
		if f, ok := hudi.ParseDataFile(stored[i].Name); ok {
			f.File = &stored[i]
			files = append(files, &f)
		}
	}
	for group := range view.Groups(files, noCommits{}) {
		if group.Base != nil {
			slice.Base = path.Join(indexFolder, group.Base.Name)
		}
		for _, log := range group.Logs {
			slice.Logs = append(slice.Logs, path.Join(indexFolder, log.Name))
		}
	}
	return slice
}

func TestIndexEqualsStorage(t *testing.T) {
	compared := 0
	for _, c := range fixture.Cases[any](t, "expected.json") {
		t.Run(c.Name, func(t *testing.T) {
			store := disk.NewStore(fixture.Unzip(t, c.Zip))
			stored := folderFiles(t, store, indexFolder)
			if len(stored) == 0 {
				return
			}
			data, _ := timeline(t, store, "")
			index, version := timeline(t, store, hudi.MetadataTable)
			all := slices.Concat(data, index)
			valid := func(instant string) bool {
				return !slices.ContainsFunc(all, func(i hudi.Instant) bool { return i.Time == instant && i.Pending() })
			}
			got, err := list(t, store, latestSlice(hudi.NewView(version, index), stored), valid)
			if err != nil {
				t.Fatal(err)
			}

			want := map[string]int64{}
			var mu sync.Mutex
			err = store.Walk(t.Context(), "", []string{hudi.MetaFolder}, func(folder storage.Folder) error {
				mu.Lock()
				defer mu.Unlock()
				for _, file := range folder.Files {
					f, ok := hudi.ParseDataFile(file.Name)
					name := storage.Join(folder.Path, file.Name)
					if ok && f.Kind == hudi.LogFile { // up to version 6 its name does not say who wrote it
						content, err := storage.ReadFile(t.Context(), store, name, maxLogBytes)
						if err != nil {
							return err
						}
						for block := range logfile.Blocks(content) {
							f.Instant = block.Header[logfile.InstantTime]
							break
						}
					}
					if ok && valid(f.Instant) {
						want[name] = file.Size
					}
				}
				return folder.Err
			})
			if err != nil {
				t.Fatal(err)
			}
			for name, size := range got {
				if size == placeholderSize && want[name] > 0 {
					want[name] = size
				}
			}
			compared++
			if diff, stale := cmp.Diff(want, got), slices.Contains(outOfStep, path.Base(c.Name)); stale != (diff != "") {
				t.Errorf("out of step: %t; storage (-) and index (+):\n%s", stale, diff)
			}
		})
	}
	if compared == 0 {
		t.Error("no table has a files index")
	}
}
