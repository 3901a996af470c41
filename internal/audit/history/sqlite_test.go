package history_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/testutil/historytest"
)

func TestSQLite(t *testing.T) {
	historytest.Run(t, func(t *testing.T) historytest.Database {
		path := filepath.Join(t.TempDir(), "history.db")
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(15000)")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return historytest.Database{Source: history.Source{URL: path}, SQL: db}
	})
}

func TestSpellingsOfOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "a?b#c%20.db")
	if _, err := history.Open(t.Context(), history.Source{URL: path, Existing: true}); !errors.Is(err, history.ErrNoHistory) {
		t.Fatal(err)
	}
	for i, prefix := range []string{"", " ", "file:", "file://", "sqlite:", "SQLite://", "jdbc:sqlite:"} {
		store, err := history.Open(t.Context(), history.Source{URL: prefix + path, Existing: i > 0})
		if err != nil {
			t.Fatalf("%q: %v", prefix, err)
		}
		_ = store.Close()
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 || len(entries) != 1 {
		t.Errorf("%v, %v, %v", info, entries, err)
	}
}

func TestAFileThatIsNotAHistoryIsLeftAlone(t *testing.T) {
	dir, text := t.TempDir(), strings.Repeat("my notes\n", 100)
	notes := filepath.Join(dir, "notes.txt")
	if err := os.WriteFile(notes, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]string{
		notes: "not a database", dir: "it is not a file", "s3://lake/h.db": "a local file, or",
		"jdbc:postgresql://u:hunter2@h/db": "a local file, or",
		"mysql://u:hunter2@/":              "is not mysql://", "mysql://u:hunter2/x@127.0.0.1/db": "special characters",
		"mysql://u:hunter2@127.0.0.1/db?sslMode=x": "sslMode",
	} {
		if _, err := history.Open(t.Context(), history.Source{URL: url}); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
	if after, _ := os.ReadFile(notes); string(after) != text {
		t.Error("the file was changed")
	}
}
