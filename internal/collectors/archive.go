package collectors

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	// archiveTime is how long a report goes on beginning archive files, however many bytes its budget has left.
	archiveTime = 30 * time.Second

	// The newest part of the archive, for the questions that need no more of it.
	newestFiles = 12
	newestBytes = 8 << 20
)

var errWithheldArchive = safe.NewError("the bundle lacks some of it")

// archiveReader reads the archived timeline of either layout into its digest.
type archiveReader struct {
	*timelineReader
	folder   string
	lsm      bool
	unlisted bool     // its folder or its manifest could not be read
	lost     []string // the history files that should be read and cannot be

	until    time.Time // no file is begun after it
	deferred facts.Usage
	withheld sync.Once
	failed   atomic.Bool // a file was not read to its end, and may be the next time
}

type archiveKey struct {
	time   string
	action hudi.Action
}

func (r *timelineReader) readArchive(ctx context.Context) {
	config, timeline := r.table.Config, &r.table.Timeline
	ar := &archiveReader{timelineReader: r, folder: config.ArchiveFolder(), lsm: config.Layout() >= 2}
	files := ar.list(ctx)
	for _, file := range files {
		if file.ModTime.After(timeline.LastArchived) {
			timeline.LastArchived = file.ModTime
		}
	}
	if r.Bundled != nil {
		return
	}
	d := digest.NewArchive(0)
	if !ar.unlisted { // a failed listing must not change the cache
		d = ar.digestOf(ctx, files)
	}
	ar.setCoverage(d, files)
	r.recorded.takeArchive(d)
	if ar.lsm {
		r.view.ArchivedCompletion = ar.completionTimes(ctx, d, files)
	}
	r.setArchived(d.Recent())
	ar.findMissed(ctx, files)
}

// digestOf brings the digest up to date with the files, as far as the budget goes.
func (ar *archiveReader) digestOf(ctx context.Context, files []storage.File) *digest.Archive {
	ar.until = time.Now().Add(archiveTime)
	if deadline, limited := ctx.Deadline(); limited { // the listing waits for the archive
		left := time.Until(deadline)
		ar.until = time.Now().Add(min(archiveTime, left/2))
		if ar.needsHistory() && !ar.Settings.Archive && !ar.replaying {
			var stop context.CancelFunc
			ctx, stop = context.WithTimeout(ctx, left*3/4)
			defer stop()
		}
	}
	d := ar.loadArchive(ctx, files)
	ar.readPending(ctx, d, files)
	confirmed := d.Confirmed()
	if !confirmed && ar.deferred.Files == 0 && !ar.failed.Load() { // no merged file has what a vanished one had
		d, confirmed = ar.emptyArchive(), true
		d.Changed = true
		ar.readPending(ctx, d, files)
	}
	ar.keepArchive(d, files)
	if !confirmed {
		return digest.NewArchive(0)
	}
	return d
}

func pendingFiles(d *digest.Archive, files []storage.File) []storage.File {
	return slices.DeleteFunc(slices.Clone(files), func(file storage.File) bool { return file.Size == 0 || d.Done(file.Name) != nil })
}

// readPending reads the files that the digest lacks, newest first. A file that is begun is read until ctx ends.
func (ar *archiveReader) readPending(ctx context.Context, d *digest.Archive, files []storage.File) {
	var readers errgroup.Group
	readers.SetLimit(ar.Settings.Concurrency)
	var begun facts.Usage
	for _, file := range pendingFiles(d, files) {
		release, err := reserveFor(ctx, file, ar.lsm)
		if err != nil {
			ar.failed.Store(true)
			ar.fail(ar.folder, err)
			break
		}
		if ar.postponed[file.Name] || begun.Files > 0 && ar.spent(begun) {
			ar.postponed[file.Name] = true // a further pass has no budget of its own
			ar.deferred.Count(file.Size)
			release()
			continue
		}
		begun.Count(file.Size)
		readers.Go(func() error {
			defer release()
			ar.readFile(ctx, d, file)
			return nil
		})
	}
	_ = readers.Wait() // failures are recorded as problems
}

