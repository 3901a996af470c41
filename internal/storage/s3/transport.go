package s3

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// errStalled ends an attempt during which nothing has moved for too long.
var errStalled = safe.NewError("no data for too long")

// transport sends each attempt of a request: it takes a slot for it, counts it, and ends it if it stalls.
type transport struct {
	next     aws.HTTPClient
	slots    *limiter
	wait     patience
	answered atomic.Bool // the endpoint has been reached at least once
	outages  sync.Map    // by bucket
}

func (t *transport) outageOf(bucket string) *outage {
	o, ok := t.outages.Load(bucket)
	if !ok {
		o, _ = t.outages.LoadOrStore(bucket, newOutage(t.wait))
	}
	return o.(*outage)
}

func (t *transport) Do(req *http.Request) (*http.Response, error) {
	r, ok := req.Context().Value(requestKey{}).(*request)
	if !ok { // The SDK's own, such as CreateSession for a directory bucket.
		r = &request{}
	}
	slot, err := t.slots.acquire(req.Context())
	if err != nil {
		return nil, err
	}
	// Each stall doubles the wait, in case the store is only slow, as it is when it lists past many delete markers.
	caller, outage := req.Context(), t.outageOf(r.bucket)
	w, err := outage.admit(caller, r, t.wait.silence<<r.stalls)
	if err != nil {
		t.slots.release(slot, false)
		return nil, err
	}
	r.attempts++
	if r.attempted != nil {
		r.attempted.Add(1)
	}
	req = req.WithContext(w.ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &upload{req.Body, w}
	}

	resp, err := t.next.Do(req)
	w.pause()
	if err != nil {
		err = w.explain(err)
		if errors.Is(err, errStalled) {
			r.stalls++
		}
		outage.unanswered(caller, r.op, w)
		outage.leave(w)
		t.slots.release(slot, false)
		return nil, err
	}
	t.answered.Store(true)
	throttled := isThrottled(resp.StatusCode)
	body := &download{
		ReadCloser: resp.Body, watchdog: w, release: sync.OnceFunc(func() { t.slots.release(slot, throttled) }),
		caller: caller, op: r.op, outage: outage, refusal: throttled || resp.StatusCode >= http.StatusInternalServerError,
	}
	if count := storage.Meter(caller); resp.ContentLength < 0 {
		body.count = count
	} else if req.Method == http.MethodGet {
		count(resp.ContentLength)
	}
	if body.refusal {
		outage.unanswered(caller, r.op, w)
	} else if resp.ContentLength == 0 || req.Method == http.MethodHead {
		outage.answered(r.op)
	}
	if r.streamed {
		body.readAhead(resp.ContentLength)
		body.release() // A caller with an open stream can make other calls, even under a cap of one.
	}
	resp.Body = body
	return resp, nil
}

func isThrottled(status int) bool {
	return status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests
}

// watchdog cancels a context when it has been left running for a whole period.
type watchdog struct {
	ctx    context.Context
	end    context.CancelCauseFunc
	timer  *time.Timer
	period time.Duration
	since  atomic.Pointer[time.Time] // it was last started
}

func watch(ctx context.Context, period time.Duration) *watchdog {
	w := &watchdog{period: period}
	w.ctx, w.end = context.WithCancelCause(ctx)
	w.since.Store(new(time.Now()))
	w.timer = time.AfterFunc(period, func() { w.end(errStalled) })
	return w
}

func (w *watchdog) restart() {
	w.since.Store(new(time.Now()))
	w.timer.Reset(w.period)
}

func (w *watchdog) pause() { w.timer.Stop() }

func (w *watchdog) waitingSince() time.Time { return *w.since.Load() }

// explain replaces the cancellation that the watchdog caused by errStalled.
func (w *watchdog) explain(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && errors.Is(context.Cause(w.ctx), errStalled) {
		return errStalled
	}
	return err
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

	caller  context.Context
	op      string
	outage  *outage
	refusal bool              // it is a server's error
	count   func(bytes int64) // nil if the size was known beforehand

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
	case d.refusal:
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
