package s3

import (
	"errors"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"hudidoctor/internal/storage/objectstore"
)

// newRetryer returns the SDK's retryer without its quota, which under steady throttling stops retrying altogether.
func newRetryer(wait objectstore.Timeouts, answered func() bool) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = objectstore.AttemptsWhenThrottled, ratelimit.None
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			reply := replyOf(err)
			return aws.BoolTernary(objectstore.IsThrottled(reply.status) || errors.Is(err, objectstore.ErrBrokenReply) ||
				reply.status == http.StatusConflict && reply.code == "ConditionalRequestConflict")
		}))
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			reply := replyOf(err)
			failure := objectstore.Failure{
				Err: err, Throttled: reply.throttled(), BadCredentials: reply.refusesKeys(), Unreachable: reply.status == 0 && !answered(),
			}
			if attempt >= failure.MaxAttempts() {
				return 0, err
			}
			return wait.Delay(attempt), nil
		})
	})
}
