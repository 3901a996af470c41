package hudi

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/testutil/fixture"
)

// sample returns the content of the first file in a real table that matches.
func sample(t testing.TB, table, pattern string) []byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(fixture.Table(t, table), pattern))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s", table, pattern)
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func realCommits(t testing.TB) [][]byte {
	return [][]byte{sample(t, "overwritten_v6", ".hoodie/*.replacecommit"), sample(t, "overwritten_v9", ".hoodie/timeline/*.replacecommit")}
}

func TestReadCommitInBothEncodings(t *testing.T) {
	for _, data := range realCommits(t) {
		var stats []WriteStat
		c, err := ReadCommit(data, func(partition string, s *WriteStat) {
			stats = append(stats, *s)
			if !strings.HasPrefix(s.Path, partition+"/"+s.FileID) {
				t.Errorf("%s is not in %s", s.Path, partition)
			}
		})
		if err != nil || c.Operation != "INSERT_OVERWRITE" || len(c.ReplacedIDs) != 1 || len(stats) != 1 || stats[0].Inserts != 7 ||
			stats[0].Rewrites() {
			t.Fatalf("%+v with %+v: %v", c, stats, err)
		}
		if columns, ok := Columns(c.ExtraMetadata["schema"]); !ok || columns[0].Path[0] != "id" {
			t.Errorf("columns %+v", columns)
		}
		for length := 1; length < len(bytes.TrimSpace(data)); length += 37 {
			if _, err := ReadCommit(data[:length], func(string, *WriteStat) {}); err == nil {
				t.Errorf("the first %d of %d bytes decode", length, len(data))
			}
		}
	}
}

