// Package collectors does all of a report's reading, and turns it into facts.
//
// The timeline is listed first, and whatever is listed later is judged against that snapshot. Then the instants that no
// cached digest has are read while the table is walked. Each partition is joined with the commits as its listing
// completes, and only its summary is kept. If the table changed in a way that the snapshot cannot explain, the whole pass
// is made again.
package collectors

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/cache"
)

// Request says what to read of one table.
type Request struct {
	Store    storage.Store
	Settings *settings.Settings
	Writer   facts.Writer
	Engine   EngineSources
	Limits   func(facts.Writer) facts.Limits // for the listing
	AsOf     time.Time
	Listed   string // facts.ListedFile if the store answers from a listing file; "" otherwise
	Progress *Progress
	Spool    Spool // may be nil

	Cache       *cache.Table    // may be nil
	CacheMasker digest.Masker   // takes the secrets out of what a cache will hold; may be nil without one
	Bundled     *digest.Bundled // a bundle's digest, which stands for its timeline files; may be nil

	// ListingExplains reports whether an incomplete listing could explain a fault. It may be nil, and is called from several
	// goroutines.
	ListingExplains func(facts.FileFault) bool

	InBundle    bool // the store is a bundle, which lists the sizes of the originals
	AfterWrite  bool // the plugin asked for the report
	CoarseTimes bool // the store's times are to the minute
}

// Spool receives every folder of the listing, .hoodie included, as it passes.
type Spool interface {
	// Restart drops what was added, because the table is listed again.
	Restart()
	// Add is called from several goroutines, under the rules of storage.Store's Walk.
	Add(storage.Folder)
	// Keep is given each timeline file that is read whole, or why it could not be. It is called from several goroutines.
	Keep(path string, data []byte, err error)
	// KeepDigest is given what can stand for the timeline files, once the table has been read.
	KeepDigest(*digest.Bundled)
}

// maxPasses bounds how often a table that keeps changing is read again.
const maxPasses = 4

// errAgain ends a pass whose result would be wrong. The pass has noted what the next one must do differently.
var errAgain = safe.NewError("read the table again")

// sharedState is what the passes over one table share.
type sharedState struct {
	replaying       bool      // the store is a bundle
	propertiesSaved time.Time // which a bundle's copy of the file does not show

	onlyTimeline bool // every archived action is wanted, and no file group

	digests
	number   int
	source   string          // the listing to use
	switched bool            // away from the one that was asked for
	nested   map[string]bool // folders with a partition marker that lie inside another partition
	suspects []string        // the files that were absent, or not as the metadata table has them
	notes    []safe.Text
	problems []facts.Problem
	engine   *engineReading
}

// pass is one attempt at reading the table.
type pass struct {
	*Request
	*sharedState
	snapshot *snapshot
	table    *facts.Table
	recorded *recordedGroups
	view     *hudi.View
	limits   facts.Limits
	metadata *metadataFiles
	problems problemLog
	bundling *bundling // nil unless there is a spool
}

// Collect reads a table. It fails only if there is no table to report on: what else cannot be read, because of a fault
// or because ctx ended, becomes a problem among the facts.
func Collect(ctx context.Context, req *Request) (*facts.Table, error) {
	shared := &sharedState{source: facts.ListedStorage}
	if req.Settings.Listing == settings.ListMetadata && req.Listed == "" {
		shared.source = facts.ListedMetadata
	}
	return runPasses(ctx, req, shared, (*pass).readAll)
}

// Timeline reads a table's properties and timeline, and nothing else.
func Timeline(ctx context.Context, req *Request) (*facts.Table, error) {
	return runPasses(ctx, req, &sharedState{onlyTimeline: true, replaying: req.InBundle}, (*pass).readTimeline)
}

