package collectors_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

func open(t testing.TB, dir string) storage.Store {
	t.Helper()
	location, err := drivers.Parse(dir)
	if err != nil {
		t.Fatal(err)
	}
	store, err := drivers.New(storage.Options{}).Store(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// tryCollect takes settings as "name=value", and also returns the ids of the findings of warning or worse.
func tryCollect(ctx context.Context, t testing.TB, store storage.Store, asOf time.Time, options ...string) (*facts.Table, []string, error) {
	t.Helper()
	values := map[string]string{}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		values[name] = value
	}
	s, err := settings.Parse(values)
	if err != nil {
		t.Fatal(err)
	}
	judge, _ := checks.New(nil, nil)
	table, err := collectors.Collect(ctx, &collectors.Request{
		Store: store, Settings: s, Limits: judge.Limits, AsOf: asOf, Progress: new(collectors.Progress),
	})
	if err != nil {
		return nil, nil, err
	}
	var alarms []string
	for _, f := range judge.Judge(table).Findings {
		if f.Severity != report.SeverityInfo {
			alarms = append(alarms, f.ID)
		}
	}
	return table, alarms, nil
}

// collect judges a table as of the year 2000, when nothing in it is old.
func collect(t testing.TB, store storage.Store, options ...string) (*facts.Table, []string) {
	t.Helper()
	table, alarms, err := tryCollect(t.Context(), t, store, longAgo, options...)
	if err != nil {
		t.Fatal(err)
	}
	return table, alarms
}

var longAgo = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// hookedStore is a store that lets a test act before each call, and before each folder of a walk is visited.
type hookedStore struct {
	storage.Store
	before func(op, path string) error
	listed func(*storage.Folder)
}

func (m hookedStore) check(op, path string) error {
	if m.before == nil {
		return nil
	}
	return m.before(op, path)
}

func (m hookedStore) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if err := m.check("open", path); err != nil {
		return nil, 0, err
	}
	return m.Store.Open(ctx, path)
}

func (m hookedStore) ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error) {
	if err := m.check("read", path); err != nil {
		return 0, err
	}
	return m.Store.ReadAt(ctx, path, p, offset)
}

func (m hookedStore) List(ctx context.Context, dir string) (storage.Folder, error) {
	if err := m.check("list", dir); err != nil {
		return storage.Folder{}, err
	}
	folder, err := m.Store.List(ctx, dir)
	if m.listed != nil {
		m.listed(&folder)
	}
	return folder, err
}

