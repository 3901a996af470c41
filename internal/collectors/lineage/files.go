// Package lineage tells the story of an instant or of a data file, from the timeline and the listing. It opens no data file.
package lineage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/story"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
	"hudidoctor/reporter/report"
)

// place is a data file of the table.
type place struct{ partition, name string }

// tracer gathers what the timeline says of some file groups.
type tracer struct {
	*collectors.Opened
	actions  map[string]*facts.Action // but for savepoints
	undoers  map[string][]string      // by the instant that they undid
	writes   map[place][]write
	bases    map[story.Group][]string // the commits that wrote a base file
	replacer map[story.Group]string
	removals map[place]removal
}

type write struct {
	instant string
	stat    hudi.WriteStat
}

type removal struct {
	by string
	collectors.Removal
}

func newTracer(o *collectors.Opened) *tracer {
	t := &tracer{
		Opened: o, actions: map[string]*facts.Action{}, undoers: map[string][]string{}, writes: map[place][]write{},
		bases: map[story.Group][]string{}, replacer: map[story.Group]string{}, removals: map[place]removal{},
	}
	for a := range o.Table.Timeline.All() {
		if a.Kind != facts.KindSavepoint {
			t.actions[a.Time] = a
		}
		for _, target := range a.Undoes {
			t.undoers[target] = append(t.undoers[target], a.Time)
		}
	}
	return t
}

func (t *tracer) event(instant string) *story.Event {
	if instant == "" {
		return nil
	} else if a := t.actions[instant]; a != nil {
		return &story.Event{Instant: instant, Kind: string(a.Kind), Operation: a.Operation, Pending: a.Pending()}
	}
	return &story.Event{Instant: instant}
}

// undoer returns what undid a write, or "". A table service that completed was only run again after its rollback.
func (t *tracer) undoer(instant string) string {
	if a := t.actions[instant]; a != nil && !a.Pending() {
		return a.UndoneBy
	}
	return cmp.Or(t.undoers[instant]...)
}

// gather reads the timeline from the oldest of some files on.
func (t *tracer) gather(ctx context.Context, files []place) {
	if len(files) == 0 {
		return
	}
	ids, names, from := map[string]bool{}, map[string]bool{}, ""
	for _, at := range files {
		if f, ok := hudi.ParseDataFile(at.name); ok {
			ids[f.FileID], names[at.name], from = true, true, min(cmp.Or(from, f.Instant), f.Instant)
		}
	}
	t.Payloads(ctx, from, "", func(p *collectors.Payload) {
		for partition, stats := range p.Stats {
			for _, s := range stats {
				at := place{partition, hudi.FileName(s.Path)}
				if names[at.name] {
					t.writes[at] = append(t.writes[at], write{p.Time, s})
				}
				if f, ok := hudi.ParseDataFile(at.name); ok && f.Kind == hudi.BaseFile && ids[f.FileID] {
					group := story.Group{Partition: partition, FileID: f.FileID}
					t.bases[group] = append(t.bases[group], p.Time)
				}
			}
		}
		for _, group := range replacedGroups(p) {
			if ids[group.FileID] {
				t.replacer[group] = min(cmp.Or(t.replacer[group], p.Time), p.Time)
			}
		}
		for _, r := range p.Removals {
			at := place{r.Partition, r.Name}
			if earlier, known := t.removals[at]; names[r.Name] && (!known || earlier.Kept) {
				r.Undone = cmp.Or(r.Undone, earlier.Undone)
				t.removals[at] = removal{p.Time, r}
			}
		}
	})
}

func replacedGroups(p *collectors.Payload) (groups []story.Group) {
	for _, partition := range slices.Sorted(maps.Keys(p.ReplacedIDs)) {
		for _, id := range p.ReplacedIDs[partition] {
			groups = append(groups, story.Group{Partition: partition, FileID: id})
		}
	}
	return groups
}

// File returns the files of a name, which are several if partitions share it. folder is what the user gave before the name.
func File(ctx context.Context, o *collectors.Opened, folder, name string) []*story.File {
	t := newTracer(o)
	t.gather(ctx, []place{{name: name}})
	found := slices.AppendSeq(slices.Collect(maps.Keys(t.writes)), maps.Keys(t.removals))
	if len(found) == 0 {
		found = t.onStorage(ctx, func(stored string) bool { return stored == name })
	}
	plain, _ := url.PathUnescape(folder) // Spark quotes a URL
	named := slices.DeleteFunc(slices.Clone(found), func(at place) bool {
		return !strings.HasSuffix("/"+folder, "/"+at.partition) && !strings.HasSuffix("/"+plain, "/"+at.partition)
	})
	if len(named) > 0 {
		found = named
	}
	return t.tell(ctx, found)
}

func (t *tracer) onStorage(ctx context.Context, keep func(name string) bool) (found []place) {
	partitions, _ := t.Partitions(ctx, keep)
	for partition, files := range partitions {
		for _, f := range files {
			found = append(found, place{partition, f.Name})
		}
	}
	return found
}

