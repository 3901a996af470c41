package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"hudidoctor/internal/audit/history"
)

// Snapshot is the catalog at one moment. Nothing that it returns may be changed.
type Snapshot struct {
	// ID is unique to a history's catalog. It is empty at version 0.
	ID      string
	Version int64
	// ByName and WorstFirst return the tables.
	ByName, WorstFirst func() []*Entry

	head     history.CatalogHead
	names    map[string]*Entry // with the tombstones
	replaced chan struct{}     // unreadable once there is a newer snapshot
}

func newSnapshot(head history.CatalogHead, names map[string]*Entry) *Snapshot {
	s := &Snapshot{ID: head.ID, head: head, names: names, replaced: make(chan struct{})}
	for _, e := range names {
		s.Version = max(s.Version, e.Version)
	}
	s.ByName, s.WorstFirst = sync.OnceValue(s.byName), sync.OnceValue(s.worstFirst)
	return s
}

func (s *Snapshot) byName() []*Entry {
	entries := make([]*Entry, 0, len(s.names))
	for _, e := range s.names {
		if !e.Deleted {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b *Entry) int {
		return cmp.Or(strings.Compare(a.Database, b.Database), strings.Compare(a.Name, b.Name))
	})
	return entries
}

func (s *Snapshot) worstFirst() []*Entry {
	type ranked struct {
		entry   *Entry
		weights []int
	}
	all := make([]ranked, len(s.ByName()))
	for i, e := range s.ByName() {
		all[i] = ranked{e, e.Latest.Weights()}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return slices.Compare(b.weights, a.weights) })
	entries := make([]*Entry, len(all))
	for i, r := range all {
		entries[i] = r.entry
	}
	return entries
}

// Find returns the table of a name, or nil. A name without a database is looked for in the default one.
func (s *Snapshot) Find(fqtn string) *Entry {
	for _, name := range []string{fqtn, DefaultDatabase + "." + fqtn} {
		if e := s.names[name]; e != nil && !e.Deleted {
			return e
		}
	}
	return nil
}

// Updates is what takes a follower from some version to Version. No key is in both lists.
type Updates struct {
	CatalogID string   `json:"catalog_id"`
	Version   int64    `json:"version"`
	Updated   []Table  `json:"updated"`
	Deleted   []string `json:"deleted"`
}

// Since returns what changed after a version, in the order in which it did.
func (s *Snapshot) Since(version int64) Updates {
	var changed []*Entry
	for _, e := range s.names {
		if e.Version > version {
			changed = append(changed, e)
		}
	}
	slices.SortFunc(changed, func(a, b *Entry) int { return cmp.Compare(a.Version, b.Version) })
	u := Updates{CatalogID: s.ID, Version: s.Version, Updated: make([]Table, 0, len(changed)), Deleted: []string{}}
	for _, e := range changed {
		if !e.Deleted {
			u.Updated = append(u.Updated, e.Table())
		} else if version > 0 {
			u.Deleted = append(u.Deleted, e.Key())
		}
	}
	return u
}
