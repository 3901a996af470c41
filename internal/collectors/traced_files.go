package collectors

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// The budget of one report for the files that traces name or point to.
const (
	maxTracedFiles = 16
	maxSuspects    = 64        // files that no trace names, opened to find the one that is damaged
	tracedBytes    = 160 << 20 // a base file of the usual size, and a little more
	maxHeldBytes   = 64 << 20  // of one log or timeline file
	maxStoryFiles  = 24        // commits and cleans, read to tell what became of one file
)

// tracer finds out what is wrong with the files that failures name, and what became of them.
type tracer struct {
	*pass
	data, index             *tableSide // index is the metadata table, or nil
	found                   map[string]facts.TracedFile
	bytesLeft               int64
	namedLeft, suspectsLeft int

	instants     map[string][]byte // completed files, by path
	instantBytes int64
}

// tableSide is the table or its metadata table.
type tableSide struct {
	root, timeline string // folders in the store
	actions        []*facts.Action
	view           *hudi.View
	listed         map[string][]storage.File // by partition
}

// traceFiles gives each failure its files. Call it before the join, which uses up what commits say of file groups.
func (p *pass) traceFiles(ctx context.Context) {
	e := p.table.Engine
	if e == nil || len(e.Failures) == 0 || p.engine.Joined != nil {
		return
	}
	t := &tracer{
		pass: p, found: map[string]facts.TracedFile{}, instants: map[string][]byte{},
		bytesLeft: tracedBytes, namedLeft: maxTracedFiles, suspectsLeft: maxSuspects,
	}
	t.data = &tableSide{timeline: p.snapshot.folder.Path, actions: p.table.Timeline.Active, view: p.view, listed: map[string][]storage.File{}}
	if m := p.table.Metadata; m != nil {
		folder := hudi.MetaFolder
		if len(p.metadata.layouts[1]) > 0 {
			folder = layout2Folder
		}
		t.index = &tableSide{hudi.MetadataTable, storage.Join(hudi.MetadataTable, folder), m.Actions, p.metadata.view, p.metadata.partitions}
	}
	named := attribution.OwnFiles(e, attribution.TableOf(p.table, e, p.Writer))
	for _, ended := range []bool{true, false} { // the budget goes first to the newest failures that ended work
		for i := range slices.Backward(e.Failures) {
			if f := &e.Failures[i]; f.Ended == ended && f.Owner != facts.OwnerOtherTable {
				t.trace(ctx, f, named[i])
			}
		}
	}
}

func (t *tracer) trace(ctx context.Context, f *facts.Failure, named []facts.NamedFile) {
	f.Files = nil
	for _, n := range named {
		path := t.locate(n)
		file, known := t.found[path]
		if !known && path != "" && t.namedLeft > 0 {
			t.namedLeft--
			file = t.examine(ctx, path)
			t.found[path] = file
		}
		// What a write that failed has left of its own output is not worth a word.
		unfinished := (file.Role == facts.FileBase || file.Role == facts.FileLog) && file.WrittenBy != "" && !file.Committed && !file.Live &&
			file.TakenBy == "" && file.State != facts.FileAbsent
		if file.Role != "" && !unfinished && !slices.Contains(f.Files, file) {
			f.Files = append(f.Files, file)
		}
	}
	if (f.Ended || f.Origin == facts.OriginFlink) && !slices.ContainsFunc(f.Files, func(file facts.TracedFile) bool {
		return file.State != facts.FileSound
	}) {
		f.Files = slices.Concat(t.damagedInstants(ctx, f), t.searchDamage(ctx, f), f.Files)
	}
}

// damagedInstants is for a message that names an instant, as "[20260102030405000__commit__COMPLETED]", and not its file.
func (t *tracer) damagedInstants(ctx context.Context, f *facts.Failure) (damaged []facts.TracedFile) {
	for _, a := range t.data.actions {
		if a.Damage == nil || len(damaged) == maxTracedFiles {
			continue
		}
		if slices.ContainsFunc(f.Chain, func(e facts.Exception) bool { return strings.Contains(e.Message, a.Time+"__") }) {
			damaged = append(damaged, t.examine(ctx, a.Damage.Path))
		}
	}
	return damaged
}

