// Command hudi-doctor says what is wrong with an Apache Hudi table, why, and what to run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"hudidoctor/cli"
	"hudidoctor/internal/process/memory"
)

func main() {
	abortOnCrash()
	memory.Fit()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	err := cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "hudi-doctor:", err)
	if coded, ok := errors.AsType[interface {
		error
		ExitCode() int
	}](err); ok {
		os.Exit(coded.ExitCode())
	}
	os.Exit(1)
}
