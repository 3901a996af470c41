package listing

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// Overlay returns a store that has the files of tree and reads them from content. One that content lacks is
// storage.ErrWithheld. The tree must not change afterwards.
func Overlay(tree *Tree, content storage.Store) storage.Store {
	tree.sort()
	return &overlay{tree, content}
}

type overlay struct {
	tree    *Tree
	content storage.Store
}

func failure(op, path string, cause error) error {
	return &storage.Error{Op: op, Path: path, Reason: safe.ErrorText(cause), Err: cause}
}

func (o *overlay) stat(ctx context.Context, op, path string) (storage.File, error) {
	if err := storage.Stopped(ctx, op, path); err != nil {
		return storage.File{}, err
	}
	e, ok := o.tree.find(path)
	if !ok {
		return storage.File{}, failure(op, path, storage.ErrNotFound)
	}
	return e.file(), nil
}

func (o *overlay) Stat(ctx context.Context, path string) (storage.File, error) {
	return o.stat(ctx, "stat", path)
}

// readable keeps a listed path from leading out of content.
func (o *overlay) readable(ctx context.Context, path string) error {
	_, err := o.stat(ctx, "read", path)
	if err == nil && strings.Contains(path, "..") && !filepath.IsLocal(path) {
		return failure("read", path, storage.ErrWithheld)
	}
	return err
}

func withheld(path string, err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		return failure("read", path, storage.ErrWithheld)
	}
	return err
}

func (o *overlay) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if err := o.readable(ctx, path); err != nil {
		return nil, 0, err
	}
	r, size, err := o.content.Open(ctx, path)
	return r, size, withheld(path, err)
}

func (o *overlay) ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error) {
	if err := o.readable(ctx, path); err != nil {
		return 0, err
	}
	n, err := o.content.ReadAt(ctx, path, p, offset)
	return n, withheld(path, err)
}

func (f *folder) appendFiles(files []storage.File) []storage.File {
	files = slices.Grow(files, len(f.files))
	for _, e := range f.files {
		files = append(files, e.file())
	}
	return files
}

func (o *overlay) List(ctx context.Context, dir string) (storage.Folder, error) {
	if err := storage.Stopped(ctx, "list", dir); err != nil {
		return storage.Folder{}, err
	}
	f := o.tree.folders[dir]
	if f == nil {
		return storage.Folder{}, failure("list", dir, storage.ErrNotFound)
	}
	return storage.Folder{Path: dir, Files: f.appendFiles(nil), Folders: slices.Clone(f.folders)}, nil
}

func (o *overlay) Walk(ctx context.Context, dir string, skip []string, visit func(storage.Folder) error) error {
	var files []storage.File
	for pending := []string{dir}; len(pending) > 0; {
		if err := storage.Stopped(ctx, "list", dir); err != nil {
			return err
		}
		path := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		f := o.tree.folders[path]
		if f == nil || storage.Skipped(path, skip) {
			continue
		}
		for _, name := range f.folders {
			pending = append(pending, strings.TrimPrefix(path+"/"+name, "/"))
		}
		files = f.appendFiles(files[:0])
		if len(files) > 0 {
			if err := visit(storage.Folder{Path: path, Files: files}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *overlay) Requests() map[string]int64 { return o.content.Requests() }
