// Package listing is a store for a table that is known by a list of its files: one that a user made where we cannot
// reach, or the one in a bundle. Errors name lines, and never quote them.
package listing

import (
	"math"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	maxPathLength = 8192 // no store allows as much
	arenaLength   = 256 << 10
	noTime        = math.MinInt64
)

var errPath = safe.NewError("the path is empty or too long")

// Tree is a set of files, at 32 bytes each beyond their names. The zero value is empty. It is not safe for concurrent use.
type Tree struct {
	folders map[string]*folder // by path
	arena   strings.Builder    // names are cut from it
}

type folder struct {
	files   []entry
	folders []string
}

type entry struct {
	name       string
	size, nano int64
}

func (e entry) file() storage.File {
	f := storage.File{Name: e.name, Size: e.size}
	if e.nano != noTime {
		f.ModTime = time.Unix(0, e.nano).UTC()
	}
	return f
}

func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Add records a file, in place of any that has its path. The time may be zero. A folder marker records the folder.
func (t *Tree) Add(path string, size int64, mtime time.Time) error {
	path = strings.TrimLeft(path, "/")
	if path == "" || len(path) > maxPathLength {
		return errPath
	}
	dir, name := split(path)
	parent := t.folder(dir)
	if storage.IsFolderMarker(name) {
		return nil
	}
	if t.arena.Cap()-t.arena.Len() < len(name) {
		t.arena.Reset()
		t.arena.Grow(arenaLength)
	}
	t.arena.WriteString(name)
	e := entry{t.arena.String()[t.arena.Len()-len(name):], size, mtime.UnixNano()}
	if !time.Unix(0, e.nano).Equal(mtime) {
		e.nano = noTime
	}
	parent.files = append(parent.files, e)
	return nil
}

// folder returns a folder, creating it and those above it.
func (t *Tree) folder(path string) *folder {
	if f := t.folders[path]; f != nil {
		return f
	}
	if t.folders == nil {
		t.folders = map[string]*folder{"": {}}
		return t.folder(path)
	}
	path = strings.Clone(path)
	created := &folder{}
	for f := created; ; {
		t.folders[path] = f
		dir, name := split(path)
		parent, existed := t.folders[dir]
		if !existed {
			parent = &folder{}
		}
		parent.folders = append(parent.folders, name)
		if existed {
			return created
		}
		path, f = dir, parent
	}
}

func (t *Tree) hasFiles(dir string) bool {
	return t.folders[dir] != nil && len(t.folders[dir].files) > 0
}

// sort orders each folder's files by name, and keeps the last of those that share one.
func (t *Tree) sort() {
	t.folder("")
	byName := func(a, b entry) int { return strings.Compare(a.name, b.name) }
	for _, f := range t.folders {
		slices.SortStableFunc(f.files, byName)
		kept := f.files[:0]
		for i, e := range f.files {
			if i+1 == len(f.files) || f.files[i+1].name != e.name {
				kept = append(kept, e)
			}
		}
		f.files = kept
	}
}

// find needs a sorted tree.
func (t *Tree) find(path string) (entry, bool) {
	dir, name := split(path)
	if f := t.folders[dir]; f != nil {
		if i, ok := slices.BinarySearchFunc(f.files, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); ok {
			return f.files[i], true
		}
	}
	return entry{}, false
}

// cut removes a folder and all below it, and returns them as a tree of their own.
func (t *Tree) cut(root string) *Tree {
	below := &Tree{folders: map[string]*folder{}}
	for path, f := range t.folders {
		if storage.Skipped(path, []string{root}) {
			below.folders[strings.TrimPrefix(path[len(root):], "/")] = f
			delete(t.folders, path)
		}
	}
	if dir, name := split(root); t.folders[dir] != nil {
		t.folders[dir].folders = slices.DeleteFunc(t.folders[dir].folders, func(sub string) bool { return sub == name })
	}
	if len(below.folders) == 0 {
		return &Tree{}
	}
	return below
}
