package audit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// target is a place to report on.
type target struct {
	location storage.Location
	depth    int           // below its root
	err      error         // set for a folder that could not be searched
	standIns *standin.Seed // set on a cluster, for an anonymized job
}

// finder searches a level of folders at a time. It asks for a folder's hoodie.properties before it lists the folder, so
// it never lists a table. Links are followed last, so that a table is known by its own path if that is under a root.
type finder struct {
	opener   *drivers.Opener
	exclude  []glob
	parallel int
	timeout  time.Duration // for each folder; none if zero
	onFound  func(tables int)

	found    []target
	seen     map[string]bool // the real paths of what was found
	searched map[string]bool // the real paths of the trees on disk that have been searched
	links    []target
	excluded int
}

// find returns the tables that are named, and those under the roots, each once and in the order of their paths. A root
// with no table in it is returned as one, for the report to say what it is instead.
func (f *finder) find(ctx context.Context, tables, roots []storage.Location) []target {
	f.seen, f.searched = map[string]bool{}, map[string]bool{}
	for _, table := range tables {
		f.add(target{location: table})
	}
	for _, root := range roots {
		excluded := f.excluded
		found := f.search(ctx, target{location: root})
		for ; len(f.links) > 0; f.links = f.links[1:] {
			if link := f.links[0]; f.leadsElsewhere(link.location) {
				found += f.search(ctx, link)
			}
		}
		if found == 0 && f.excluded == excluded && ctx.Err() == nil {
			f.add(target{location: root})
		}
	}
	slices.SortFunc(f.found, func(a, b target) int { return strings.Compare(a.location.String(), b.location.String()) })
	return f.found
}

func (f *finder) add(t target) {
	if path := realPath(t.location); !f.seen[path] && !f.excludes(t) {
		f.seen[path], f.found = true, append(f.found, t)
		f.onFound(len(f.found))
	}
}

func (f *finder) excludes(t target) bool {
	excluded := slices.ContainsFunc(f.exclude, func(g glob) bool { return g.covers(t.location, t.depth) })
	if excluded {
		f.excluded++
	}
	return excluded
}

// search returns how many tables and unreadable folders it saw, including those that were already found.
func (f *finder) search(ctx context.Context, top target) (met int) {
	f.searched[realPath(top.location)] = true
	for level := []target{top}; len(level) > 0 && ctx.Err() == nil; {
		folders := make([]folder, len(level))
		var probes errgroup.Group
		probes.SetLimit(f.parallel)
		for i, t := range level {
			probes.Go(func() error {
				ctx, stop := storage.WithLimit(ctx, time.Now(), f.timeout)
				defer stop()
				folders[i] = probe(ctx, f.opener, t.location)
				return nil
			})
		}
		_ = probes.Wait() // each folder has its own error
		var next []target
		for i, t := range level {
			t.err = folders[i].err
			if folders[i].isTable || t.err != nil {
				met++
				f.add(t)
			}
			for _, name := range folders[i].children {
				switch child := (target{location: t.location.Join(name), depth: t.depth + 1}); {
				case f.excludes(child):
				case isLink(child.location):
					f.links = append(f.links, child)
				default:
					next = append(next, child)
				}
			}
		}
		level = next
	}
	return met
}

type folder struct {
	isTable  bool
	children []string
	err      error
}

func probe(ctx context.Context, opener *drivers.Opener, at storage.Location) folder {
	store, err := opener.Store(ctx, at)
	if err != nil {
		return folder{err: err}
	}
	if _, err := store.Stat(ctx, hudi.MetaFolder+"/hoodie.properties"); err == nil {
		return folder{isTable: true}
	}
	listed, err := store.List(ctx, "")
	switch has := func(name string) bool { return slices.Contains(listed.Folders, name) }; {
	case errors.Is(err, storage.ErrNotFound):
		return folder{}
	case err != nil:
		return folder{err: err}
	case has(hudi.MetaFolder) && holdsTable(ctx, store):
		return folder{isTable: true}
	case has("_delta_log"), has("metadata") && has("data") && holdsIceberg(ctx, store):
		return folder{}
	}
	slices.Sort(listed.Folders)
	return folder{children: slices.DeleteFunc(listed.Folders, isHousekeeping)}
}

// holdsTable distinguishes a table that has lost its hoodie.properties from a stray .hoodie, which must not hide the
// tables below.
func holdsTable(ctx context.Context, store storage.Store) bool {
	meta, err := store.List(ctx, hudi.MetaFolder)
	return err != nil || len(meta.Files) > 0 || slices.Contains(meta.Folders, "timeline")
}

func holdsIceberg(ctx context.Context, store storage.Store) bool {
	metadata, _ := store.List(ctx, "metadata") // if it cannot be listed, the search below says so
	return slices.ContainsFunc(metadata.Files, func(f storage.File) bool { return strings.Contains(f.Name, ".metadata.json") })
}

// isHousekeeping reports whether a folder holds what is deleted, copied or half written. The first three are keys of
// S3 that would lead back up.
func isHousekeeping(name string) bool {
	return strings.HasPrefix(name, ".Trash") ||
		slices.Contains([]string{"", ".", "..", hudi.MetaFolder, ".snapshot", ".snapshots", ".zfs", ".git", "_temporary", "lost+found"}, name)
}

func isLink(at storage.Location) bool {
	if !at.IsLocal() {
		return false
	}
	info, err := os.Lstat(at.String())
	return err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0
}

// leadsElsewhere reports whether a link leads neither into a tree that has been searched nor to a folder above itself.
func (f *finder) leadsElsewhere(link storage.Location) bool {
	end := realPath(link)
	for tree, below := end, ""; tree != below; tree, below = filepath.Dir(tree), tree {
		if f.searched[tree] {
			return false
		}
	}
	parent, _ := link.Parent()
	rest, err := filepath.Rel(end, realPath(parent))
	return err != nil || !filepath.IsLocal(rest)
}

func realPath(at storage.Location) string {
	if at.IsLocal() {
		if path, err := filepath.EvalSymlinks(at.String()); err == nil {
			return path
		}
	}
	return at.String()
}

// searchTimeout is the timeout of a table, but at least two seconds.
func (p *Plan) searchTimeout() time.Duration {
	if p.settings.Timeout == 0 {
		return 0
	}
	return max(p.settings.Timeout, 2*time.Second)
}
