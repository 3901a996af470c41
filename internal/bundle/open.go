package bundle

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// Source is a table in a bundle or in a plain zip.
type Source struct {
	Store storage.Store
	// Manifest and Carried are nil for a plain zip.
	Manifest *Manifest
	Carried  *facts.Carried
	Digest   *digest.Bundled // nil unless the bundle has one
	// LocalTimes says that a plain zip's times are a wall clock's, in an unknown zone.
	LocalTimes bool

	content storage.Store
	closer  io.Closer
}

// Close frees the zip.
func (s *Source) Close() {
	if s.closer != nil {
		s.closer.Close()
	}
}

// Open opens the zip at a location, or a bundle that was unzipped on disk. It returns nil if there is neither. The
// source can be read until ctx ends. Errors hold no names, and end a sentence about the location.
func Open(ctx context.Context, opener *drivers.Opener, at storage.Location) (*Source, error) {
	named := strings.EqualFold(path.Ext(at.Base()), ".zip")
	if at.IsLocal() {
		return openLocal(ctx, opener, at, named)
	}
	parent, ok := at.Parent()
	if !ok || !named {
		return nil, nil
	}
	store, err := opener.Store(ctx, parent)
	if err != nil {
		return nil, err
	}
	file, err := store.Stat(ctx, at.Base())
	if errors.Is(err, storage.ErrNotFound) {
		return nil, nil // a folder may have such a name too
	} else if err != nil {
		return nil, err
	}
	blocks := &blockReader{ctx: ctx, store: store, path: at.Base(), size: file.Size, blocks: map[int64]func() ([]byte, error){}}
	return openZip(ctx, blocks, file.Size, store.Requests)
}

func regularFile(elem ...string) (size int64, ok bool) {
	info, err := os.Stat(filepath.Join(elem...))
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	return info.Size(), true
}

func openLocal(ctx context.Context, opener *drivers.Opener, at storage.Location, named bool) (*Source, error) {
	size, ok := regularFile(at.String())
	if !ok {
		_, listed := regularFile(at.String(), listingName)
		if _, described := regularFile(at.String(), manifestName); !listed || !described {
			return nil, nil
		}
		content, err := opener.Store(ctx, at)
		if err != nil {
			return nil, err
		}
		return openBundle(ctx, content)
	}
	file, err := os.Open(at.String())
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	var source *Source
	if magic := make([]byte, 2); named || readsFully(file, magic) && string(magic) == "PK" {
		source, err = openZip(ctx, file, size, func() map[string]int64 { return map[string]int64{"list": 0, "get": 1, "head": 1} })
	}
	if source == nil {
		file.Close()
		return nil, err
	}
	source.closer = file
	return source, nil
}

func readsFully(r io.Reader, p []byte) bool {
	_, err := io.ReadFull(r, p)
	return err == nil
}

// maxListingRatio is several times what a real listing deflates by. A listing is held in memory, so it bounds that.
const maxListingRatio = 200

var errListingBomb = safe.NewError("its listing.arrow inflates more than the limit of 200 times")

func openZip(ctx context.Context, r io.ReaderAt, size int64, requests func() map[string]int64) (*Source, error) {
	files, err := readIndex(r, size)
	if err != nil {
		return nil, err
	}
	root, isBundle := bundleRoot(files)
	if isBundle {
		files = below(files, root, "")
	} else if files, err = findTable(files); err != nil {
		return nil, err
	}
	content, err := newZipStore(files, r, requests)
	if err != nil {
		return nil, err
	}
	if !isBundle {
		source := &Source{Store: content}
		for _, f := range files {
			// The library uses UTC itself only for an entry that has no extended time.
			source.LocalTimes = source.LocalTimes || f.Modified.Location() == time.UTC
		}
		return source, nil
	}
	if f := files[listingName]; f != nil && f.UncompressedSize64 > maxListingRatio*f.CompressedSize64+1<<20 {
		return nil, errListingBomb
	}
	return openBundle(ctx, content)
}

// bundleRoot finds a bundle at the top of a zip or, if it was unzipped and zipped again, one folder down. A table may
// have a manifest.json of its own, but not beside a bundle's other files.
func bundleRoot(files map[string]*zip.File) (root string, ok bool) {
	for name := range files {
		folder, base := path.Split(name)
		if base != manifestName || strings.Count(folder, "/") > 1 || ok && folder > root {
			continue
		}
		if files[folder+listingName] != nil || files[folder+factsName] != nil || folder == "" && !hasTable(files) {
			root, ok = folder, true
		}
	}
	return root, ok
}

// hasTable reports whether a zip has a .hoodie and some other folder.
func hasTable(files map[string]*zip.File) bool {
	var meta, data bool
	for name := range files {
		meta = meta || strings.Contains(name, hudi.MetaFolder+"/")
		data = data || !strings.HasPrefix(name, hudi.MetaFolder+"/") && !strings.HasSuffix(name, ".json")
	}
	return meta && data
}
