// Package storagetest holds the tests that every store must pass: TestStore, and TestDestination if it can write.
package storagetest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"hudidoctor/internal/storage"
)

// Files is the content of some files, by path.
type Files map[string][]byte

// Write creates the files under a local folder.
func (files Files) Write(t testing.TB, root string) {
	t.Helper()
	for path, data := range files {
		path = filepath.Join(root, filepath.FromSlash(path))
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, data, 0o666))
	}
}

// Sizes returns the size of each file that a walk finds, by path. It fails the test on a folder that is visited twice,
// empty or unreadable.
func Sizes(t testing.TB, s storage.Store, dir string, skip ...string) map[string]int64 {
	t.Helper()
	var mu sync.Mutex
	sizes, visited := map[string]int64{}, map[string]bool{}
	must(t, s.Walk(context.Background(), dir, skip, func(f storage.Folder) error {
		mu.Lock()
		defer mu.Unlock()
		if visited[f.Path] || len(f.Files) == 0 || f.Err != nil {
			t.Errorf("folder %q: visited before %t, %d files, error %v", f.Path, visited[f.Path], len(f.Files), f.Err)
		}
		visited[strings.Clone(f.Path)] = true
		for _, file := range f.Files {
			path := strings.Clone(storage.Join(f.Path, file.Name))
			if _, twice := sizes[path]; twice || strings.Contains(file.Name, "/") {
				t.Errorf("file %q in %q is listed twice, or in the wrong folder", file.Name, f.Path)
			}
			sizes[path] = file.Size
		}
		return nil
	}))
	return sizes
}

// WantError checks that err is a *storage.Error with the given cause, if any, whose text holds none of the names.
func WantError(t testing.TB, err, cause error, names ...string) *storage.Error {
	t.Helper()
	e, ok := errors.AsType[*storage.Error](err)
	if !ok || cause != nil && !errors.Is(err, cause) {
		t.Fatalf("got %s, want a *storage.Error caused by %v", detail(err), cause)
	}
	if text := string(e.Reason + e.Hint); e.Reason == "" ||
		slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) }) {
		t.Errorf("reason %q and hint %q must say something, and none of %q", e.Reason, e.Hint, names)
	}
	return e
}

// Noise returns n bytes that are the same on every run.
func Noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(detail(err))
	}
}

func detail(err error) string { return fmt.Sprintf("%v (%v)", err, errors.Unwrap(err)) }

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
