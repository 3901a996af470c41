package audit

import (
	"slices"
	"strings"

	"hudidoctor/internal/storage"
)

// Coverage decides from a path alone, with no I/O, whether a job may have a table there.
type Coverage struct {
	tables  map[string]storage.Location // by the path that the job has, and by the one that its links lead to
	roots   map[string]storage.Location
	exclude []glob
}

// Coverage follows the links in the job's own paths, since a writer may know the same folders by their real names.
func (p *Plan) Coverage() Coverage {
	index := func(places []storage.Location) map[string]storage.Location {
		all := map[string]storage.Location{}
		for _, at := range places {
			all[realPath(at)], all[at.String()] = at, at
		}
		return all
	}
	return Coverage{index(p.tables), index(p.roots), p.exclude}
}

// Covers returns a place as the job spells it, if the job names it or it lies under a root and is not excluded.
func (c Coverage) Covers(at storage.Location) (storage.Location, bool) {
	wanted := func(t target) bool {
		return !slices.ContainsFunc(c.exclude, func(g glob) bool { return g.covers(t.location, t.depth) })
	}
	if table, named := c.tables[at.String()]; named {
		return table, wanted(target{location: table})
	}
	var below []string
	for more := true; more; at, more = at.Parent() {
		if root, named := c.roots[at.String()]; named {
			if t := (target{location: root.Join(strings.Join(below, "/")), depth: len(below)}); wanted(t) {
				return t.location, true
			}
		}
		if isHousekeeping(at.Base()) {
			break
		}
		below = slices.Insert(below, 0, at.Base())
	}
	return storage.Location{}, false
}
