package collectors_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/testutil/fixture"
)

// storeWithoutFile is a store that has lost one file.
type storeWithoutFile struct {
	storage.Store
	name string
}

func (l storeWithoutFile) Walk(ctx context.Context, dir string, skip []string, visit func(storage.Folder) error) error {
	return l.Store.Walk(ctx, dir, skip, func(folder storage.Folder) error {
		folder.Files = slices.DeleteFunc(folder.Files, func(f storage.File) bool { return f.Name == l.name })
		return visit(folder)
	})
}

// TestLossOfAnyLiveFileIsFound takes each data file away in turn. If a query would then read less, a finding must say so.
func TestLossOfAnyLiveFileIsFound(t *testing.T) {
	usual := []string{
		"cow_v6", "cow_v9", "mor_v6", "mor_v9", "log_compacted_v6", "log_compacted_v9", "log_only_v9", "compaction_planned_v9", "upgraded_v9",
	}
	for _, c := range fixture.Cases[struct{}](t, "expected.json") {
		if !*everyTable && !slices.Contains(usual, strings.TrimPrefix(c.Name, "testdata/")) {
			continue
		}
		dir := fixture.Unzip(t, c.Zip)
		store := open(t, dir)
		whole, _ := collect(t, store)
		live := 0
		must(t, filepath.WalkDir(dir, func(_ string, entry os.DirEntry, err error) error {
			if err != nil || entry.Name() == hudi.MetaFolder || live >= 12 {
				return filepath.SkipDir
			}
			if _, data := hudi.ParseDataFile(entry.Name()); !data {
				return nil
			}
			table, alarms := collect(t, storeWithoutFile{store, entry.Name()})
			if table.Files == nil || table.Files.Live == whole.Files.Live {
				return nil
			}
			live++
			if !slices.Contains(alarms, "missing-data-file") {
				t.Errorf("%s without %s: %v", c.Name, entry.Name(), alarms)
			}
			return nil
		}))
		if live == 0 && !*everyTable {
			t.Errorf("%s has no live file to lose", c.Name)
		}
	}
}
