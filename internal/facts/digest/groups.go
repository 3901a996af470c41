// Package digest holds what a table's completed instants say, in a size that follows its file groups: for each group the
// files of its latest slice, or the commit that replaced it. Commits may be added in any order, with the same result.
//
// There are two digests, because they change at different rates and for different reasons: Active and Archive. Both can
// be kept in a cache, and each knows whether it still fits the files that it was made from. Bundled is the part of both
// that a bundle carries.
package digest

import (
	"cmp"
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/hudi"
)

// Base is a base file in a commit's write stats.
type Base struct {
	Name    string `json:"name"`
	By      string `json:"by"` // the commit's instant
	Size    int64  `json:"size,omitempty"`
	Millis  int32  `json:"millis,omitempty"`
	Rows    int32  `json:"rows,omitempty"`
	Added   int32  `json:"added,omitempty"` // by how many the rows exceed those of the file before it
	Rewrite bool   `json:"rewrite,omitempty"`
	Resized bool   `json:"resized,omitempty"` // its commit wrote it several times, as Flink does, and Size is the largest of those
}

// Log is a log file in a commit's write stats. Where storage can append, several commits name the same one.
type Log struct {
	Name string `json:"name"`
	By   string `json:"by"`
	Changes
}

// Group is the newest base file of a file group, and the logs that no base file has taken in.
type Group struct {
	Base Base  `json:"base,omitzero"`
	Logs []Log `json:"logs,omitempty"`
}

// fileID returns the id of a group that has been validated.
func (g *Group) fileID() string {
	name := g.Base.Name
	if name == "" {
		name = g.Logs[0].Name
	}
	f, _ := hudi.ParseDataFile(name)
	return f.FileID
}

// Partition is the file groups of one partition. The zero value is empty.
type Partition struct {
	only   *Group            // in place of a map of one, which takes more than the group: a table can have a million such partitions
	groups map[string]*Group // by file id

	// Replaced has the newest commit that replaced a group, by a hash of its id: a table that is clustered has had far
	// more groups than it has.
	Replaced map[uint64]string

	// Overwritten takes the place of Replaced for the writes of the active timeline. Their groups stay in the digest, which
	// can then say how many rows were overwritten. Merged drops them.
	Overwritten map[uint64]string
}

// Group returns the group with a file id, or nil.
func (p *Partition) Group(id string) *Group {
	if p.only != nil && p.only.fileID() == id {
		return p.only
	}
	return p.groups[id]
}

// All yields the groups with their file ids.
func (p *Partition) All() iter.Seq2[string, *Group] {
	if p.only != nil {
		return func(yield func(string, *Group) bool) { yield(p.only.fileID(), p.only) }
	}
	return maps.All(p.groups)
}

func (p *Partition) put(id string, g *Group) {
	switch {
	case p.groups != nil:
		p.groups[id] = g
	case p.only == nil:
		p.only = g
	default:
		p.only, p.groups = nil, map[string]*Group{p.only.fileID(): p.only, id: g}
	}
}

func (p *Partition) empty() bool {
	return p.only == nil && len(p.groups)+len(p.Replaced)+len(p.Overwritten) == 0
}

func hashID(id string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id)) // it cannot fail
	return h.Sum64()
}

// Replacer returns the newest commit that replaced a group, or "".
func (p *Partition) Replacer(id string) string {
	if len(p.Replaced) == 0 {
		return ""
	}
	return p.Replaced[hashID(id)]
}

// Replace notes that a commit replaced a group, and drops the files of earlier commits.
func (p *Partition) Replace(id, by string) {
	if by <= p.Replacer(id) {
		return
	}
	if p.Replaced == nil {
		p.Replaced = map[uint64]string{}
	}
	p.Replaced[hashID(id)] = by
	p.dropBefore(id, by)
}

func (p *Partition) overwrite(id, by string) {
	if p.Overwritten == nil {
		p.Overwritten = map[uint64]string{}
	}
	p.Overwritten[hashID(id)] = max(p.Overwritten[hashID(id)], by)
}

