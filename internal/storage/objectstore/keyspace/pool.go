package keyspace

import (
	"container/heap"
	"context"
	"sync"

	"hudidoctor/internal/storage"
)

// pool works through spans with a bounded number of goroutines. The lowest span goes first, so that a folder that has
// been started is finished and freed before later ones pile up.
type pool struct {
	ctx   context.Context
	stop  context.CancelFunc
	limit int
	work  func(context.Context, span) error

	mu      sync.Mutex
	waiting spanHeap
	running int
	err     error
	done    sync.WaitGroup
}

// run works on first and on all that is added meanwhile. It returns the first error, once no work is running.
func (p *pool) run(ctx context.Context, limit int, first span, work func(context.Context, span) error) error {
	p.ctx, p.stop = context.WithCancel(ctx)
	defer p.stop()
	p.limit, p.work = limit, work
	p.add(first)
	p.done.Wait()
	if p.err != nil {
		return p.err
	}
	return storage.Stopped(ctx, "list", "")
}

func (p *pool) add(spans ...span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range spans {
		heap.Push(&p.waiting, s)
		if p.running < p.limit {
			p.running++
			p.done.Go(p.serve)
		}
	}
}

func (p *pool) serve() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) > 0 && p.ctx.Err() == nil {
		s := heap.Pop(&p.waiting).(span)
		p.mu.Unlock()
		err := p.work(p.ctx, s)
		p.mu.Lock()
		if err != nil && p.err == nil {
			p.err = err
			p.stop()
		}
	}
	p.running--
}

type spanHeap []span

func (h spanHeap) Len() int           { return len(h) }
func (h spanHeap) Less(i, j int) bool { return h[i].after < h[j].after }
func (h spanHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *spanHeap) Push(s any)        { *h = append(*h, s.(span)) }

func (h *spanHeap) Pop() any {
	last := len(*h) - 1
	s := (*h)[last]
	(*h)[last], *h = span{}, (*h)[:last]
	return s
}
