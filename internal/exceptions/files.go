package exceptions

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hudidoctor/internal/storage"
)

// LogFile is a log, or with Err a folder of them that could not be listed.
type LogFile struct {
	Path    string // in the store
	Name    string // below the folder that was named, or the file's own
	ModTime time.Time
	Err     error
}

var (
	errNoLogs  = errors.New("there is no log file there")
	errPacked  = errors.New("a log is packed in a format other than gzip; unpack it")
	errDamaged = errors.New("a log is damaged or cut off")
)

// FindLogs returns the file at root, or those below that folder by path. What is hidden there is no log.
func FindLogs(ctx context.Context, store storage.Store, root string) ([]LogFile, error) {
	if f, err := store.Stat(ctx, root); !errors.Is(err, storage.ErrNotFound) {
		return []LogFile{{Path: root, Name: root[strings.LastIndexByte(root, '/')+1:], ModTime: f.ModTime}}, err
	}
	var mu sync.Mutex
	var files []LogFile
	add := func(f LogFile) {
		if f.Name = strings.TrimPrefix(f.Path[len(root):], "/"); !strings.Contains("/"+f.Name, "/.") {
			files = append(files, f)
		}
	}
	err := store.Walk(ctx, root, nil, func(folder storage.Folder) error {
		mu.Lock()
		defer mu.Unlock()
		if folder.Err != nil {
			add(LogFile{Path: strings.Clone(folder.Path), Err: folder.Err})
		}
		for _, f := range folder.Files {
			add(LogFile{Path: strings.Clone(storage.Join(folder.Path, f.Name)), ModTime: f.ModTime})
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = errNoLogs
	}
	slices.SortFunc(files, func(a, b LogFile) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

const gzipMagic = "\x1f\x8b"

// packed are the signatures of formats whose text cannot be seen.
var packed = []string{"PK\x03\x04", "\x28\xb5\x2f\xfd", "BZh", "\xfd7zX", "LZ4Block", "\x04\x22\x4d\x18", "\x82SNAPPY", "PAR1", "Obj\x01", gzipMagic}

// LogText undoes gzip and UTF-16, and refuses any other packing. Its errors are safe to print.
func LogText(stored io.Reader) (*bufio.Reader, error) {
	r := bufio.NewReader(stored)
	startsWith := func(signatures ...string) bool {
		head, _ := r.Peek(8)
		return hasPrefix(string(head), signatures)
	}
	if startsWith(gzipMagic) {
		inner, err := gzip.NewReader(r)
		if err != nil {
			return nil, errDamaged
		}
		r = bufio.NewReader(inner)
	}
	if startsWith(packed...) {
		return nil, errPacked
	}
	if startsWith("\xff\xfe", "\xfe\xff") {
		r = bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	}
	return r, nil
}
