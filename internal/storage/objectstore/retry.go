package objectstore

import (
	"errors"
	"math/rand/v2"
	"time"
)

// Timeouts is how long a client waits for things.
type Timeouts struct {
	Connect time.Duration // for a connection
	Silence time.Duration // for the next byte, on a request's first attempt
	Backoff time.Duration // before the first retry
	Reload  time.Duration // between two loads of the credentials
	Outage  time.Duration // for any answer from a bucket, while its requests fail
	Trial   time.Duration // for the next byte, once an outage has begun
	Rest    time.Duration // between two such trials
}

// DefaultTimeouts are those of every driver.
var DefaultTimeouts = Timeouts{
	Connect: 3 * time.Second, Silence: 10 * time.Second, Backoff: 100 * time.Millisecond, Reload: 10 * time.Second,
	Outage: 25 * time.Second, Trial: 2 * time.Second, Rest: 15 * time.Second,
}

// Delay returns how long to wait after a failed attempt. The first attempt is 1.
func (t Timeouts) Delay(attempt int) time.Duration {
	longest := min(t.Backoff<<(attempt-1), 64*t.Backoff)
	return longest/2 + rand.N(longest/2)
}

// Attempts at one request, by what went wrong with the last.
const (
	AttemptsWhenThrottled   = 10 // about 20 s of waiting
	AttemptsWhenFailing     = 5
	AttemptsWhenStalled     = 3
	AttemptsWhenUnreachable = 2 // if the endpoint has never answered, it is most likely mistyped
)

// Failure is a failed attempt that may be worth repeating, as its driver reads it.
type Failure struct {
	Err            error
	Throttled      bool
	BadCredentials bool // repeating it helps only with other credentials, which is up to the driver
	Unreachable    bool // there was no reply, and the endpoint has never answered
}

// MaxAttempts returns how many attempts the request may have in all.
func (f Failure) MaxAttempts() int {
	switch {
	case errors.Is(f.Err, ErrGivenUp):
		return 1
	case f.Throttled:
		return AttemptsWhenThrottled
	case f.BadCredentials:
		return 1
	case f.Unreachable:
		return AttemptsWhenUnreachable
	case errors.Is(f.Err, ErrStalled):
		return AttemptsWhenStalled
	}
	return AttemptsWhenFailing
}
