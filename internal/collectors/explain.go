package collectors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// These bound the search for a table near a location that is not one.
const (
	maxAncestors = 8
	maxChildren  = 32
	maxDescent   = 2
)

// Explain works out what is at a location for which Collect gave facts.ErrNoTable.
func Explain(ctx context.Context, opener *drivers.Opener, at storage.Location) facts.NoTable {
	store, err := opener.Store(ctx, at)
	if err != nil {
		return facts.NoTable{Kind: facts.PlainFolder}
	}
	folder, err := store.List(ctx, "")
	switch has := func(name string) bool { return slices.Contains(folder.Folders, name) }; {
	case has(hudi.MetaFolder):
		return facts.NoTable{Kind: facts.EmptyMetaFolder}
	case has("_delta_log"):
		return facts.NoTable{Kind: facts.DeltaTable}
	case has("metadata") && isIceberg(ctx, store):
		return facts.NoTable{Kind: facts.IcebergTable}
	}
	file := errors.Is(err, storage.ErrNotFound) && isFile(ctx, opener, at)
	if file && strings.HasSuffix(strings.ToLower(at.Base()), ".json") {
		return facts.NoTable{Kind: facts.JSONFile}
	}
	if table, ok := enclosingTable(ctx, opener, at); ok {
		return facts.NoTable{Kind: facts.InsideTable, Table: table.String()}
	}
	switch {
	case file:
		return facts.NoTable{Kind: facts.PlainFile}
	case errors.Is(err, storage.ErrNotFound):
		return facts.NoTable{Kind: facts.Nothing}
	}
	if below := tableBelow(ctx, store, folder, maxDescent); below != "" {
		return facts.NoTable{Kind: facts.FolderOfTables, Table: at.Join(below).String()}
	}
	return facts.NoTable{Kind: facts.PlainFolder}
}

func isIceberg(ctx context.Context, store storage.Store) bool {
	folder, _ := store.List(ctx, "metadata")
	return slices.ContainsFunc(folder.Files, func(f storage.File) bool { return strings.Contains(f.Name, ".metadata.json") })
}

func isFile(ctx context.Context, opener *drivers.Opener, at storage.Location) bool {
	parent, ok := at.Parent()
	return ok && holds(ctx, opener, parent, at.Base())
}

func holds(ctx context.Context, opener *drivers.Opener, at storage.Location, file string) bool {
	store, err := opener.Store(ctx, at)
	if err == nil {
		_, err = store.Stat(ctx, file)
	}
	return err == nil
}

func enclosingTable(ctx context.Context, opener *drivers.Opener, at storage.Location) (storage.Location, bool) {
	for range maxAncestors {
		parent, ok := at.Parent()
		if !ok {
			break
		}
		at = parent
		if holds(ctx, opener, at, propertiesPath) {
			return at, true
		}
	}
	return at, false
}

// tableBelow returns the path of the first table, by name, among the first folders below the given one.
func tableBelow(ctx context.Context, store storage.Store, folder storage.Folder, depth int) string {
	slices.Sort(folder.Folders)
	found := make([]string, min(len(folder.Folders), maxChildren))
	var probes errgroup.Group
	for i := range found {
		probes.Go(func() error {
			child, err := store.List(ctx, storage.Join(folder.Path, folder.Folders[i]))
			if slices.Contains(child.Folders, hudi.MetaFolder) {
				found[i] = child.Path
			} else if depth > 1 {
				child.Folders = child.Folders[:min(len(child.Folders), 4)]
				found[i] = tableBelow(ctx, store, child, depth-1)
			}
			return err
		})
	}
	_ = probes.Wait() // a folder that cannot be read only makes the advice less exact
	return cmp.Or(found...)
}
