package collectors

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/listing"
)

// Copy reads what may be a copy that someone made of a table: a plain zip, a .hoodie alone, or either with a listing
// file. A copy stopped at a moment that it does not state, and may lack parts, and neither is a fault of the table.
type Copy struct {
	Zipped     bool
	LocalTimes bool             // the store's times are a wall clock's, in an unknown zone
	Listing    *listing.Listing // may be nil

	slack    time.Duration // how much earlier than the truth a file's time may be
	drifted  bool          // the timeline changed between the copy and the listing
	listedTo string        // the newest instant among the listed data files
	notes    []safe.Text

	behind    bool        // the copy's latest instants were left out, since the listing is from before them
	endsEarly atomic.Bool // files are missing only where the listing may have been cut
}

// IsCopy reports whether a table that Collect returned is a copy, and so not to be written to.
func (c *Copy) IsCopy(t *facts.Table) bool {
	return c.Zipped || c.Listing != nil || t.Collection.OnlyMeta()
}

// Collect calls the package's Collect, and adjusts the facts if the table is a copy. It may replace req.Store.
func (c *Copy) Collect(ctx context.Context, req *Request) (*facts.Table, error) {
	if c.Listing != nil || c.LocalTimes {
		if err := c.merge(ctx, req); err != nil {
			return nil, err
		}
	}
	t, err := Collect(ctx, req)
	if err != nil || !c.IsCopy(t) {
		return t, err
	}
	c.dropDriftFaults(t)
	c.reportCutListing(t)
	if c.Listing == nil && t.Collection.Failed(facts.SourceListing) || c.Listing != nil && c.Listing.RootGuessed || c.mayBeCut() {
		t.Collection.MetadataUncopied = t.Metadata == nil || slices.ContainsFunc(t.Config.MetadataPartitions(), func(name string) bool {
			_, stored := t.Metadata.Partitions[name]
			return !stored
		})
	}
	c.setClock(t, !req.Settings.AsOf.IsZero())
	t.Collection.Notes = append(t.Collection.Notes, c.notes...)
	return t, nil
}

// dropDriftFaults drops the disagreements between commits and files that the time between copy and listing can explain.
func (c *Copy) dropDriftFaults(t *facts.Table) {
	files := t.Files
	if files == nil || c.Listing == nil {
		return
	}
	unlisted := slices.ContainsFunc(files.Missing.Items, func(f facts.FileFault) bool { return f.Instant > c.listedTo })
	validation := t.Metadata != nil && t.Metadata.Validation != nil && t.Metadata.Validation.Differences() > 0
	if c.Listing.RootGuessed && unlisted || c.drifted && (files.Missing.Count > 0 || len(files.Orphans) > 0 || validation) {
		(&pass{table: t}).dropDisagreements()
		clear(files.Orphans)
		t.Collection.Problems = append(t.Collection.Problems, facts.Problem{
			Source: facts.SourceListing,
			Reason: "the table was written to between the copy of .hoodie and the listing, so files could not be compared with commits; " +
				"make both again, the listing right after the copy",
		})
	}
}

// setClock keeps the time since the copy was made from counting as the age of anything in it.
func (c *Copy) setClock(t *facts.Table, dated bool) {
	clock, newest := &t.Clock, newestFileTime(t)
	switch {
	case newest.IsZero():
	case !dated && clock.Copy:
		clock.AsOf = slices.MaxFunc([]time.Time{newest, clock.Now}, time.Time.Compare)
	case !dated:
		clock.AsOf, clock.Now, clock.Undated = newest, newest, true
		c.notes = append(c.notes, "This is a copy, so ages are measured from its newest file. Give --as-of the time at which it was made.")
	case !clock.Copy && c.behind: // the table did not stop where the listing does
		clock.Now = newest
	case !clock.Copy && c.slack > 0:
		clock.Now = slices.MaxFunc([]time.Time{newest, clock.AsOf.Add(-c.slack)}, time.Time.Compare)
	}
}

func newestFileTime(t *facts.Table) (newest time.Time) {
	see := func(at time.Time) {
		if at.After(newest) {
			newest = at
		}
	}
	for _, a := range t.Timeline.Active {
		for _, f := range a.Files {
			see(f.ModTime)
		}
	}
	if t.Traces != nil {
		for _, at := range t.Traces.Heartbeats {
			see(at)
		}
		for _, markers := range t.Traces.Markers {
			see(markers.Newest)
		}
	}
	if t.Files != nil {
		for _, written := range t.Files.Pending {
			see(written.Newest)
		}
	}
	return newest
}

// maxBehindUTC is how far a wall clock can be behind UTC.
const maxBehindUTC = 12 * time.Hour

// findZone returns how far the store's times are ahead of UTC, as the time in hoodie.properties shows.
func (c *Copy) findZone(ctx context.Context, store storage.Store) time.Duration {
	file, _ := store.Stat(ctx, propertiesPath)
	data, _ := storage.ReadFile(ctx, store, propertiesPath, maxPropertiesBytes)
	if saved := savedAt(data); !saved.IsZero() {
		ahead := file.ModTime.Sub(saved)
		if zone := ahead.Round(15 * time.Minute); zone.Abs() <= 14*time.Hour && (ahead-zone).Abs() <= 90*time.Second {
			if zone != 0 {
				c.slack += time.Hour // summer time may have ended since
			}
			return zone
		}
	}
	c.slack += maxBehindUTC
	c.notes = append(c.notes, "The file times are in an unknown zone. They are shown as UTC, and ages may be up to 12 hours more than stated.")
	return 0
}