// tell joins what was gathered with a listing of the files' partitions.
func (t *tracer) tell(ctx context.Context, places []place) []*story.File {
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.name, b.name))
	})
	var all []*story.File
	byPartition := map[string][]*story.File{}
	for _, at := range slices.Compact(places) {
		if name, ok := hudi.ParseDataFile(at.name); ok {
			file := t.fromTimeline(at, &name)
			all, byPartition[at.partition] = append(all, file), append(byPartition[at.partition], file)
		}
	}
	var listers errgroup.Group
	listers.SetLimit(t.Concurrency)
	for partition, files := range byPartition {
		listers.Go(func() error { t.addListing(ctx, partition, files); return nil })
	}
	_ = listers.Wait() // failures are noted
	return all
}

// fromTimeline gives a file the state that it has if it is not on storage.
func (t *tracer) fromTimeline(at place, name *hudi.DataFile) *story.File {
	file := &story.File{
		Path: storage.Join(at.partition, at.name), Group: story.Group{Partition: at.partition, FileID: name.FileID},
		Kind: [...]string{"base", "log", "cdc"}[name.Kind], WrittenBy: []story.Event{},
	}
	writes, taken, writer := t.writes[at], t.removals[at], ""
	slices.SortFunc(writes, func(a, b write) int { return cmp.Compare(a.instant, b.instant) })
	var counts report.Counts
	var rows int64
	for _, w := range writes {
		s := w.stat
		counts.Inserts, counts.Updates, counts.Deletes = counts.Inserts+s.Inserts, counts.Updates+s.Updates, counts.Deletes+s.Deletes
		counts.Errors, counts.BytesWritten, rows = counts.Errors+s.Errors, counts.BytesWritten+s.BytesWritten, rows+s.Writes
		file.Counts, file.Rows, file.Bytes, writer = &counts, &rows, max(file.Bytes, s.FileSize), w.instant
		file.WrittenBy = append(file.WrittenBy, *t.event(writer))
	}
	if writer == "" {
		writer = taken.Undone
		if t.View.NamesCommit(name) {
			writer = name.Instant
		}
		if writer != "" {
			file.WrittenBy = append(file.WrittenBy, *t.event(writer))
		}
	}
	file.WrittenBy = slices.Compact(file.WrittenBy)
	if len(t.undoers[writer]) > 0 {
		file.UndoneBy = t.event(t.undoer(writer))
	}
	if file.UndoneBy == nil && name.Kind != hudi.CDCFile {
		file.SupersededBy = t.event(t.successor(file.Group, name, writer))
	}
	switch {
	case taken.by != "" && !taken.Kept:
		file.State, file.RemovedBy = story.Removed, t.event(taken.by)
	case len(writes) > 0 && file.SupersededBy == nil && file.UndoneBy == nil && name.Kind != hudi.CDCFile:
		file.State = story.Missing
	default:
		file.State = story.Gone
	}
	return file
}

// successor returns the commit that began the slice after a file's, or that replaced its group.
func (t *tracer) successor(group story.Group, name *hudi.DataFile, writer string) string {
	after := name.Instant
	if a := t.actions[writer]; a != nil && name.Kind == hudi.LogFile && t.View.NamesCommit(name) {
		after = max(after, a.Completion)
	}
	first := t.replacer[group]
	for _, instant := range t.bases[group] {
		if instant > after {
			first = min(cmp.Or(first, instant), instant)
		}
	}
	return first
}

func (t *tracer) addListing(ctx context.Context, partition string, files []*story.File) {
	folder, err := t.Store.List(ctx, partition)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		t.Fail(cmp.Or(partition, "."), err)
		for _, file := range files {
			file.State = story.Unknown
		}
		return
	}
	byID := map[string][]*story.File{}
	for _, file := range files {
		byID[file.FileID] = append(byID[file.FileID], file)
		if hudi.IsExternal(file.Path) { // it is stored under another name
			file.State = story.Unknown
		}
	}
	for g := range t.Groups(ctx, partition, folder.Files) {
		for _, file := range byID[g.ID] {
			for _, f := range g.Files {
				if f.Class.Live() {
					file.LiveFiles = append(file.LiveFiles, f.Name)
				}
				if f.Name == hudi.FileName(file.Path) {
					setStored(file, f)
				}
			}
		}
	}
}

func setStored(file *story.File, f *hudi.DataFile) {
	file.State, file.Bytes, file.RemovedBy = story.StateOf(f.Class), f.Size, nil
	// Readers take a base file that is older than the active timeline for committed, whatever undid it.
	if file.UndoneBy != nil && !file.UndoneBy.Pending && (f.Class == hudi.Uncommitted || f.Kind == hudi.LogFile && file.Counts == nil) {
		file.State = story.RolledBack
	}
	if f.Class != hudi.Superseded && f.Class != hudi.Replaced {
		file.SupersededBy = nil
	}
}