func (ar *archiveReader) spent(begun facts.Usage) bool {
	switch {
	case ar.Settings.Archive, ar.replaying:
		return false
	case ar.onlyTimeline:
		return begun.Files >= newestFiles || begun.Bytes >= newestBytes
	}
	return begun.Bytes >= ar.Settings.ArchiveBudget || time.Now().After(ar.until)
}

func (ar *archiveReader) readFile(ctx context.Context, d *digest.Archive, file storage.File) {
	source := d.Begin(file)
	damage, err := ar.scan(ctx, file, func(record *archivedRecord) error {
		if d.Knows(source, record.Time, record.Action, record.sum) {
			return nil
		}
		a, c := ar.archivedAction(record.Instant), &content{names: ar.keepsGroups}
		err := record.decode(a, c)
		a.Unread = err != nil
		d.Add(source, record.sum, a, c.files)
		return err
	})
	switch {
	case err != nil:
		ar.failed.Store(true)
		ar.fail(storage.Join(ar.folder, file.Name), err)
	case damage != nil:
		ar.damaged(file)
		d.Finish(source, safe.ErrorText(damage))
	default:
		d.Finish(source, "")
	}
}

// fail records a file that could not be read.
func (ar *archiveReader) fail(path string, err error) {
	switch {
	case !errors.Is(err, storage.ErrWithheld):
		ar.problems.add(facts.SourceArchive, path, err)
	case ar.needsHistory():
		ar.withheld.Do(func() { ar.problems.add(facts.SourceArchive, "", errWithheldArchive) })
	}
}

// needsHistory reports whether the report would say less with only the newest part of the archive.
func (p *pass) needsHistory() bool {
	return !p.onlyTimeline && (p.Settings.Archive || p.wantsFiles() && p.source == facts.ListedStorage)
}

func (ar *archiveReader) reportDeferred() {
	if ar.deferred.Files == 0 || !ar.needsHistory() {
		return
	}
	next := safe.Text("the next report goes on from here, and --archive reads it all now")
	if ar.Cache == nil || !ar.Cache.Lasts() {
		next = "no cache is kept, so only --archive reads it all"
	}
	ar.problems.add(facts.SourceArchive, "", safe.Errorf("%s (%s) did not fit this report's budget; %s",
		safe.Plural(ar.deferred.Files, "archive file"), safe.Bytes(ar.deferred.Bytes), next))
}

func (r *timelineReader) archivedAction(instant hudi.Instant) *facts.Action {
	a := &facts.Action{Archived: true}
	instant.State = hudi.Completed
	initAction(a, instant, r.table.Clock)
	return a
}

// setArchived leaves out the actions that are still active: archival writes its copy before it deletes the original.
func (r *timelineReader) setArchived(summaries []digest.Summary) {
	timeline, active := &r.table.Timeline, map[archiveKey]bool{}
	for _, i := range r.snapshot.instants {
		active[archiveKey{i.Time, i.Action.Completed()}] = true
	}
	for i := range summaries {
		if s := &summaries[i]; !active[archiveKey{s.Time, s.Action}] {
			a := r.archivedAction(hudi.Instant{Time: s.Time, Completion: s.Completion, Action: s.Action, Began: s.Began})
			s.Fill(a)
			timeline.Archived = append(timeline.Archived, a)
		}
	}
	timeline.WholeArchive = timeline.History.Covered && len(timeline.History.Older) == 0
}

// findMissed looks in the newest archived cleans for the files that the engine could not find. No digest can have those.
func (ar *archiveReader) findMissed(ctx context.Context, files []storage.File) {
	if len(ar.engine.missed) == 0 {
		return
	}
	var mu sync.Mutex
	var size int64
	missed := map[string][]string{} // by clean
	for _, file := range files[:min(len(files), newestFiles)] {
		size += file.Size
		if size > newestBytes {
			break
		}
		_, _ = ar.scan(ctx, file, func(record *archivedRecord) error { // failures were reported when the digest was made
			if a := ar.archivedAction(record.Instant); a.Kind == facts.KindClean && record.decode(a, &content{}) == nil && a.Clean != nil {
				mu.Lock()
				defer mu.Unlock()
				missed[a.Time] = a.Clean.Missed
			}
			return nil
		})
	}
	for _, a := range ar.table.Timeline.Archived {
		if a.Clean != nil {
			a.Clean.Missed = missed[a.Time]
		}
	}
}
