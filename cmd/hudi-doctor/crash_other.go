//go:build !unix

package main

import "runtime/debug"

// abortOnCrash has a crash end the process with an exception. Go would exit with 2, which here means a mistake in the command line.
func abortOnCrash() { debug.SetTraceback("crash") }
