package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hudidoctor/internal/storage"
)

// Readers says who may read the files that a Destination makes. The umask still narrows it, and the zero value leaves
// it to the umask alone.
type Readers struct {
	noGroup, noOthers bool
	group, owner      *int // nil leaves it to the system
}

// OwnerOnly is for what is saved of a table whose readers are not this machine's users.
var OwnerOnly = Readers{noGroup: true, noOthers: true}

// The bits of a mode for others. Those for the group are three places up.
const (
	mayRead  fs.FileMode = 0o4
	mayEnter fs.FileMode = 0o1
)

// ReadersOf returns who can read a table, or its zip, for files in dir. A folder above both guards both, so it does not count.
func ReadersOf(table, dir string) (r Readers) {
	table, dir = storage.FollowLinks(table), storage.FollowLinks(dir)
	meta := filepath.Join(table, storage.MetaFolder)
	for _, path := range []string{filepath.Join(meta, "hoodie.properties"), meta, table} {
		r.narrow(path, mayRead)
	}
	for below, above := table, filepath.Dir(table); above != below && !holds(above, dir); below, above = above, filepath.Dir(above) {
		r.narrow(above, 0)
	}
	if info, err := os.Stat(meta); err == nil && os.Geteuid() == 0 && holds(table, dir) {
		// Files that root saves in a table must not lock out its writer, who also saves there and may drop the table.
		if owner, group, known := owners(info); known {
			r.owner = &owner
			if r.group == nil {
				r.group = &group
			}
		}
	}
	return r
}

// narrow removes the readers who lack the needed access to a path, or cannot enter it if it is a folder.
func (r *Readers) narrow(path string, needed fs.FileMode) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	if info.IsDir() {
		needed |= mayEnter
	}
	_, group, known := owners(info)
	if !known || info.Mode()&needed == needed {
		return
	}
	r.noOthers = true
	if r.group == nil {
		r.group = &group
	}
	r.noGroup = r.noGroup || group != *r.group || info.Mode()>>3&needed != needed
}

// mode returns the widest mode less the bits of those who may not read.
func (r Readers) mode(widest fs.FileMode) fs.FileMode {
	if r.noGroup {
		widest &^= 0o070
	}
	if r.noOthers {
		widest &^= 0o007
	}
	return widest
}

// grant hands a new file or folder to the table's owner and group. If it must stay in another group, that gets nothing.
func (r Readers) grant(f *os.File) {
	if r.group == nil {
		return
	}
	if r.owner != nil {
		_ = f.Chown(*r.owner, -1) // NFS may refuse even root
	}
	if f.Chown(-1, *r.group) == nil || !r.noOthers {
		return
	}
	if info, err := f.Stat(); err == nil {
		_ = f.Chmod(info.Mode() &^ 0o070) // a mounted bucket has no modes of its own
	}
}

func holds(folder, path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, strings.TrimSuffix(folder, separator)+separator)
}
