package storage

import "hudidoctor/internal/privacy/safe"

// The causes that callers tell apart, with errors.Is.
var (
	ErrNotFound = safe.NewError("does not exist")
	ErrDenied   = safe.NewError("permission denied")
	ErrExists   = safe.NewError("already exists")
	ErrTooLarge = safe.NewError("too large")

	// ErrWithheld is for a file that is listed but whose content was left out of a bundle. It is not ErrNotFound.
	ErrWithheld = safe.NewError("content left out of the bundle")
)

// Error is a failed call on a store.
type Error struct {
	Op   string `privacy:"constant"` // "open" (of the store itself), "stat", "read", "list", "write" or "delete"
	Path string `privacy:"path"`     // relative to the store's root

	// Reason says what went wrong in a few words. It names no path, bucket, host or user.
	Reason safe.Text
	// Hint says what to try, under the same rule. It may be empty.
	Hint safe.Text
	// Err is the cause, for errors.Is. Its text may hold names and secrets and is never shown.
	Err error
}

func (e *Error) Error() string { return e.Reason.Unmasked() }

// SafeText implements safe.Error.
func (e *Error) SafeText() safe.Text { return e.Reason }

func (e *Error) Unwrap() error { return e.Err }
