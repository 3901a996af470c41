package s3

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"hudidoctor/internal/privacy/safe"
)

var errNoCredentials = safe.NewError("no credentials")

// credentials are those of the SDK's chain. The SDK renews the ones whose end it knows, but reads the keys in a file
// only once. So the chain is loaded anew when it has failed, or when the store refuses what it gave.
type credentials struct {
	load func(context.Context) (aws.Config, error)
	// pause is the least time between two loads. A search that fails can take seconds, so its failure lasts as long.
	pause time.Duration

	mu                   sync.Mutex
	chain                aws.CredentialsProvider
	failure              error
	failedAt, reloadedAt time.Time
}

// Retrieve implements aws.CredentialsProvider. A failure is errNoCredentials.
func (c *credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	c.mu.Lock()
	if c.failure != nil && time.Since(c.failedAt) >= c.pause {
		c.reload(ctx)
	}
	chain, failure := c.chain, c.failure
	c.mu.Unlock()
	if failure != nil {
		return aws.Credentials{}, failure
	}
	keys, err := chain.Retrieve(ctx)
	if err != nil && ctx.Err() == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.failure, c.failedAt = errors.Join(errNoCredentials, err), time.Now()
		return aws.Credentials{}, c.failure
	}
	// An environment file with CRLF leaves a CR on each value.
	for _, key := range [...]*string{&keys.AccessKeyID, &keys.SecretAccessKey, &keys.SessionToken} {
		*key = strings.TrimSpace(*key)
	}
	return keys, err
}

// renew reports whether there are other keys to try than the refused ones.
func (c *credentials) renew(ctx context.Context, refused aws.Credentials) bool {
	c.mu.Lock()
	if time.Since(c.reloadedAt) >= c.pause {
		c.reload(ctx)
	}
	c.mu.Unlock()
	keys, err := c.Retrieve(ctx)
	return err == nil && keys != refused
}

// reload keeps the old chain if no new one loads, as when a file is being rewritten.
func (c *credentials) reload(ctx context.Context) {
	if loaded, err := c.load(ctx); err == nil {
		c.chain = loaded.Credentials
	}
	c.failure, c.reloadedAt = nil, time.Now()
}
