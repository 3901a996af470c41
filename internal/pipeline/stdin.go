package pipeline

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
)

// readStdin copies the standard input to a private file, if the logs or the event log are to come from it, since their
// readers look at a file's start before they read it. The run removes the file.
func (r *run) readStdin(ctx context.Context) error {
	s := r.settings
	place := &s.Logs
	switch {
	case s.Logs != settings.Stdin && s.EventLog != settings.Stdin || !s.EngineInfo:
		return nil
	case r.inputs.Stdin == nil:
		return settings.Errorf("only report reads logs from stdin: name a file")
	case s.Logs == s.EventLog || r.inputs.PropsFile == settings.Stdin:
		return settings.Errorf("only one of --props, --logs and --event-log can be -, which is stdin")
	case s.EventLog == settings.Stdin:
		place = &s.EventLog
	case s.ZipLogs:
		return settings.Errorf("--zip-logs saves files: name one with --logs, not stdin")
	}
	var err error
	if r.scratch, err = os.MkdirTemp("", "hudi-doctor-"); err == nil {
		*place = filepath.Join(r.scratch, "stdin")
		reading, stop := r.withTimeout(ctx)
		defer stop()
		path := *place
		_, err = storage.UnlessStuck(reading, func() (int64, error) { return copyTo(path, r.inputs.Stdin) })
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("cannot read stdin: %w", err)
	}
	return ctx.Err()
}

func copyTo(path string, from io.Reader) (int64, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(file, from)
}
