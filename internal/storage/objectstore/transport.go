package objectstore

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"hudidoctor/internal/storage"
)

// Doer sends one HTTP request, as http.Client does.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// Transport is a Doer for each attempt of a request: it takes a slot for it, counts it, and ends it if it stalls.
type Transport struct {
	Next Doer

	slots    *limiter
	wait     Timeouts
	answered atomic.Bool
	outages  sync.Map // by bucket
}

// NewTransport returns a Transport that has at most concurrency requests in flight. next must have no timeout for a whole
// request, since a download may take any time while it moves.
func NewTransport(next Doer, concurrency int, wait Timeouts) *Transport {
	return &Transport{Next: next, slots: newLimiter(concurrency), wait: wait}
}

// Answered reports whether the endpoint has been reached at least once.
func (t *Transport) Answered() bool { return t.answered.Load() }

func (t *Transport) outageOf(bucket string) *outage {
	o, ok := t.outages.Load(bucket)
	if !ok {
		o, _ = t.outages.LoadOrStore(bucket, newOutage(t.wait))
	}
	return o.(*outage)
}

// Do implements Doer.
func (t *Transport) Do(req *http.Request) (*http.Response, error) {
	r, ok := req.Context().Value(requestKey{}).(*Request)
	if !ok { // An SDK's own request, such as S3's CreateSession.
		r = &Request{}
	}
	slot, err := t.slots.acquire(req.Context())
	if err != nil {
		return nil, err
	}
	// Each stall doubles the wait, in case the store is only slow, as it is when it lists past many delete markers.
	caller, outage := req.Context(), t.outageOf(r.Bucket)
	w, err := outage.admit(caller, r, t.wait.Silence<<r.stalls)
	if err != nil {
		t.slots.release(slot, false)
		return nil, err
	}
	r.Attempts++
	if r.counter != nil {
		r.counter.Add(1)
	}
	req = req.WithContext(w.ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &upload{req.Body, w}
	}

	resp, err := t.Next.Do(req)
	w.pause()
	if err != nil {
		err = w.explain(err)
		if errors.Is(err, ErrStalled) {
			r.stalls++
		}
		outage.unanswered(caller, r.Op, w)
		outage.leave(w)
		t.slots.release(slot, false)
		return nil, err
	}
	t.answered.Store(true)
	throttled := IsThrottled(resp.StatusCode)
	body := &download{
		ReadCloser: resp.Body, watchdog: w, release: sync.OnceFunc(func() { t.slots.release(slot, throttled) }),
		caller: caller, op: r.Op, outage: outage, serverError: throttled || resp.StatusCode >= http.StatusInternalServerError,
	}
	if count := storage.Meter(caller); resp.ContentLength < 0 {
		body.count = count
	} else if req.Method == http.MethodGet {
		count(resp.ContentLength)
	}
	if body.serverError {
		outage.unanswered(caller, r.Op, w)
	} else if resp.ContentLength == 0 || req.Method == http.MethodHead {
		outage.answered(r.Op)
	}
	if r.streamed {
		body.readAhead(resp.ContentLength)
		body.release() // A caller with an open stream can make other calls, even under a cap of one.
	}
	resp.Body = body
	return resp, nil
}

// IsThrottled reports whether an HTTP status asks for fewer requests.
func IsThrottled(status int) bool {
	return status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests
}

// upload is a request's body. That it is being read shows that the request is moving.
type upload struct {
	io.ReadCloser
	*watchdog
}

func (u *upload) Read(p []byte) (int, error) {
	u.restart()
	return u.ReadCloser.Read(p)
}

// download is a reply's body. Only time spent waiting in Read counts as silence, so its reader may be slow.
type download struct {
	io.ReadCloser
	*watchdog
	release func()

	caller      context.Context
	op          string
	outage      *outage
	serverError bool              // the status is 429 or 5xx
	count       func(bytes int64) // nil if the size was known beforehand

	ahead  []byte
	failed error // while reading ahead
}

// maxAhead covers most files of a timeline.
const maxAhead = 1 << 20

// readAhead takes in a small body while its request still has its slot.
func (d *download) readAhead(size int64) {
	if size <= 0 || size > maxAhead {
		return
	}
	ahead := make([]byte, size)
	n, err := io.ReadFull(d, ahead)
	d.ahead, d.failed = ahead[:n], err
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.ahead) > 0 {
		n := copy(p, d.ahead)
		d.ahead = d.ahead[n:]
		return n, nil
	} else if d.failed != nil {
		return 0, d.failed
	}
	d.restart()
	n, err := d.ReadCloser.Read(p)
	d.pause()
	if d.count != nil {
		d.count(int64(n))
	}
	switch {
	case d.serverError:
	case n > 0 || errors.Is(err, io.EOF):
		d.outage.answered(d.op)
	case err != nil:
		d.outage.unanswered(d.caller, d.op, d.watchdog)
	}
	if err != nil {
		d.release()
	}
	return n, d.explain(err)
}

func (d *download) Close() error {
	err := d.ReadCloser.Close()
	d.release()
	d.outage.leave(d.watchdog)
	return err
}
