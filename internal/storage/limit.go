package storage

import (
	"context"
	"errors"
	"time"

	"hudidoctor/internal/privacy/safe"
)

// WithLimit returns a context that ends when limit has passed since start. A limit of zero is none.
//
// Unlike a plain deadline it lets a driver tell a store that was silent for most of the time from one that was busy.
func WithLimit(ctx context.Context, start time.Time, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, start.Add(limit), &limitError{limit})
}

// SpentLimit returns the limit of WithLimit if that is what ended ctx, and otherwise zero.
func SpentLimit(ctx context.Context) time.Duration {
	if spent, ok := errors.AsType[*limitError](context.Cause(ctx)); ok {
		return spent.limit
	}
	return 0
}

type limitError struct{ limit time.Duration }

func (*limitError) Error() string { return context.DeadlineExceeded.Error() }

func (*limitError) SafeText() safe.Text { return safe.ErrorText(context.DeadlineExceeded) }

func (*limitError) Unwrap() error { return context.DeadlineExceeded }
