package collectors

import (
	"bufio"
	"context"
	"errors"
	"io"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/process/memory"
	"hudidoctor/internal/storage"
)

// streamCommit reads a large completed commit without holding it, and reports whether it was one. Only JSON needs that: the
// same commit in Avro has a quarter of the size. What is kept of the files that it names takes up to half of its size.
func (r *timelineReader) streamCommit(ctx context.Context, a *facts.Action, c *content) bool {
	file, whole := a.Files[hudi.Completed], memory.Whole()
	if !a.Action.WritesData() || file.Size <= whole/2 || file.Size > 2*whole || r.memory.Acquire(ctx, bytesInFlight) != nil {
		return false
	}
	defer r.memory.Release(bytesInFlight)
	body, size, err := r.Store.Open(ctx, storage.Join(r.snapshot.folder.Path, file.Name))
	if err != nil {
		r.noteVanished(err)
		r.noteReading(a, file, err, nil)
		return true
	}
	defer body.Close()
	source := &errorRecorder{Reader: body}
	text := bufio.NewReaderSize(source, 256<<10)
	if head, _ := text.Peek(4); avro.IsContainer(head) || size < file.Size {
		return false
	}
	sum := newCommitSum(a, c)
	commit, damage := hudi.StreamCommit(text, whole/4, sum.add)
	switch {
	case source.failure != nil:
		r.noteReading(a, file, source.failure, nil)
	case errors.Is(damage, hudi.ErrLargeValue):
		r.noteReading(a, file, damage, nil)
	case damage != nil:
		r.noteReading(a, file, nil, damage)
	default:
		r.finishCommit(sum, commit)
	}
	return true
}

// errorRecorder tells a read that failed from content that is damaged.
type errorRecorder struct {
	io.Reader
	failure error
}

func (f *errorRecorder) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		f.failure = err
	}
	return n, err
}
