package collectors

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/process/version"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/cache"
)

// digests is what has been read of the timeline, by earlier passes or by earlier reports.
type digests struct {
	active    *digest.Active
	archive   *digest.Archive
	postponed map[string]bool // the archive files that the budget has left for a later report
	madeFor   string          // the identity of both
}

// dropStaleDigests starts afresh if the table is no longer of the kind that the digests were made of.
func (p *pass) dropStaleDigests() {
	identity := fmt.Sprint(version.Number, " ", p.table.Config.Type(), " ", p.table.Config.Layout())
	if p.madeFor != identity {
		p.digests = digests{postponed: map[string]bool{}, madeFor: identity}
	}
}

// costlyToRead reports whether reading so much costs clearly more than reading a digest from the table's own store.
func costlyToRead(u facts.Usage) bool { return u.Files > 16 || u.Bytes > 16<<20 }

// load returns the cached digest that leaves the least to read. fit returns a digest as it will be used, and what it lacks.
func load[D any](
	ctx context.Context, p *pass, kind cache.Kind, best D, decode func(io.Reader, string) (D, error), fit func(D) (D, facts.Usage),
) D {
	best, lacking := fit(best)
	take := func(r io.Reader) bool {
		d, err := decode(r, p.madeFor)
		if err != nil {
			return false
		}
		d, left := fit(d)
		if left.Bytes > lacking.Bytes {
			return false
		}
		best, lacking = d, left
		return true
	}
	if p.Cache != nil && lacking.Files > 0 {
		p.Cache.FromUser(kind, func(r io.Reader) bool { return take(meteredDigest{ctx, r}) })
		if costlyToRead(lacking) {
			p.Cache.FromFolder(ctx, kind, take)
		}
	}
	return best
}

// meteredDigest counts a digest from the user's cache as what it stands for, which would have come from the store.
type meteredDigest struct {
	ctx context.Context
	io.Reader
}

func (m meteredDigest) Read(p []byte) (int, error) {
	const growth = 4 // in memory
	n, err := m.Reader.Read(p)
	storage.Meter(m.ctx)(growth * int64(n))
	if errors.Is(m.ctx.Err(), context.Canceled) {
		return 0, context.Canceled
	}
	return n, err
}

// loadActive returns the digest of the completed actions, of which only the cacheable ones can go unread.
func (r *timelineReader) loadActive(ctx context.Context, cacheable []*facts.Action) *digest.Active {
	timeline := r.table.Timeline.Active
	if r.active != nil {
		return r.active.Fit(timeline)
	}
	return load(ctx, r.pass, cache.Active, digest.NewActive(), digest.DecodeActive, func(d *digest.Active) (*digest.Active, facts.Usage) {
		var lacking facts.Usage
		d = d.Fit(timeline)
		for _, a := range cacheable {
			if !d.Has(a) {
				lacking.Count(a.Files[hudi.Completed].Size)
			}
		}
		return d, lacking
	})
}

func (r *timelineReader) keepActive(d *digest.Active, cacheable []*facts.Action) {
	var usage facts.Usage
	for _, a := range cacheable {
		usage.Count(a.Files[hudi.Completed].Size)
	}
	r.active = d
	if r.Cache != nil && usage.Files > 0 {
		identity := r.madeFor
		r.Cache.Keep(cache.Active, cache.Update{
			Encode: func(w io.Writer) error { return d.Encode(w, identity) }, Changed: d.Changed, Heavy: costlyToRead(usage),
		})
	}
}

func (ar *archiveReader) emptyArchive() *digest.Archive {
	if ar.onlyTimeline {
		return digest.NewArchive(math.MaxInt)
	}
	return digest.NewArchive(digest.RecentActions)
}

func (ar *archiveReader) loadArchive(ctx context.Context, files []storage.File) *digest.Archive {
	if ar.archive != nil {
		return ar.archive.Fit(files)
	}
	return load(ctx, ar.pass, cache.Archive, ar.emptyArchive(), digest.DecodeArchive, func(d *digest.Archive) (*digest.Archive, facts.Usage) {
		var lacking facts.Usage
		d = d.Fit(files)
		for _, file := range files {
			if file.Size > 0 && d.Done(file.Name) == nil {
				lacking.Count(file.Size)
			}
		}
		return d, lacking
	})
}

func (ar *archiveReader) keepArchive(d *digest.Archive, files []storage.File) {
	var usage facts.Usage
	for _, file := range files {
		usage.Count(file.Size)
	}
	ar.archive = d
	if ar.Cache != nil && usage.Files > 0 {
		identity := ar.madeFor
		ar.Cache.Keep(cache.Archive, cache.Update{
			Encode: func(w io.Writer) error { return d.Encode(w, identity) }, Changed: d.Changed,
			Heavy: costlyToRead(usage) || ar.deferred.Files > 0,
		})
	}
}
