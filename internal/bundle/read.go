package bundle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/listing"
)

const (
	maxJSONBytes   = 16 << 20
	maxEngineBytes = 256 << 20
	maxDigestBytes = 256 << 20
	maxFiles       = 50_000_000
	maxTableBytes  = 1 << 60

	// Masking never makes a file this many times larger. Readers share out memory by the listed size.
	maxGrowth = 64
)

var (
	errManyFiles = safe.NewError("it has more files than the limit of 50,000,000")
	errFileSize  = safe.NewError("it gives a file an impossible size")
)

func openBundle(ctx context.Context, content storage.Store) (*Source, error) {
	var head struct {
		Version int `json:"bundle_version"`
	}
	switch err := readJSON(ctx, content, manifestName, maxJSONBytes, &head); {
	case err != nil:
		return nil, err
	case head.Version < 1:
		return nil, safe.NewError("its manifest.json has no bundle_version, so it is not a bundle of hudi-doctor")
	case head.Version > Version:
		return nil, safe.Errorf("it has bundle_version %d, and this release reads up to %d: upgrade hudi-doctor", head.Version, Version)
	}
	s := &Source{Manifest: new(Manifest), Carried: new(facts.Carried), content: content}
	if err := readJSON(ctx, content, manifestName, maxJSONBytes, s.Manifest); err != nil {
		return nil, err
	}
	if err := readJSON(ctx, content, factsName, maxJSONBytes, s.Carried); err != nil {
		return nil, err
	}
	s.Manifest.Settings = displaySettings(s.Manifest.Settings)
	if err := sanitizeFacts(s.Carried); err != nil {
		return nil, partError(factsName, err)
	}
	if s.Manifest.Digest {
		data, err := storage.ReadFile(ctx, content, digestName, maxDigestBytes)
		if err == nil {
			s.Digest, err = digest.DecodeBundled(text.DecodeBytes(data))
		}
		if err != nil {
			return nil, partError(digestName, err)
		}
	}
	tree, err := readTree(ctx, content, maxFiles)
	if err != nil {
		return nil, partError(listingName, err)
	}
	s.Store = &bundleStore{listing.Overlay(tree, content), s.Manifest.Histories}
	return s, nil
}

// partName is the name of one of the bundle's own files. This program chose it, so it is safe to post.
type partName string

func (partName) SafeValue() {}

func partError(path string, err error) error {
	name := partName(path)
	if errors.Is(err, storage.ErrNotFound) {
		return safe.Errorf("the bundle lacks its %s", name)
	}
	return safe.Errorf("the bundle's %s cannot be used: %w", name, err)
}

// readJSON keeps the library's words out of its errors, since they quote the input.
func readJSON(ctx context.Context, content storage.Store, name string, limit int64, into any) error {
	data, err := storage.ReadFile(ctx, content, name, limit)
	data = text.DecodeBytes(data)
	if err == nil {
		err = hudi.CheckJSON(data)
	}
	if err == nil && json.Unmarshal(data, into) != nil {
		err = safe.NewError("a value in it is of the wrong type")
	}
	if err != nil {
		return partError(name, err)
	}
	return nil
}

// engineFile reads what Builder.putEngineFile stored, which must have been a JSON object, and reports whether it is there.
// Like all of a bundle, it may have been written by anyone.
func (s *Source) engineFile(ctx context.Context, name string, into any) (bool, error) {
	name = engineFolder + name + ".json"
	if _, err := s.content.Stat(ctx, name); errors.Is(err, storage.ErrNotFound) {
		return false, nil
	}
	err := readJSON(ctx, s.content, name, maxEngineBytes, into)
	return err == nil, err
}

func eachListed(ctx context.Context, content storage.Store, each func([]byte, int64, time.Time) error) error {
	r, _, err := content.Open(ctx, listingName)
	if err != nil {
		return err
	}
	defer r.Close()
	return readListing(r, each)
}

// readTree first counts the rows of a listing that has room for too many, so that refusing it takes no memory.
func readTree(ctx context.Context, content storage.Store, limit int64) (*listing.Tree, error) {
	const leastRowBytes = 4 + 8 + 8
	var (
		tree    listing.Tree
		total   facts.Usage
		folders folderCount
	)
	count := func(_ []byte, size int64, _ time.Time) error {
		if size < 0 || size > maxTableBytes-total.Bytes {
			return errFileSize
		}
		total.Count(size)
		if total.Files > limit {
			return errManyFiles
		}
		return nil
	}
	if f, _ := content.Stat(ctx, listingName); f.Size/leastRowBytes > limit {
		if err := eachListed(ctx, content, count); err != nil {
			return nil, err
		}
		total = facts.Usage{}
	}
	err := eachListed(ctx, content, func(name []byte, size int64, mtime time.Time) error {
		path := string(name)
		if err := cmp.Or(count(name, size, mtime), folders.add(path)); err != nil {
			return err
		}
		return tree.Add(path, size, mtime)
	})
	return &tree, err
}

// bundleStore is the table that a bundle describes. Sizes are the originals', so they are not those of the content.
type bundleStore struct {
	storage.Store
	histories map[string][]string
}

// Open gives a history manifest the files that were left out too, so that they count as withheld.
func (s *bundleStore) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	r, size, err := s.Store.Open(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	if listed, _ := s.Stat(ctx, path); (size-64<<10)/maxGrowth > listed.Size {
		r.Close()
		return nil, 0, &storage.Error{Op: "read", Path: path, Reason: "it is far larger than the bundle's listing says", Err: storage.ErrTooLarge}
	}
	names, shortened := s.histories[path]
	if !shortened {
		return r, size, nil
	}
	r.Close()
	files := make([]historyEntry, len(names))
	for i, name := range names {
		files[i].Name = name
	}
	manifest := encodeHistoryManifest(files)
	return io.NopCloser(bytes.NewReader(manifest)), int64(len(manifest)), nil
}
