package listing

import (
	"context"
	"slices"
	"sync"

	"hudidoctor/internal/storage"
)

// Drift is how a copy of .hoodie differs from the one in a listing. It is empty if the listing has none, or only a part.
type Drift struct {
	// Unlisted is the copy's files that the listing lacks. The data files of a commit among them may be unlisted too.
	Unlisted []string
	// Uncopied is the listing's files that the copy lacks. Their absence from the store says nothing of the table.
	Uncopied []string
}

// Uncopied describes a file in the Uncopied of the Drift that Store returned.
func (l *Listing) Uncopied(path string) storage.File { return l.uncopied[path] }

const propertiesPath = storage.MetaFolder + "/hoodie.properties"

type copiedFile struct {
	path string
	storage.File
}

func readCopy(ctx context.Context, content storage.Store) (files []copiedFile, err error) {
	var mu sync.Mutex
	err = content.Walk(ctx, storage.MetaFolder, nil, func(folder storage.Folder) error {
		mu.Lock()
		defer mu.Unlock()
		for _, f := range folder.Files {
			path := storage.Join(folder.Path, f.Name)
			files = append(files, copiedFile{path, storage.File{Size: f.Size, ModTime: f.ModTime}})
		}
		return folder.Err
	})
	return files, err
}

// Store returns the listed table, given a store that holds a copy of its .hoodie. Under .hoodie it has the copy's
// files, so that each can be opened, with the listing's times where it has them. It can be called once.
func (l *Listing) Store(ctx context.Context, content storage.Store) (storage.Store, Drift, error) {
	copied, err := readCopy(ctx, content)
	if err == nil && len(l.roots) > 0 {
		err = l.chooseTable(copied)
	}
	if err != nil {
		return nil, Drift{}, err
	}
	cutInMeta := l.cutInMeta(copied)
	listed := l.tree.cut(storage.MetaFolder)
	if cutInMeta { // a mix of its times and the copy's would make up durations
		listed, l.CutShort, l.Precision = &Tree{}, true, 0
	}
	hasMeta := len(listed.folders) > 0
	listed.sort()
	var drift Drift
	for _, f := range copied {
		e, ok := listed.find(f.path[len(storage.MetaFolder)+1:])
		if ok && e.nano != noTime {
			f.ModTime = e.file().ModTime
		} else if !ok && hasMeta {
			drift.Unlisted = append(drift.Unlisted, f.path)
		}
		if namesInstant(f.path) || f.path == propertiesPath { // so that one which was copied in part is not taken for damaged
			f.Size = max(f.Size, e.size)
		}
		if err := l.tree.Add(f.path, f.Size, f.ModTime); err != nil {
			return nil, Drift{}, err
		}
	}
	store := Overlay(l.tree, content)
	l.uncopied = map[string]storage.File{}
	for dir, f := range listed.folders {
		for _, e := range f.files {
			path := storage.Join(storage.Join(storage.MetaFolder, dir), e.name)
			if _, ok := l.tree.find(path); !ok {
				drift.Uncopied = append(drift.Uncopied, path)
				l.uncopied[path] = e.file()
			}
		}
	}
	slices.Sort(drift.Unlisted)
	slices.Sort(drift.Uncopied)
	return store, drift, nil
}

// cutInMeta reports whether the listing has only a part of .hoodie, going by the copy's instants and properties. The time
// between the two explains instants that are older than all those listed, and newer ones whose place was not cut off.
func (l *Listing) cutInMeta(copied []copiedFile) bool {
	if l.RootGuessed || l.order.totalled {
		return false
	}
	var unlisted []string
	oldest, newest := "~", ""
	for _, f := range copied {
		_, name := split(f.path)
		if _, listed := l.tree.find(f.path); !listed {
			unlisted = append(unlisted, f.path)
		} else if namesInstant(f.path) {
			oldest, newest = min(oldest, name[:14]), max(newest, name[:14])
		}
	}
	return slices.ContainsFunc(unlisted, func(path string) bool {
		switch _, name := split(path); {
		case path == propertiesPath:
			return l.MayLack(path) || l.order.scattered
		case namesInstant(path):
			archived := newest != "" && name[:14] < oldest
			return !archived && (l.MayLack(path) || l.order.scattered && name[:14] < newest)
		}
		return false
	})
}
