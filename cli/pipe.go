package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// ignoreClosedPipe keeps the program running when the reader of its output exits, as head does, until the function that
// it returns is called. Go would otherwise end it at that write, before the report is saved.
func ignoreClosedPipe() (stop func()) {
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	return func() { signal.Stop(broken) }
}

// unlessPipeClosed drops the error of a write to a closed pipe: the reader has all that it wanted.
func unlessPipeClosed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}
