package objectstore

import (
	"context"
	"slices"
	"sync"
)

// limiter caps the requests in flight. Throttling halves the cap, since the table's writers share the bucket's rate,
// and it rises by one again after as many unthrottled replies as the cap.
type limiter struct {
	mu       sync.Mutex
	ceiling  int
	limit    float64
	inFlight int
	cuts     int // how often the limit has been halved
	waiting  []chan slot
}

// A slot permits one request. Its value is the number of cuts at the time it was granted.
type slot int

func newLimiter(ceiling int) *limiter { return &limiter{ceiling: ceiling, limit: float64(ceiling)} }

// acquire waits for a slot, in order of arrival.
func (l *limiter) acquire(ctx context.Context) (slot, error) {
	granted := make(chan slot, 1)
	l.mu.Lock()
	l.waiting = append(l.waiting, granted)
	l.grant()
	l.mu.Unlock()
	select {
	case s := <-granted:
		return s, nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.waiting, granted); i >= 0 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
	} else {
		l.inFlight--
		l.grant()
	}
	return 0, ctx.Err()
}

// release returns a slot. Requests that were sent before the last cut do not cut again: they met the same burst.
func (l *limiter) release(s slot, throttled bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight--
	switch {
	case !throttled:
		l.limit = min(l.limit+1/l.limit, float64(l.ceiling))
	case int(s) == l.cuts:
		l.cuts++
		l.limit = max(l.limit/2, 1)
	}
	l.grant()
}

func (l *limiter) grant() {
	for len(l.waiting) > 0 && l.inFlight < int(l.limit) {
		l.inFlight++
		l.waiting[0] <- slot(l.cuts)
		l.waiting = l.waiting[1:]
	}
}
