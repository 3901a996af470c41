package objectstore

import (
	"context"
	"sync"
	"time"

	"hudidoctor/internal/storage"
)

// outage notices that a bucket has stopped answering, so that thousands of requests do not each wait to find that out.
//
// It begins when attempts have failed for Timeouts.Outage with no answer to any other. Those in flight are ended, and
// each kind of request is on trial: a new one gets one attempt, of Timeouts.Trial. An answer ends the trial. A failure has
// that kind refused for Timeouts.Rest. Kinds are tracked separately, since a store may go on listing while reads or writes hang.
type outage struct {
	wait Timeouts

	mu         sync.Mutex
	lastAnswer time.Time
	failed     time.Time // the last failure
	silent     time.Time // since when attempts have gone unanswered
	began      time.Time // the last outage
	cleared    map[string]bool
	refused    map[string]time.Time // until when
	inFlight   map[*watchdog]bool   // true for a trial
}

func newOutage(wait Timeouts) *outage {
	return &outage{wait: wait, cleared: map[string]bool{}, refused: map[string]time.Time{}, inFlight: map[*watchdog]bool{}}
}

// onTrial ends after a while, so that a store that has come back slower than a trial allows is not shut out for good.
func (o *outage) onTrial(op string) bool {
	return !o.began.IsZero() && time.Since(o.began) < 4*o.wait.Rest && !o.cleared[op]
}

// admit returns the watchdog of a new attempt, which must be given to leave.
func (o *outage) admit(ctx context.Context, r *Request, silence time.Duration) (*watchdog, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	onTrial := o.onTrial(r.Op)
	if onTrial && r.Attempts > 0 || time.Now().Before(o.refused[r.Op]) {
		return nil, ErrGivenUp
	}
	if onTrial {
		silence = min(silence, o.wait.Trial)
	}
	w := watch(ctx, silence)
	o.inFlight[w] = onTrial
	return w, nil
}

func (o *outage) leave(w *watchdog) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.inFlight, w)
	w.end(nil)
}

// answered notes a whole reply or a part of a body. A 5xx reply does not count, since a proxy gives those for a dead store.
func (o *outage) answered(op string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastAnswer, o.cleared[op] = time.Now(), true
	delete(o.refused, op)
}

// unanswered notes an attempt that failed, or that its caller stopped waiting for.
func (o *outage) unanswered(caller context.Context, op string, w *watchdog) {
	enough := o.wait.Outage
	if limit := storage.SpentLimit(caller); limit > 0 {
		enough = min(enough, max(limit/2, o.wait.Trial/2))
	} else if caller.Err() != nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	now, waitingSince := time.Now(), w.waitingSince()
	if o.inFlight[w] && o.onTrial(op) {
		o.refused[op] = now.Add(o.wait.Rest)
	}
	if o.onTrial(op) {
		return
	}
	if waitingSince.Sub(o.failed) > o.wait.Rest { // nobody was asking meanwhile
		o.silent = waitingSince
	}
	o.failed = now
	if min(now.Sub(o.silent), now.Sub(o.lastAnswer)) < enough {
		return
	}
	o.began = now
	clear(o.cleared)
	for other := range o.inFlight {
		other.end(ErrStalled)
	}
}
