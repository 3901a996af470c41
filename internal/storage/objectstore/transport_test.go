package objectstore

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"
)

func TestLimiterHalvesOncePerBurstAndRecovers(t *testing.T) {
	l := newLimiter(8)
	burst := func(throttled bool) int {
		var slots []slot
		for range int(l.limit) {
			s, err := l.acquire(t.Context())
			must(t, err)
			slots = append(slots, s)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := l.acquire(ctx); err == nil {
			t.Fatal("got a slot beyond the limit")
		}
		for _, s := range slots {
			l.release(s, throttled)
		}
		return len(slots)
	}
	var got []int
	for i := range 15 {
		got = append(got, burst(i < 4))
	}
	if want := []int{8, 4, 2, 1, 1, 2, 2, 3, 4, 5, 6, 7, 7, 8, 8}; !slices.Equal(got, want) {
		t.Errorf("bursts of %v, want %v", got, want)
	}
}

func TestFailuresAmongAnswersAreNotAnOutage(t *testing.T) {
	o := newOutage(Timeouts{Outage: time.Minute, Trial: time.Second, Rest: time.Hour})
	fail := func() error {
		w, err := o.admit(t.Context(), &Request{Op: "read"}, time.Hour)
		if err == nil {
			w.since.Store(new(time.Now().Add(-2 * time.Minute)))
			o.unanswered(t.Context(), "read", w)
			o.leave(w)
		}
		return err
	}
	o.answered("list")
	must(t, errors.Join(fail(), fail(), fail()))
	o.lastAnswer = time.Now().Add(-2 * time.Minute)
	must(t, errors.Join(fail(), fail())) // the second is the trial
	if err := fail(); !errors.Is(err, ErrGivenUp) {
		t.Errorf("after two silent minutes: %v", err)
	}
}

type answering int

func (status answering) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(status), Body: http.NoBody}, nil
}

func TestThrottledReplyLowersTheCap(t *testing.T) {
	for status, want := range map[int]float64{200: 8, 500: 8, 429: 4, 503: 4} {
		transport := NewTransport(answering(status), 8, DefaultTimeouts)
		reply, err := transport.Do(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1/", nil))
		must(t, err)
		must(t, reply.Body.Close())
		if got := transport.slots.limit; got != want {
			t.Errorf("after status %d the cap is %v, want %v", status, got, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
