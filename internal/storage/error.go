package storage

import "errors"

// The causes that callers tell apart, with errors.Is.
var (
	ErrNotFound = errors.New("does not exist")
	ErrDenied   = errors.New("permission denied")
	ErrExists   = errors.New("already exists")
	ErrTooLarge = errors.New("too large")

	// ErrWithheld is for a file that is listed but whose content was left out of a bundle. It is not ErrNotFound.
	ErrWithheld = errors.New("content left out of the bundle")
)

// Error is a failed call on a store.
type Error struct {
	Op   string // "open" (of the store itself), "stat", "read", "list", "write" or "delete"
	Path string // relative to the store's root

	// Reason says what went wrong in a few words. It names no path, bucket, host or user, so a report can carry it.
	Reason string
	// Hint says what to try, under the same rule. It may be empty.
	Hint string
	// Err is the cause, for errors.Is. Its text may hold names and secrets and is never shown.
	Err error
}

func (e *Error) Error() string { return e.Reason }

func (e *Error) Unwrap() error { return e.Err }
