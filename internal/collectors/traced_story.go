package collectors

import (
	"context"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// tellStory says which commit wrote a data file, whether queries need it, and what took it. files are its partition's.
func (t *tracer) tellStory(
	ctx context.Context, file *facts.TracedFile, side *tableSide, partition string, name hudi.DataFile, files []storage.File, absent bool,
) {
	own, groups := hudi.FileName(file.Path), noGroups
	if !file.Metadata {
		groups = t.recorded.groupsOf(partition, side.view)
	}
	entry := groups.group(name.FileID)
	file.WrittenBy = entry.namedBy(own)
	if file.WrittenBy == "" && side.view.NamesCommit(&name) {
		file.WrittenBy = strings.Clone(name.Instant)
	}
	// A log that has been compacted is in no digest, and up to table version 6 its name has only its slice.
	var successor string
	t.eachCommit(ctx, side, max(file.WrittenBy, name.Instant), func(a *facts.Action, stat *hudi.WriteStat) (done bool) {
		written, _ := hudi.ParseDataFile(hudi.FileName(stat.Path))
		switch {
		case hudi.FileName(stat.Path) == own:
			file.Recorded = max(file.Recorded, stat.FileSize)
			if file.WrittenBy == "" {
				file.WrittenBy = a.Time
			}
			return entry.namedBy(own) != ""
		case written.FileID == name.FileID && written.Kind == hudi.BaseFile && a.Time > max(file.WrittenBy, name.Instant):
			successor = a.Time
			return true
		}
		return file.Metadata && file.Recorded > 0 && !absent
	})
	if entry.Base.Name == own {
		file.Recorded = entry.Base.Size
		if entry.Base.Resized {
			file.Recorded = 0
		}
	}
	file.Committed = side.view.Completed(file.WrittenBy) || !file.Metadata && t.committed(file.WrittenBy)
	if !file.Metadata && !file.Committed {
		t.findUndoer(file)
	}
	class, next := classOf(own, files, side.view, groups)
	// An absent file that no commit names is a twin, which a retried task left and the commit deleted.
	unnamed := absent && !file.Metadata && entry.namedBy(own) == "" && (entry.Base.Name != "" || len(entry.Logs) > 0)
	file.Live = class.Live() && entry.replacer == "" && file.TakenBy == "" && successor == "" && !unnamed
	file.Committed = file.Committed || file.TakenBy == "" && file.WrittenBy != "" && file.WrittenBy < side.view.Start()
	switch {
	case file.Live || class == hudi.Uncommitted:
	case successor != "":
		file.SupersededBy = successor
	case entry.replacer != "":
		file.SupersededBy = entry.replacer
	default:
		file.SupersededBy = next
	}
	if absent && file.TakenBy == "" {
		t.findCleaner(ctx, file, side)
	}
	if file.TakenBy == "" && entry.replacer != "" {
		file.TakenBy, file.TakenKind = entry.replacer, facts.TakenByReplace
	}
}

// classOf classes a file as if it were on storage, and returns the slice that follows its own.
func classOf(name string, files []storage.File, view *hudi.View, groups namedGroups) (class hudi.Class, next string) {
	own, _ := hudi.ParseDataFile(name)
	group := []storage.File{{Name: name}}
	for _, f := range files {
		if f.Name != name && strings.HasPrefix(strings.TrimPrefix(f.Name, "."), own.FileID+"_") {
			group = append(group, f)
		}
	}
	var buffer fileBuffer
	for g := range view.Groups(buffer.parse(group, nil), groups) {
		if at := slices.IndexFunc(g.Files, func(f *hudi.DataFile) bool { return f.Name == name }); at >= 0 {
			if later := slices.IndexFunc(g.Slices, func(key string) bool { return key > g.Files[at].Slice }); later >= 0 {
				next = g.Slices[later]
			}
			return g.Files[at].Class, next
		}
	}
	return hudi.Uncommitted, ""
}

// eachCommit visits the write stats of the first few active commits from an instant on, until visit says that it is done.
func (t *tracer) eachCommit(ctx context.Context, side *tableSide, from string, visit func(*facts.Action, *hudi.WriteStat) (done bool)) {
	done, left := false, maxStoryFiles
	for _, a := range side.actions {
		if a.Pending() || !a.Action.WritesData() || a.Time < from {
			continue
		}
		if data := t.readCompleted(ctx, side, a); data != nil {
			_, _ = hudi.ReadCommit(data, func(_ string, stat *hudi.WriteStat) { done = visit(a, stat) || done }) // the timeline reports damage
		}
		left--
		if done || left == 0 {
			return
		}
	}
}

// readCompleted returns nil for a file that cannot be had. Those that are read are kept, since several files share a story.
func (t *tracer) readCompleted(ctx context.Context, side *tableSide, a *facts.Action) []byte {
	const most = 16 << 20 // in all
	stored := a.Files[hudi.Completed]
	path := storage.Join(side.timeline, stored.Name)
	data, known := t.instants[path]
	if !known && t.instantBytes+stored.Size <= most && !t.replaying {
		data, _ = storage.ReadFile(ctx, t.Store, path, most) // the story is then shorter
		t.instants[path], t.instantBytes = data, t.instantBytes+stored.Size
	}
	return data
}

func (t *tracer) findUndoer(file *facts.TracedFile) {
	for a := range t.table.Timeline.All() {
		if slices.Contains(a.Undoes, file.WrittenBy) {
			file.TakenBy, file.TakenKind = a.Time, facts.TakenByRollback
			if a.Kind == facts.KindRestore {
				file.TakenKind = facts.TakenByRestore
			}
			return
		}
	}
}

// findCleaner asks first what the timeline's reader has noted, which covers the newest archived cleans too.
func (t *tracer) findCleaner(ctx context.Context, file *facts.TracedFile, side *tableSide) {
	name := hudi.FileName(file.Path)
	took := func(a *facts.Action) { file.TakenBy, file.TakenKind, file.Live = a.Time, facts.TakenByClean, false }
	for a := range t.table.Timeline.All() {
		if a.Clean != nil && slices.Contains(a.Clean.Missed, name) {
			took(a)
			return
		}
	}
	cleans := facts.Select(slices.Values(side.actions), func(a *facts.Action) bool {
		return a.Action == hudi.ActionClean && !a.Pending() && a.Time > max(file.WrittenBy, file.SupersededBy)
	})
	for _, a := range cleans[:min(len(cleans), maxStoryFiles)] {
		var clean hudi.CleanMetadata
		if avro.Decode(t.readCompleted(ctx, side, a), &clean) != nil {
			continue
		}
		for _, deleted := range clean.Partitions {
			if slices.ContainsFunc(deleted.Files, func(path string) bool { return hudi.FileName(path) == name }) {
				took(a)
				return
			}
		}
	}
}
