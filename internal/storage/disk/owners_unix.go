//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

// noFollow opens a folder only if nobody has put a link in its place.
const noFollow = syscall.O_NOFOLLOW | syscall.O_DIRECTORY

func owners(info fs.FileInfo) (owner, group int, known bool) {
	stat, known := info.Sys().(*syscall.Stat_t)
	if !known {
		return 0, 0, false
	}
	return int(stat.Uid), int(stat.Gid), true
}
