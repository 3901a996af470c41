package objectstore

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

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
	w.timer = time.AfterFunc(period, func() { w.end(ErrStalled) })
	return w
}

func (w *watchdog) restart() {
	w.since.Store(new(time.Now()))
	w.timer.Reset(w.period)
}

func (w *watchdog) pause() { w.timer.Stop() }

func (w *watchdog) waitingSince() time.Time { return *w.since.Load() }

// explain replaces the cancellation that the watchdog caused by ErrStalled.
func (w *watchdog) explain(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && errors.Is(context.Cause(w.ctx), ErrStalled) {
		return ErrStalled
	}
	return err
}
