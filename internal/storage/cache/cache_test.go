package cache

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

func at(t *testing.T, elem ...string) storage.Location {
	t.Helper()
	location, err := drivers.Parse(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func keeping(table storage.Location, folder *storage.Location, size int) *Table {
	c := Open(drivers.New(storage.Options{}), table, folder)
	c.Keep(Archive, Update{Changed: true, Heavy: true, Encode: func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Repeat("x", size))
		return err
	}})
	return c
}

func TestTheLeastRecentlyUsedDigestsMakeRoom(t *testing.T) {
	defer func(limit int64) { maxBytes = limit }(maxBytes)
	dir, lake := t.TempDir(), t.TempDir()
	t.Setenv(Variable, dir)
	maxBytes = 350 << 10
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), make([]byte, 1<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	has := func(table string) (found bool) {
		keeping(at(t, lake, table), nil, 0).FromUser(Archive, func(io.Reader) bool { found = true; return true })
		return found
	}
	for i, table := range []string{"a", "b", "c"} {
		c := keeping(at(t, lake, table), nil, 99<<10)
		c.SaveForUser()
		if err := os.Chtimes(filepath.Join(dir, c.user.name(Archive)), time.Time{}, time.Unix(int64(1e9+i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	has("a")
	keeping(at(t, lake, "d"), nil, 99<<10).SaveForUser()
	if _, err := os.Stat(filepath.Join(dir, "notes.txt")); err != nil || !has("a") || has("b") || !has("c") || !has("d") {
		t.Errorf("a %t, b %t, c %t, d %t, and another's file: %v", has("a"), has("b"), has("c"), has("d"), err)
	}
}

func TestNoDigestGoesWhereItDoesNotBelong(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	for _, dir := range []string{"off", filepath.Join(root, "table", "cache")} {
		t.Setenv(Variable, dir)
		c := keeping(at(t, root, "table"), new(at(t, root, "shared", "report")), 1)
		c.SaveForUser()
		c.SaveInFolder(t.Context())
		if made, _ := os.ReadDir(root); len(made) > 0 {
			t.Errorf("with the folder %s, there is %v", dir, made)
		}
	}
}