func TestReadCommitTakesNullsAndRefusesDeepNesting(t *testing.T) {
	c, err := ReadCommit([]byte(`{"partitionToWriteStats":null,"extraMetadata":null,"operationType":null,`+
		`"partitionToReplaceFileIds":{"p":null}}`),
		func(string, *WriteStat) { t.Error("a write stat out of null") })
	if err != nil || len(c.ExtraMetadata)+len(c.ReplacedIDs["p"]) > 0 {
		t.Errorf("%+v: %v", c, err)
	}
	nested := func(depth int) []byte {
		return []byte(`{"s":"` + strings.Repeat(`[\"`, 500) + `","x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
	}
	if err := CheckJSON(nested(200)); err != nil {
		t.Error(err)
	}
	if err := CheckJSON(nested(201)); !errors.Is(err, errTooDeep) {
		t.Errorf("201 levels: %v", err)
	}
}

func TestArchivesOfOldReleases(t *testing.T) {
	archives := [][]byte{sample(t, "cow_v6", ".hoodie/archived/.commits*")}
	for _, name := range []string{"hudi_0_8_0_archive.zip", "hudi_0_13_0_archive.zip"} {
		if path, ok := fixture.Corpus("files", name); ok {
			paths, _ := filepath.Glob(filepath.Join(fixture.Unzip(t, path), "*archive*"))
			data, err := os.ReadFile(paths[0])
			if err != nil {
				t.Fatal(err)
			}
			archives = append(archives, data)
		}
	}
	for i, data := range archives {
		if commits, err := archivedCommits(data); err != nil || commits == 0 {
			t.Errorf("archive %d has %d commits: %v", i, commits, err)
		}
		if _, err := archivedCommits(slices.Concat(data[:50], data)); err == nil {
			t.Errorf("archive %d: a torn block goes unnoticed", i)
		}
	}
}

// archivedCommits decodes all of an archive file, and counts its commits that have write stats.
func archivedCommits(data []byte) (commits int, err error) {
	err = logfile.StreamRecords(bytes.NewReader(data), int64(len(data)), func(schema string, size int, fill func([]byte) error) error {
		record := make([]byte, size)
		if err := fill(record); err != nil {
			return err
		}
		e, err := ReadArchiveEntry(schema, record)
		if err != nil || !e.Completed {
			return err
		}
		stats := 0
		_, commitErr := e.ReadCommit(func(_ string, s *WriteStat) { stats += len(s.Path) })
		_, _, serviceErr := e.ReadService()
		commits += min(stats, 1)
		return errors.Join(commitErr, serviceErr)
	})
	return commits, err
}

func TestColumns(t *testing.T) {
	columns, _ := Columns(`{"type":"record","name":"r","namespace":"ns","fields":[
		{"name":"_hoodie_record_key","type":"string"},
		{"name":"price","type":{"type":"fixed","name":"f","size":5,"logicalType":"decimal","precision":10,"scale":2}},
		{"name":"home","type":["null",{"type":"record","name":"address","fields":[{"name":"zip","type":"int","default":0}]}]},
		{"name":"past","type":{"type":"array","items":"ns.address"}},
		{"name":"odd","type":"a secret"}]}`)
	want := "[{[price] decimal(10,2) false} {[home] record true} {[home zip] int true} {[past] array<record> false} {[past zip] " +
		"int true} {[odd] unknown false}]"
	if got := fmt.Sprint(columns); got != want {
		t.Errorf("got %s", got)
	}
	if columns, ok := Columns(`{"type":"record","name":"r","fields":[{"name":"a","type":"r"},{"name":"b","type":"r"},{"name":"c",` +
		`"type":"r"}]}`); !ok || len(columns) > maxColumns {
		t.Errorf("a schema that refers to itself has %d columns", len(columns))
	}
}

// Spark names a struct's record after its column, so short names repeat, and may be those of Avro's own types.
func TestColumnsWhoseTypesShareAShortName(t *testing.T) {
	columns, _ := Columns(`{"type":"record","name":"r","namespace":"t","fields":[
		{"name":"bytes","type":{"type":"record","name":"bytes","namespace":"t.r","fields":[{"name":"in","type":"long"}]}},
		{"name":"payload","type":"bytes"},
		{"name":"a","type":{"type":"record","name":"item","namespace":"t.a","fields":[{"name":"x","type":"int"}]}},
		{"name":"b","type":{"type":"record","name":"item","fields":[{"name":"y","type":"int"}]}},
		{"name":"c","type":{"type":"record","name":"t.c.item","fields":[{"name":"z","type":"int"}]}},
		{"name":"likeA","type":"t.a.item"},{"name":"likeB","type":"item"}]}`)
	var got []string
	for _, c := range columns {
		got = append(got, strings.Join(c.Path, ".")+":"+c.Type)
	}
	const want = "bytes:record bytes.in:long payload:bytes a:record a.x:int b:record b.y:int c:record c.z:int likeA:record " +
		"likeA.x:int likeB:record likeB.y:int"
	if strings.Join(got, " ") != want {
		t.Errorf("got %s", got)
	}
}

func TestColumnsOfASchemaThatMultipliesAreBounded(t *testing.T) {
	union := "[" + strings.Repeat(`"int",`, 2000) + `"null"]`
	columns, _ := Columns(`{"type":"record","name":"r","fields":[{"name":"u","type":` + union +
		`},{"name":"a","type":"r"},{"name":"b","type":"r"}]}`)
	text := 0
	for _, c := range columns {
		text += len(c.Type)
	}
	if text > 10<<20 {
		t.Errorf("%d columns with %d bytes of types", len(columns), text)
	}
}

func FuzzPayloads(f *testing.F) {
	for _, data := range append(realCommits(f), sample(f, "cow_v6", ".hoodie/archived/.commits*"),
		sample(f, "cow_v9", ".hoodie/timeline/history/*.parquet"),
		sample(f, "cow_v9", ".hoodie/timeline/history/manifest_*"), []byte(`{"type":"record","name":"r","fields":[{"name":"a",`+
			`"type":{"type":"array","name":"x","items":"r"}}]}`)) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		stats := 0
		if _, err := ReadCommit(data, func(string, *WriteStat) { stats++ }); err == nil && stats > len(data) {
			t.Errorf("%d write stats in %d bytes", stats, len(data))
		}
		_, _ = archivedCommits(data)
		_ = ReadHistory(bytes.NewReader(data), int64(len(data)), HistoryAll, func(*HistoryRow) {})
		_, _ = ReadManifest(data)
		Columns(string(data))
	})
}
