package listing

import (
	"regexp"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

var (
	errNoFiles      = safe.NewError("the listing has no files")
	errNotRecursive = safe.NewError("the listing has folders without their files: list again with -R or --recursive")
)

// tables returns the folders that hold a .hoodie, except those inside another, as a metadata table is.
func (t *Tree) tables() (roots []string) {
	for path := range t.folders {
		if dir, name := split(path); name == storage.MetaFolder && !t.insideTable(dir) {
			roots = append(roots, dir)
		}
	}
	return roots
}

func (t *Tree) insideTable(dir string) bool {
	for dir != "" {
		dir, _ = split(dir)
		if t.folders[storage.Join(dir, storage.MetaFolder)] != nil {
			return true
		}
	}
	return false
}

var partitionLike = regexp.MustCompile(`=|^[\d-]+$`)

// guessRoot takes relative paths as they are. Of others it takes the folder that holds them all, less what looks
// like the start of a partition's path.
func (p *parser) guessRoot() string {
	root := ""
	for f := p.tree.folders[root]; p.absolute && len(f.files) == 0 && len(f.folders) == 1; f = p.tree.folders[root] {
		root = storage.Join(root, f.folders[0])
	}
	for {
		dir, name := split(root)
		if !partitionLike.MatchString(name) {
			return root
		}
		root = dir
	}
}

// keepTable drops all that is not under root.
func (l *Listing) keepTable(root string) error {
	l.root, l.roots, l.tree = root, nil, l.tree.cut(root)
	l.tree.sort()
	for _, f := range l.tree.folders {
		l.Files += len(f.files)
	}
	if meta := l.tree.folders[storage.MetaFolder]; meta != nil && len(meta.files)+len(meta.folders) == 0 {
		return errNotRecursive
	}
	if l.Files == 0 {
		return errNoFiles
	}
	return nil
}

// chooseTable keeps the one table of several, as in a bucket's inventory, that has the most of the copy's files.
// Instants are named by their time, so only a clone has as many.
func (l *Listing) chooseTable(copied []copiedFile) error {
	l.tree.sort()
	var best []string
	most := 0
	for _, root := range l.roots {
		shared := 0
		for _, f := range copied {
			if _, listed := l.tree.find(storage.Join(root, f.path)); listed && namesInstant(f.path) {
				shared++
			}
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, root)
		}
	}
	if len(best) != 1 {
		return safe.Errorf("the listing covers %d tables, and the copy's instants do not show which it is: "+
			"list the folder of one, with a / at its end", len(l.roots))
	}
	return l.keepTable(best[0])
}

// namesInstant reports whether a file's name starts with a time.
func namesInstant(path string) bool {
	_, name := split(path)
	return fits(name, "99999999999999") && name[0] != '0'
}
