package collectors_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/testutil/fixture"
)

// matching returns the files that a pattern names inside a table, of which there must be some.
func matching(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		t.Fatalf("no file is named like %s", pattern)
	}
	return paths
}

func remove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		must(t, os.Remove(path))
	}
}

func editCommit(t *testing.T, path string, edit func(stats map[string][]map[string]any)) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	var commit struct {
		Stats map[string][]map[string]any `json:"partitionToWriteStats"`
	}
	must(t, json.Unmarshal(data, &commit))
	edit(commit.Stats)
	data, err = json.Marshal(commit)
	must(t, err)
	must(t, os.WriteFile(path, data, 0o644))
}

// Flink writes a base file anew for each batch of a checkpoint, and the commit has a stat for each time.
func TestFileWrittenSeveralTimesByOneCommit(t *testing.T) {
	dir := fixture.Table(t, "cow_v6")
	editCommit(t, slices.Max(matching(t, dir, ".hoodie/*.commit")), func(stats map[string][]map[string]any) {
		for partition, list := range stats {
			batch := func(size int) []map[string]any {
				return []map[string]any{{"path": list[0]["path"], "fileSizeInBytes": size}}
			}
			stats[partition] = slices.Concat(batch(500), list, batch(600))
		}
	})
	if _, alarms := collect(t, open(t, dir), "validate.metadata=true"); len(alarms) > 0 {
		t.Errorf("alarms %v", alarms)
	}
}

func TestLostTimelineIsNoEmptyTable(t *testing.T) {
	for name, instants := range map[string]string{"overwritten_v6": ".hoodie/2*", "cow_v6": ".hoodie/2*", "mor_v9": ".hoodie/timeline/2*"} {
		dir := fixture.Table(t, name)
		remove(t, matching(t, dir, instants)...)
		if table, alarms := collect(t, open(t, dir)); len(alarms) > 0 || table.Files != nil || !table.Collection.Failed(facts.SourceTimeline) {
			t.Errorf("%s: alarms %v, problems %v", name, alarms, table.Collection.Problems)
		}
	}
}

func TestFirstWriteDuringTheListingIsNoLostTimeline(t *testing.T) {
	var listings atomic.Int32
	table, alarms := collect(t, hookedStore{Store: open(t, fixture.Table(t, "overwritten_v6")), listed: func(folder *storage.Folder) {
		if folder.Path == hudi.MetaFolder && listings.Add(1) == 1 {
			folder.Files = slices.DeleteFunc(folder.Files, func(f storage.File) bool { return f.Name[0] == '2' })
		}
	}})
	if len(alarms)+len(table.Collection.Problems) > 0 {
		t.Errorf("alarms %v, problems %v", alarms, table.Collection.Problems)
	}
}

func TestLostManifestsAreAProblem(t *testing.T) {
	dir := fixture.Table(t, "cow_v9")
	remove(t, matching(t, dir, ".hoodie/timeline/history/manifest_*")...)
	if table, alarms := collect(t, open(t, dir)); len(alarms) > 0 || !table.Collection.Failed(facts.SourceArchive) {
		t.Errorf("alarms %v, problems %v", alarms, table.Collection.Problems)
	}
}

func TestLostHistoryFileLeavesLogsInTheirSlices(t *testing.T) {
	dir := fixture.Table(t, "mor_v9")
	whole, _ := collect(t, open(t, dir))
	remove(t, slices.Max(matching(t, dir, ".hoodie/timeline/history/*.parquet")))
	if table, _ := collect(t, open(t, dir)); table.Files.Live != whole.Files.Live {
		t.Errorf("live %+v, want %+v", table.Files.Live, whole.Files.Live)
	}
}

// The remedy for orphans would move these committed files out of the table.
func TestFilesBehindASavepointAreNoOrphansWhenTheArchiveIsDamaged(t *testing.T) {
	for name, archive := range map[string]string{
		"beyond_savepoint_v6": ".hoodie/archived/.commits*", "beyond_savepoint_v9": ".hoodie/timeline/history/*.parquet",
	} {
		dir := fixture.Table(t, name)
		for _, path := range matching(t, dir, archive) {
			must(t, os.Truncate(path, 100))
			must(t, os.Chtimes(path, longAgo, longAgo))
		}
		if table, _ := collect(t, open(t, dir)); len(table.Files.Orphans) > 0 || len(table.Files.Hidden) == 0 {
			t.Errorf("%s: orphans %v, hidden %v", name, table.Files.Orphans, table.Files.Hidden)
		}
	}
}

func writeRollback(t *testing.T, path, target, action string) {
	t.Helper()
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, avro.MustParse(`{"type":"record","name":"HoodieRollbackMetadata","fields":[
		{"name":"commitsRollback","type":{"type":"array","items":"string"}},
		{"name":"instantsRollback","type":{"type":"array","items":{"type":"record","name":"HoodieInstantInfo","fields":[
			{"name":"commitTime","type":"string"},{"name":"action","type":"string"}]}}}]}`))
	must(t, err)
	must(t, w.Encode(map[string]any{
		"commitsRollback": []string{target}, "instantsRollback": []any{map[string]any{"commitTime": target, "action": action}},
	}))
	must(t, w.Close())
	must(t, os.WriteFile(path, file.Bytes(), 0o644))
}

