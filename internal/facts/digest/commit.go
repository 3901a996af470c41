package digest

import (
	"path"
	"strings"
	"sync"
	"time"
	"unsafe"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// Summary is what the content of a completed instant says, apart from its files.
type Summary struct {
	Time        string        `json:"instant"`
	Completion  string        `json:"completion,omitempty"`
	Action      hudi.Action   `json:"action"`
	Began       hudi.Action   `json:"began"`
	Kind        facts.Kind    `json:"kind"`
	Operation   string        `json:"operation,omitempty"`
	Took        time.Duration `json:"took_ns,omitempty"`
	Write       *facts.Write  `json:"write,omitempty"`
	Clean       *facts.Clean  `json:"clean,omitempty"`
	Undoes      []string      `json:"undoes,omitempty"`
	MayRunAgain bool          `json:"may_run_again,omitempty"`
	Unread      bool          `json:"unread,omitempty"`
}

// Summarise returns the summary of an action, which shares nothing with it that a report changes.
func Summarise(a *facts.Action) Summary {
	s := Summary{
		Time: a.Time, Completion: a.Completion, Action: a.Action, Began: a.Began, Kind: a.Kind, Operation: a.Operation,
		Took: a.Took, Write: clone(a.Write), Clean: clone(a.Clean), Undoes: a.Undoes, MayRunAgain: a.MayRunAgain, Unread: a.Unread,
	}
	if s.Write != nil {
		s.Write.Detail = nil
	}
	return s
}

// Fill gives an action the content that reading it would.
func (s *Summary) Fill(a *facts.Action) {
	a.Kind, a.Operation, a.Took, a.Write, a.Clean = s.Kind, s.Operation, s.Took, clone(s.Write), clone(s.Clean)
	a.Undoes, a.MayRunAgain, a.Unread = s.Undoes, s.MayRunAgain, s.Unread
}

// cacheable leaves out what depends on the report that asks.
func (s Summary) cacheable() Summary {
	if s.Write != nil {
		s.Write.Touched, s.Write.Offered = nil, 0
	}
	if s.Clean != nil {
		s.Clean.Missed = nil
	}
	return s
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// Files gathers the files that one commit wrote and replaced, until all of it has decoded.
type Files struct {
	Replaced map[string][]string // file ids by partition

	paths []byte
	files []written
}

type written struct {
	size         int64
	name, length int32 // where the name starts in its path, and that path's
	millis, rows int32
	changes      Changes
	rewrite      bool
}

var filesPool = sync.Pool{New: func() any { return new(Files) }}

// NewFiles returns an empty list, which the digest that takes it will reuse.
func NewFiles() *Files { return filesPool.Get().(*Files) }

// Add copies what is needed of a write stat in a partition. A path that is not relative to the table is left out.
func (f *Files) Add(partition string, s *hudi.WriteStat) {
	name := len(s.Path) - len(hudi.FileName(s.Path))
	folder := strings.TrimSuffix(s.Path[:name], "/")
	if folder != partition && folder != "" && (path.IsAbs(folder) || path.Clean(folder) != folder) {
		return
	}
	f.paths = append(f.paths, s.Path...)
	f.files = append(f.files, written{
		size: s.FileSize, name: int32(name), length: int32(len(s.Path)), millis: narrow(s.Runtime.Create + s.Runtime.Upsert),
		rows: rowsOf(s), changes: Changes{narrow(s.Inserts), narrow(s.Updates), narrow(s.Deletes)}, rewrite: s.Rewrites(),
	})
}

// add takes a commit's files, which may be nil and are of no use afterwards.
func (all Groups) add(a *facts.Action, f *Files, keepOverwritten bool) {
	if f == nil {
		return
	}
	by := a.Time
	for name, ids := range f.Replaced {
		p := all.partition(name)
		for _, id := range ids {
			if keepOverwritten && a.Kind == facts.KindWrite {
				p.overwrite(id, by)
			} else {
				p.Replace(id, by)
			}
		}
	}
	paths := unsafe.String(unsafe.SliceData(f.paths), len(f.paths))
	var p *Partition
	var folder string
	for _, w := range f.files {
		if next := strings.TrimSuffix(paths[:w.name], "/"); p == nil || next != folder {
			p, folder = all.partition(next), next
		}
		name := paths[w.name:w.length]
		paths = paths[w.length:]
		if file, _ := hudi.ParseDataFile(name); file.Kind == hudi.LogFile {
			if a.Kind == facts.KindLogCompaction { // it repeats what the logs before it have
				w.changes = Changes{}
			}
			p.addLog(file.FileID, Log{name, by, w.changes}, strings.Clone)
		} else {
			p.addBase(file.FileID, Base{
				Name: name, By: by, Size: w.size, Millis: w.millis, Rows: w.rows, Added: w.changes.Inserts - w.changes.Deletes, Rewrite: w.rewrite,
			}, strings.Clone)
		}
	}
	if len(f.paths) > 4<<20 { // too large to keep for the next
		f.paths, f.files = nil, nil
	}
	*f = Files{paths: f.paths[:0], files: f.files[:0]}
	filesPool.Put(f)
}
