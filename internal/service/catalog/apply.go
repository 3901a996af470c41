package catalog

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/ranking"
)

// Run is a run whose tasks are in the history.
type Run struct {
	Job, JobID string
	Tables     []ranking.Table
	// Whole says that all of the job's tables were looked for, so that one which is absent is gone.
	Whole bool
	// Wanted is the paths that were looked for, unless all were.
	Wanted []string
	// StandIns says that each path has stand-ins of its own, so that any folder may hold any table.
	StandIns bool
}

// Apply brings the catalog up to date with a run, through the store that holds the lease. It may be repeated.
//
// An unreadable table is not deleted. It keeps its name, findings and last report, and so do the tables
// that were looked for below a folder that cannot be searched. If none is known there, the folder is listed itself.
func (c *Catalog) Apply(ctx context.Context, leader *history.Store, run Run) error {
	defer func(start time.Time) {
		c.updateNanos.Add(int64(time.Since(start)))
		c.updates.Add(1)
	}(time.Now())
	results := make(map[string]ranking.Table, len(run.Tables))
	for _, t := range run.Tables {
		t.Job, t.JobID, t.Resolved = run.Job, run.JobID, nil
		t.Database, t.Name = strings.ToValidUTF8(t.Database, "\uFFFD"), strings.ToValidUTF8(t.Name, "\uFFFD") // as they will come back from JSON
		results[t.Path] = t
	}
	tasks, err := c.store.TaskRefs(ctx, run.JobID, slices.Collect(maps.Keys(results)))
	if err != nil {
		return err
	}
	return c.change(ctx, leader, func(e *edit) {
		handleAbsent(e, run, results)
		// Of the new tables of one name, the first that can be read gets it.
		paths := slices.Sorted(maps.Keys(results))
		for _, readable := range []bool{true, false} {
			for _, path := range paths {
				if t := results[path]; readable == (t.Status != ranking.StatusError) {
					e.record(t, tasks[path])
				}
			}
		}
	})
}

// handleAbsent removes from a job the tables that it no longer finds, and marks as unreadable those below an unreadable
// folder.
func handleAbsent(e *edit, run Run, results map[string]ranking.Table) {
	unreadable, readable := map[string]ranking.Table{}, map[string]bool{} // folders
	var maybeFolder ranking.Table                                         // unreadable, and not known to be a table
	for path, t := range results {
		if t.Status != ranking.StatusError {
			for folder := range foldersAbove(path) {
				readable[folder] = true
			}
			continue
		}
		unreadable[trimSlashes(path)] = t
		if known := e.paths[path]; (known == nil || known.ReportTask == "") && path > maybeFolder.Path {
			maybeFolder = t
		}
	}
	wanted := setOf(run.Wanted)
	for _, old := range e.before.ByName() {
		path := old.Latest.Path
		if _, found := results[path]; found || !slices.Contains(old.Jobs, run.Job) {
			continue
		}
		t, hidden := nearest(unreadable, path)
		if !hidden && run.StandIns && run.Whole && maybeFolder.Path != "" && old.ReportTask != "" {
			t, hidden = maybeFolder, true
		}
		switch {
		case hidden && (run.Whole || wanted[path]):
			if e.paths[t.Path] == nil {
				delete(results, t.Path)
			}
			t.Path, t.Error = path, "the folder "+t.Path+" cannot be read: "+t.Error
			results[path] = t
		// The second case is a folder that was listed only because it was unreadable.
		case run.Whole, old.ReportTask == "" && readable[trimSlashes(path)]:
			e.release(old, func(job string) bool { return job == run.Job }, true)
		}
	}
}

// nearest returns the nearest of the folders that holds a path.
func nearest(folders map[string]ranking.Table, path string) (ranking.Table, bool) {
	for folder := range foldersAbove(path) {
		if t, ok := folders[folder]; ok {
			return t, true
		}
	}
	return ranking.Table{}, false
}

// slashes are those of any system, since the history may be shared.
const slashes = `/\`

func trimSlashes(path string) string { return strings.TrimRight(path, slashes) }

// foldersAbove yields the nearest first.
func foldersAbove(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := strings.LastIndexAny(path, slashes); end >= 0 && yield(path[:end]); {
			end = strings.LastIndexAny(path[:end], slashes)
		}
	}
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Keep removes all jobs but the named ones from the catalog. The trends stay, in case a job comes back.
func (c *Catalog) Keep(ctx context.Context, leader *history.Store, jobs []string) error {
	kept := setOf(jobs)
	return c.change(ctx, leader, func(e *edit) {
		for _, old := range e.before.ByName() {
			e.release(old, func(job string) bool { return !kept[job] }, false)
		}
	})
}

// Applied returns how many runs this process has applied, and how long that took in all.
func (c *Catalog) Applied() (int64, time.Duration) {
	return c.updates.Load(), time.Duration(c.updateNanos.Load())
}
