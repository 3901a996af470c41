package digest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// Bundled replaces, in a bundle, the timeline files that it has no room for. A bundle's listing never changes, so of the
// file groups and the archived commits it needs only those that affect how that listing is read.
type Bundled struct {
	Active   []Summary     `json:"-"` // the completed instants that were read
	Archived []Summary     `json:"-"`
	History  facts.History `json:"history"`

	Commits     map[string]string `json:"commits"`     // the archived ones that the listing names, with their completion times
	Completions map[string]string `json:"completions"` // the times that decided the slices of logs
	Undone      map[string]bool   `json:"undone"`      // as in Archive

	Partitions map[string]*BundledPartition `json:"partitions"`
	LookedFor  int64                        `json:"files_looked_for"`

	Rows          facts.LiveRows        `json:"rows,omitzero"`
	PartitionRows map[string]facts.Rows `json:"partition_rows,omitempty"` // of a table with very many, only those that stand out
}

// BundledPartition is what stands out in one partition.
type BundledPartition struct {
	Written  int64             `json:"written,omitempty"` // bytes, by the active timeline
	Groups   []*Group          `json:"groups,omitempty"`
	Replaced map[string]string `json:"replaced,omitempty"` // commits by file id
	Indexed  []string          `json:"indexed,omitempty"`  // files that only the metadata table names
}

// Groups returns the file groups as a digest has them.
func (b *Bundled) Groups() Groups {
	all := Groups{}
	for name, stored := range b.Partitions {
		p := all.partition(name)
		for id, by := range stored.Replaced {
			p.Replace(id, by)
		}
		for _, g := range stored.Groups {
			p.Add(g.id(), g)
		}
	}
	return all
}

// Masker gives what may leave of each kind of text in a digest.
type Masker interface {
	Partition(name string) string
	FileName(partition, name string) string
	FileID(id string) string
	Schema(text string) string
	Checkpoint(value string) string
}

// bundledJSON is digest.json.
type bundledJSON struct {
	*Bundled
	Schemas  []string `json:"schemas"`
	Active   []record `json:"active"`
	Archived []record `json:"archived"`
}

// Encode writes the digest, masked, as JSON.
func (b *Bundled) Encode(w io.Writer, m Masker) error {
	var schemas schemaList
	out := bundledJSON{Bundled: clone(b), Active: schemas.records(b.Active), Archived: schemas.records(b.Archived)}
	out.Schemas, out.Partitions = each(schemas.texts, m.Schema), map[string]*BundledPartition{}
	for _, records := range [][]record{out.Active, out.Archived} {
		for i := range records {
			records[i].mask(m)
		}
	}
	for name, p := range b.Partitions {
		out.Partitions[m.Partition(name)] = p.masked(name, m)
	}
	out.PartitionRows = make(map[string]facts.Rows, len(b.PartitionRows))
	for name, rows := range b.PartitionRows {
		out.PartitionRows[m.Partition(name)] = rows
	}
	return json.NewEncoder(w).Encode(out)
}

func each(texts []string, mask func(string) string) (masked []string) {
	for _, text := range texts {
		masked = append(masked, mask(text))
	}
	return masked
}

// sorted keeps the order of the masked names from telling that of the real ones.
func sorted(names []string) []string {
	slices.Sort(names)
	return names
}

func (r *record) mask(m Masker) {
	if w := r.Write; w != nil { // the record's own copy
		w.Largest.Name = m.Partition(w.Largest.Name)
		w.ErrorPartitions, w.Touched = each(w.ErrorPartitions, m.Partition), sorted(each(w.Touched, m.Partition))
		if w.CheckpointReset != "" {
			w.CheckpointReset = m.Checkpoint(w.CheckpointReset)
		}
		if w.Checkpoint != nil {
			w.Checkpoint = new(m.Checkpoint(*w.Checkpoint))
		}
	}
	r.Clean = clone(r.Clean)
	if r.Clean != nil {
		r.Clean.Missed = each(r.Clean.Missed, func(name string) string { return m.FileName("", name) })
	}
}

func (p *BundledPartition) masked(partition string, m Masker) *BundledPartition {
	name := func(name string) string { return m.FileName(partition, name) }
	out := &BundledPartition{Written: p.Written, Indexed: sorted(each(p.Indexed, name)), Replaced: map[string]string{}}
	for id, by := range p.Replaced {
		out.Replaced[m.FileID(id)] = by
	}
	for _, g := range p.Groups {
		masked := &Group{Base: g.Base}
		masked.Base.Name = name(g.Base.Name)
		for _, log := range g.Logs {
			masked.Logs = append(masked.Logs, Log{name(log.Name), log.By, log.Changes})
		}
		out.Groups = append(out.Groups, masked)
	}
	slices.SortFunc(out.Groups, func(a, b *Group) int { return strings.Compare(a.id(), b.id()) })
	return out
}

// maxValues bounds the memory that an untrusted digest can take, since an empty object is two bytes of it.
const maxValues = 20_000_000

var (
	errManyValues = safe.NewError("it has more values than the limit of 20,000,000")
	errWrongType  = safe.NewError("a value in it is of the wrong type")
)

// DecodeBundled reads what Encode wrote, and validates it as untrusted input. Its errors quote nothing.
func DecodeBundled(data []byte) (*Bundled, error) {
	const objectWeight = 10
	if err := hudi.CheckJSON(data); err != nil {
		return nil, err
	} else if objectWeight*bytes.Count(data, []byte("{"))+bytes.Count(data, []byte(",")) > maxValues {
		return nil, errManyValues
	}
	b := new(Bundled)
	in := bundledJSON{Bundled: b}
	if json.Unmarshal(data, &in) != nil {
		return nil, errWrongType
	}
	var activeErr, archivedErr error
	b.Active, activeErr = summaries(in.Active, in.Schemas)
	b.Archived, archivedErr = summaries(in.Archived, in.Schemas)
	if activeErr != nil || archivedErr != nil || !b.valid() {
		return nil, ErrInvalid
	}
	return b, nil
}

func (b *Bundled) valid() bool {
	values := func(m map[string]string) []string { return slices.Collect(maps.Values(m)) }
	unsound := func(g *Group) bool { return g == nil || g.id() == "" }
	for _, p := range b.Partitions {
		if p == nil || !instants(values(p.Replaced)...) || slices.ContainsFunc(p.Groups, unsound) {
			return false
		}
	}
	h := &b.History
	return instants(h.KnownFrom, h.LastArchived, h.OlderFirst, h.PausesFrom, b.Rows.OldestLog) && validTotals(h.Older) &&
		instants(values(b.Commits)...) && instants(values(b.Completions)...)
}
