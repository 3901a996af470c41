package spark

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/testutil/fixture"
)

var hudiVersions = []string{"0.15.0", "1.2.0"}

// recorded unpacks an application that scripts/engines/record_spark.py recorded.
func recorded(t testing.TB, name string) string {
	t.Helper()
	return fixture.Unzip(t, fixture.Root("testdata", "spark", name+".zip"))
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func readLog(t testing.TB, dir, path string) *facts.Engine {
	t.Helper()
	return must(ReadEventLog(t.Context(), disk.NewStore(dir), path, ""))(t)
}

// onlyFile returns the content of the one file that matches.
func onlyFile(t testing.TB, pattern ...string) []byte {
	t.Helper()
	files := must(filepath.Glob(filepath.Join(pattern...)))(t)
	if len(files) != 1 {
		t.Fatalf("%d files match %v", len(files), pattern)
	}
	return must(os.ReadFile(files[0]))(t)
}

// folderOf writes files into a new folder.
func folderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))(t)
		must(0, os.WriteFile(path, []byte(content), 0o644))(t)
	}
	return dir
}

// replies answers as the application's UI did.
func replies(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, "rest", r.URL.Path+".json"))
	}
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func readREST(t testing.TB, dir string) *facts.Engine {
	t.Helper()
	return must(ReadURL(t.Context(), serve(t, replies(dir)), "", restclient.Options{}))(t)
}

// bothWays runs a test on an application as read from its event log and from its UI.
func bothWays(t *testing.T, name string, test func(t *testing.T, dir string, e *facts.Engine)) {
	t.Helper()
	dir := recorded(t, name)
	t.Run(name+"/log", func(t *testing.T) { test(t, dir, readLog(t, dir, "eventlog")) })
	t.Run(name+"/rest", func(t *testing.T) { test(t, dir, readREST(t, dir)) })
}

func wantGaps(t testing.TB, e *facts.Engine, want ...facts.EngineGapKind) {
	t.Helper()
	var got []facts.EngineGapKind
	for _, gap := range e.Gaps {
		got = append(got, gap.Kind)
	}
	if !slices.Equal(got, want) {
		t.Errorf("gaps %v, want %v", e.Gaps, want)
	}
}
