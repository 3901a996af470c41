package audit

import (
	"context"
	"sync"
	"sync/atomic"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/storage"
)

// A report's memory follows what it has received from the store, which is not known in advance.
const (
	sharedBytes = 32 << 20 // for all the light tables that are being read
	lightBytes  = 8 << 20  // for one of them
	heavyTables = 2
)

// room lets many light tables be read at once, and only a few heavy ones.
//
// Each table starts as light. One that outgrows that goes on as heavy if there is a place, and otherwise starts again when
// there is. Waiting half way would hold its memory, spend its timeout, and let its snapshot grow old.
type room struct {
	shared atomic.Int64
	heavy  chan struct{}
}

func newRoom() *room { return &room{heavy: make(chan struct{}, heavyTables)} }

// stay is one table's use of the room.
type stay struct {
	*room
	interrupt context.CancelFunc

	mu             sync.Mutex
	bytes          int64 // of the shared ones
	isHeavy        bool
	turnedOut, off bool // off: no more is counted
}

// read calls generate once or twice. The table has its place until leave is called, even after an error or a panic.
func (s *stay) read(ctx context.Context, generate func(context.Context) (pipeline.Result, error)) (pipeline.Result, error) {
	if s.room == nil {
		return generate(ctx)
	}
	var first context.Context
	first, s.interrupt = context.WithCancel(ctx)
	defer s.interrupt()
	masked, err := generate(storage.WithMeter(first, s.count))
	s.mu.Lock()
	again := err != nil && s.turnedOut
	s.off = true
	s.mu.Unlock()
	if !again {
		return masked, err
	}
	s.leave()
	select {
	case s.heavy <- struct{}{}:
		s.isHeavy = true
		return generate(ctx)
	case <-ctx.Done():
		return pipeline.Result{}, ctx.Err()
	}
}

func (s *stay) count(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.off {
		return
	}
	s.bytes += bytes
	if s.shared.Add(bytes) <= sharedBytes && s.bytes <= lightBytes {
		return
	}
	s.shared.Add(-s.bytes)
	s.bytes, s.off = 0, true
	select {
	case s.heavy <- struct{}{}:
		s.isHeavy = true
	default:
		s.turnedOut = true
		s.interrupt()
	}
}

func (s *stay) leave() {
	if s.room == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shared.Add(-s.bytes)
	if s.isHeavy {
		<-s.heavy
	}
	s.bytes, s.isHeavy, s.off = 0, false, true
}
