//go:build unix

package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// eachSaved visits a folder and all that is in it.
func eachSaved(t *testing.T, folder string, visit func(fs.FileInfo)) {
	t.Helper()
	info, err := os.Stat(folder)
	if err != nil || len(savedReports(folder)) == 0 {
		t.Fatalf("nothing is saved in %s: %v", folder, err)
	}
	visit(info)
	for _, info := range stored(t, folder) {
		visit(info)
	}
}

func TestReportsAreNoMoreReadableThanTheTable(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	for _, c := range []struct {
		path               string
		mode, inside, away fs.FileMode
	}{
		{".", 0o755, 0o644, 0o644}, {".", 0o700, 0o600, 0o600}, {".", 0o750, 0o640, 0o640}, {".hoodie", 0o711, 0o600, 0o600},
		{".hoodie/hoodie.properties", 0o640, 0o640, 0o640}, {"..", 0o700, 0o644, 0o600}, {"..", 0o711, 0o644, 0o644},
	} {
		table, out := filepath.Join(newLake(t, "db/t=unpartitioned_v6"), "db", "t"), filepath.Join(t.TempDir(), "out")
		if err := os.Chmod(filepath.Join(table, c.path), c.mode); err != nil {
			t.Fatal(err)
		}
		succeed(t, "report", table)
		succeed(t, "audit", table, "--out", out)
		for folder, want := range map[string]fs.FileMode{filepath.Join(table, ".hoodie", "report"): c.inside, out: c.away} {
			eachSaved(t, folder, func(info fs.FileInfo) {
				if got := info.Mode().Perm(); !info.IsDir() && got != want || info.IsDir() && got != want|want&0o444>>2 {
					t.Errorf("with %s at %o, %s has %o, want %o", c.path, c.mode, info.Name(), got, want)
				}
			})
		}
	}
}

func TestRootSavesAsTheTablesOwner(t *testing.T) {
	const owner, group = 12345, 23456
	table := fixture.Table(t, "unpartitioned_v6")
	meta := filepath.Join(table, ".hoodie")
	if os.Chown(meta, owner, group) != nil || os.Chmod(meta, 0o750) != nil {
		t.Skip("only root can give a table away")
	}
	succeed(t, "report", table)
	eachSaved(t, filepath.Join(meta, "report"), func(info fs.FileInfo) {
		if stat := info.Sys().(*syscall.Stat_t); stat.Uid != owner || stat.Gid != group {
			t.Errorf("%s is of %d:%d", info.Name(), stat.Uid, stat.Gid)
		}
	})
}
