package hudi

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Class says what a data file is to a snapshot query.
type Class uint8

// Every data file is in exactly one class.
const (
	LiveBase    Class = iota // the base file of a group's latest committed slice
	LiveLog                  // a log file of that slice
	Superseded               // of an older committed slice
	Replaced                 // of a group that clustering or an overwrite replaced
	Uncommitted              // of a write that is running or failed, or the twin that a task retry left
	CDC                      // change data, which is not a table state
)

// Live reports whether a snapshot query reads the file.
func (c Class) Live() bool { return c == LiveBase || c == LiveLog }

// View decides which files are live, as AbstractTableFileSystemView.getLatestMergedFileSlicesBeforeOrOn does over
// the completed writes and pending compactions of the active timeline. It is safe for concurrent use.
type View struct {
	sliceByCompletion bool
	completed         map[string]string // completion times by instant; "" in layout 1
	compacting        map[string]bool
	start, last       string // of the completed writes and pending compactions
	firstWrite        string // pending ones included

	// ArchivedCompletion gives the completion time of an instant from before the active timeline, if it ever
	// completed. It is asked only when the answer decides a log's slice.
	ArchivedCompletion func(instant string) (string, bool)
}

// NewView returns the view of a table with the given version and active timeline.
//
// Archival can pass a savepoint, which leaves its commit alone in front of a hole in the timeline. Hudi's view is built
// from writes only, so it starts at that commit all the same, and takes the files from the hole for uncommitted.
func NewView(tableVersion int, timeline []Instant) *View {
	v := &View{
		sliceByCompletion:  tableVersion >= 8,
		completed:          map[string]string{},
		compacting:         map[string]bool{},
		ArchivedCompletion: func(instant string) (string, bool) { return instant, true },
	}
	for i := range timeline {
		instant := &timeline[i]
		if !instant.Action.WritesData() {
			continue
		}
		v.firstWrite = cmp.Or(v.firstWrite, instant.Time)
		switch {
		case !instant.Pending():
			v.completed[instant.Time] = instant.Completion
		case instant.Action == ActionCompaction:
			v.compacting[instant.Time] = true
		default:
			continue
		}
		v.start, v.last = cmp.Or(v.start, instant.Time), instant.Time
	}
	return v
}

// NamesCommit reports whether the instant in a file's name is that of the write that made the file.
func (v *View) NamesCommit(f *DataFile) bool { return f.Kind == BaseFile || v.sliceByCompletion }

// Completed reports whether the instant is a completed write of the active timeline.
func (v *View) Completed(instant string) bool {
	_, ok := v.completed[instant]
	return ok
}

// sliceCommitted presumes, as Hudi does, that whatever is older than the active timeline was committed.
func (v *View) sliceCommitted(key string) bool {
	return key < v.start || v.Completed(key) || v.compacting[key]
}

func (v *View) logCommitted(f *DataFile) bool {
	return !v.sliceByCompletion || f.Instant < v.firstWrite || v.Completed(f.Instant)
}

// FileGroup is the files of one file id, classed. It and its slices are reused for the next group.
type FileGroup struct {
	ID     string
	Files  []*DataFile // base files by instant, then logs in reading order, then change data
	Slices []string    // the base instants of its committed slices, oldest first
	Base   *DataFile   // live; nil in a log-only or a dead group
	Logs   []*DataFile // live, in reading order
	Twins  []*DataFile // base files with the live one's instant and another write token

	keys []string // of all its slices
}

// Live reports whether a snapshot query reads any file of the group.
func (g *FileGroup) Live() bool { return g.Base != nil || len(g.Logs) > 0 }

// Commits tells a view what the commit metadata says of one partition's file groups.
type Commits interface {
	// Replaced reports whether a completed replace commit of the active timeline replaced the group.
	Replaced(fileID string) bool
	// Names reports whether a commit names this base file, which tells it from a twin.
	Names(f *DataFile) bool
}

