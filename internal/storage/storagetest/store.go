package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/storage"
)

// TestStore checks a store against the contract of storage.Store. open returns a store that holds just the given
// files, modified about now. It is called once, and nothing is written through the store.
func TestStore(t *testing.T, open func(*testing.T, Files) storage.Store) {
	files := Files{
		"top":                       []byte("at the root"),
		"empty":                     {},
		".hoodie/hoodie.properties": []byte("hoodie.table.name=t\n"),
		".hoodie/timeline/1.commit": []byte("{}"),
		".hoodie_other/file":        []byte("starts like a skipped tree"),
		"a/0":                       []byte("before a sub-folder"),
		"a/b/c/d/data":              Noise(300_000),
		"a/z":                       []byte("after a sub-folder"),
		"a0/file":                   []byte("just after a/"),
	}
	for _, name := range []string{"p=a b", "p=a+b", "p=50%25", "p=100%", "p=é日本😀", "p=&amp;'", "p=#;,@$~(x)"} {
		files["odd/"+name+"/"+name] = []byte(name)
	}
	for i := range 1100 { // more than a page of S3's
		files[fmt.Sprintf("many/%08x.parquet", uint32(i)*2654435761)] = nil
	}
	for i := range 60 {
		files[fmt.Sprintf("many/%x/file", i)] = []byte{1}
	}
	stored := maps.Clone(files)
	stored["a/b_$folder$"] = nil
	suite := storeSuite{open(t, stored), files}

	t.Run("Stat", suite.stat)
	t.Run("Open", suite.open)
	t.Run("ReadAt", suite.readAt)
	t.Run("NotFound", suite.notFound)
	t.Run("List", suite.list)
	t.Run("Walk", suite.walk)
	t.Run("VisitCanCallTheStore", suite.visitCallsStore)
	t.Run("VisitEndsTheWalk", suite.visitFails)
	t.Run("Cancelled", suite.cancelled)
}

type storeSuite struct {
	store storage.Store
	files Files
}

func (s storeSuite) check(t *testing.T, dir string, got storage.File) {
	t.Helper()
	data, ok := s.files[storage.Join(dir, got.Name)]
	if !ok || got.Size != int64(len(data)) || time.Since(got.ModTime).Abs() > 10*time.Minute {
		t.Errorf("in %q got %+v; expected: %t, with size %d", dir, got, ok, len(data))
	}
}

// few returns the paths of all but the many.
func (s storeSuite) few() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(path string) bool { return strings.HasPrefix(path, "many/") })
}

func (s storeSuite) stat(t *testing.T) {
	for _, p := range s.few() {
		file, err := s.store.Stat(t.Context(), p)
		must(t, err)
		dir, _ := path.Split(p)
		s.check(t, strings.TrimSuffix(dir, "/"), file)
	}
}

func (s storeSuite) open(t *testing.T) {
	for _, path := range s.few() {
		r, size, err := s.store.Open(t.Context(), path)
		must(t, err)
		data, err := io.ReadAll(r)
		must(t, errors.Join(err, r.Close()))
		if want := s.files[path]; size != int64(len(want)) || !bytes.Equal(data, want) {
			t.Errorf("%s: size %d and %d bytes, want %d", path, size, len(data), len(want))
		}
	}
	_, err := storage.ReadFile(t.Context(), s.store, "a/b/c/d/data", 299_999)
	_ = WantError(t, err, storage.ErrTooLarge)
}

func (s storeSuite) readAt(t *testing.T) {
	for _, c := range []struct {
		path           string
		offset, length int
	}{
		{"a/b/c/d/data", 0, 1}, {"a/b/c/d/data", 1000, 200_000}, {"a/b/c/d/data", 299_990, 10}, {"a/b/c/d/data", 299_990, 11},
		{"a/b/c/d/data", 300_000, 1}, {"a/b/c/d/data", 400_000, 5}, {"top", 0, 100}, {"top", 3, 0}, {"empty", 0, 1},
	} {
		got, want := make([]byte, c.length), make([]byte, c.length)
		n, err := s.store.ReadAt(t.Context(), c.path, got, int64(c.offset))
		wantN, wantErr := bytes.NewReader(s.files[c.path]).ReadAt(want, int64(c.offset))
		if n != wantN || err != wantErr || !bytes.Equal(got[:n], want[:wantN]) { //nolint:errorlint // io.EOF must come bare.
			t.Errorf("%+v: got %d bytes and %s, want %d and %v", c, n, detail(err), wantN, wantErr)
		}
	}
}

