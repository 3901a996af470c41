package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/listing"
)

// listedCopy reads a copy of .hoodie, with the table's data files from --listing-file.
type listedCopy struct{ liveTable }

func (c listedCopy) read(ctx context.Context) (*facts.Table, error) {
	return c.readCopy(ctx, new(collectors.Copy))
}

// zippedCopy reads a plain zip of a table or of its .hoodie.
type zippedCopy struct {
	liveTable
	zip *bundle.Source
}

// zipConcurrency is low because inflating is bound by the processor, and an entry of an untrusted zip may take a gigabyte.
const zipConcurrency = 4

// openZip returns the reader of a plain zip or of a bundle. If it fails, it closes the zip.
func openZip(r *run, zip *bundle.Source) (reader, error) {
	copied := zippedCopy{liveTable{r}, zip}
	var opened reader = copied
	if zip.Manifest != nil {
		b := bundledTable{copied}
		if err := b.adoptSettings(); err != nil {
			zip.Close()
			return nil, err
		}
		opened = b
	}
	r.settings.Concurrency = min(r.settings.Concurrency, zipConcurrency)
	return opened, nil
}

func (z zippedCopy) store(context.Context) (storage.Store, error) { return z.zip.Store, nil }

func (z zippedCopy) read(ctx context.Context) (*facts.Table, error) {
	return z.readCopy(ctx, &collectors.Copy{Zipped: true, LocalTimes: z.zip.LocalTimes})
}

func (z zippedCopy) whyNoTable(context.Context) safe.Text {
	return safe.Location(z.plan.Table.String()) + " holds neither a hoodie.properties nor a timeline"
}

func (z zippedCopy) close() { z.zip.Close() }

// readCopy uses no cache, since the times in a zip or a listing file need not be the files' own.
func (r *run) readCopy(ctx context.Context, copied *collectors.Copy) (table *facts.Table, err error) {
	if copied.Listing, err = r.readListingFile(ctx); err != nil {
		return nil, err
	}
	return r.collectCopy(ctx, copied)
}

func (r *run) collectCopy(ctx context.Context, copied *collectors.Copy) (*facts.Table, error) {
	r.request.CacheMasker = policy.ForCache()
	table, err := r.collect(ctx, copied.Collect)
	if err == nil {
		r.noteCopy(copied, table)
	}
	return table, err
}

// noteCopy keeps the report out of a folder that holds only a copy of the table, and tells the reader.
func (r *run) noteCopy(copied *collectors.Copy, table *facts.Table) {
	if copied.IsCopy(table) {
		r.plan.Folder = nil
		table.Collection.Notes = append(table.Collection.Notes, "Commands name this copy: put the table's own path in its place.")
	}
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