func (m hookedStore) Walk(ctx context.Context, dir string, skip []string, visit func(storage.Folder) error) error {
	if err := m.check("walk", dir); err != nil {
		return err
	}
	return m.Store.Walk(ctx, dir, skip, func(folder storage.Folder) error {
		if err := m.check("visit", folder.Path); err != nil {
			folder = storage.Folder{Path: folder.Path, Err: err}
		}
		return visit(folder)
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var everything = []string{"validate.metadata=true", "include.sample.keys=true", "include.archive=true"}

// TestTimelineThatMovesOnDuringTheListing shows the first pass an earlier timeline beside today's files, as a very slow
// listing would see them: with newer commits' files there, and some of that day's live files cleaned away.
func TestTimelineThatMovesOnDuringTheListing(t *testing.T) {
	for _, name := range []string{"cow_v6", "cow_v9", "mor_v6", "mor_v9", "overwritten_v9"} {
		store := open(t, fixture.Table(t, name))
		today, _ := collect(t, store)
		repeats := 0
		firstWrite := slices.IndexFunc(today.Timeline.Active, func(a *facts.Action) bool { return a.Write != nil })
		for _, cut := range today.Timeline.Active[firstWrite+1:] {
			var listings atomic.Int32
			table, alarms := collect(t, hookedStore{Store: store, listed: func(folder *storage.Folder) {
				if folder.Path == today.Config.TimelineFolder() && listings.Add(1) == 1 {
					folder.Files = slices.DeleteFunc(folder.Files, func(f storage.File) bool { return f.Name[0] == '2' && f.Name >= cut.Time })
				}
			}}, "validate.metadata=true")
			if len(table.Timeline.Active) == len(today.Timeline.Active) {
				repeats++
			}
			if len(alarms) > 0 || len(table.Collection.Problems) > 0 || table.Files.Live.Groups < today.Files.Live.Groups {
				t.Errorf("%s before %s: alarms %v, problems %v, live %+v", name, cut.Time, alarms, table.Collection.Problems, table.Files.Live)
			}
		}
		if repeats == 0 && strings.HasPrefix(name, "cow") {
			t.Errorf("%s: no pass lost a live file, so the test shows nothing", name)
		}
	}
}

func TestInstantThatIsArchivedWhileItIsRead(t *testing.T) {
	dir := fixture.Table(t, "cow_v9")
	store := open(t, dir)
	before, _ := collect(t, store)
	oldest := before.Timeline.Active[0]
	table, alarms := collect(t, hookedStore{Store: store, before: func(op, path string) error {
		if op == "open" && strings.Contains(path, oldest.Files[hudi.Completed].Name) {
			for _, f := range oldest.Files {
				must(t, os.Remove(filepath.Join(dir, filepath.Dir(path), f.Name)))
			}
		}
		return nil
	}})
	if len(alarms)+len(table.Collection.Problems) > 0 || len(table.Timeline.Active) != len(before.Timeline.Active)-1 ||
		table.Files.Live != before.Files.Live {
		t.Errorf("alarms %v, problems %v, %d instants", alarms, table.Collection.Problems, len(table.Timeline.Active))
	}
}

func liveBase(t *testing.T, dir string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*.parquet"))
	instant := func(path string) string { return path[strings.LastIndexByte(path, '_'):] }
	return slices.MaxFunc(paths, func(a, b string) int { return strings.Compare(instant(a), instant(b)) })
}

func TestFileThatIsReallyMissingOutlastsABusyWriter(t *testing.T) {
	dir := fixture.Table(t, "cow_v6")
	must(t, os.Remove(liveBase(t, dir)))
	var listings atomic.Int64
	table, alarms := collect(t, hookedStore{Store: open(t, dir), listed: func(folder *storage.Folder) {
		if folder.Path == hudi.MetaFolder { // a new write begins between any two listings
			folder.Files = append(folder.Files,
				storage.File{Name: time.Unix(2e9+listings.Add(1), 0).Format("20060102150405") + "000.commit.requested"})
		}
	}})
	if !slices.Equal(alarms, []string{"missing-data-file"}) || len(table.Collection.Problems) > 0 {
		t.Errorf("alarms %v, problems %v", alarms, table.Collection.Problems)
	}
}

func TestTimeThatRunsOutKeepsWhatWasRead(t *testing.T) {
	ctx, expire := context.WithCancel(t.Context())
	defer expire()
	table, alarms, err := tryCollect(ctx, t, hookedStore{Store: open(t, fixture.Table(t, "mor_v9")), before: func(op, path string) error {
		if op == "visit" && !strings.HasPrefix(path, hudi.MetaFolder) {
			expire()
			return ctx.Err()
		}
		return nil
	}}, longAgo)
	must(t, err)
	if len(alarms) > 0 || table.Files != nil || len(table.Timeline.Active) == 0 || len(table.Collection.Problems) == 0 {
		t.Errorf("alarms %v, files %v, problems %v", alarms, table.Files, table.Collection.Problems)
	}
}

func TestLayoutsOfPartitions(t *testing.T) {
	for name, c := range map[string]struct {
		change func(dir, base string) error
		alarms []string
		groups int64 // more than before
	}{
		"a partition inside another is not one": {change: func(_, base string) error {
			partition := filepath.Dir(base)
			copied := filepath.Join(t.TempDir(), "copy")
			return errors.Join(os.CopyFS(copied, os.DirFS(partition)), os.Rename(copied, filepath.Join(partition, "inner")))
		}},
		"nor is one inside a nested .hoodie": {change: func(dir, base string) error {
			return os.CopyFS(filepath.Join(dir, "other", ".hoodie", "metadata", "files"), os.DirFS(filepath.Dir(base)))
		}},
		"a lost marker hides its partition": {groups: -1, alarms: []string{"missing-data-file"}, change: func(_, base string) error {
			return os.Remove(filepath.Join(filepath.Dir(base), hudi.PartitionMarker))
		}},
		"a lost partition": {groups: -1, alarms: []string{"missing-data-file"}, change: func(_, base string) error {
			return os.RemoveAll(filepath.Dir(base))
		}},
		"a twin from a task retry": {alarms: []string{"invalid-data-file"}, change: func(_, base string) error {
			parts := strings.Split(filepath.Base(base), "_")
			return os.WriteFile(filepath.Join(filepath.Dir(base), parts[0]+"_9-9-9_"+parts[2]), []byte("PAR1 half a file"), 0o644)
		}},
	} {
		dir := fixture.Table(t, "cow_v6")
		before, _ := collect(t, open(t, dir))
		must(t, c.change(dir, liveBase(t, dir)))
		table, alarms := collect(t, open(t, dir))
		if live := table.Files.Live; !slices.Equal(alarms, c.alarms) || live.Groups != before.Files.Live.Groups+c.groups ||
			c.groups == 0 && live != before.Files.Live {
			t.Errorf("%s: alarms %v, live %+v from %+v", name, alarms, live, before.Files.Live)
		}
	}
}

func TestOnlyTheMetaFolderIsNoEmptyTable(t *testing.T) {
	for name, indexed := range map[string]bool{"cow_v9": true, "ordered_keys_v6": false} {
		dir, bare := fixture.Table(t, name), t.TempDir()
		whole, _ := collect(t, open(t, dir))
		must(t, os.Rename(filepath.Join(dir, hudi.MetaFolder), filepath.Join(bare, hudi.MetaFolder)))
		table, alarms := collect(t, open(t, bare))
		if len(alarms) > 0 || len(table.Collection.Problems) != 1 || indexed != (table.Files != nil) ||
			indexed && table.Files.Live != whole.Files.Live {
			t.Errorf("%s: alarms %v, problems %v, files %+v", name, alarms, table.Collection.Problems, table.Files)
		}
	}
}

func TestDamagedIndexFallsBackToStorage(t *testing.T) {
	dir := fixture.Table(t, "mor_v9")
	whole, _ := collect(t, open(t, dir))
	bases, _ := filepath.Glob(filepath.Join(dir, ".hoodie", "metadata", "files", "*.hfile"))
	for _, base := range bases {
		must(t, os.Truncate(base, 100))
	}
	table, _ := collect(t, open(t, dir), "listing=metadata")
	if table.Files.Source != facts.ListedStorage || table.Files.Live != whole.Files.Live || len(table.Collection.Notes) != 1 {
		t.Errorf("files %+v, notes %q", table.Files, table.Collection.Notes)
	}
}

func TestIndexBlockThatIsBeingAppendedIsReadAgain(t *testing.T) {
	dir := fixture.Table(t, "cow_v6")
	logs, _ := filepath.Glob(filepath.Join(dir, ".hoodie", "metadata", "files", ".files*.log.*"))
	newest := logs[len(logs)-1]
	whole, err := os.ReadFile(newest)
	must(t, err)
	must(t, os.WriteFile(newest, append(slices.Clone(whole), whole[:20]...), 0o644))
	var reads atomic.Int32
	table, _ := collect(t, hookedStore{Store: open(t, dir), before: func(op, path string) error {
		if op == "open" && filepath.Base(path) == filepath.Base(newest) && reads.Add(1) == 2 {
			return os.WriteFile(newest, whole, 0o644)
		}
		return nil
	}}, "validate.metadata=true")
	if reads.Load() != 2 || len(table.Collection.Problems) > 0 || table.Metadata.Validation == nil {
		t.Errorf("%d reads, problems %v", reads.Load(), table.Collection.Problems)
	}
}

func TestAnotherFormatsFilesComeFromTheIndex(t *testing.T) {
	data, err := os.ReadFile(fixture.Root("testdata", "external", "xtable_v6.json"))
	must(t, err)
	var sizes map[string]int64
	must(t, json.Unmarshal(data, &sizes))
	var want facts.Usage
	for _, size := range sizes {
		want.Count(size)
	}
	dir := fixture.Unzip(t, fixture.Root("testdata", "external", "xtable_v6.zip"))
	table, alarms := collect(t, open(t, dir), everything...)
	if len(alarms)+len(table.Collection.Problems) > 0 || table.Files.Source != facts.ListedMetadata || table.Files.Live.Base != want {
		t.Errorf("alarms %v, problems %v, live %+v, want %+v", alarms, table.Collection.Problems, table.Files.Live, want)
	}

	must(t, os.RemoveAll(filepath.Join(dir, hudi.MetadataTable)))
	table, _ = collect(t, open(t, dir))
	if table.Files != nil || len(table.Collection.Problems) == 0 {
		t.Errorf("without the index: files %+v, problems %v", table.Files, table.Collection.Problems)
	}
}

func TestDataFilesAreOpenedOnlyToSampleKeys(t *testing.T) {
	var opened atomic.Int32
	store := hookedStore{Store: open(t, fixture.Table(t, "mor_v9")), before: func(op, path string) error {
		if (op == "open" || op == "read" || op == "list") && !strings.HasPrefix(path, hudi.MetaFolder) {
			opened.Add(1)
		}
		return nil
	}}
	collect(t, store, "validate.metadata=true", "include.archive=true")
	if opened.Load() > 0 {
		t.Errorf("%d calls on data files and partitions", opened.Load())
	}
	collect(t, store, "include.sample.keys=true")
	if opened.Load() == 0 {
		t.Error("keys were sampled without opening a file")
	}
}
