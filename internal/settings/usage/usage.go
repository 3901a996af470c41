// Package usage marks an error as a mistake in how the program was called. It is apart from package settings, which
// imports the stores' drivers, so that checks can refuse an id or a threshold without depending on a store's SDK.
package usage

import "fmt"

// Error is a mistake in how the program was called.
type Error struct{ error }

// Errorf returns an Error.
func Errorf(format string, args ...any) error { return &Error{fmt.Errorf(format, args...)} }
