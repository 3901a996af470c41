package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/s3/keyspace"
)

// stream reads the bytes of an object from at up to end. If the connection breaks or stalls, it asks for the rest.
type stream struct {
	ctx   context.Context
	store *Store
	path  string

	at, end int64 // end is -1 for the whole object, until its size is known
	etag    string
	body    io.ReadCloser
	breaks  int   // since the last byte arrived
	err     error // that ended the stream
}

var errEmptyReply = safe.NewError("the store kept answering with no content for a file that has some")

// open requests what is left, and lowers end to the object's size.
func (s *stream) open() error {
	if storage.IsFolderMarker(baseName(s.path)) {
		return notAFile("read", s.path)
	}
	for range attemptsWhenStalled {
		if err := s.request(); !errors.Is(err, errEmptyReply) {
			return err
		}
	}
	return &storage.Error{Op: "read", Path: s.path, Reason: safe.ErrorText(errEmptyReply), Hint: "try again, and check any proxy on the way"}
}

func (s *stream) request() error {
	client := s.store.client
	in := &sdk.GetObjectInput{Bucket: &s.store.bucket, Key: new(s.store.prefix + s.path), RequestPayer: client.payer}
	if s.end >= 0 {
		in.Range = new(fmt.Sprintf("bytes=%d-%d", s.at, s.end-1))
	}
	var out *sdk.GetObjectOutput
	r := &request{op: "read", path: s.path, bucket: s.store.bucket, attempted: &s.store.Gets, streamed: true}
	err := client.do(s.ctx, r, func(ctx context.Context, inRegion func(*sdk.Options)) (err error) {
		out, err = client.api.GetObject(ctx, in, inRegion)
		return err
	})
	resumed := s.body != nil
	if resumed && replyOf(err).status == http.StatusRequestedRangeNotSatisfiable {
		return s.changed()
	}
	if err != nil {
		return err
	}
	end, err := s.seek(out)
	switch {
	case err != nil:
	case resumed && (aws.ToString(out.ETag) != s.etag || end < s.end):
		err = s.changed()
	case s.end < 0 || end < s.end:
		s.end = end
	}
	if err != nil {
		_ = out.Body.Close()
		return err
	}
	s.body, s.etag = out.Body, aws.ToString(out.ETag)
	return nil
}

// seek brings a reply's body to s.at, and returns the offset at which it ends.
func (s *stream) seek(out *sdk.GetObjectOutput) (int64, error) {
	if out.ContentRange != nil {
		var first, last int64
		if _, err := fmt.Sscanf(*out.ContentRange, "bytes %d-%d", &first, &last); err != nil || first != s.at {
			return 0, s.fail(errNotS3)
		}
		return last + 1, nil
	}
	// This is the whole object, whether or not a range was asked for. A proxy may have dropped its length.
	size := aws.ToInt64(out.ContentLength)
	if out.ContentLength != nil && size == 0 {
		return 0, s.confirmEmpty()
	}
	if size <= 0 {
		file, err := s.store.Stat(s.ctx, s.path)
		if err != nil {
			return 0, err
		}
		size = file.Size
		if size == 0 {
			return 0, s.confirmEmpty()
		}
	}
	if _, err := io.CopyN(io.Discard, out.Body, min(s.at, size)); err != nil {
		return 0, s.fail(errors.Join(errBrokenReply, withoutEOF(err)))
	}
	return size, nil
}

// confirmEmpty asks the listing, the one reply that shows whether it is whole. A failing proxy answers anything with an
// empty 200, and SeaweedFS does so for a folder.
func (s *stream) confirmEmpty() error {
	key := s.store.prefix + s.path
	page, err := s.store.listPage(s.ctx, keyspace.Query{Prefix: key, Shallow: true}, nil)
	at := slices.IndexFunc(page.Objects, func(f storage.File) bool { return f.Name == key })
	switch {
	case at >= 0 && page.Objects[at].Size > 0:
		return errEmptyReply
	case at >= 0:
		return nil
	case err == nil:
		return notAFile("read", s.path)
	case !errors.Is(err, storage.ErrDenied):
		return err
	}
	file, err := s.store.Stat(s.ctx, s.path)
	if err == nil && file.Size > 0 {
		return errEmptyReply
	}
	return err
}

func (s *stream) Read(p []byte) (int, error) {
	for s.err == nil {
		if s.at >= s.end {
			return 0, io.EOF
		}
		n, err := s.body.Read(p[:min(int64(len(p)), s.end-s.at)])
		if n > 0 || err == nil { // If it has also failed, it will say so again.
			s.at, s.breaks = s.at+int64(n), 0
			return n, nil
		}
		_ = s.body.Close()
		s.breaks++
		if s.breaks < attemptsWhenStalled && s.ctx.Err() == nil {
			s.err = s.open()
		} else {
			s.err = s.fail(errors.Join(errBrokenReply, withoutEOF(err)))
		}
	}
	return 0, s.err
}

func (s *stream) Close() error { return s.body.Close() }

func (s *stream) fail(err error) error {
	return describe(s.ctx, &request{op: "read", path: s.path}, err)
}

func (s *stream) changed() error {
	return &storage.Error{Op: "read", Path: s.path, Reason: "the file was replaced while it was read", Hint: "try again"}
}

// withoutEOF keeps an early end from being taken for the proper one.
func withoutEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
