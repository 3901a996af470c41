package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/process/version"
	"hudidoctor/masking"
	"hudidoctor/sinks"
)

// leaves returns each value of a JSON text by its path.
func leaves(t *testing.T, text []byte) map[string]any {
	t.Helper()
	var root any
	must(t, json.Unmarshal(text, &root))
	found := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
		case []any:
			if len(value) == 0 {
				found[path] = "[]"
			}
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			found[path] = value
		}
	}
	walk("", root)
	return found
}

// expectWhole wants every stored value under the given paths, or under any, in what a build gives now.
func expectWhole(t *testing.T, what string, stored, now []byte, under ...string) {
	t.Helper()
	want, got, compared := leaves(t, stored), leaves(t, now), 0
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if len(under) > 0 && !slices.ContainsFunc(under, func(start string) bool { return strings.HasPrefix(path, start) }) {
			continue
		}
		compared++
		if got[path] != want[path] {
			t.Errorf("%s: %s was %v, and is %v", what, path, want[path], got[path])
		}
	}
	if compared == 0 {
		t.Errorf("%s: nothing was compared", what)
	}
}

func read(t *testing.T, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	must(t, err)
	return data
}

// unpackHistory returns a copy of a release's history, which opening may migrate.
func unpackHistory(t *testing.T, release string) string {
	t.Helper()
	packed, err := gzip.NewReader(bytes.NewReader(read(t, release, "history.db.gz")))
	must(t, err)
	data, err := io.ReadAll(packed)
	must(t, err)
	path := filepath.Join(t.TempDir(), "history.db")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	releases, _ := filepath.Glob(filepath.Join("testdata", "*.*.*"))
	if !slices.Contains(releases, filepath.Join("testdata", version.Number)) {
		t.Error("nothing is stored for this version: run scripts/freeze.sh")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			stored := read(t, release, "report.json")
			loaded, err := masking.Load(bytes.NewReader(stored))
			must(t, err)
			var again bytes.Buffer
			must(t, sinks.Render(&again, loaded, sinks.JSON))
			expectWhole(t, "the report", stored, again.Bytes())

			// A later release may judge better, but it must read the same figures.
			expectWhole(t, "the bundle", stored, run(t, "report", filepath.Join(release, "bundle.zip"), "--no-save", "--format", "json"),
				".status", ".complete", ".table", ".findings[0].id", ".data_info.live", ".data_info.storage", ".data_info.key_profile",
				".meta_info.actions", ".meta_info.commits", ".meta_info.totals", ".engine_info.engine_runtime_info")

			history, runs := unpackHistory(t, release), read(t, release, "history.json")
			ids := leaves(t, runs)
			expectWhole(t, "the history", runs,
				run(t, "history", "--history", history, "--job-id", fmt.Sprint(ids[".jobExecutions[0].jobId"]), "--format", "json"))
			task := run(t, "history", "--history", history, "--report",
				fmt.Sprint(ids[".jobExecutions[0].taskExecutions[0].taskId"]), "--format", "json")
			if files, _ := leaves(t, task)[".data_info.live.base_files"].(float64); files == 0 {
				t.Errorf("a task's report is %.200s", task)
			}
		})
	}
}
