package storagetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"hudidoctor/internal/storage"
)

// Large is a size that takes three parts of a multipart upload.
const Large = 17 << 20

// Place returns the destination for a folder below one root. The root itself is "".
type Place func(dir string) storage.Destination

// TestDestination checks a store against the contract of storage.Destination.
// open returns a new root that holds just the given files.
func TestDestination(t *testing.T, open func(*testing.T, Files) Place) {
	for name, test := range map[string]func(*testing.T, Place){
		"Put": put, "WholeOrAbsent": wholeOrAbsent, "NeverCreatesHoodie": neverCreatesHoodie, "Create": create, "Delete": remove,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t, Files{existing: []byte("old")})) })
	}
}

const existing = "table/.hoodie/hoodie.properties"

// Writing returns a function for Put that writes data in pieces.
func Writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		for piece := range slices.Chunk(data, 700_001) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	}
}

// wantFiles checks all that is under the root, so a temporary file that is left behind shows.
func wantFiles(t *testing.T, place Place, want Files) {
	t.Helper()
	store := place("").Store()
	if got := slices.Sorted(maps.Keys(Sizes(t, store, ""))); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("found the files %q", got)
	}
	for path, data := range want {
		got, err := storage.ReadFile(t.Context(), store, path, Large)
		must(t, err)
		if !bytes.Equal(got, data) {
			t.Errorf("%s has other content, of %d bytes; want %d", path, len(got), len(data))
		}
	}
}

func put(t *testing.T, place Place) {
	const name = "r é+%41.json"
	d := place("table/.hoodie/report/new")
	for _, data := range [][]byte{[]byte("first"), nil, Noise(Large), Noise(8 << 20), []byte("last")} {
		saved, err := d.Put(t.Context(), name, Writing(data))
		must(t, err)
		if !strings.HasSuffix(strings.ReplaceAll(saved, `\`, "/"), "/table/.hoodie/report/new/"+name) {
			t.Errorf("saved as %q", saved)
		}
		wantFiles(t, place, Files{existing: []byte("old"), "table/.hoodie/report/new/" + name: data})
	}
	if got := Sizes(t, d.Store(), ""); len(got) != 1 || got[name] != 4 {
		t.Errorf("the destination's own store has %v", got)
	}
}

func wholeOrAbsent(t *testing.T, place Place) {
	d, broken := place("table/.hoodie"), errors.New("broken")
	for _, data := range [][]byte{[]byte("part"), Noise(Large)} {
		for _, name := range []string{"new", "hoodie.properties"} {
			_, err := d.Put(t.Context(), name, func(w io.Writer) error {
				must(t, Writing(data)(w))
				if file, err := d.Store().Stat(t.Context(), name); err == nil && file.Size != 3 {
					t.Errorf("%s shows with %d bytes while it is written", name, file.Size)
				}
				return broken
			})
			if !errors.Is(err, broken) {
				t.Errorf("got %v", err)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err := d.Put(ctx, "new", func(w io.Writer) error {
			defer cancel()
			return Writing(data)(w)
		})
		_ = WantError(t, err, context.Canceled)
	}
	_ = WantError(t, d.Create(cancelled(), "new", nil), context.Canceled)
	wantFiles(t, place, Files{existing: []byte("old")})
}

func neverCreatesHoodie(t *testing.T, place Place) {
	for _, dir := range []string{".hoodie", "other/.hoodie/report", "table/.hoodie/metadata/.hoodie/report"} {
		_, err := place(dir).Put(t.Context(), "report.json", Writing([]byte("{}")))
		_ = WantError(t, err, storage.ErrNotFound)
		_ = WantError(t, place(dir).Create(t.Context(), "key", nil), storage.ErrNotFound)
	}
	_, err := place("other").Put(t.Context(), ".hoodie/report.json", Writing(nil))
	_ = WantError(t, err, storage.ErrNotFound)
	_, err = place("").Store().List(t.Context(), "other")
	_ = WantError(t, err, storage.ErrNotFound)

	_, err = place("x.hoodie/.hoodie_reports").Put(t.Context(), "report.json", Writing(nil))
	must(t, err)
	wantFiles(t, place, Files{existing: []byte("old"), "x.hoodie/.hoodie_reports/report.json": nil})
}

func create(t *testing.T, place Place) {
	_ = WantError(t, place("table/.hoodie").Create(t.Context(), "hoodie.properties", []byte("old")), storage.ErrExists)
	d, errs := place("state"), make([]error, 8)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = d.Create(t.Context(), "key", []byte{byte(i)}) })
	}
	wg.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if i != winner {
			_ = WantError(t, err, storage.ErrExists)
		}
	}
	wantFiles(t, place, Files{existing: []byte("old"), "state/key": {byte(winner)}})
}

func remove(t *testing.T, place Place) {
	d := place("reports")
	must(t, d.Create(t.Context(), "one", nil))
	must(t, d.Create(t.Context(), "one more", nil))
	_ = WantError(t, d.Delete(cancelled(), "one more"), context.Canceled)
	must(t, d.Delete(t.Context(), "one"))
	must(t, d.Delete(t.Context(), "one"))
	must(t, place("").Delete(t.Context(), "reports"))
	must(t, place("absent").Delete(t.Context(), "one"))
	wantFiles(t, place, Files{existing: []byte("old"), "reports/one more": nil})
}