func (s storeSuite) notFound(t *testing.T) {
	for _, path := range []string{"secret-name", "a/secret-name/x", "a/b", "top/secret-name", ""} {
		_, err := s.store.Stat(t.Context(), path)
		_ = WantError(t, err, storage.ErrNotFound, "secret-name")
		_, _, err = s.store.Open(t.Context(), path)
		_ = WantError(t, err, storage.ErrNotFound, "secret-name")
		_, err = s.store.ReadAt(t.Context(), path, make([]byte, 1), 0)
		if e := WantError(t, err, storage.ErrNotFound, "secret-name"); e.Path != path {
			t.Errorf("the error's path is %q, want %q", e.Path, path)
		}
	}
	for _, dir := range []string{"secret-name", "top", "od"} {
		_, err := s.store.List(t.Context(), dir)
		_ = WantError(t, err, storage.ErrNotFound, "secret-name")
		if got := Sizes(t, s.store, dir); len(got) > 0 {
			t.Errorf("a walk of %q found %v", dir, got)
		}
	}
}

func (s storeSuite) list(t *testing.T) {
	for _, dir := range []string{"", "a", "a/b", "odd", "odd/p=a+b", "odd/p=a b", "many"} {
		var got, want []string
		for path := range s.files {
			if below, ok := strings.CutPrefix(path, dir+"/"); ok || dir == "" {
				want = append(want, strings.SplitAfter(below, "/")[0])
			}
		}
		folder, err := s.store.List(t.Context(), dir)
		must(t, err)
		for _, file := range folder.Files {
			s.check(t, folder.Path, file)
			got = append(got, file.Name)
		}
		for _, name := range folder.Folders {
			got = append(got, name+"/")
		}
		slices.Sort(got)
		slices.Sort(want)
		if diff := cmp.Diff(slices.Compact(want), got); diff != "" || folder.Path != dir {
			t.Errorf("List(%q) has path %q (-want +got):\n%s", dir, folder.Path, diff)
		}
	}
}

func (s storeSuite) walk(t *testing.T) {
	for _, c := range []struct {
		dir  string
		skip []string
	}{
		{"", nil}, {"", []string{".hoodie"}}, {"", []string{"many", "a/b", "absent"}}, {".hoodie", nil}, {"a", []string{"a/b/c"}},
		{"many", []string{"many/1"}}, {"odd/p=100%", nil}, {"a", []string{"a"}}, {"a/b", []string{"a"}},
	} {
		want := map[string]int64{}
		for path, data := range s.files {
			inside := func(tree string) bool { return tree == "" || strings.HasPrefix(path, tree+"/") }
			if inside(c.dir) && !slices.ContainsFunc(c.skip, inside) {
				want[path] = int64(len(data))
			}
		}
		if diff := cmp.Diff(want, Sizes(t, s.store, c.dir, c.skip...)); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c, diff)
		}
	}
}

func (s storeSuite) visitCallsStore(t *testing.T) {
	must(t, s.store.Walk(t.Context(), "", nil, func(f storage.Folder) error {
		s.check(t, f.Path, f.Files[0])
		r, _, err := s.store.Open(t.Context(), "a/b/c/d/data")
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = s.store.Stat(t.Context(), storage.Join(f.Path, f.Files[0].Name))
		return err
	}))
}

func (s storeSuite) visitFails(t *testing.T) {
	stop := errors.New("stop")
	if err := s.store.Walk(t.Context(), "", nil, func(storage.Folder) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	err := s.store.Walk(ctx, "", nil, func(storage.Folder) error {
		cancel()
		return nil
	})
	_ = WantError(t, err, context.Canceled)
}

func (s storeSuite) cancelled(t *testing.T) {
	ctx := cancelled()
	_, statErr := s.store.Stat(ctx, "top")
	_, _, openErr := s.store.Open(ctx, "top")
	_, readErr := s.store.ReadAt(ctx, "top", make([]byte, 1), 0)
	_, listErr := s.store.List(ctx, "a")
	walkErr := s.store.Walk(ctx, "", nil, func(storage.Folder) error { return errors.New("visited") })
	for _, err := range []error{statErr, openErr, readErr, listErr, walkErr} {
		_ = WantError(t, err, context.Canceled)
	}
}
