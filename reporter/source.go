package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/checks"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/listing"
)

// zipConcurrency is low because inflating is bound by the processor, and a stranger's entry may take a gigabyte.
const zipConcurrency = 4

// openSource finds out whether the table is in a zip. A bundle brings its own defaults for the settings.
func (r *run) openSource(ctx context.Context) (err error) {
	ctx, r.endSource = r.withOvertime(ctx)
	r.source, err = storage.UnlessStuck(ctx, func() (*bundle.Source, error) { return bundle.Open(ctx, r.origin.Opener, r.location) })
	if err != nil {
		return r.explain(ctx, err)
	}
	if r.source != nil || r.settings.ListingFile != "" {
		r.origin.Folder = nil
	}
	if r.source == nil {
		return nil
	}
	r.request.Store = r.source.Store
	if r.source.Manifest != nil {
		r.request.InBundle, r.request.Bundled = true, r.source.Digest
		err = r.adoptBundle(r.source.Manifest, r.source.Carried)
	}
	r.settings.Concurrency = min(r.settings.Concurrency, zipConcurrency)
	return err
}

func (r *run) adoptBundle(manifest *bundle.Manifest, carried *facts.Carried) error {
	if r.settings.ListingFile != "" {
		return settings.Errorf("--listing-file cannot be used with a bundle, which has a listing of its own")
	}
	defaults := maps.Clone(manifest.Settings)
	if own, err := settings.Parse(defaults); err != nil {
		return err
	} else if _, err := checks.New(own.Skip, own.Thresholds); err != nil { // they are another release's checks
		maps.DeleteFunc(defaults, func(name, _ string) bool { return name == "skip" || strings.HasPrefix(name, settings.Threshold("")) })
	}
	defaults["zip.meta"] = "false"
	maps.Copy(defaults, r.given)
	merged, err := settings.Parse(defaults)
	if err != nil {
		return err
	}
	*r.settings, r.given = *merged, defaults
	r.request.AsOf, r.request.CoarseTimes = cmp.Or(r.settings.AsOf, carried.AsOf), carried.CoarseTimes

	given := r.request.Writer.Config
	r.policy.StandIns = manifest.StandIns
	if manifest.StandIns {
		given = r.policy.ForBundleWithStandIns(given)
	}
	r.request.Writer = facts.Writer{Config: facts.Layered(carried.Writer.Config, given), HudiVersion: carried.Writer.HudiVersion}
	r.request.Writer.Partial = carried.Writer.Partial && !facts.Writer{Config: given}.Known()
	return nil
}

// fromBundle reports whether the table is read from a bundle.
func (r *run) fromBundle() bool { return r.source != nil && r.source.Manifest != nil }

// tableLocation returns where the table is, which for a bundle is where its owner had it.
func (r *run) tableLocation() string {
	if r.fromBundle() {
		return r.source.Carried.Location
	}
	return r.location.String()
}

// readTable collects the facts of a table, of a copy of one, or of a bundle.
func (r *run) readTable(ctx context.Context) (*facts.Table, error) {
	if r.fromBundle() {
		table, err := r.collect(ctx, func(ctx context.Context, req *collectors.Request) (*facts.Table, error) {
			return collectors.Replay(ctx, req, r.source.Carried)
		})
		if err == nil {
			table.Collection.Notes = append(table.Collection.Notes, r.source.Manifest.Omissions()...)
		}
		return table, err
	}
	listed, err := r.readListingFile(ctx)
	if err != nil {
		return nil, err
	}
	copied := &collectors.Copy{Zipped: r.source != nil, LocalTimes: r.source != nil && r.source.LocalTimes, Listing: listed}
	table, err := r.collectWithCache(ctx, copied)
	if err == nil && copied.IsCopy(table) {
		r.origin.Folder = nil
		table.Collection.Notes = append(table.Collection.Notes, "Commands name this copy: put the table's own path in its place.")
	}
	return table, err
}

func (r *run) readListingFile(ctx context.Context) (*listing.Listing, error) {
	if r.settings.ListingFile == "" {
		return nil, nil
	}
	if r.settings.Listing == settings.ListMetadata {
		return nil, settings.Errorf("--listing-file and --listing metadata each name the list of files: give one of them")
	}
	reading, stop := r.withOvertime(ctx)
	defer stop()
	var listed *listing.Listing
	file, err := os.Open(r.settings.ListingFile)
	if err == nil {
		defer file.Close()
		context.AfterFunc(reading, func() { _ = file.Close() }) // which also ends a wait for a pipe
		listed, err = listing.Parse(file)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil && reading.Err() != nil {
		err = cmp.Or(ctx.Err(), errors.New("the timeout ran out; allow more time with --timeout"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the file of --listing-file: %w", err)
	}
	return listed, nil
}
