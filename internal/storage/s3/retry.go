package s3

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// Attempts at one request, by what went wrong with the last.
const (
	attemptsWhenThrottled   = 10 // about 20 s of waiting
	attemptsWhenFailing     = 5
	attemptsWhenStalled     = 3
	attemptsWhenUnreachable = 2 // if the endpoint has never answered, it is most likely mistyped
)

// newRetryer returns the SDK's retryer without its quota, which under steady throttling stops retrying altogether.
func newRetryer(backoff time.Duration, answered func() bool) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = attemptsWhenThrottled, ratelimit.None
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			reply := replyOf(err)
			return aws.BoolTernary(isThrottled(reply.status) || errors.Is(err, errBrokenReply) ||
				reply.status == http.StatusConflict && reply.code == "ConditionalRequestConflict")
		}))
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			if attempt >= attemptsFor(err, answered()) {
				return 0, err
			}
			longest := min(backoff<<(attempt-1), 64*backoff)
			return longest/2 + rand.N(longest/2), nil
		})
	})
}

func attemptsFor(err error, answered bool) int {
	reply := replyOf(err)
	switch {
	case errors.Is(err, errGivenUp):
		return 1
	case reply.throttled():
		return attemptsWhenThrottled
	case reply.refusesKeys():
		return 1 // Client.do tries again if there are other keys.
	case reply.status == 0 && !answered:
		return attemptsWhenUnreachable
	case errors.Is(err, errStalled):
		return attemptsWhenStalled
	}
	return attemptsWhenFailing
}
