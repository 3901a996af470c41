package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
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
	errNoLogs    = safe.NewError("there is no log file there")
	errEmptyLogs = safe.NewError("it is empty, so it does not show whether anything failed")
	errNotText   = safe.NewError("a file is neither text nor gzipped text: unpack it, or give it to --event-log if it is Spark's event log")
	errEventLog  = safe.NewError("a file is Spark's event log: give it to --event-log")
	errDamaged   = safe.NewError("a log is damaged or cut off")
)

// FindLogs returns the file at root, or those below that folder by path. Hidden files are left out.
func FindLogs(ctx context.Context, store storage.Store, root string) ([]LogFile, error) {
	if f, err := store.Stat(ctx, root); !errors.Is(err, storage.ErrNotFound) {
		return []LogFile{{Path: root, Name: root[strings.LastIndexByte(root, '/')+1:], ModTime: f.ModTime}}, err
	}
	var mu sync.Mutex
	var files []LogFile
	add := func(f LogFile) {
		f.Name = strings.TrimPrefix(f.Path[len(root):], "/")
		if !strings.Contains("/"+f.Name, "/.") {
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

const (
	gzipMagic = "\x1f\x8b"
	readSize  = 64 << 10
)

// packed are the signatures of formats whose text cannot be seen.
var packed = []string{
	"PK\x03\x04", "\x28\xb5\x2f\xfd", "BZh", "\xfd7zX", "LZ4Block", "\x04\x22\x4d\x18", "\x82SNAPPY", "PAR1", "Obj\x01", gzipMagic,
}

// LogText returns the text of a plain or gzipped log, and refuses any other file. Its errors are safe to print.
func LogText(stored io.Reader) (*bufio.Reader, error) {
	r := bufio.NewReaderSize(stored, readSize)
	startsWith := func(signatures ...string) bool {
		head, _ := r.Peek(32)
		return hasPrefix(string(head), signatures)
	}
	if startsWith(gzipMagic) {
		inner, err := gzip.NewReader(r)
		if err != nil {
			return nil, errDamaged
		}
		r = bufio.NewReaderSize(inner, readSize)
	}
	r = bufio.NewReader(text.NewReader(r))
	head, _ := r.Peek(r.Size())
	for len(head) > 0 && head[0] == 0 { // a log that was truncated under its writer starts with a hole
		_, _ = r.Discard(len(head) - len(bytes.TrimLeft(head, "\x00"))) // they are buffered
		head, _ = r.Peek(r.Size())
	}
	switch {
	case isBinary(head), startsWith(packed...):
		return nil, errNotText
	case startsWith(`{"Event":"SparkListener`):
		return nil, errEventLog
	}
	return r, nil
}

// isBinary reports whether over one byte in fifty is a control character that no text has.
func isBinary(head []byte) bool {
	controls := 0
	for _, c := range head {
		if c < '\t' {
			controls++
		}
	}
	return controls*50 > len(head)
}
