package collectors

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// completionTimes looks up archived completion times. A history file is read when it is first asked about, and only
// its two columns of times. Where it cannot be read, an instant counts as completed when it was requested.
func (ar *archiveReader) completionTimes(ctx context.Context, files []storage.File) func(string) (string, bool) {
	loaders := make([]func() map[string]string, len(files))
	for i, file := range files {
		loaders[i] = sync.OnceValue(func() map[string]string { return ar.readTimes(ctx, file) })
	}
	return func(instant string) (string, bool) {
		mayHold := func(name string) bool {
			oldest, newest, _ := hudi.HistoryRange(name)
			return oldest <= instant && instant <= newest
		}
		unknown := len(files) == 0 || slices.ContainsFunc(ar.lost, mayHold)
		for i, file := range files {
			if !mayHold(file.Name) {
				continue
			}
			times := loaders[i]()
			if completion, ok := times[instant]; ok {
				return completion, true
			}
			unknown = unknown || times == nil
		}
		return instant, unknown
	}
}

func (ar *archiveReader) readTimes(ctx context.Context, file storage.File) map[string]string {
	path, times := storage.Join(ar.folder, file.Name), map[string]string{}
	add := func(row *hudi.HistoryRow) { times[row.Time] = row.Completion }
	var err error
	if file.Size > archiveBytes && !ar.replaying { // a bundle lists the original's size
		err = hudi.ReadHistory(storage.ReaderAt(ctx, ar.Store, path), file.Size, hudi.HistoryTimes, add)
	} else {
		var damage error
		err = ar.withFile(ctx, path, file.Size, func(data []byte) {
			damage = hudi.ReadHistory(bytes.NewReader(data), int64(len(data)), hudi.HistoryTimes, add)
		})
		err = cmp.Or(err, damage)
	}
	if err == nil {
		return times
	}
	if !errors.Is(err, storage.ErrWithheld) {
		ar.problems.add(facts.SourceArchive, path, err)
	}
	return nil
}
