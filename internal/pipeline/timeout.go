package pipeline

import (
	"context"
	"time"

	"hudidoctor/internal/storage"
)

// overtime is how long a short step may go on past the timeout, if the report would be useless without it.
const overtime = time.Second

func (r *run) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return storage.WithLimit(ctx, r.started, r.settings.Timeout)
}

func (r *run) withOvertime(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.settings.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return storage.WithLimit(ctx, time.Now(), r.timeLeft()+overtime)
}

func (r *run) timeLeft() time.Duration { return max(r.settings.Timeout-time.Since(r.started), 0) }
