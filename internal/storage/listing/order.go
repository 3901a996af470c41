package listing

import (
	"cmp"
	"strings"

	"hudidoctor/internal/storage"
)

// sortings are the orders in which tools list paths.
var sortings = [...]func(a, b string) int{
	strings.Compare, // object stores
	byName,          // HDFS
	filesFirst,      // gsutil and ls -R
}

// diverge returns the first names in which two paths differ, and whether each is a folder's.
func diverge(a, b string) (nameA, nameB string, folderA, folderB bool) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	start := strings.LastIndexByte(a[:same], '/') + 1
	nameA, _, folderA = strings.Cut(a[start:], "/")
	nameB, _, folderB = strings.Cut(b[start:], "/")
	return nameA, nameB, folderA, folderB
}

func byName(a, b string) int {
	nameA, nameB, _, _ := diverge(a, b)
	return strings.Compare(nameA, nameB)
}

func filesFirst(a, b string) int {
	switch _, _, folderA, folderB := diverge(a, b); {
	case folderA == folderB:
		return strings.Compare(a, b)
	case folderA:
		return 1
	}
	return -1
}

// order is how a listing's files follow each other, which tells what it may have lost if it was cut short.
type order struct {
	first, last string
	broken      [len(sortings)]bool
	scattered   bool // it came back to a folder that it had left
	totalled    bool // the tool's own last line follows the last file
}

// see takes each file before it is added to the tree.
func (o *order) see(path string, tree *Tree) {
	if o.last != "" {
		for i, compare := range sortings {
			o.broken[i] = o.broken[i] || compare(o.last, path) > 0
		}
	}
	dir, _ := split(path)
	if from, _ := split(o.last); !o.scattered && !storage.Skipped(from, []string{dir}) {
		o.scattered = tree.hasFiles(dir)
	}
	o.first, o.last, o.totalled = cmp.Or(o.first, path), path, false
}

// outside reports whether a path would come before the first line or after the last, and whether the listing is sorted,
// without which that says nothing.
func (o *order) outside(path string) (outside, sorted bool) {
	for i, compare := range sortings {
		if !o.broken[i] {
			sorted, outside = true, outside || compare(path, o.first) < 0 || compare(path, o.last) > 0
		}
	}
	return outside, sorted
}

// MayLack reports whether a file of the table that is not listed may only be beyond the listing's ends. Call it after
// Store. It is safe for concurrent use.
func (l *Listing) MayLack(path string) bool {
	if l.order.totalled {
		return false
	}
	if outside, sorted := l.order.outside(storage.Join(l.root, path)); sorted {
		return outside
	}
	if l.order.scattered {
		return l.CutShort
	}
	// The listing goes folder by folder, as find does, so the folders that it has left are complete.
	dir, _ := split(path)
	open, _ := split(l.order.last)
	return !l.tree.hasFiles(dir) || storage.Skipped(open, []string{storage.Join(l.root, dir)})
}

// SizeInDoubt reports whether the listing ends with the file's size and no line end, so that digits may be missing.
func (l *Listing) SizeInDoubt(path string) bool { return l.openSize == storage.Join(l.root, path) }
