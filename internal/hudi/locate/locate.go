// Package locate tells whether a place is inside a table, where the program must not write.
package locate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// InTable reports whether a place is inside any table, and not in its .hoodie/report. The folder that holds a copy of
// .hoodie and no partition, which may be a home folder, is not a table, and nor is one that cannot be read.
func InTable(ctx context.Context, o *drivers.Opener, l storage.Location) bool {
	if entries := l.InMetaFolder(); len(entries) > 0 {
		return slices.ContainsFunc(entries, func(entry string) bool { return entry != storage.ReportFolder })
	}
	for _, at := range l.Resolved().Upward() {
		store, err := o.Store(ctx, at)
		if err == nil {
			_, err = store.Stat(ctx, hudi.MetaFolder+"/"+hudi.PropertiesFile)
		}
		if err == nil && hasPartition(ctx, store) {
			return true
		}
		if at.IsLocal() || err == nil || errors.Is(err, storage.ErrNotFound) || errors.Is(err, storage.ErrDenied) {
			continue
		}
		break // the store is failing, as the write will
	}
	return false
}

// InPartition reports whether a place below a table is in one of its partitions' folders.
func InPartition(ctx context.Context, o *drivers.Opener, l, table storage.Location) bool {
	for _, at := range l.Resolved().Upward() {
		store, err := o.Store(ctx, at)
		if err != nil || at == table.Resolved() {
			break
		}
		for _, format := range []string{"", ".parquet", ".orc"} {
			if _, err := store.Stat(ctx, hudi.PartitionMarker+format); err == nil {
				return true
			}
		}
	}
	return false
}

// hasPartition looks at the first folders that hold files, which in a table are nearly all partitions.
func hasPartition(ctx context.Context, store storage.Store) bool {
	const maxFolders = 200
	var seen atomic.Int64
	var found atomic.Bool
	_ = store.Walk(ctx, "", []string{hudi.MetaFolder}, func(folder storage.Folder) error {
		if slices.ContainsFunc(folder.Files, func(f storage.File) bool { return strings.HasPrefix(f.Name, hudi.PartitionMarker) }) {
			found.Store(true)
		}
		if found.Load() || seen.Add(1) >= maxFolders {
			return safe.NewError("enough has been seen")
		}
		return nil
	})
	return found.Load()
}
