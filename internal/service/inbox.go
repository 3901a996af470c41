package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"hudidoctor/internal/audit/history"
)

const maxBacklog = 100_000

var errBacklog = errors.New("too many callbacks wait for the history")

// inbox holds the tables that callbacks have named, each once, until they are in the queue. Those that come during one
// write share the next.
type inbox struct {
	filled chan struct{} // has a value while there may be tables

	mu      sync.Mutex
	tables  map[jobTable]bool
	written chan struct{} // closed when the write of these tables has ended
}

func newInbox() *inbox {
	return &inbox{filled: make(chan struct{}, 1), tables: map[jobTable]bool{}, written: make(chan struct{})}
}

func (b *inbox) add(tables []jobTable) (written <-chan struct{}, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer signal(b.filled)
	for _, table := range tables {
		if len(b.tables) >= maxBacklog && !b.tables[table] {
			return nil, errBacklog
		}
		b.tables[table] = true
	}
	return b.written, nil
}

// takeAll empties the inbox. The caller closes written.
func (b *inbox) takeAll() (tables []jobTable, written chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	tables, written = slices.Collect(maps.Keys(b.tables)), b.written
	b.tables, b.written = map[jobTable]bool{}, make(chan struct{})
	return tables, written
}

// emptyInbox moves tables to the queue as they come, and once more when ctx ends.
func (s *Service) emptyInbox(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.inbox.filled:
		}
		began, rest := time.Now(), tick
		if s.queueCallbacks(ctx) == nil {
			rest = min(time.Since(began), tick) // so that a burst leaves the history's other writers half of the time
		}
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
	}
	_ = s.queueCallbacks(ctx) // the tracker has logged it
}

func (s *Service) queueCallbacks(ctx context.Context) (err error) {
	tables, written := s.inbox.takeAll()
	defer close(written)
	if len(tables) == 0 {
		return nil
	}
	triggers := make([]history.Trigger, len(tables))
	for i, h := range tables {
		triggers[i] = history.Trigger{Job: h.job, Kind: history.ByCallback, Table: h.table}
	}
	evenAfterStop(ctx, func(ctx context.Context) { err = s.options.History.Enqueue(ctx, triggers...) })
	s.tracker.report("callbacks", err)
	if err != nil {
		_, _ = s.inbox.add(tables) // if the inbox has filled up meanwhile, there is no other place
	}
	return err
}
