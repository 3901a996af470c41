package collectors

import (
	"context"
	"errors"
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// quickListing is too short for a writer to commit and then clean away what was live when it began.
const quickListing = time.Second

var (
	errKeptChanging = safe.NewError("the table changed during each of several listings, so its files could not be compared with its commits")
	errTimelineLost = safe.NewError("there are data files, but the active timeline has no write: " +
		"the instant files were deleted or not copied, and queries read nothing")
)

// recheck lists the timeline again, and keeps what changed during the listing from being taken for a fault.
func (p *pass) recheck(ctx context.Context, listing time.Duration) error {
	files := p.table.Files
	if files == nil || ctx.Err() != nil {
		return nil //nolint:nilerr // when time runs out, what was read is kept
	}
	suspects, timelineLost := p.disagreements(), p.timelineLost()
	if len(suspects)+len(files.Orphans) == 0 && !timelineLost && listing < quickListing {
		return nil
	}
	folder, err := p.Store.List(ctx, p.snapshot.folder.Path)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		p.problems.add(facts.SourceTimeline, p.snapshot.folder.Path, err)
		p.dropDisagreements()
		clear(files.Orphans)
		return nil
	}
	before := map[archiveKey]hudi.State{}
	for _, i := range p.snapshot.instants {
		before[archiveKey{i.Time, i.Action.Completed()}] = i.State
	}
	var changed, lostFiles bool
	for _, i := range hudi.Timeline(folder.Files) {
		delete(files.Orphans, i.Time) // its request was made while the timeline was first listed
		key := archiveKey{i.Time, i.Action.Completed()}
		if state, known := before[key]; !known || state != i.State {
			changed, lostFiles = true, lostFiles || p.deletesLiveFiles(ctx, &i)
		}
		delete(before, key)
	}
	if timelineLost {
		if changed && p.mayRepeat(ctx) { // it is the first write
			return errAgain
		}
		p.problems.add(facts.SourceTimeline, p.snapshot.folder.Path, errTimelineLost)
		p.dropDisagreements()
		p.table.Files = nil
		return nil
	}
	// A disagreement that two passes show is the table's, however busy its writer is.
	passing := slices.ContainsFunc(suspects, func(path string) bool { return !slices.Contains(p.suspects, path) })
	changed = changed || len(before) > 0
	if !lostFiles && (!changed || !passing) {
		return nil
	}
	p.suspects = suspects
	if p.mayRepeat(ctx) {
		return errAgain
	}
	p.problems.add(facts.SourceListing, "", errKeptChanging)
	p.dropDisagreements()
	return nil
}

// timelineLost reports whether there are data files and no active write. Archival always leaves some, so only the rollback
// of a table's first write explains that.
func (p *pass) timelineLost() bool {
	t := &p.table.Timeline
	if p.table.Properties.OtherLayout || slices.ContainsFunc(t.Active, func(a *facts.Action) bool { return a.Action.WritesData() }) {
		return false
	}
	rolledBack := slices.ContainsFunc(t.Active, func(a *facts.Action) bool { return a.Kind == facts.KindRollback })
	return p.table.Files.Storage.Classes[hudi.Uncommitted].Files > 0 && (!rolledBack || len(t.Commits()) > 0)
}

// disagreements returns the first files on which storage differs from the commits or from the metadata table.
func (p *pass) disagreements() []string {
	var paths []string
	for _, fault := range p.table.Files.Missing.Items {
		paths = append(paths, fault.Path)
	}
	if m := p.table.Metadata; m != nil && m.Validation != nil {
		paths = slices.Concat(paths, m.Validation.OnlyIndexed.Paths, m.Validation.OnlyStored.Paths, m.Validation.OtherSize.Paths)
	}
	return paths
}

func (p *pass) dropDisagreements() {
	files := p.table.Files
	files.Missing, files.Partial = facts.Top[facts.FileFault]{}, true
	if m := p.table.Metadata; m != nil {
		m.Validation = nil
	}
}

// deletesLiveFiles reports whether an action that ran during the listing may have removed files that were live before.
func (p *pass) deletesLiveFiles(ctx context.Context, i *hudi.Instant) bool {
	if i.Action != hudi.ActionClean || i.Time <= p.view.Last() {
		return i.Action == hudi.ActionRestore
	}
	var plan hudi.CleanPlan
	data, err := storage.ReadFile(ctx, p.Store, storage.Join(p.snapshot.folder.Path, i.Files[hudi.Requested].Name), hudi.MaxTimelineFile)
	if err != nil || avro.Decode(data, &plan) != nil {
		return false // it is still being written, so it has deleted nothing
	}
	return plan.Retain.Instant > p.view.Last()
}
