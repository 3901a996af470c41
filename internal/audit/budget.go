package audit

import (
	"context"
	"sync"
	"sync/atomic"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/storage"
)

// A report's memory use grows with the bytes that it has read, which are not known in advance.
const (
	sharedBytes = 32 << 20 // for all the light tables that are being read
	lightBytes  = 8 << 20  // for one of them
	heavyTables = 2
)

// memoryBudget lets many light tables be read at once, but only a few heavy ones.
//
// Each table starts as light. One that outgrows its share continues as heavy if a slot is free. Otherwise it is cancelled,
// and restarts when a slot is free: waiting half way would hold its memory, use up its timeout, and let its snapshot age.
type memoryBudget struct {
	shared atomic.Int64
	heavy  chan struct{}
}

func newMemoryBudget() *memoryBudget { return &memoryBudget{heavy: make(chan struct{}, heavyTables)} }

// reservation is one table's share of the budget.
type reservation struct {
	*memoryBudget
	interrupt context.CancelFunc

	mu              sync.Mutex
	bytes           int64 // of the shared ones
	isHeavy         bool
	restart, closed bool // closed: further bytes are not counted
}

// read calls generate once or twice. The reservation lasts until release is called, even after an error or a panic.
func (s *reservation) read(ctx context.Context, generate func(context.Context) (pipeline.Result, error)) (pipeline.Result, error) {
	if s.memoryBudget == nil {
		return generate(ctx)
	}
	var first context.Context
	first, s.interrupt = context.WithCancel(ctx)
	defer s.interrupt()
	result, err := generate(storage.WithMeter(first, s.count))
	s.mu.Lock()
	again := err != nil && s.restart
	s.closed = true
	s.mu.Unlock()
	if !again {
		return result, err
	}
	s.release()
	select {
	case s.heavy <- struct{}{}:
		s.isHeavy = true
		return generate(ctx)
	case <-ctx.Done():
		return pipeline.Result{}, ctx.Err()
	}
}

func (s *reservation) count(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.bytes += bytes
	if s.shared.Add(bytes) <= sharedBytes && s.bytes <= lightBytes {
		return
	}
	s.shared.Add(-s.bytes)
	s.bytes, s.closed = 0, true
	select {
	case s.heavy <- struct{}{}:
		s.isHeavy = true
	default:
		s.restart = true
		s.interrupt()
	}
}

func (s *reservation) release() {
	if s.memoryBudget == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shared.Add(-s.bytes)
	if s.isHeavy {
		<-s.heavy
	}
	s.bytes, s.isHeavy, s.closed = 0, false, true
}