func runPasses(ctx context.Context, req *Request, shared *sharedState, read func(*pass, context.Context) error) (*facts.Table, error) {
	engine, stop := startEngine(ctx, req.Engine)
	defer stop()
	shared.engine = engine
	var snapshot *snapshot
	for {
		switch fresh, err := takeSnapshot(ctx, req.Store); {
		case err == nil:
			snapshot = fresh
		case snapshot == nil || errors.Is(err, facts.ErrNoTable):
			return nil, err
		default: // The store has failed since. This last pass reports what the earlier snapshot shows.
			shared.number = maxPasses
			shared.problems = append(shared.problems,
				facts.Problem{Source: facts.SourceTimeline, Reason: "it could not be listed again: " + safe.ErrorText(err)})
		}
		if engine.wait() && ctx.Err() == nil {
			continue
		}
		shared.number++
		p := newPass(req, shared, snapshot)
		if err := read(p, ctx); errors.Is(err, errAgain) {
			continue
		} else if err != nil {
			return nil, err
		}
		p.table.CountRows()
		p.finishBundling()
		p.table.Collection = facts.Collection{
			Problems: slices.Concat(shared.problems, p.problems.list(), engine.problems),
			Notes:    append(shared.notes, p.table.Collection.Notes...),
			Requests: req.Store.Requests(), FilesAsked: p.wantsFiles(),
		}
		addTracedFaults(p.table)
		return p.table, nil
	}
}

func newPass(req *Request, shared *sharedState, s *snapshot) *pass {
	p := &pass{Request: req, sharedState: shared, snapshot: s, recorded: newRecordedGroups()}
	p.table = &facts.Table{Config: s.config, Properties: s.properties, Writer: req.Writer, Stores: Stores()}
	if shared.replaying {
		p.table.Properties.Saved = shared.propertiesSaved
	}
	p.table.Clock = facts.NewClock(s.instants, p.table.Properties.Saved, req.AsOf)
	p.table.Clock.Coarse = req.CoarseTimes
	p.view = hudi.NewView(s.config.Version(), s.instants)
	if s.config.Version() > hudi.NewestVersion {
		p.problems.add(facts.SourceProperties, propertiesPath,
			safe.NewError("the table version is newer than this program knows, so the figures may be wrong"))
	}
	if s.unread != nil {
		p.problems.add(facts.SourceProperties, propertiesPath, s.unread)
	}
	req.Progress.Reset()
	return p
}

// mayRepeat reports whether another pass is allowed.
func (p *pass) mayRepeat(ctx context.Context) bool { return p.number < maxPasses && ctx.Err() == nil }

func (p *pass) note(text safe.Text) {
	p.table.Collection.Notes = append(p.table.Collection.Notes, text)
}

func (p *pass) readAll(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if p.Spool != nil {
		p.Spool.Restart()
	}
	started := time.Now()

	// The listing starts at once, so that its latency overlaps the timeline's. Its folders wait until join is ready.
	var listing sync.WaitGroup
	var listErr error
	join := newJoiner(p)
	if p.wantsFiles() && p.source == facts.ListedStorage {
		listing.Go(func() { listErr = p.walkStorage(ctx, join) })
	}
	if err := p.prepare(ctx, join); err != nil {
		stop()
		listing.Wait()
		return err
	}
	if p.wantsFiles() && p.source == facts.ListedMetadata {
		listErr = p.walkIndex(ctx, join)
	}
	listing.Wait()
	if !p.wantsFiles() {
		return nil
	}
	if err := p.finishListing(ctx, join, listErr); err != nil {
		return err
	}
	if err := p.recheck(ctx, time.Since(started)); err != nil {
		return err
	}
	p.readSamples(ctx, join.samples)
	return nil
}

func (p *pass) wantsFiles() bool { return p.Settings.DataInfo }

// prepare reads everything under .hoodie that the join needs, and lets the join begin.
func (p *pass) prepare(ctx context.Context, join *joiner) error {
	var traces sync.WaitGroup
	traces.Go(func() { p.readTraces(ctx) })
	err := p.readTimeline(ctx)
	traces.Wait()
	if err != nil {
		return err
	}
	p.startBundling()
	p.joinWriterSide()
	p.traceFiles(ctx)
	p.table.Retention = facts.NewRetention(&p.table.Timeline, p.table.Writer)
	if !p.wantsFiles() {
		return nil
	}
	if p.recorded.external && p.source == facts.ListedStorage && !p.switched {
		return p.switchListing(facts.ListedMetadata,
			"Another format's writer made the data files, so only the metadata table knows which are live.")
	}
	if p.Settings.ValidateMetadata && p.source == facts.ListedStorage {
		join.indexed = p.loadIndex(ctx)
	}
	p.askIndex(ctx)
	p.limits = p.Limits(p.table.Writer)
	join.files.Partitions = slices.Grow(join.files.Partitions, p.recorded.countDigested())
	join.begin()
	return nil
}

// switchListing makes the next pass use another listing.
func (p *pass) switchListing(source string, why safe.Text) error {
	p.source, p.switched, p.notes = source, true, append(p.notes, why)
	return errAgain
}
