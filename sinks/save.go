package sinks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"hudidoctor/internal/inside"
	"hudidoctor/internal/origin"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/masking"
)

// Saved says what Save did.
type Saved struct {
	Name     string   // of the files, without their extensions: the report's own, or with a tag if another report has that
	Paths    []string // the full path or URL of each file, the JSON's first
	Warnings []string
}

// Save stores a report as JSON and HTML, with its bundle if it has one. Each file appears whole or not at all.
//
// out is a folder or an S3 URL. If it is empty, the files go where the report's settings say: by default to the table's
// report folder, or to the current folder if that cannot be written or the table has none. Any other place inside
// a table is refused. No other report is replaced, and on disk only those who can read the table can read the files.
// A report that masking.Load read has no settings, no bundle and no table.
//
// With the timeout setting, saving gets what the report left of it and three seconds more, in each place that it tries.
func Save(ctx context.Context, r masking.Report, out string) (Saved, error) {
	if r.Data() == nil {
		return Saved{}, errNoReport
	}
	s := saver{report: r, started: time.Now(), Origin: origin.Origin{Opener: drivers.New(storage.Options{})}}
	if from := r.Origin(inside.Only{}); from != nil {
		s.Origin = *from
	}
	if out != "" {
		location, err := drivers.Parse(out)
		if err != nil {
			return Saved{}, err
		}
		s.Out = &location
	}
	limited, stop := s.limit(ctx, savingTime)
	defer stop()
	saved, err := storage.UnlessStuck(limited, func() (Saved, error) {
		err := s.save(ctx)
		return s.Saved, err
	})
	if errors.Is(err, storage.ErrStuck) {
		err = saveError(err)
	}
	return saved, err
}

var errInTable = errors.New("that folder is inside the table or another one, of which only the report folder is ever written")

type saver struct {
	origin.Origin
	Saved
	report  masking.Report
	started time.Time
}

func (s *saver) save(ctx context.Context) error {
	if s.Out != nil {
		return s.saveIn(ctx, *s.Out)
	}
	if s.Folder == nil {
		s.Warnings = append(s.Warnings, "There is no table folder to save the report in, so it is in the current folder.")
	} else {
		err := s.saveIn(ctx, *s.Folder)
		if err == nil || ctx.Err() != nil {
			return err
		}
		s.Warnings = append(s.Warnings, fmt.Sprintf("The table's report folder cannot be written (%v), so the report goes to the current folder.", errors.Unwrap(err)))
	}
	here, err := drivers.Parse(".")
	if err != nil {
		return err
	}
	return s.saveIn(ctx, here)
}

// saveIn writes the JSON last, so that whoever finds it finds the files that belong to it. An attachment that fails
// does not take the report with it.
func (s *saver) saveIn(ctx context.Context, at storage.Location) error {
	attaching, stopAttaching := s.limit(ctx, attachmentTime)
	defer stopAttaching()
	ctx, stop := s.limit(ctx, savingTime)
	defer stop()
	if s.Intrudes(ctx, at) {
		return saveError(errInTable)
	}
	folder, err := s.open(ctx, at)
	if err != nil {
		return saveError(err)
	}
	name, err := s.claim(ctx, folder)
	if err != nil {
		return saveError(err)
	}
	named := s.report.Named(inside.Only{}, name)
	paths := []string{at.Join(name + ".html").String()}
	var warnings []string
	for _, file := range s.Attachments {
		path, err := folder.Put(attaching, name+file.Suffix, func(w io.Writer) error { return file.Write(attaching, w) })
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("The %s could not be saved: %v.", file.What, err))
		} else if paths = append(paths, path); file.Warning != "" {
			warnings = append(warnings, file.Warning)
		}
	}
	path, err := folder.Put(ctx, name+".json", func(w io.Writer) error { return Render(w, named, JSON) })
	if err != nil {
		s.Paths = append(s.Paths, paths...)
		return saveError(err)
	}
	s.Name, s.Paths, s.Warnings = name, slices.Concat([]string{path}, paths, s.Paths), slices.Concat(s.Warnings, s.Omissions, warnings)
	if s.Folder != nil && at == *s.Folder {
		p := pruner{folder: folder, latest: named.Data(), shared: !at.Within(s.Table)}
		if err := p.prune(ctx, s.Settings); err != nil && s.Settings.Keep > 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("Older reports could not be removed: %v.", err))
		}
	}
	return nil
}

// open leaves it to the umask only where there are no readers to go by: for a report that has no table, and in a folder
// that was named for the reports of one in S3.
func (s *saver) open(ctx context.Context, at storage.Location) (storage.Destination, error) {
	if s.Settings == nil || !s.Table.IsLocal() && s.Out != nil {
		return s.Opener.Destination(ctx, at)
	}
	return s.Opener.DestinationFor(ctx, at, s.Table)
}

// What saving in one place gets past the timeout. The attachments end first, so that the report itself has time left.
const (
	attachmentTime = 1500 * time.Millisecond
	savingTime     = 3 * time.Second
)

func (s *saver) limit(ctx context.Context, overtime time.Duration) (context.Context, context.CancelFunc) {
	if s.TimeLeft == nil {
		return context.WithCancel(ctx)
	}
	return storage.WithLimit(ctx, time.Now(), max(*s.TimeLeft-time.Since(s.started), 0)+overtime)
}

func saveError(err error) error {
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("cannot save the report: %w; allow more time with --timeout, or name another place with --out", err)
	}
	if failure, ok := errors.AsType[*storage.Error](err); ok && failure.Hint != "" {
		return fmt.Errorf("cannot save the report: %w; %s", err, failure.Hint.Unmasked())
	}
	return fmt.Errorf("cannot save the report: %w; name another place with --out, or use --no-save", err)
}
