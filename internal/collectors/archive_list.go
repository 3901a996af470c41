package collectors

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

var (
	errListedNotStored = safe.NewError("the manifest lists a history file that is not on storage")
	errNoManifest      = safe.NewError("there are history files, but no manifest to say which of them count")
)

// list returns the archive's files, newest first.
func (ar *archiveReader) list(ctx context.Context) []storage.File {
	folder, err := ar.Store.List(ctx, ar.folder)
	if err != nil {
		if !errors.Is(err, storage.ErrNotFound) {
			ar.failListing(ar.folder, err)
		}
		return nil
	}
	if ar.lsm {
		return ar.listHistory(ctx, folder.Files)
	}
	files := slices.DeleteFunc(folder.Files, func(f storage.File) bool { _, ok := hudi.ArchiveNumber(f.Name); return !ok })
	slices.SortFunc(files, func(a, b storage.File) int {
		return cmp.Or(cmp.Compare(archiveNumber(b), archiveNumber(a)), strings.Compare(b.Name, a.Name))
	})
	return files
}

func archiveNumber(f storage.File) int {
	n, _ := hudi.ArchiveNumber(f.Name)
	return n
}

func (ar *archiveReader) listHistory(ctx context.Context, stored []storage.File) []storage.File {
	byName, version := map[string]storage.File{}, -1
	for _, f := range stored {
		byName[f.Name] = f
		if n, ok := hudi.ManifestNumber(f.Name); ok {
			version = max(version, n)
		}
	}
	if version < 0 {
		// The first archival writes its file before its manifest, but it deletes no instant until both are there.
		for _, f := range stored {
			oldest, _, ok := hudi.HistoryRange(f.Name)
			if ok && !slices.ContainsFunc(ar.snapshot.instants, func(i hudi.Instant) bool { return i.Time == oldest }) {
				ar.lost = append(ar.lost, f.Name)
			}
		}
		if len(ar.lost) > 0 {
			ar.failListing(ar.folder, errNoManifest)
		}
		return nil
	}
	// The highest manifest may still be unfinished, so it counts only while the version file is being replaced.
	if text, err := storage.ReadFile(ctx, ar.Store, storage.Join(ar.folder, hudi.HistoryVersionFile), 100); err == nil {
		if n, err := strconv.Atoi(string(bytes.TrimSpace(text))); err == nil {
			version = n
		}
	}
	var names []string
	var damage error
	path := storage.Join(ar.folder, hudi.ManifestName(version))
	err := ar.withFile(ctx, path, 1, func(data []byte) { names, damage = hudi.ReadManifest(data) })
	err = cmp.Or(err, damage)
	if err != nil {
		ar.failListing(path, err)
	}
	var files []storage.File
	for _, name := range names {
		if f, ok := byName[name]; ok {
			files = append(files, f)
		} else {
			ar.moved.Store(true) // or it was written since the folder was listed
			ar.fail(storage.Join(ar.folder, name), errListedNotStored)
			ar.lost = append(ar.lost, name)
		}
	}
	newest := func(f storage.File) string { _, t, _ := hudi.HistoryRange(f.Name); return t }
	slices.SortFunc(files, func(a, b storage.File) int {
		return cmp.Or(strings.Compare(newest(b), newest(a)), strings.Compare(b.Name, a.Name))
	})
	return files
}

// failListing records that it is not known which files the archive has.
func (ar *archiveReader) failListing(path string, err error) {
	ar.unlisted = true
	ar.fail(path, err)
}
