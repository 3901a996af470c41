package cache

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// Variable names the environment variable that moves the user's cache folder, or turns it off with the value "off".
const Variable = "HUDI_DOCTOR_CACHE"

var maxBytes int64 = 1 << 30 // a test lowers it

// userFolder is a table's files in the user's cache folder. The zero value reads and writes nothing.
type userFolder struct{ dir, table string }

func openUserFolder(table storage.Location) userFolder {
	dir := os.Getenv(Variable)
	if dir == "" {
		root, err := os.UserCacheDir()
		if err != nil {
			return userFolder{}
		}
		dir = filepath.Join(root, "hudi-doctor")
	}
	at, err := drivers.Parse(dir)
	if dir == "off" || err != nil || !at.IsLocal() || at.Within(table) {
		return userFolder{}
	}
	sum := sha256.Sum256([]byte(table.String()))
	return userFolder{at.String(), hex.EncodeToString(sum[:12])}
}

// ownName matches the digests and their temporary files. Nothing else in the folder is counted or removed.
var ownName = regexp.MustCompile(`^[0-9a-f]{24}\.(active|archive|seen)(\.\d+\.tmp)?$`)

func (u userFolder) name(kind Kind) string { return u.table + "." + kind.String() }

func (u userFolder) read(kind Kind, take func(io.Reader) bool) bool {
	path := filepath.Join(u.dir, u.name(kind))
	if info, err := os.Stat(path); u.dir == "" || err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_ = os.Chtimes(path, time.Time{}, time.Now()) // the least recently used go first
	return take(file)
}

func (u userFolder) createTemp(kind Kind) (*os.File, error) {
	if err := os.MkdirAll(u.dir, 0o700); err != nil { // which also fails if there is no folder
		return nil, err
	}
	return os.CreateTemp(u.dir, u.name(kind)+".*.tmp")
}

func (u userFolder) writable() bool {
	file, err := u.createTemp(Archive)
	return err == nil && errors.Join(file.Close(), os.Remove(file.Name())) == nil
}

// write does not sync: a file damaged by a crash fails its checksums.
func (u userFolder) write(kind Kind, encode func(io.Writer) error) {
	file, err := u.createTemp(kind)
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriter(file)
	err = errors.Join(encode(buffered), buffered.Flush())
	size, _ := file.Seek(0, io.SeekCurrent)
	if errors.Join(err, file.Close()) == nil && os.Rename(file.Name(), filepath.Join(u.dir, u.name(kind))) == nil {
		u.grew(size)
	}
}

// room is how much each folder could still take when this process last looked, so that an audit need not look for each table.
var room = struct {
	sync.Mutex
	byDir map[string]int64
}{byDir: map[string]int64{}}

func (u userFolder) grew(bytes int64) {
	room.Lock()
	defer room.Unlock()
	room.byDir[u.dir] -= blocks(bytes)
	if room.byDir[u.dir] < 0 {
		room.byDir[u.dir] = min(maxBytes-prune(u.dir), maxBytes/16) // other processes write too
	}
}

// blocks returns the space that a file takes.
func blocks(size int64) int64 { return (size/4096 + 1) * 4096 }

// prune removes the least recently used files until the rest are well within the limit, and returns the size of those.
func prune(dir string) (total int64) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ownName.MatchString(entry.Name()) {
			files, total = append(files, info), total+blocks(info.Size())
		}
	}
	if total <= maxBytes {
		return total
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, f := range files {
		if total > maxBytes*7/8 && os.Remove(filepath.Join(dir, f.Name())) == nil {
			total -= blocks(f.Size())
		}
	}
	return total
}
