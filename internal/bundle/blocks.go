package bundle

import (
	"context"
	"errors"
	"io"
	"sync"

	"hudidoctor/internal/storage"
)

const (
	blockBytes = 1 << 20
	maxBlocks  = 48
)

// blockReader reads a remote file in large pieces and keeps the latest, since a zip is read a few bytes at a time.
type blockReader struct {
	ctx   context.Context
	store storage.Store
	path  string
	size  int64

	mu     sync.Mutex
	blocks map[int64]func() ([]byte, error)
	order  []int64
}

func (r *blockReader) block(index int64) ([]byte, error) {
	r.mu.Lock()
	load := r.blocks[index]
	if load == nil {
		load = sync.OnceValues(func() ([]byte, error) {
			data := make([]byte, min(blockBytes, r.size-index*blockBytes))
			n, err := r.store.ReadAt(r.ctx, r.path, data, index*blockBytes)
			if errors.Is(err, io.EOF) && n == len(data) {
				err = nil
			}
			return data, err
		})
		r.blocks[index], r.order = load, append(r.order, index)
		if len(r.order) > maxBlocks {
			delete(r.blocks, r.order[0])
			r.order = r.order[1:]
		}
	}
	r.mu.Unlock()
	return load()
}

func (r *blockReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= r.size {
			return n, io.EOF
		}
		data, err := r.block(at / blockBytes)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data[at%blockBytes:])
	}
	return n, nil
}
