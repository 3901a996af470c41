package collectors

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

const (
	// bytesInFlight bounds the timeline files that are in memory at once. A larger file is read alone.
	bytesInFlight = 32 << 20

	// recentCommits is how many of the newest commits keep their list of partitions.
	recentCommits = 30
)

// timelineReader reads the content of instants, active and archived, concurrently and in bounded memory.
type timelineReader struct {
	*pass
	memory *semaphore.Weighted
	moved  atomic.Bool // a file vanished, or was being written

	keepsGroups    bool
	oldestPrevious string // as in digest.Archive
}

func (p *pass) readTimeline(ctx context.Context) error {
	r := &timelineReader{pass: p, memory: semaphore.NewWeighted(bytesInFlight), keepsGroups: p.needsGroups()}
	timeline := &p.table.Timeline
	timeline.Files, timeline.Active = len(p.snapshot.folder.Files), newActions(p.snapshot.instants, p.table.Clock)
	p.dropStaleDigests()
	var filled map[*facts.Action]bool
	if p.Bundled != nil {
		filled = r.takeBundled(p.Bundled)
	}
	var archive sync.WaitGroup
	archive.Go(func() { r.readArchive(ctx) })
	if p.Bundled != nil {
		r.readBundledActive(ctx, filled)
	} else {
		r.readActive(ctx)
	}
	archive.Wait()
	if r.moved.Load() && p.mayRepeat(ctx) {
		pause(ctx, updatePause*time.Duration(p.number*p.number))
		return errAgain
	}
	for a := range timeline.All() {
		p.recorded.external = p.recorded.external || a.Write != nil && a.Write.External
	}
	if p.Bundled == nil {
		r.findLostStart()
		r.countOverwritten()
	}
	timeline.MarkUndone()
	p.recorded.countSharedGroups()
	return nil
}

// readActive reads the actions that the digest lacks, and those of which the report needs more than a digest has.
func (r *timelineReader) readActive(ctx context.Context) {
	actions, shown := r.table.Timeline.Active, r.shownInFull()
	cacheable := facts.Select(slices.Values(actions), func(a *facts.Action) bool { return !a.Pending() && !shown[a] })
	d := r.loadActive(ctx, cacheable)
	var wanted []*facts.Action
	var sawWrite bool
	for _, a := range slices.Backward(actions) {
		fresh := *a
		known := !a.Pending() && d.Fill(&fresh)
		// The newest write may say how its writer is set up, and a clean whether it took a file from a reader.
		again := fresh.Kind == facts.KindWrite && !sawWrite || fresh.Kind == facts.KindClean && len(r.engine.missed) > 0
		sawWrite = sawWrite || known && fresh.Kind == facts.KindWrite
		if !known || again || shown[a] {
			wanted = append(wanted, a)
		} else {
			*a = fresh
		}
	}
	r.readEach(wanted, func(a *facts.Action) {
		c := &content{names: r.keepsGroups, detail: shown[a]}
		r.readAction(ctx, a, c)
		if wasRead(a) {
			d.Add(a, c.files, c.written)
		}
	})
	if !r.onlyTimeline {
		r.readOffers(ctx)
	}
	r.keepActive(d, cacheable)
	r.recorded.take(d.Groups, d.Written())
	for _, a := range newestCommits(actions, recentCommits) {
		if a.Write != nil {
			a.Write.Touched = d.Touched(a)
		}
	}
}

// readBundledActive reads the actions that a bundle's digest lacks, and the detail of those whose files it has as well.
func (r *timelineReader) readBundledActive(ctx context.Context, filled map[*facts.Action]bool) {
	shown := r.shownInFull()
	wanted := facts.Select(slices.Values(r.table.Timeline.Active), func(a *facts.Action) bool { return !filled[a] || shown[a] })
	r.readEach(wanted, func(a *facts.Action) {
		c, file := &content{detail: shown[a]}, a.Files[hudi.Completed]
		if !filled[a] {
			r.readAction(ctx, a, c)
			return
		}
		read := *a
		_ = r.withFile(ctx, storage.Join(r.snapshot.folder.Path, file.Name), file.Size, func(data []byte) {
			if r.decodeResult(&read, data, c) == nil && a.Write != nil {
				a.Write.Detail = read.Write.Detail
			}
		})
	})
}

func (r *timelineReader) readEach(actions []*facts.Action, read func(*facts.Action)) {
	var readers errgroup.Group
	readers.SetLimit(r.Settings.Concurrency)
	r.Progress.ExpectInstants(len(actions))
	for _, a := range actions {
		readers.Go(func() error {
			read(a)
			r.Progress.AddInstant()
			return nil
		})
	}
	_ = readers.Wait() // failures are recorded on their actions
}

func newActions(instants []hudi.Instant, clock facts.Clock) []*facts.Action {
	actions, block := make([]*facts.Action, len(instants)), make([]facts.Action, len(instants))
	for i := range instants {
		actions[i] = &block[i]
		initAction(actions[i], instants[i], clock)
	}
	return actions
}

// initAction sets what an instant's file names tell. Its content may correct the kind.
func initAction(a *facts.Action, instant hudi.Instant, clock facts.Clock) {
	a.Instant, a.Kind = instant, facts.Kind(instant.Began)
	if instant.Began.WritesData() && instant.Began == instant.Began.Completed() {
		a.Kind = facts.KindWrite
	}
	a.Started, a.Ended = clock.Span(&a.Instant)
}

// newestCommits returns so many of the completed commits, or all for a negative count.
func newestCommits(actions []*facts.Action, count int) []*facts.Action {
	commits := facts.Select(slices.Values(actions), func(a *facts.Action) bool { return !a.Pending() && a.Action.WritesData() })
	if count < 0 {
		return commits
	}
	return commits[max(0, len(commits)-count):]
}

// shownInFull returns the commits whose write stats are in the report.
func (r *timelineReader) shownInFull() map[*facts.Action]bool {
	shown := map[*facts.Action]bool{}
	if r.Settings.MetaInfo {
		for _, a := range newestCommits(r.table.Timeline.Active, r.Settings.Commits) {
			shown[a] = true
		}
	}
	return shown
}

// withFile reads a timeline file within the bound on memory, and passes it to use.
func (r *timelineReader) withFile(ctx context.Context, path string, size int64, use func([]byte)) error {
	if size == 0 {
		use(nil)
		return nil
	}
	weight := min(size, bytesInFlight)
	if err := r.memory.Acquire(ctx, weight); err != nil {
		return err
	}
	defer r.memory.Release(weight)
	data, err := storage.ReadFile(ctx, r.Store, path, hudi.MaxTimelineFile)
	r.noteVanished(err)
	if r.Spool != nil {
		r.Spool.Keep(path, data, err)
	}
	if err == nil {
		use(data)
	}
	return err
}

func (r *timelineReader) noteVanished(err error) {
	if errors.Is(err, storage.ErrNotFound) {
		r.moved.Store(true) // archived, merged or rolled back since it was listed
	}
}

// damaged notes a file that does not decode. A fresh one may be half written, which a file system lets readers see.
func (r *timelineReader) damaged(file storage.File) {
	if time.Since(file.ModTime) < updateWindow {
		r.moved.Store(true)
	}
}
