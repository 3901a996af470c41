// Package filesindex reads the "files" partition of the metadata table as a listing of the data table.
//
// Its one file group has a record for each partition, which maps file names to sizes, and one under
// "__all_partitions__", which maps the partitions' paths. HoodieMetadataPayload defines the records and
// BaseTableMetadata how they are used. Errors never quote a name.
package filesindex

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/format/hfile"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	partitionsKey    = "__all_partitions__"
	unpartitionedKey = "."
)

var (
	// ErrCorrupt is for a log with damage that may hide committed entries. It comes before any visit.
	ErrCorrupt = safe.NewError("a log of the files index has a corrupt block that may hold committed entries")
	// ErrNativeLog is for the logs of table version 10, which are not in Hudi's log format.
	ErrNativeLog = safe.NewError("the files index has native logs (table version 10), which are not supported")
)

// Slice is the latest file slice of the index, as paths in the store.
type Slice struct {
	Base string   // "" if there is none
	Logs []string // oldest first
}

// Read calls visit for each partition, one at a time, with the files that the index holds for it, if any. Log blocks
// count only if valid accepts their instant.
//
// As in Hudi, the partitions are those in the list of partitions, and a record for any other is ignored. The exception
// is "", since readers of an unpartitioned table ask for it without looking at the list.
//
// The files have no ModTime and no promised order. Their slice is reused after the call and their names share one
// allocation, so copy what you keep. After an error, what was visited is only part of the table.
func Read(ctx context.Context, store storage.Store, slice Slice, valid func(instant string) bool,
	visit func(partition string, files []storage.File) error,
) error {
	var (
		logs []logFile
		base baseFile
	)
	group, fetchCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		logs, err = fetchLogs(fetchCtx, store, slice.Logs)
		return err
	})
	group.Go(func() error { return base.open(ctx, store, slice.Base) })
	if err := group.Wait(); err != nil {
		return err
	}
	changes, err := readChanges(logs, valid)
	if err != nil {
		return err
	}

	var m merger
	partitions, err := m.merge(base.partitions, changes[partitionsKey])
	if err != nil {
		return err
	}
	unvisited := make(map[string]bool, len(partitions))
	for _, partition := range partitions {
		unvisited[partition.Name] = true
	}
	if unvisited[""] || changes[unpartitionedKey] != nil {
		delete(unvisited, "")
		unvisited[unpartitionedKey] = true
	}
	emit := func(key string, stored value) error {
		if err := storage.Stopped(ctx, "read", slice.Base); err != nil {
			return err
		}
		files, err := m.merge(stored, changes[key])
		if err != nil {
			return err
		}
		delete(unvisited, key)
		delete(changes, key)
		if key == unpartitionedKey {
			key = ""
		}
		return visit(key, files)
	}

	if base.file != nil {
		err := base.file.Scan(func(key, datum []byte) error {
			if !unvisited[string(key)] && string(key) != unpartitionedKey {
				return nil
			}
			return emit(string(key), value{base.layout, string(datum)})
		})
		if err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unvisited)) {
		if err := emit(key, value{}); err != nil {
			return err
		}
	}
	return nil
}

type baseFile struct {
	file       *hfile.File
	layout     layout
	partitions value
}

// open also fetches the list of partitions, which sorts among them but is needed before the first.
func (b *baseFile) open(ctx context.Context, store storage.Store, path string) error {
	if path == "" {
		return nil
	}
	stat, err := store.Stat(ctx, path)
	if err != nil {
		return err
	}
	if b.file, err = hfile.Open(storage.ReaderAt(ctx, store, path), stat.Size); err != nil {
		return err
	}
	b.layout, err = parseLayout(string(b.file.Info["schema"]))
	if err != nil && b.file.Entries > 0 {
		return err
	}
	datum, err := b.file.Get(partitionsKey)
	if datum != nil {
		b.partitions = value{b.layout, string(datum)}
	}
	return err
}
