// Package objectstore is what every object store needs beyond its own requests.
//
// A driver implements Bucket, and gets a storage.Store and a storage.Destination: parallel listing by ranges of keys, reads
// that resume, and the handling of folder markers and of empty replies. It sends its HTTP requests through a Transport,
// which caps those in flight, ends those that stall, and gives up a bucket that has stopped answering. The stores' SDKs do
// none of that. It retries by Failure and Timeouts.Delay.
package objectstore

import (
	"context"
	"io"
	"sync/atomic"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore/keyspace"
)

// Bucket makes the requests of one bucket or container. Keys are whole, from the bucket's root.
//
// Each method sends its attempts through a Transport, with a context from Request.Context, and retries them. It returns
// errors as Describe gives them. A missing key is storage.ErrNotFound, but a missing bucket is not.
type Bucket interface {
	// Name tells the bucket from the others of one Transport.
	Name() string
	// URL returns the location of a key, as users write it.
	URL(key string) string

	// List returns one page, of at most maxKeys entries unless that is 0. A store that cannot start after a key either
	// ignores Query.StartAfter or wraps keyspace.ErrRefused, and is then listed folder by folder.
	List(ctx context.Context, r *Request, q keyspace.Query, maxKeys int) (keyspace.Page, error)
	// Head returns an object's size and time.
	Head(ctx context.Context, r *Request, key string) (storage.File, error)
	// Get starts reading an object. byteRange is HTTP's Range header, or empty. A range past the end is ErrPastEnd.
	Get(ctx context.Context, r *Request, key, byteRange string) (Content, error)

	// Put stores what write produces, whole or not at all, in bounded memory. If it makes several requests, each has a copy of r.
	Put(ctx context.Context, r *Request, key string, write func(io.Writer) error) error
	// Create stores data unless the key is taken, which is storage.ErrExists. A store without conditional writes just stores it.
	Create(ctx context.Context, r *Request, key string, data []byte) error
	// Delete removes an object.
	Delete(ctx context.Context, r *Request, key string) error

	// Describe turns a failure, which may be one of this package's, into a *storage.Error that wraps it.
	Describe(ctx context.Context, r *Request, err error) error
}

// Content is the reply to Bucket.Get.
type Content struct {
	Body    io.ReadCloser
	Length  *int64  // of Body; nil if the reply does not say
	Range   *string // HTTP's Content-Range; nil if Body is the whole object
	Version string  // such as an ETag; it changes when the object is replaced
}

// The failures that this package and a Bucket tell each other of.
var (
	ErrStalled     = safe.NewError("no data for too long")
	ErrGivenUp     = safe.NewError("the bucket has been given up")
	ErrBrokenReply = safe.NewError("the reply broke off")
	ErrBadReply    = safe.NewError("the reply does not follow the store's protocol")
	ErrPastEnd     = safe.NewError("the range starts past the end of the object")
)

// Request is one call on a bucket, over all its attempts.
type Request struct {
	Op, Path string // as in storage.Error
	Bucket   string
	Attempts int // counted by the Transport

	counter  *atomic.Int64 // of the store's attempts, if set
	streamed bool          // the caller reads the reply's body at its own pace
	stalls   int
}

type requestKey struct{}

// Context returns a context that carries the request through an SDK to the Transport.
func (r *Request) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestKey{}, r)
}