// Rollbacks stay active long after the commits of their time, and people delete the archive to save space.
func TestServiceThatRanAgainLeavesNoOrphansWhenTheArchiveIsDeleted(t *testing.T) {
	for action, orphans := range map[string]int{"compaction": 0, "replacecommit": 0, "deltacommit": 1} {
		dir := fixture.Table(t, "mor_v6")
		whole, _ := collect(t, open(t, dir))
		var target string
		for _, a := range whole.Timeline.Commits() {
			if files, _ := filepath.Glob(filepath.Join(dir, "2026", "*", "*_"+a.Time+".parquet")); a.Archived && len(files) > 0 {
				target = a.Time
			}
		}
		writeRollback(t, filepath.Join(dir, hudi.MetaFolder, target+"1.rollback"), target, action)
		remove(t, matching(t, dir, ".hoodie/archived/.commits*")...)
		if table, _ := collect(t, open(t, dir)); len(table.Files.Orphans) != orphans {
			t.Errorf("%s: orphans %v", action, table.Files.Orphans)
		}
	}
}

// replacedIn returns the file ids that the commits in an archive file replaced.
func replacedIn(t *testing.T, data []byte) map[string][]string {
	t.Helper()
	replaced := map[string][]string{}
	for block := range logfile.Blocks(data) {
		records, err := block.Records()
		must(t, err)
		for _, record := range records {
			e, err := hudi.ReadArchiveEntry(block.Header[logfile.Schema], record)
			must(t, err)
			if commit, _ := e.ReadCommit(func(string, *hudi.WriteStat) {}); commit != nil && e.Completed {
				maps.Copy(replaced, commit.ReplacedIDs)
			}
		}
	}
	return replaced
}

// The lost file may have held the replace commit that let the cleaner remove the files.
func TestGapInTheArchiveGivesNoMissingFiles(t *testing.T) {
	for _, lose := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
		dir := fixture.Table(t, "clustering_archived_v6")
		var replacing string
		for _, path := range matching(t, dir, ".hoodie/archived/.commits*") {
			data, err := os.ReadFile(path)
			must(t, err)
			for partition, ids := range replacedIn(t, data) {
				for _, id := range ids {
					replacing = path
					remove(t, matching(t, dir, partition+"/"+id+"*")...)
				}
			}
		}
		must(t, lose(replacing))
		table, alarms := collect(t, open(t, dir))
		if len(alarms) > 0 || !table.Collection.Failed(facts.SourceArchive) || table.Timeline.History.Complete {
			t.Errorf("without %s: alarms %v, problems %v", filepath.Base(replacing), alarms, table.Collection.Problems)
		}
	}
}

func TestValidationMissesOnlyTheMarkerOfAnUnmarkedPartition(t *testing.T) {
	dir := fixture.Table(t, "cow_v6")
	remove(t, filepath.Join(filepath.Dir(liveBase(t, dir)), hudi.PartitionMarker))
	table, alarms := collect(t, open(t, dir), "validate.metadata=true")
	if !slices.Equal(alarms, []string{"missing-data-file"}) || table.Files.Missing.Count != 1 {
		t.Errorf("alarms %v, missing %v", alarms, table.Files.Missing)
	}
}

// A partition value with a slash in it can put one partition inside another.
func TestWrittenPartitionInsideAnotherIsNoted(t *testing.T) {
	dir := fixture.Table(t, "cow_v6")
	editCommit(t, slices.Max(matching(t, dir, ".hoodie/*.commit")), func(stats map[string][]map[string]any) {
		stats["chile/north"] = []map[string]any{{"path": "chile/north/a-0_0-0-0_20260101000000000.parquet"}}
	})
	must(t, os.Mkdir(filepath.Join(dir, "chile", "north"), 0o755))
	for _, name := range []string{hudi.PartitionMarker, "a-0_0-0-0_20260101000000000.parquet"} {
		must(t, os.WriteFile(filepath.Join(dir, "chile", "north", name), nil, 0o644))
	}
	table, alarms := collect(t, open(t, dir))
	if len(alarms) > 0 || !strings.Contains(safe.Join(table.Collection.Notes, " ").Unmasked(), "--listing metadata") {
		t.Errorf("alarms %v, notes %q", alarms, table.Collection.Notes)
	}
}

func TestCopiesOfLogsAndArchiveFilesAreNotRead(t *testing.T) {
	dir := fixture.Table(t, "mor_v6")
	whole, _ := collect(t, open(t, dir))
	for _, path := range slices.Concat(matching(t, dir, "2026/*/.*.log.*"), matching(t, dir, ".hoodie/archived/.commits*")) {
		for _, suffix := range []string{"~", " (1)", "_bak"} {
			must(t, os.WriteFile(path+suffix, []byte("x"), 0o644))
		}
	}
	if table, _ := collect(t, open(t, dir)); table.Files.Live != whole.Files.Live || len(table.Collection.Problems) > 0 {
		t.Errorf("live %+v, problems %v", table.Files.Live, table.Collection.Problems)
	}
}

func TestTimelineFileOverTheLimitIsNotRead(t *testing.T) {
	dir := fixture.Table(t, "cow_v6")
	must(t, os.Truncate(slices.Max(matching(t, dir, ".hoodie/*.commit")), hudi.MaxTimelineFile+1)) // a sparse file
	table, alarms := collect(t, open(t, dir))
	if problems := table.Collection.Problems; len(alarms) > 0 || table.Files == nil || len(problems) != 1 ||
		!strings.Contains(string(problems[0].Reason), "over the limit of") {
		t.Errorf("alarms %v, problems %v", alarms, problems)
	}
}
