package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	maxInflatedBytes  = 8 << 30
	maxEntries        = 1_000_000
	maxDirectoryBytes = 256 << 20
	maxNesting        = 200
	maxFolders        = 5_000_000
	bestDeflateRatio  = 1032
)

var (
	errNotZip          = safe.NewError("it is not a zip, or it is cut short")
	errInflated        = safe.NewError("its content is over the limit of 8 GiB once inflated")
	errManyEntries     = safe.NewError("it has more entries than the limit of 1,000,000, or a directory of them over 256MB")
	errImpossibleSizes = safe.NewError("its entries overlap, or declare sizes that their bytes cannot have")
	errEncrypted       = safe.NewError("it is encrypted: unzip it with its password")
	errEscapes         = safe.NewError("an entry's name is absolute or leads out of the zip")
	errDuplicate       = safe.NewError("it has duplicate entries: two share one name")
	errNesting         = safe.NewError("a path is nested deeper than the limit of 200")
	errManyFolders     = safe.NewError("it has more folders than the limit of 5,000,000")
	errNoMeta          = safe.NewError("it holds neither a bundle's manifest.json nor a .hoodie folder")
	errZipInZip        = safe.NewError("it holds another zip, and no table: unzip it, and give the zip inside")
)

// directoryGuard stops the library from reading a directory that is past the limits, whatever count the zip declares.
type directoryGuard struct {
	io.ReaderAt
	entries, bytes int
	disabled       bool
}

func (g *directoryGuard) ReadAt(p []byte, offset int64) (int, error) {
	n, err := g.ReaderAt.ReadAt(p, offset)
	if !g.disabled {
		g.entries, g.bytes = g.entries+bytes.Count(p[:n], []byte("PK\x01\x02")), g.bytes+n
		if g.entries > maxEntries || g.bytes > maxDirectoryBytes {
			return 0, errManyEntries
		}
	}
	return n, err
}

// readIndex returns a zip's files by their cleaned names, having checked all that the zip declares of them.
func readIndex(source io.ReaderAt, size int64) (map[string]*zip.File, error) {
	guard := &directoryGuard{ReaderAt: source}
	archive, err := zip.NewReader(guard, size)
	guard.disabled = true
	switch _, fromStorage := errors.AsType[*storage.Error](err); {
	case fromStorage, errors.Is(err, errManyEntries):
		return nil, err
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, errNotZip
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	if err := checkSizes(archive.File, size); err != nil {
		return nil, err
	}
	files := make(map[string]*zip.File, len(archive.File))
	var folders folderCount
	for _, f := range archive.File {
		name, err := cleanName(f.Name)
		switch {
		case err != nil:
			return nil, err
		case name == "" || !f.Mode().IsRegular():
			continue
		case f.Flags&1 != 0:
			return nil, errEncrypted
		case files[name] != nil:
			return nil, errDuplicate
		}
		if err := folders.add(name); err != nil {
			return nil, err
		}
		files[name] = f
	}
	return files, nil
}

func checkSizes(files []*zip.File, size int64) error {
	var inflated, compressed uint64
	impossible := false
	for _, f := range files {
		inflated += min(f.UncompressedSize64, maxInflatedBytes+1)
		if inflated > maxInflatedBytes {
			return errInflated
		}
		compressed += min(f.CompressedSize64, uint64(size)+1)
		impossible = impossible || compressed > uint64(size) ||
			f.Flags&1 == 0 && f.Method == zip.Store && f.CompressedSize64 != f.UncompressedSize64 ||
			f.Method == zip.Deflate && f.UncompressedSize64 > bestDeflateRatio*f.CompressedSize64
	}
	if impossible {
		return errImpossibleSizes
	}
	return nil
}

// cleanName returns "" for a folder, and for what macOS and Windows add to a zip.
func cleanName(name string) (string, error) {
	name = strings.ReplaceAll(name, `\`, "/")
	if name == "/" { // as Dropbox and some Java libraries write the root
		return "", nil
	}
	levels := strings.Split(name, "/")
	if levels[0] == "" || len(levels[0]) == 2 && levels[0][1] == ':' || slices.Contains(levels, "..") {
		return "", errEscapes
	}
	last := levels[len(levels)-1]
	resourceFork := strings.HasPrefix(last, "._") && !strings.HasSuffix(last, ".crc")
	if last == "" || last == "." || resourceFork || slices.Contains(levels, "__MACOSX") {
		return "", nil
	}
	return path.Clean(name), nil
}

// folderCount bounds the folders that paths imply, since each costs far more memory than its name. It may count one
// several times if its files do not come together.
type folderCount struct {
	last  string
	count int
}

func (c *folderCount) add(file string) error {
	folder := file[:strings.LastIndexByte(file, '/')+1]
	if folder == c.last {
		return nil
	}
	shared := 0
	for shared < min(len(folder), len(c.last)) && folder[shared] == c.last[shared] {
		shared++
	}
	c.last, c.count = folder, c.count+strings.Count(folder[shared:], "/")
	switch {
	case strings.Count(folder, "/") > maxNesting:
		return errNesting
	case c.count > maxFolders:
		return errManyFolders
	}
	return nil
}

// below returns the files under a folder, which is "" or ends in "/", as if they lay under another.
func below(files map[string]*zip.File, folder, as string) map[string]*zip.File {
	moved := make(map[string]*zip.File, len(files))
	for name, f := range files {
		if rest, ok := strings.CutPrefix(name, folder); ok {
			moved[as+rest] = f
		}
	}
	return moved
}

// findTable returns the files of the one table in a zip, by their paths in the table. The zip may be of the table, of
// its .hoodie or of what that holds, under any folders.
func findTable(files map[string]*zip.File) (map[string]*zip.File, error) {
	const meta = hudi.MetaFolder + "/"
	found := map[string]bool{} // the folders that are a .hoodie, whatever their names
	for name := range files {
		folder, base := path.Split(name)
		_, instant := hudi.ParseInstantName(base)
		if at := strings.Index("/"+folder, "/"+meta); at >= 0 {
			found[folder[:at+len(meta)]] = true
		} else if instant || base == hudi.PropertiesFile || base == hudi.BackupFile {
			found[strings.TrimSuffix(folder, "timeline/")] = true
		}
	}
	if len(found) == 0 {
		for name := range files {
			if strings.HasSuffix(name, ".zip") {
				return nil, errZipInZip
			}
		}
		return nil, errNoMeta
	}
	folders := slices.SortedFunc(maps.Keys(found), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), strings.Compare(a, b))
	})
	root, named := strings.CutSuffix(folders[0], meta)
	named = named && (root == "" || strings.HasSuffix(root, "/"))
	if !named {
		root = folders[0]
	}
	if others := slices.DeleteFunc(folders, func(folder string) bool { return strings.HasPrefix(folder, root) }); len(others) > 0 {
		return nil, safe.Errorf("it holds %d tables: zip one at a time", len(others)+1)
	}
	if named {
		return below(files, root, ""), nil
	}
	return below(files, root, meta), nil
}
