package save

import (
	"context"
	"errors"

	"hudidoctor/internal/storage"
)

// Error is a failure to save a report.
type Error struct {
	Cause  error
	Advice string // for a user of the command line; it may be empty
}

// Reason is the message without the advice.
func (e *Error) Reason() string { return "cannot save the report: " + e.Cause.Error() }

func (e *Error) Error() string {
	if e.Advice == "" {
		return e.Reason()
	}
	return e.Reason() + "; " + e.Advice
}

func (e *Error) Unwrap() error { return e.Cause }

func (s *saver) failure(cause error) error {
	failure, fromStorage := errors.AsType[*storage.Error](cause)
	switch {
	case errors.Is(cause, context.Canceled):
		return &Error{Cause: cause}
	case errors.Is(cause, context.DeadlineExceeded):
		return &Error{cause, "allow more time with --timeout, or name another place with --out"}
	case fromStorage && failure.Hint != "":
		return &Error{cause, failure.Hint.Unmasked()}
	case s.OptIn:
		return &Error{cause, "name another place with --out"}
	}
	return &Error{cause, "name another place with --out, or use --no-save"}
}
