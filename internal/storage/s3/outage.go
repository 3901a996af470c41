package s3

import (
	"context"
	"sync"
	"time"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// errGivenUp refuses a request to a bucket that has stopped answering.
var errGivenUp = safe.NewError("the bucket has been given up")

// outage notices that a bucket has stopped answering, so that thousands of requests do not each wait to find that out.
//
// It begins when attempts have failed for patience.outage with no answer to any other. Those in flight are ended, and
// each kind of request is on trial: a new one gets one attempt, of patience.trial. An answer ends the trial. A failure has
// that kind refused for patience.rest. Kinds are apart because a store can go on listing while its reads or its writes hang.
type outage struct {
	wait patience

	mu       sync.Mutex
	heard    time.Time // the last answer
	failed   time.Time // the last failure
	silent   time.Time // since when attempts have waited in vain
	began    time.Time // the last outage
	cleared  map[string]bool
	refused  map[string]time.Time // until when
	inFlight map[*watchdog]bool   // true for a trial
}

func newOutage(wait patience) *outage {
	return &outage{wait: wait, cleared: map[string]bool{}, refused: map[string]time.Time{}, inFlight: map[*watchdog]bool{}}
}

// onTrial lapses, so that a store that has come back slower than a trial allows is not shut out for good.
func (o *outage) onTrial(op string) bool {
	return !o.began.IsZero() && time.Since(o.began) < 4*o.wait.rest && !o.cleared[op]
}

// admit returns the watchdog of a new attempt, which must be given to leave.
func (o *outage) admit(ctx context.Context, r *request, silence time.Duration) (*watchdog, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	onTrial := o.onTrial(r.op)
	if onTrial && r.attempts > 0 || time.Now().Before(o.refused[r.op]) {
		return nil, errGivenUp
	}
	if onTrial {
		silence = min(silence, o.wait.trial)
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

// answered notes a whole reply or a part of a body. A server's error is no answer, since a proxy gives those for a dead store.
func (o *outage) answered(op string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heard, o.cleared[op] = time.Now(), true
	delete(o.refused, op)
}

// unanswered notes an attempt that failed, or that its caller stopped waiting for.
func (o *outage) unanswered(caller context.Context, op string, w *watchdog) {
	enough := o.wait.outage
	if limit := storage.SpentLimit(caller); limit > 0 {
		enough = min(enough, max(limit/2, o.wait.trial/2))
	} else if caller.Err() != nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	now, waitingSince := time.Now(), w.waitingSince()
	if o.inFlight[w] && o.onTrial(op) {
		o.refused[op] = now.Add(o.wait.rest)
	}
	if o.onTrial(op) {
		return
	}
	if waitingSince.Sub(o.failed) > o.wait.rest { // nobody was asking meanwhile
		o.silent = waitingSince
	}
	o.failed = now
	if min(now.Sub(o.silent), now.Sub(o.heard)) < enough {
		return
	}
	o.began = now
	clear(o.cleared)
	for other := range o.inFlight {
		other.end(errStalled)
	}
}
