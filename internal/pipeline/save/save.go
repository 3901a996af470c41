// Package save puts a masked report and its attachments in a folder, and removes the oldest reports there.
package save

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"hudidoctor/internal/hudi/locate"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/render"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// Saved says what Report did.
type Saved struct {
	Name     string   // of the files, without their extensions: the report's own, or with a tag if another report has that
	Paths    []string // the full path or URL of each file, the JSON's first
	Warnings []string
}

// Report saves a report in out, or if that is empty, where its plan says. sinks.Save documents the rules.
func Report(ctx context.Context, opener *drivers.Opener, r policy.Report, out string) (Saved, error) {
	s := saver{report: r, opener: opener, started: time.Now()}
	if plan := r.Plan(); plan != nil {
		s.Plan = *plan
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
		err = s.failure(err)
	}
	return saved, err
}

var errInTable = errors.New("that folder is inside the table or another one, of which only the report folder is ever written")

// Intrudes reports whether saving at a place would change the plan's table, or another, outside its report folder.
func Intrudes(ctx context.Context, opener *drivers.Opener, plan *delivery.Plan, at storage.Location) bool {
	switch {
	case plan.Folder != nil && at.Within(*plan.Folder):
		return false
	case plan.Folder != nil && at.Within(plan.Table):
		return true
	}
	return locate.InTable(ctx, opener, at)
}

type saver struct {
	delivery.Plan
	Saved
	opener  *drivers.Opener
	report  policy.Report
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
		const warning = "The table's report folder cannot be written (%v), so the report goes to the current folder."
		s.Warnings = append(s.Warnings, fmt.Sprintf(warning, errors.Unwrap(err)))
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
	if Intrudes(ctx, s.opener, &s.Plan, at) {
		return s.failure(errInTable)
	}
	folder, err := s.open(ctx, at)
	if err != nil {
		return s.failure(err)
	}
	name, err := s.claim(ctx, folder)
	if err != nil {
		return s.failure(err)
	}
	named := s.report.Named(name)
	paths := []string{at.Join(name + ".html").String()}
	var warnings []string
	for _, file := range s.Attachments {
		path, err := folder.Put(attaching, name+file.Suffix, func(w io.Writer) error { return file.Write(attaching, w) })
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("The %s could not be saved: %v.", file.What, err))
			continue
		}
		paths = append(paths, path)
		if file.Warning != "" {
			warnings = append(warnings, file.Warning)
		}
	}
	path, err := folder.Put(ctx, name+".json", func(w io.Writer) error { return render.JSON(w, named.Data()) })
	if err != nil {
		s.Paths = append(s.Paths, paths...)
		return s.failure(err)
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

// open gives files on disk the table's permissions. The umask decides only where there are none to copy: for a report that
// has no table, and in a folder that was named for the reports of a remote table.
func (s *saver) open(ctx context.Context, at storage.Location) (storage.Destination, error) {
	if s.Settings == nil || !s.Table.IsLocal() && s.Out != nil {
		return s.opener.Destination(ctx, at)
	}
	return s.opener.DestinationFor(ctx, at, s.Table)
}

// How long saving in one place may go on past the timeout. The attachments end first, so that the report itself has time left.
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
