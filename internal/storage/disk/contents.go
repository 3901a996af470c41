package disk

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"hudidoctor/internal/storage"
)

// contents is what one folder holds. Each read replaces it and reuses its memory.
type contents struct {
	files   []storage.File
	folders []subfolder
	scratch scratch
}

type subfolder struct {
	name   string
	linked bool // reached through a symbolic link
}

// readPortably is read for systems that have no faster way. On an error, c holds what could be read.
func (c *contents) readPortably(ctx context.Context, dir string) error {
	c.files, c.folders = c.files[:0], c.folders[:0]
	if err := ctx.Err(); err != nil {
		return err
	}
	// Windows and named pipes each have their own answer to being listed.
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fs.ErrNotExist
	}
	entries, failure := os.ReadDir(dir)
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if entry.IsDir() {
			c.folders = append(c.folders, subfolder{name: entry.Name()})
			continue
		}
		info, err := entry.Info()
		if err == nil && !info.Mode().IsRegular() {
			info, err = os.Stat(filepath.Join(dir, entry.Name()))
		}
		switch {
		case absent(err):
		case err != nil:
			failure = err
		case info.IsDir():
			c.folders = append(c.folders, subfolder{name: entry.Name(), linked: true})
		case info.Mode().IsRegular() && !storage.IsFolderMarker(entry.Name()):
			c.files = append(c.files, storage.File{Name: entry.Name(), Size: info.Size(), ModTime: info.ModTime()})
		}
	}
	return failure
}
