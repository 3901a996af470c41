package collectors

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// completionTimes looks up archived completion times. A history file that the digest lacks is read when it is first asked
// about, and only its two columns of times. Where it cannot be read, an instant counts as completed when it was requested.
func (ar *archiveReader) completionTimes(ctx context.Context, d *digest.Archive, files []storage.File) func(string) (string, bool) {
	loaders := map[string]func() map[string]string{}
	for _, file := range files {
		if source := d.Done(file.Name); source == nil || source.Damage != "" {
			loaders[file.Name] = sync.OnceValue(func() map[string]string { return ar.readTimes(ctx, file, source != nil) })
		}
	}
	return func(instant string) (string, bool) {
		if completion, ok := d.Commit(instant); ok {
			return completion, true
		}
		mayHold := func(name string) bool {
			oldest, newest, _ := hudi.HistoryRange(name)
			return oldest <= instant && instant <= newest
		}
		unknown := len(files) == 0 || slices.ContainsFunc(ar.lost, mayHold)
		for name, load := range loaders {
			if !mayHold(name) {
				continue
			}
			times := load()
			if completion, ok := times[instant]; ok && (completion == "" || hudi.Digits(completion)) {
				return completion, true
			}
			unknown = unknown || times == nil
		}
		return instant, unknown
	}
}

func (ar *archiveReader) readTimes(ctx context.Context, file storage.File, knownDamaged bool) map[string]string {
	path, times := storage.Join(ar.folder, file.Name), map[string]string{}
	damage, err := ar.readHistory(ctx, path, file.Size, hudi.HistoryTimes, func(row *hudi.HistoryRow) { times[row.Time] = row.Completion })
	err = cmp.Or(err, damage)
	if err == nil {
		return times
	}
	if !knownDamaged {
		ar.fail(path, err)
	}
	return nil
}
