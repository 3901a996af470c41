package storage

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Location is a place in a store. Package drivers parses one, so that equal places compare equal with ==.
type Location struct {
	Scheme    string // the first of its driver's Schemes; empty on disk
	Authority string // such as a bucket; empty on disk
	Path      string // absolute and clean: the system's own on disk, and elsewhere separated by "/"
}

// IsLocal reports whether the location is on disk.
func (l Location) IsLocal() bool { return l.Scheme == "" }

// String returns an absolute path, or scheme://authority/path.
func (l Location) String() string {
	if l.IsLocal() {
		return l.Path
	}
	return l.Scheme + "://" + l.Authority + strings.TrimSuffix(l.Path, "/")
}

// Key returns the path without its leading "/", as an object store names it.
func (l Location) Key() string { return strings.TrimPrefix(l.Path, "/") }

// Join returns the location at a relative path, which is separated by "/". Going up stops at the root.
func (l Location) Join(rel string) Location {
	if l.IsLocal() {
		l.Path = filepath.Join(l.Path, filepath.FromSlash(rel))
	} else {
		l.Path = path.Join(l.Path, rel)
	}
	return l
}

// Parent returns the enclosing folder, or false at the root.
func (l Location) Parent() (Location, bool) {
	parent := l.Join("..")
	return parent, parent != l
}

// Base returns the last element, which at the root of a remote store is its authority.
func (l Location) Base() string {
	if l.IsLocal() {
		return filepath.Base(l.Path)
	}
	return path.Base(l.Authority + l.Path)
}

// Upward returns the location and the folders above it, the nearest first.
func (l Location) Upward() (all []Location) {
	for more := true; more; l, more = l.Parent() {
		all = append(all, l)
	}
	return all
}

// Resolved returns the location with any links on disk followed.
func (l Location) Resolved() Location {
	if l.IsLocal() {
		l.Path = FollowLinks(l.Path)
	}
	return l
}

// Within reports whether the location is outer or lies below it, once links on disk are followed.
func (l Location) Within(outer Location) bool {
	return slices.Contains(l.Resolved().Upward(), outer.Resolved())
}

// InMetaFolder returns, for each .hoodie that the location is or lies in, the name of the entry that leads to it, or ""
// for the folder itself. Links count both by their names and by where they lead.
func (l Location) InMetaFolder() (entries []string) {
	for _, spelling := range []Location{l, l.Resolved()} {
		below := ""
		for _, at := range spelling.Upward() {
			if strings.EqualFold(at.Base(), MetaFolder) {
				entries = append(entries, below)
			}
			below = at.Base()
		}
	}
	return entries
}

// FollowLinks resolves as much of a path as exists.
func FollowLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(FollowLinks(parent), filepath.Base(path))
	}
	return path
}
