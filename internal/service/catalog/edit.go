package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/reporter/report"
)

// edit collects the steps that lead from a snapshot to the next catalog.
type edit struct {
	before  *Snapshot
	version int64
	names   map[string]*Entry
	paths   map[string]*Entry // as they were before
	steps   []step
}

// step is what must be stored together.
type step struct {
	entries []*Entry
	points  []history.Point
	gone    []string
}

func newEdit(before *Snapshot) *edit {
	e := &edit{before: before, version: before.Version, names: maps.Clone(before.names), paths: make(map[string]*Entry, len(before.names))}
	for _, entry := range before.names {
		if !entry.Deleted {
			e.paths[entry.Latest.Path] = entry
		}
	}
	return e
}

// put adds an entry, and gives it the next version if followers would see a difference.
func (e *edit) put(s *step, entry *Entry) {
	if old := e.names[entry.FQTN]; old == nil || old.Deleted || entry.Deleted || !reflect.DeepEqual(old.Table(), entry.Table()) {
		e.version++
		entry.Version = e.version
	}
	e.names[entry.FQTN], s.entries = entry, append(s.entries, entry)
}

func tombstone(old *Entry) *Entry { return &Entry{FQTN: old.FQTN, Deleted: true} }

// release removes a table from the jobs that pass a test. vanished says that the table itself is gone.
func (e *edit) release(old *Entry, leaves func(job string) bool, vanished bool) {
	if !slices.ContainsFunc(old.Jobs, leaves) {
		return
	}
	var s step
	next := new(*old)
	next.Jobs = slices.DeleteFunc(slices.Clone(old.Jobs), leaves)
	if len(next.Jobs) == 0 {
		next = tombstone(old)
		if vanished {
			s.gone = []string{old.Latest.Path}
		}
	}
	e.put(&s, next)
	e.steps = append(e.steps, s)
}

// record adds a table's result. The task is zero if the table had none of its own.
func (e *edit) record(t ranking.Table, task history.TaskRef) {
	now := time.Now()
	at := time.UnixMilli(cmp.Or(task.StartTime, now.UnixMilli())).UTC()
	old, next := e.paths[t.Path], &Entry{}
	if old != nil {
		*next = *old
	}
	if !slices.Contains(next.Jobs, t.Job) {
		next.Jobs = slices.Sorted(slices.Values(append(slices.Clone(next.Jobs), t.Job)))
	}
	var s step
	// A long run can end after a short one of another job that saw the table later.
	superseded := next.Latest.Job != t.Job && next.AuditedAt.After(at) && !next.AuditedAt.After(now)
	if !superseded && next.Latest.JobID != t.JobID {
		if t.Status != ranking.StatusError {
			next.ReportTask = task.TaskID
		} else if old != nil {
			t.Compare(old.Latest.State(), nil) // which keeps its name, and its findings open
		}
		next.Latest, next.AuditedAt, next.Runs = t, at, next.Runs+1
		s.points = []history.Point{{Path: t.Path, Number: next.Runs, Point: ranking.Point{
			Time: at, Status: t.Status, Critical: next.Open(report.SeverityCritical), Warning: next.Open(report.SeverityWarning),
			Files: t.Files, Bytes: t.Bytes, Rows: t.Rows,
		}}}
	}
	if old == nil {
		e.name(next)
	} else if ownName(old.Latest) != ownName(next.Latest) {
		e.put(&s, tombstone(old))
		e.name(next)
	}
	e.put(&s, next)
	e.steps = append(e.steps, s)
}

// ownName returns a table's own database and name. One that was never read is named after its folder.
func ownName(t ranking.Table) [2]string {
	path := trimSlashes(t.Path)
	return [2]string{cmp.Or(t.Database, DefaultDatabase), cmp.Or(t.Name, path[strings.LastIndexAny(path, slashes)+1:], "unnamed")}
}

// name gives an entry its table's own name, with a suffix from its path if that is taken. It keeps the name for as long
// as the table keeps its own.
func (e *edit) name(entry *Entry) {
	own, sum := ownName(entry.Latest), sha256.Sum256([]byte(entry.Latest.Path))
	for entry.Database, entry.Name = own[0], own[1]; ; entry.Name += "_" + hex.EncodeToString(sum[:3]) {
		entry.FQTN = entry.Database + "." + entry.Name
		if holder := e.names[entry.FQTN]; holder == nil || holder.Deleted {
			return
		}
	}
}
