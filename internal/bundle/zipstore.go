package bundle

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/listing"
)

// zipStore reads the files of a zip where they are.
type zipStore struct {
	storage.Store // answers for names, sizes and times
	files         map[string]*zip.File
	source        io.ReaderAt
	requests      func() map[string]int64

	// A ranged read of a deflated file inflates all that comes before it. This bounds the total of such bytes.
	toSkip atomic.Int64
}

func newZipStore(files map[string]*zip.File, source io.ReaderAt, requests func() map[string]int64) (*zipStore, error) {
	z := &zipStore{files: files, source: source, requests: requests}
	var tree listing.Tree
	for path, f := range files {
		if err := tree.Add(path, int64(f.UncompressedSize64), f.Modified); err != nil {
			return nil, err
		}
		z.toSkip.Add(16 * int64(f.UncompressedSize64))
	}
	z.toSkip.Add(1 << 30)
	z.Store = listing.Overlay(&tree, z)
	return z, nil
}

func (z *zipStore) Requests() map[string]int64 { return z.requests() }

func (z *zipStore) find(ctx context.Context, path string) (*zip.File, error) {
	if _, err := z.Stat(ctx, path); err != nil {
		return nil, err
	}
	return z.files[path], nil
}

func readError(path string, err error) error {
	if failure, ok := errors.AsType[*storage.Error](err); ok {
		return failure
	}
	reason := safe.Text("the zip is damaged there")
	if errors.Is(err, zip.ErrAlgorithm) {
		reason = "it is compressed with a method other than deflate"
	}
	return &storage.Error{Op: "read", Path: path, Reason: reason, Err: err}
}

func (z *zipStore) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	f, err := z.find(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	r, err := f.Open()
	if err != nil {
		return nil, 0, readError(path, err)
	}
	size := int64(f.UncompressedSize64)
	return &checkedReader{ReadCloser: r, ctx: ctx, path: path, left: size}, size, nil
}

// checkedReader holds back a file's last bytes unless its length and its checksum are right, since a caller that knows
// the size does not read on to the end.
type checkedReader struct {
	io.ReadCloser
	ctx  context.Context
	path string
	left int64
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if err := storage.Stopped(r.ctx, "read", r.path); err != nil {
		return 0, err
	}
	n, err := r.ReadCloser.Read(p)
	r.left -= int64(n)
	if r.left == 0 && err == nil {
		_, err = io.ReadFull(r.ReadCloser, make([]byte, 1))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, readError(r.path, err)
	}
	return n, err
}

func (z *zipStore) ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error) {
	f, err := z.find(ctx, path)
	if err != nil {
		return 0, err
	}
	size := int64(f.UncompressedSize64)
	if offset < 0 || offset >= size {
		return 0, io.EOF
	}
	wanted := p[:min(int64(len(p)), size-offset)]
	if f.Method == zip.Store {
		err = z.readStored(f, wanted, offset)
	} else {
		err = z.readDeflated(ctx, path, wanted, offset)
	}
	if err != nil {
		return 0, readError(path, err)
	} else if len(wanted) < len(p) {
		err = io.EOF
	}
	return len(wanted), err
}

func (z *zipStore) readStored(f *zip.File, p []byte, offset int64) error {
	start, err := f.DataOffset()
	if err == nil {
		_, err = z.source.ReadAt(p, start+offset)
	}
	return err
}

func (z *zipStore) readDeflated(ctx context.Context, path string, p []byte, offset int64) error {
	if z.toSkip.Add(-offset) < 0 {
		return &storage.Error{
			Op: "read", Path: path, Reason: "it would have to be inflated too many times; unzip the table", Err: storage.ErrTooLarge,
		}
	}
	r, _, err := z.Open(ctx, path)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err = io.CopyN(io.Discard, r, offset); err == nil {
		_, err = io.ReadFull(r, p)
	}
	return err
}
