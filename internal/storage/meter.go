package storage

import "context"

type meterKey struct{}

// WithMeter returns a context under which a remote store calls count with the bytes that it is about to receive, or
// else has just received. Calls come from several goroutines.
func WithMeter(ctx context.Context, count func(bytes int64)) context.Context {
	return context.WithValue(ctx, meterKey{}, count)
}

// Meter returns the function of WithMeter, or one that does nothing.
func Meter(ctx context.Context) func(bytes int64) {
	if count, ok := ctx.Value(meterKey{}).(func(int64)); ok {
		return count
	}
	return func(int64) {}
}