// locate returns a file's path in the store, or "". A data file is found by its group, so any scheme or prefix will do.
func (t *tracer) locate(n facts.NamedFile) string {
	if _, inside, found := n.InMetaFolder(); found {
		return below(storage.Join(inside, n.Name))
	}
	file, _ := hudi.ParseDataFile(n.Name)
	spellings := []string{"/" + n.Folder}
	if plain, err := url.PathUnescape(n.Folder); err == nil && plain != n.Folder { // Spark quotes a URL
		spellings = append(spellings, "/"+plain)
	}
	endsIn := func(partition string) bool {
		return slices.ContainsFunc(spellings, func(folder string) bool { return strings.HasSuffix(folder, "/"+partition) })
	}
	var holders, alike []string
	for name := range t.recorded.digested {
		if t.recorded.namesGroup(name, file.FileID) {
			holders = append(holders, name)
		} else if endsIn(name) {
			alike = append(alike, name)
		}
	}
	longest := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	if named := slices.DeleteFunc(slices.Clone(holders), func(name string) bool { return !endsIn(name) }); len(named) > 0 {
		return storage.Join(slices.MaxFunc(named, longest), n.Name)
	}
	for _, folder := range slices.Backward(spellings) {
		for _, root := range []string{hudi.FileName(t.table.Location), t.table.Name()} {
			if at := strings.LastIndex(folder+"/", "/"+root+"/"); at >= 0 && root != "" && len(holders)+len(alike) == 0 {
				return below(storage.Join(strings.TrimPrefix(folder[at+1+len(root):], "/"), n.Name))
			}
		}
	}
	switch {
	case len(alike) > 0 && (len(holders) != 1 || n.Folder != ""):
		return storage.Join(slices.MaxFunc(alike, longest), n.Name)
	case len(holders) > 0:
		return storage.Join(slices.Min(holders), n.Name)
	case t.index != nil:
		for name, files := range t.index.listed {
			if slices.ContainsFunc(files, func(f storage.File) bool { return f.Name == n.Name }) {
				return t.index.path(name, n.Name)
			}
		}
	}
	return ""
}

// below returns a path from a message if it stays inside the table.
func below(path string) string {
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." || strings.Contains(part, `\`) {
			return ""
		}
	}
	return path
}

// namesGroup reports whether any commit wrote or replaced a file group in a partition.
func (r *recordedGroups) namesGroup(partition, id string) bool {
	for _, groups := range r.digests {
		if p := groups[partition]; p != nil && (p.Group(id) != nil || p.Replacer(id) != "") {
			return true
		}
	}
	return false
}

func (s *tableSide) path(partition, name string) string {
	return storage.Join(storage.Join(s.root, partition), name)
}

// examine returns a file with no Role for a path that is none of Hudi's files, such as a folder or a marker.
func (t *tracer) examine(ctx context.Context, path string) facts.TracedFile {
	file, side := facts.TracedFile{Path: path}, t.data
	inside, metadata := strings.CutPrefix(path, hudi.MetadataTable+"/")
	if metadata {
		file.Metadata, side = true, t.index
	}
	name := hudi.FileName(inside)
	folder := strings.TrimSuffix(strings.TrimSuffix(inside, name), "/")
	instant, isInstant := hudi.ParseInstantName(name)
	data, isData := hudi.ParseDataFile(name)
	inMeta := folder == hudi.MetaFolder || strings.HasPrefix(folder, hudi.MetaFolder+"/")
	switch {
	case folder == hudi.MetaFolder && name == hudi.PropertiesFile:
		file.Role = facts.FileProperties
	case isInstant && (folder == hudi.MetaFolder || folder == layout2Folder), inMeta && isArchiveFile(folder, name):
		file.Role = facts.FileInstant
	case isData && !inMeta && data.Kind == hudi.BaseFile:
		file.Role = facts.FileBase
	case isData && !inMeta:
		file.Role = facts.FileLog
	default:
		return file
	}
	switch {
	case side == nil: // the metadata table has been deleted since, or was not copied
		file.State, file.How = facts.FileNotRead, "there is no metadata table here"
	case file.Role == facts.FileBase || file.Role == facts.FileLog:
		t.examineData(ctx, &file, side, folder, data)
	default:
		t.examineMeta(ctx, &file, side, instant)
	}
	return file
}

