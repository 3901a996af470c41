package logs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/engine/classpath"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// Logs is what an application's logs hold.
type Logs struct {
	Failures []facts.Failure
	Gaps     []facts.EngineGap
	Writer   Writer
}

// AddTo adds the logs to what the application's engine said, if anything. The engine's class path has precedence.
func (l Logs) AddTo(e *facts.Engine) {
	e.Failures, e.Gaps = slices.Concat(e.Failures, l.Failures), slices.Concat(e.Gaps, l.Gaps)
	e.LoggedInstants, e.LoggedPlaces = l.Writer.Instants, l.Writer.Places
	if len(e.HudiJars) == 0 {
		e.HudiJars = classpath.HudiJars(l.Writer.Jars)
		e.HudiVersion = classpath.HudiVersion(e.HudiJars)
	}
}

const (
	maxFiles = 10_000
	// maxLine is how much of a line is read. A JSON line holds a whole trace.
	maxLine = 1 << 20
)

// ReadLogs reads the file at path, or every file below that folder. It fails, with a reason that is safe to print, only
// if none could be read.
func ReadLogs(ctx context.Context, store storage.Store, path string) (Logs, error) {
	var logs Logs
	files, err := FindLogs(ctx, store, path)
	if err != nil {
		return logs, err
	}
	if len(files) > maxFiles {
		reason := safe.Sprintf("only %d of %d log files were read", maxFiles, len(files))
		logs.Gaps, files = append(logs.Gaps, facts.EngineGap{Kind: facts.GapCapped, Reason: reason}), files[:maxFiles]
	}
	var all Set
	var problems []error
	read, sawText := 0, false
	// Batches are merged in order, so the same logs always give the same result.
	for batch := range slices.Chunk(files, 8) {
		scans, errs := make([]*scanner, len(batch)), make([]error, len(batch))
		var group errgroup.Group
		for i, file := range batch {
			group.Go(func() error {
				scans[i] = newScanner()
				errs[i] = readLog(ctx, store, file, scans[i])
				return nil
			})
		}
		_ = group.Wait()
		for i := range batch {
			logs.Writer.merge(scans[i].writer)
			all.merge(&scans[i].found)
			sawText = sawText || scans[i].sawText
			if errs[i] != nil {
				problems = append(problems, errs[i])
			} else {
				read++
			}
		}
	}
	if !sawText && len(problems) == 0 {
		return Logs{}, errEmptyLogs
	}
	logs.Failures = all.List()
	if len(problems) > 0 {
		if read == 0 && len(logs.Failures) == 0 {
			return Logs{}, problems[0]
		}
		reason := safe.Sprintf("%d of the logs could not be read in full: %v", len(problems), problems[0])
		logs.Gaps = append(logs.Gaps, facts.EngineGap{Kind: facts.GapUnread, Reason: reason})
	}
	if gap, ok := all.Gap(); ok {
		logs.Gaps = append(logs.Gaps, gap)
	}
	return logs, nil
}

func readLog(ctx context.Context, store storage.Store, log LogFile, into *scanner) error {
	if log.Err != nil {
		return log.Err
	}
	file, _, err := store.Open(ctx, log.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = scanLog(ctx, file, into)
	var unread *storage.Error
	switch {
	case err == nil, errors.Is(err, errNotText), errors.Is(err, errEventLog):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &unread):
		return unread
	}
	return errDamaged
}

func scanLog(ctx context.Context, file io.Reader, s *scanner) error {
	text, err := LogText(file)
	if err != nil {
		return err
	}
	defer s.finish()
	// Lines are parts of one string for each read, which is several times quicker than a string for each.
	buffer, held, skipping := make([]byte, readSize), 0, false
	for ctx.Err() == nil {
		if held == len(buffer) {
			buffer = slices.Concat(buffer, make([]byte, held))
		}
		n, err := text.Read(buffer[held:])
		held += n
		end := bytes.LastIndexByte(buffer[held-n:held], '\n') + 1
		if end > 0 {
			end += held - n
		}
		cut := end == 0 && held >= maxLine
		if cut || err != nil {
			end = held
		}
		for line := range strings.Lines(string(buffer[:end])) {
			if !skipping {
				s.raw(line)
			}
			skipping = cut
		}
		held = copy(buffer, buffer[end:held])
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