func (p *Partition) dropBefore(id, instant string) {
	g := p.Group(id)
	if g == nil {
		return
	}
	if g.Base.By < instant {
		g.Base = Base{}
	}
	g.Logs = slices.DeleteFunc(g.Logs, func(log Log) bool { return log.By < instant })
	if g.Base.Name == "" && len(g.Logs) == 0 {
		p.only = nil
		delete(p.groups, id)
	}
}

// newGroup makes the group of a file, whose name then holds the id's bytes too.
func (p *Partition) newGroup(name string) *Group {
	f, _ := hudi.ParseDataFile(name)
	g := &Group{}
	p.put(f.FileID, g)
	return g
}

// addBase takes a base file, whose name own makes safe to keep.
func (p *Partition) addBase(id string, base Base, own func(string) string) {
	g := p.Group(id)
	switch {
	case g != nil && g.Base.By == base.By && g.Base.Name == base.Name:
		g.Base.Resized = g.Base.Resized || base.Resized || g.Base.Size != base.Size
		g.Base.Size, g.Base.Rows = max(g.Base.Size, base.Size), base.Rows
	case g != nil && g.Base.By >= base.By, base.By < p.Replacer(id):
	default:
		base.Name = own(base.Name)
		if g == nil {
			g = p.newGroup(base.Name)
		}
		g.Base = base
		g.Logs = slices.DeleteFunc(g.Logs, g.includesLog)
	}
}

// includesLog reports whether the group's base file holds what a log did.
func (g *Group) includesLog(log Log) bool {
	if log.By > g.Base.By {
		return false
	}
	f, _ := hudi.ParseDataFile(log.Name)
	return f.Instant < g.Base.By
}

func (p *Partition) addLog(id string, log Log, own func(string) string) {
	g := p.Group(id)
	if g != nil && g.includesLog(log) || log.By < p.Replacer(id) {
		return
	}
	log.Name = own(log.Name)
	if g == nil {
		g = p.newGroup(log.Name)
	}
	g.Logs = append(g.Logs, log)
}

func shared(name string) string { return name }

// Add merges one group into the partition, and leaves it as it is.
func (p *Partition) Add(id string, g *Group) {
	if g.Base.Name != "" {
		p.addBase(id, g.Base, shared)
	}
	for _, log := range g.Logs {
		p.addLog(id, log, shared)
	}
}

// Groups is the file groups of a table, by partition.
type Groups map[string]*Partition

func (all Groups) partition(name string) *Partition {
	p := all[name]
	if p == nil {
		p = &Partition{}
		all[strings.Clone(name)] = p
	}
	return p
}

// Merged returns what several digests say of one partition. It shares no memory that can change with them.
func Merged(name string, digests ...Groups) *Partition { return merge(name, digests, false) }

func merge(name string, digests []Groups, keepOverwritten bool) *Partition {
	merged := &Partition{Replaced: map[uint64]string{}}
	var parts []*Partition
	for _, all := range digests {
		if p := all[name]; p != nil {
			parts = append(parts, p)
			for hash, by := range p.Replaced {
				merged.Replaced[hash] = max(merged.Replaced[hash], by)
			}
			for hash, by := range p.Overwritten {
				if !keepOverwritten {
					merged.Replaced[hash] = max(merged.Replaced[hash], by)
				}
			}
		}
	}
	for _, p := range parts {
		for id, g := range p.All() {
			merged.Add(id, g)
		}
	}
	for _, g := range merged.All() { // a commit is in both digests while it is being archived
		slices.SortFunc(g.Logs, func(a, b Log) int {
			if a.By != b.By {
				return strings.Compare(a.By, b.By)
			}
			return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Inserts, b.Inserts), cmp.Compare(a.Total(), b.Total()))
		})
		g.Logs = slices.Compact(g.Logs)
	}
	return merged
}
