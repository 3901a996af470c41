package collectors

import (
	"context"
	"errors"
	"strings"

	"hudidoctor/internal/collectors/inspect"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

var (
	errTracedInBundle = safe.NewError("a bundle does not hold its content")
	errNoDataFiles    = safe.NewError("--no-data-files forbids opening it")
	errTracedBudget   = safe.NewError("it is larger than what a report opens")
	errTracedFooter   = safe.NewError("its footer is sound, and the rest is more than a report opens")
)

// setState takes the result of opening a file. One that could not be read is no problem of the report's.
func setState(file *facts.TracedFile, err error) {
	damage, damaged := errors.AsType[*inspect.Damage](err)
	unread, stored := errors.AsType[*storage.Error](err)
	switch {
	case err == nil:
		file.State = facts.FileSound
	case damaged:
		file.State, file.How = facts.FileDamaged, damage.How
	case stored:
		file.State, file.How = facts.FileNotRead, unread.Reason
	default:
		file.State, file.How = facts.FileNotRead, safe.ErrorText(err)
	}
}

// spend takes bytes from the budget, if it has them.
func (t *tracer) spend(size int64) bool {
	if size > t.bytesLeft {
		return false
	}
	t.bytesLeft -= size
	return true
}

func (t *tracer) readWhole(ctx context.Context, path string, size int64) ([]byte, error) {
	switch {
	case t.replaying:
		return nil, errTracedInBundle
	case size > maxHeldBytes || !t.spend(size):
		return nil, errTracedBudget
	}
	return storage.ReadFile(ctx, t.Store, path, maxHeldBytes)
}

// openData is the one place where a trace leads to the opening of a base or a log file.
func (t *tracer) openData(ctx context.Context, file *facts.TracedFile, side *tableSide) error {
	if t.Settings.NoDataFiles && !file.Metadata {
		return errNoDataFiles
	}
	if !strings.HasPrefix(hudi.FileName(file.Path), ".") { // from table version 10, a log too is Parquet
		return t.openByRanges(ctx, file)
	}
	data, err := t.readWhole(ctx, file.Path, file.Size)
	if err != nil {
		return err
	}
	committed := func(instant string) bool { return side.view.Completed(instant) || instant < side.view.Start() }
	first, err := inspect.Log(data, committed)
	if file.WrittenBy == "" && first != "" && (side.action(first, hudi.ActionCommit) != nil || !file.Metadata && t.committed(first)) {
		file.WrittenBy, file.Committed = first, committed(first)
	}
	return err
}

func (t *tracer) openByRanges(ctx context.Context, file *facts.TracedFile) error {
	if t.replaying {
		return errTracedInBundle
	}
	whole := t.spend(file.Size)
	err := inspect.Base(file.Path, storage.ReaderAt(ctx, t.Store, file.Path), file.Size, whole)
	if err == nil && !whole {
		return errTracedFooter
	}
	return err
}

func (t *tracer) openMeta(ctx context.Context, file *facts.TracedFile, instant hudi.InstantName) error {
	if strings.HasSuffix(file.Path, ".parquet") {
		return t.openByRanges(ctx, file)
	}
	data, err := t.readWhole(ctx, file.Path, file.Size)
	switch {
	case err != nil:
	case file.Role == facts.FileProperties:
		err = inspect.Properties(data)
	case instant.Time != "":
		err = inspect.Instant(instant, data)
	default:
		_, err = inspect.Log(data, func(string) bool { return true })
	}
	return err
}
