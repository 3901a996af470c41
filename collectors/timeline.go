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

	// The newest commits of up to this many bytes have their files looked for on storage, some 100,000 files.
	// An Avro write stat is a quarter the size of a JSON one.
	namedJSONBytes = 96 << 20
	namedAvroBytes = 24 << 20

	// recentCommits is how many of the newest commits keep their list of partitions.
	recentCommits = 30
)

// depth says how much of a commit is kept, beyond its sums.
type depth struct{ names, touched, detail bool }

// timelineReader reads the content of instants, active and archived, concurrently and in bounded memory.
type timelineReader struct {
	*pass
	memory *semaphore.Weighted
	moved  atomic.Bool // a file vanished, or was being written
}

func (p *pass) readTimeline(ctx context.Context) error {
	r := &timelineReader{pass: p, memory: semaphore.NewWeighted(bytesInFlight)}
	timeline := &p.table.Timeline
	timeline.Files, timeline.Active = len(p.snapshot.folder.Files), newActions(p.snapshot.instants, p.table.Clock)
	depths, allNamed := r.depths(timeline.Active)

	var archive sync.WaitGroup
	archive.Go(func() { r.readArchive(ctx, allNamed) })
	var readers errgroup.Group
	readers.SetLimit(p.Settings.Concurrency)
	p.Progress.ExpectInstants(len(timeline.Active))
	for i, a := range slices.Backward(timeline.Active) {
		readers.Go(func() error {
			r.readAction(ctx, a, depths[i])
			p.Progress.AddInstant()
			return nil
		})
	}
	_ = readers.Wait() // failures are recorded on their actions
	archive.Wait()
	if r.moved.Load() && p.mayRepeat(ctx) {
		pause(ctx, updatePause*time.Duration(p.number*p.number))
		return errAgain
	}
	p.ledger.countSharedGroups()
	return nil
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

// depths decides from sizes alone, so that the result does not depend on which read finishes first.
func (r *timelineReader) depths(actions []*facts.Action) (depths []depth, allNamed bool) {
	depths = make([]depth, len(actions))
	budget, newer := int64(namedJSONBytes), 0
	if r.table.Config.Layout() >= 2 {
		budget = namedAvroBytes
	}
	for i, a := range slices.Backward(actions) {
		if a.Pending() || !a.Action.WritesData() {
			continue
		}
		depths[i] = depth{
			names:   budget > 0 && r.wantsFiles(),
			touched: newer < recentCommits,
			detail:  r.Settings.MetaInfo && (r.Settings.Commits < 0 || newer < r.Settings.Commits),
		}
		budget -= a.Files[hudi.Completed].Size
		newer++
	}
	return depths, budget > 0 && r.wantsFiles()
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
	if errors.Is(err, storage.ErrNotFound) {
		r.moved.Store(true) // archived, merged or rolled back since it was listed
	}
	if r.Spool != nil {
		r.Spool.Keep(path, data, err)
	}
	if err == nil {
		use(data)
	}
	return err
}

// damaged notes a file that does not decode. A fresh one may be half written, which a file system lets readers see.
func (r *timelineReader) damaged(file storage.File) {
	if time.Since(file.ModTime) < updateWindow {
		r.moved.Store(true)
	}
}
