//go:build linux

package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/storagetest"
)

// oddFolder has links of every kind and a named pipe, and returns the folder "table".
func oddFolder(t *testing.T) string {
	root := folderWith(t, storagetest.Files{"table/p/file": {1}, "table/not\xffUTF-8": {1}, "cold/q/file": {1, 2}, "beside": {1, 2, 3}})
	for link, target := range map[string]string{
		"table/file link": "../beside", "table/moved": "../cold", "table/nowhere": "absent", "table/itself": "itself",
		"table/here": ".", "table/p/up": "..", "table/above": "..", "table/root": "/", "cold/q/back": "../../table", "linked": "table",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Mkfifo(filepath.Join(root, "table/pipe"), 0o666); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, "table")
}

func TestLinksAreFollowedWithoutLooping(t *testing.T) {
	table := oddFolder(t)
	want := map[string]int64{"p/file": 1, "not\xffUTF-8": 1, "file link": 3, "moved/q/file": 2}
	for _, root := range []string{table, filepath.Join(table, "../linked")} {
		if diff := cmp.Diff(want, storagetest.Sizes(t, NewStore(root), "")); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestAPipeIsNotAFile(t *testing.T) {
	store := NewStore(oddFolder(t))
	_, _, err := store.Open(t.Context(), "pipe")
	_ = storagetest.WantError(t, err, storage.ErrNotFound)
	_, err = store.List(t.Context(), "pipe")
	_ = storagetest.WantError(t, err, storage.ErrNotFound)
}

func TestBothWaysOfReadingAFolderAgree(t *testing.T) {
	table, many := oddFolder(t), storagetest.Files{"x_$folder$": nil}
	for i := range 5000 { // enough for several threads, and several calls of getdents
		many[fmt.Sprint("file-", i)] = make([]byte, i%2)
	}
	many.Write(t, table)
	var fast, portable contents
	if err := errors.Join(fast.read(t.Context(), table), portable.readPortably(t.Context(), table)); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(fast.files, func(a, b storage.File) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(fast.folders, func(a, b subfolder) int { return strings.Compare(a.name, b.name) })
	if len(fast.files) != 5002 || !slices.Equal(fast.files, portable.files) || !slices.Equal(fast.folders, portable.folders) {
		t.Errorf("%d files and %v, against %d and %v", len(fast.files), fast.folders, len(portable.files), portable.folders)
	}
}

func TestUnreadableFoldersArriveWithTheirError(t *testing.T) {
	root := folderWith(t, storagetest.Files{"open/file": nil, "closed/file": nil, "names only/file": nil})
	for dir, mode := range map[string]os.FileMode{"..": 0o755, ".": 0o555, "open": 0o755, "closed": 0, "names only": 0o444} {
		if err := os.Chmod(filepath.Join(root, dir), mode); err != nil {
			t.Fatal(err)
		}
		defer os.Chmod(filepath.Join(root, dir), 0o755) //nolint:errcheck // The folder's removal would fail in turn.
	}
	if os.Geteuid() == 0 { // root is denied nothing
		if err := syscall.Seteuid(65534); err != nil {
			t.Skip("cannot become an ordinary user:", err)
		}
		defer syscall.Seteuid(0) //nolint:errcheck // As above.
	}

	var mu sync.Mutex
	denied := map[string]bool{}
	err := NewStore(root).Walk(t.Context(), "", nil, func(f storage.Folder) error {
		mu.Lock()
		defer mu.Unlock()
		denied[f.Path] = errors.Is(f.Err, storage.ErrDenied)
		return nil
	})
	if diff := cmp.Diff(map[string]bool{"open": false, "closed": true, "names only": true}, denied); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	_, err = NewStore(root).Stat(t.Context(), "closed/file")
	_ = storagetest.WantError(t, err, storage.ErrDenied, root, "closed")
	_, err = NewDestination(root).Put(t.Context(), "report.json", storagetest.Writing(nil))
	_ = storagetest.WantError(t, err, storage.ErrDenied, root)
}