// Groups sorts one partition's files, classes them, and yields its file groups by id.
func (v *View) Groups(files []*DataFile, commits Commits) iter.Seq[*FileGroup] {
	return func(yield func(*FileGroup) bool) {
		slices.SortFunc(files, compareFiles)
		var g FileGroup
		for rest := files; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].FileID == rest[0].FileID {
				n++
			}
			g = FileGroup{ID: rest[0].FileID, Files: rest[:n], Slices: g.Slices[:0], Logs: g.Logs[:0], Twins: g.Twins[:0], keys: g.keys[:0]}
			rest = rest[n:]
			v.slice(&g)
			v.class(&g, commits)
			if !yield(&g) {
				return
			}
		}
	}
}

func compareFiles(a, b *DataFile) int {
	if c := strings.Compare(a.FileID, b.FileID); c != 0 {
		return c
	}
	if a.Kind != b.Kind {
		return int(a.Kind) - int(b.Kind)
	}
	if c := strings.Compare(a.Instant, b.Instant); c != 0 {
		return c
	}
	return cmp.Or(a.Version-b.Version, strings.Compare(a.Token, b.Token), strings.Compare(a.Name, b.Name))
}

// slice gives each file its slice (HoodieFileGroup.addBaseFile and addLogFile).
func (v *View) slice(g *FileGroup) {
	for _, f := range g.Files {
		if f.Kind == CDCFile {
			continue
		}
		f.Slice = f.Instant
		if f.Kind == LogFile && v.sliceByCompletion {
			f.Slice = v.sliceOfLog(f.Instant, g.keys)
		}
		if at, found := slices.BinarySearch(g.keys, f.Slice); !found {
			g.keys = slices.Insert(g.keys, at, f.Slice)
		}
	}
	for _, key := range g.keys {
		// A pending compaction's slice is read together with the one before it, so the two count as one.
		if v.sliceCommitted(key) && (!v.compacting[key] || len(g.Slices) == 0) {
			g.Slices = append(g.Slices, key)
		}
	}
}

// sliceOfLog returns the newest slice that began before the log's delta commit completed.
func (v *View) sliceOfLog(instant string, keys []string) string {
	if len(keys) == 0 {
		return instant
	}
	newest := keys[len(keys)-1]
	if instant >= newest {
		return newest
	}
	completion, done := v.completed[instant]
	if !done && instant < v.firstWrite {
		completion, done = v.ArchivedCompletion(instant)
	}
	if !done {
		return newest
	}
	if len(completion) != len(newest) {
		completion = instant
	}
	for _, key := range slices.Backward(keys) {
		if completion >= key {
			return key
		}
	}
	return instant
}

func (v *View) class(g *FileGroup, commits Commits) {
	replaced, latest := commits.Replaced(g.ID), ""
	if len(g.Slices) > 0 {
		latest = g.Slices[len(g.Slices)-1]
	}
	for _, f := range g.Files {
		switch {
		case f.Kind == CDCFile:
			f.Class = CDC
		case !v.sliceCommitted(f.Slice), f.Kind == BaseFile && v.compacting[f.Slice], f.Kind == LogFile && !v.logCommitted(f):
			f.Class = Uncommitted
		case replaced:
			f.Class = Replaced
		case f.Slice < latest:
			f.Class = Superseded
		case f.Kind == LogFile:
			f.Class = LiveLog
			g.Logs = append(g.Logs, f)
		default:
			g.setBase(f, commits)
		}
	}
}

// setBase keeps the base file that a commit names. Hudi itself takes whichever twin is listed last.
func (g *FileGroup) setBase(f *DataFile, commits Commits) {
	if g.Base != nil {
		if commits.Names(g.Base) {
			f, g.Base = g.Base, f
		}
		g.Base.Class = Uncommitted
		g.Twins = append(g.Twins, g.Base)
	}
	f.Class, g.Base = LiveBase, f
}

// Start returns the instant before which everything counts as committed.
func (v *View) Start() string { return v.start }

// Last returns the newest completed write or pending compaction.
func (v *View) Last() string { return v.last }
