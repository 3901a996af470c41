package backend

import "path/filepath"

// Within reports whether the location is outer or lies below it, once links on disk are followed.
func (l Location) Within(outer Location) bool {
	outer = outer.resolved()
	for at, more := l.resolved(), true; more; at, more = at.Parent() {
		if at == outer {
			return true
		}
	}
	return false
}

// resolved follows the links in as much of a path as exists.
func (l Location) resolved() Location {
	if !l.IsLocal() {
		return l
	}
	if path, err := filepath.EvalSymlinks(l.path); err == nil {
		return Location{path: path}
	}
	if parent, ok := l.Parent(); ok {
		return parent.resolved().Join(l.Base())
	}
	return l
}