func isArchiveFile(folder, name string) bool {
	return strings.HasPrefix(name, ".commits_.archive.") || strings.HasSuffix(folder, "/history") && strings.HasSuffix(name, ".parquet")
}

// examineMeta is for hoodie.properties and the files of the timeline. instant is zero but for those of the active one.
func (t *tracer) examineMeta(ctx context.Context, file *facts.TracedFile, side *tableSide, instant hudi.InstantName) {
	file.WrittenBy, file.Live = instant.Time, true
	action := side.action(instant.Time, instant.Action)
	file.Committed = action != nil && !action.Pending()
	stored, err := t.Store.Stat(ctx, file.Path)
	file.Size = stored.Size
	// Hudi leaves these empty.
	blank := instant.Time != "" && instant.State != hudi.Completed && (instant.State == hudi.Inflight ||
		!slices.Contains([]hudi.Action{hudi.ActionCompaction, hudi.ActionLogCompaction, hudi.ActionClustering, hudi.ActionClean,
			hudi.ActionRollback, hudi.ActionRestore, hudi.ActionIndexing}, instant.Action))
	switch {
	case errors.Is(err, storage.ErrNotFound):
		file.State, file.Live = facts.FileAbsent, file.Role == facts.FileProperties || action != nil
		if action == nil && instant.Time != "" && !file.Metadata {
			t.findUndoer(file)
		}
		if action == nil && file.TakenBy == "" && instant.Time != "" && instant.Time < side.view.Start() {
			file.TakenKind, file.Committed = facts.TakenByArchival, instant.State == hudi.Completed || t.committed(instant.Time)
		}
	case err != nil:
		setState(file, err)
	case stored.Size == 0 && blank:
		file.State = facts.FileSound
	case stored.Size == 0:
		file.State = facts.FileEmpty
	case action != nil && action.Damage != nil && action.Damage.Path == file.Path:
		file.State, file.How = facts.FileDamaged, action.Damage.Reason
	case file.Role == facts.FileProperties && !file.Metadata && t.table.Properties.Fault != "":
		file.State, file.How = facts.FileDamaged, "it "+t.table.Properties.Fault
	default:
		setState(file, t.openMeta(ctx, file, instant))
	}
}

// action returns the active action of an instant, or nil. A savepoint has the instant of its commit.
func (s *tableSide) action(instant string, kind hudi.Action) *facts.Action {
	at := slices.IndexFunc(s.actions, func(a *facts.Action) bool {
		return a.Time == instant && (a.Action.Completed() == kind.Completed() || a.Action.WritesData() && kind.WritesData())
	})
	if at < 0 {
		return nil
	}
	return s.actions[at]
}

func (t *tracer) examineData(ctx context.Context, file *facts.TracedFile, side *tableSide, partition string, name hudi.DataFile) {
	files, err := t.list(ctx, side, partition)
	at := slices.IndexFunc(files, func(f storage.File) bool { return f.Name == hudi.FileName(file.Path) })
	if at >= 0 {
		file.Size = files[at].Size
	}
	t.tellStory(ctx, file, side, partition, name, files, err == nil && at < 0)
	switch {
	case err != nil:
		setState(file, err)
	case at < 0:
		file.State = facts.FileAbsent
	case file.Size == 0:
		file.State = facts.FileEmpty
	case file.Recorded > file.Size || file.Recorded > 0 && file.Recorded < file.Size && file.Role == facts.FileBase: // a log can grow
		file.State = facts.FileOtherSize
	default:
		setState(file, t.openData(ctx, file, side))
	}
}

func (t *tracer) list(ctx context.Context, side *tableSide, partition string) ([]storage.File, error) {
	files, known := side.listed[partition]
	if known || side == t.index {
		return files, nil
	}
	folder, err := t.Store.List(ctx, partition)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return nil, err
	}
	side.listed[partition] = folder.Files
	return folder.Files, nil
}

