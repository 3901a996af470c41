package backend

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/disk"
)

// ReportFolder is the name of a table's report folder, which is in its .hoodie unless base_path says otherwise.
const ReportFolder = "report"

// Within reports whether the location is outer or lies below it, once links on disk are followed.
func (l Location) Within(outer Location) bool {
	return slices.Contains(l.resolved().lineage(), outer.resolved())
}

func (l Location) resolved() Location {
	if !l.IsLocal() {
		return l
	}
	return Location{path: disk.FollowLinks(l.path)}
}

// lineage returns the location and the folders above it, the nearest first.
func (l Location) lineage() (all []Location) {
	for more := true; more; l, more = l.Parent() {
		all = append(all, l)
	}
	return all
}

// InMetaFolder returns, for each .hoodie that the location is or lies in, the name of the entry that leads to it, or ""
// for the folder itself. Links count both by their names and by where they lead.
func (l Location) InMetaFolder() (entries []string) {
	for _, spelling := range []Location{l, l.resolved()} {
		below := ""
		for _, at := range spelling.lineage() {
			if strings.EqualFold(at.Base(), hudi.MetaFolder) {
				entries = append(entries, below)
			}
			below = at.Base()
		}
	}
	return entries
}

// InTable reports whether a place is inside any table, and not in its .hoodie/report. The folder that holds a copy of
// .hoodie and no partition, which may be a home folder, is no table. What cannot be read is taken for none.
func (o *Opener) InTable(ctx context.Context, l Location) bool {
	if entries := l.InMetaFolder(); len(entries) > 0 {
		return slices.ContainsFunc(entries, func(entry string) bool { return entry != ReportFolder })
	}
	for _, at := range l.resolved().lineage() {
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
func (o *Opener) InPartition(ctx context.Context, l, table Location) bool {
	for _, at := range l.resolved().lineage() {
		store, err := o.Store(ctx, at)
		if err != nil || at == table.resolved() {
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
