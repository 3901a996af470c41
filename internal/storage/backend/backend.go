// Package backend reads locations, and opens each with the backend that serves it.
package backend

import (
	"context"
	"sync"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/storage/s3"
)

// Options say how S3 is reached. What is left empty comes from the AWS environment and config files.
type Options struct {
	S3Endpoint, S3Profile, S3Region string
	Concurrency                     int // S3 requests in flight; 64 if zero
	RequesterPays                   bool
	SSE, SSEKMSKeyID                string // server-side encryption of saved files
}

// Opener opens locations. All that it opens share its S3 clients and one cap on requests in flight.
// It loads nothing of AWS until an S3 location is opened, and is safe for concurrent use.
type Opener struct {
	options Options
	sweeper disk.Sweeper

	mu sync.Mutex
	s3 *s3.Client
}

// New returns an Opener.
func New(options Options) *Opener { return &Opener{options: options} }

// Store opens a location for reading. It makes no request, so the location need not exist.
func (o *Opener) Store(ctx context.Context, l Location) (storage.Store, error) {
	if l.IsLocal() {
		return disk.NewStore(l.path), nil
	}
	client, err := o.client(ctx)
	if err != nil {
		return nil, err
	}
	return client.Store(l.bucket, l.path[1:]), nil
}

// Destination opens a folder for saving in. It creates nothing yet. In a .hoodie, it is DestinationFor that table.
func (o *Opener) Destination(ctx context.Context, l Location) (storage.Destination, error) {
	for _, at := range l.lineage() {
		if at.Base() == storage.MetaFolder {
			return o.DestinationFor(ctx, l, at.Join(".."))
		}
	}
	return o.destination(ctx, l, disk.Readers{})
}

// DestinationFor opens a folder for files that tell of a table. On disk, only those can read them who can read the table:
// their owner alone, if that is in S3.
func (o *Opener) DestinationFor(ctx context.Context, l, table Location) (storage.Destination, error) {
	if l.IsLocal() && table.IsLocal() {
		return o.destination(ctx, l, disk.ReadersOf(table.path, l.path))
	}
	return o.destination(ctx, l, disk.OwnerOnly)
}

func (o *Opener) destination(ctx context.Context, l Location, readers disk.Readers) (storage.Destination, error) {
	if l.IsLocal() {
		d := disk.NewDestination(l.path)
		d.Readers, d.Sweeper = readers, &o.sweeper
		return d, nil
	}
	client, err := o.client(ctx)
	if err != nil {
		return nil, err
	}
	return client.Destination(l.bucket, l.path[1:]), nil
}

func (o *Opener) client(ctx context.Context) (*s3.Client, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var err error
	if o.s3 == nil {
		o.s3, err = s3.NewClient(ctx, s3.Config{
			Endpoint: o.options.S3Endpoint, Profile: o.options.S3Profile, Region: o.options.S3Region,
			Concurrency: o.options.Concurrency, RequesterPays: o.options.RequesterPays,
			SSE: o.options.SSE, SSEKMSKeyID: o.options.SSEKMSKeyID,
		})
	}
	return o.s3, err
}