// searchDamage looks for the file that a reader of HFiles or logs choked on, since such a trace seldom names it.
func (t *tracer) searchDamage(ctx context.Context, f *facts.Failure) (damaged []facts.TracedFile) {
	through := func(words ...string) bool {
		return slices.ContainsFunc(f.Chain, func(e facts.Exception) bool {
			return slices.ContainsFunc(e.Frames, func(frame string) bool {
				return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(frame, word) })
			})
		})
	}
	if !slices.Contains([]facts.FailureKind{facts.FailureOther, facts.FailureCorruptFile, facts.FailureStorage, facts.FailureSchema}, f.Kind) {
		return nil
	}
	inLog, inHFile := through("HoodieLogFileReader", "LogRecordReader", "hudi.common.table.log.block."), through("HFileReader", "HFileBlock")
	var suspects []string
	if inHFile || inLog && (f.Phase == facts.PhaseMetadata || through("hudi.metadata.")) {
		suspects = t.liveIndexFiles()
	} else if inLog {
		suspects = t.newestLogs()
	}
	for _, path := range suspects[:min(len(suspects), maxSuspects)] {
		file, known := t.found[path]
		if !known && t.suspectsLeft > 0 {
			t.suspectsLeft--
			file = t.examine(ctx, path)
			t.found[path] = file
		}
		if file.Faulty() && file.Live && len(damaged) < maxTracedFiles {
			damaged = append(damaged, file)
		}
	}
	return damaged
}

// liveIndexFiles has the files index first, since every read and write needs it.
func (t *tracer) liveIndexFiles() (paths []string) {
	if t.index == nil {
		return nil
	}
	for name, files := range t.index.listed {
		var buffer fileBuffer
		for g := range t.index.view.Groups(buffer.parse(files, nil), noGroups) {
			for _, f := range g.Files {
				if f.Class.Live() {
					paths = append(paths, t.index.path(name, f.Name))
				}
			}
		}
	}
	later := func(path string) string { return strings.Replace(path, hudi.MetadataTable+"/files/", "", 1) }
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(len(b)-len(later(b)), len(a)-len(later(a))), strings.Compare(a, b))
	})
	return paths
}

func (t *tracer) newestLogs() (paths []string) {
	type log struct{ by, path string }
	var newest []log
	order := func(a, b log) int { return cmp.Or(strings.Compare(b.by, a.by), strings.Compare(a.path, b.path)) }
	for partition := range t.recorded.digested {
		for _, g := range t.recorded.groupsOf(partition, t.view).All() {
			for _, named := range g.Logs {
				l := log{named.By, storage.Join(partition, named.Name)}
				at, _ := slices.BinarySearchFunc(newest, l, order)
				newest = slices.Insert(newest, at, l)
				newest = newest[:min(len(newest), maxSuspects)]
			}
		}
	}
	for _, l := range newest {
		if !slices.Contains(paths, l.path) {
			paths = append(paths, l.path)
		}
	}
	return paths
}

// addTracedFaults gives the checks of the table's files what opening some of them showed. It runs on a bundle too.
func addTracedFaults(t *facts.Table) {
	if t.Engine == nil {
		return
	}
	for i := range t.Engine.Failures {
		for j := range t.Engine.Failures[i].Files {
			file := &t.Engine.Failures[i].Files[j]
			isData := file.Role == facts.FileBase || file.Role == facts.FileLog
			switch {
			case !isData:
			case file.State == facts.FileAbsent && !file.Metadata && file.TakenBy == "" && t.Collection.OnlyMeta():
				file.State, file.How = facts.FileNotRead, "this is a copy of .hoodie alone"
			case !file.Faulty() || !file.Live:
			case !file.Metadata && t.Files != nil:
				addInvalid(&t.Files.Invalid, file)
			}
		}
	}
}

func addInvalid(invalid *facts.Top[facts.FileFault], file *facts.TracedFile) {
	fault := facts.FileFault{Path: file.Path, Instant: file.WrittenBy, Kind: facts.FaultUnreadable, Size: file.Size, Live: true}
	switch {
	case slices.ContainsFunc(invalid.Items, func(f facts.FileFault) bool { return f.Path == file.Path }):
		return
	case file.State != facts.FileDamaged && file.Recorded > 0:
		fault.Kind, fault.Recorded = facts.FaultOtherSize, file.Recorded
	case !strings.HasSuffix(file.Path, ".parquet"):
		fault.Kind = facts.FaultDamaged
	}
	invalid.Add(fault, facts.CompareFaults)
}
