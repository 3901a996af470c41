package storage

import (
	"context"
	"errors"
	"io"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/process/memory"
)

// Join joins path elements, leaving out empty ones. Unlike path.Join it keeps "." and "//", which object keys may hold.
func Join(dir, name string) string {
	switch {
	case dir == "":
		return name
	case name == "":
		return dir
	}
	return dir + "/" + name
}

// ReadFile returns a file's content. One of more than limit bytes, or than memory.Whole, is ErrTooLarge,
// before any of it is read.
func ReadFile(ctx context.Context, s Store, path string, limit int64) ([]byte, error) {
	r, size, err := s.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if size > limit {
		reason := safe.Sprintf("the file has %d bytes, over the limit of %d", size, limit)
		return nil, &Error{Op: "read", Path: path, Reason: reason, Err: ErrTooLarge}
	}
	if err := CheckFits(path, size); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	memory.MakeRoom(size)
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failure, ok := errors.AsType[*Error](err); ok {
			return nil, failure
		}
		return nil, &Error{Op: "read", Path: path, Reason: "the read ended before the end of the file", Err: err}
	}
	return data, nil
}

// CheckFits returns ErrTooLarge if so many bytes of a file are more than may be held in memory.
func CheckFits(path string, size int64) error {
	whole := memory.Whole()
	if size <= whole {
		return nil
	}
	const mib = 1 << 20
	needed := (size + mib - 1) / mib
	reason := safe.Sprintf("it takes %d MiB, over the limit of %d MiB on what is held in memory; "+
		"GOMEMLIMIT=%dMiB allows it, or in the plugin a larger max.memory",
		needed, whole/mib, 3*needed)
	return &Error{Op: "read", Path: path, Reason: reason, Err: ErrTooLarge}
}

// ReaderAt binds one file of a store to io.ReaderAt.
func ReaderAt(ctx context.Context, s Store, path string) io.ReaderAt {
	return readerAt(func(p []byte, offset int64) (int, error) { return s.ReadAt(ctx, path, p, offset) })
}

type readerAt func(p []byte, offset int64) (int, error)

func (f readerAt) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
