package sinks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter"
)

func TestKeepRemovesOnlyOurOwnOlderReports(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	table := fixture.Table(t, "unpartitioned_v6")
	folder := filepath.Join(table, ".hoodie", "report")
	put := func(name, content string) {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	head := func(name, trigger string, day int) string {
		return fmt.Sprintf(`{"report_version": 1, "name": %q, "trigger": %q, "generated_at": "2026-01-%02dT00:00:00Z"}`, name, trigger, day)
	}
	for day, name := range []string{"c-oldest", "a-older", "b-newest"} {
		put(name+".json", head(name, "cli", day+1))
		put(name+".zip", "")
	}
	put("commit.json", head("commit", "commit", 1))
	put("copy.json", head("c-oldest", "cli", 1))
	put("notes.json", `{"name": "notes"}`)
	put("c-oldest.txt", "")

	r, err := reporter.Generate(t.Context(), reporter.Options{Table: table, Settings: map[string]string{"keep": "2", "zip.meta": "false"}})
	if err != nil {
		t.Fatal(err)
	}
	if saved, err := Save(t.Context(), r, ""); err != nil || len(saved.Warnings) > 0 {
		t.Fatal(saved, err)
	}
	entries, _ := os.ReadDir(folder)
	var left []string
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	name := r.Data().Name
	want := []string{"b-newest.json", "b-newest.zip", "c-oldest.txt", "commit.json", "copy.json", name + ".html", name + ".json", "notes.json"}
	if !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}
