package storage

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"
)

// ErrStuck is for work that went on long after its context had ended.
var ErrStuck = &Error{Op: "read", Reason: "the file system stopped answering", Hint: "check the mount that it is on"}

// stuckAfter is far more than any work takes to notice that its context has ended.
const stuckAfter = 5 * time.Second

// UnlessStuck returns what work does, or ErrStuck. A context cannot interrupt a call on a hung network mount, so
// work is then left running, and the caller must not touch what it uses. A panic in work is raised again in the caller.
func UnlessStuck[T any](ctx context.Context, work func() (T, error)) (T, error) {
	if _, limited := ctx.Deadline(); !limited {
		return work()
	}
	var result, none T
	var err error
	done := make(chan any, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
			}
			close(done)
		}()
		result, err = work()
	}()
	var cause any
	select {
	case cause = <-done:
	case <-ctx.Done():
		select {
		case cause = <-done:
		case <-time.After(stuckAfter):
			return none, ErrStuck
		}
	}
	if cause != nil {
		panic(cause)
	}
	return result, err
}
