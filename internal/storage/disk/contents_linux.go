//go:build amd64 || arm64

package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"hudidoctor/internal/storage"
)

const (
	direntBuffer = 64 << 10
	// statShare is the least number of files worth a goroutine of their own: a few milliseconds of work.
	statShare = 2048
)

type scratch struct {
	dirents []byte
	names   []byte  // of the entries that need a stat, each ended by NUL
	modes   []uint8 // their types, as DT_ constants: first from getdents, then from the stat
}

// read fills c with getdents64 and one fstatat a file, allocating one string for all of the names.
// On an error, c holds what could be read.
func (c *contents) read(ctx context.Context, dir string) error {
	c.files, c.folders = c.files[:0], c.folders[:0]
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := c.readNames(ctx, fd); err != nil {
		return err
	}

	modes, names := c.scratch.modes, string(c.scratch.names)
	c.files = slices.Grow(c.files, len(modes))[:len(modes)]
	for i := range c.files {
		c.files[i].Name, names, _ = strings.Cut(names, "\x00")
	}
	err = statInParallel(ctx, fd, c.files, modes)

	kept := c.files[:0]
	for i, file := range c.files {
		switch {
		case modes[i] == unix.DT_DIR:
			c.folders = append(c.folders, subfolder{name: file.Name, linked: true})
		case modes[i] == unix.DT_REG && !storage.IsFolderMarker(file.Name):
			kept = append(kept, file)
		}
	}
	c.files = kept
	return err
}

// readNames notes plain folders in c.folders, and every other entry in c.scratch.
//
// The kernel's struct linux_dirent64:
//
//	0        8        16       18     19
//	| d_ino  | d_off  | reclen | type | name, NUL, padding |
func (c *contents) readNames(ctx context.Context, fd int) error {
	s := &c.scratch
	if s.dirents == nil {
		s.dirents = make([]byte, direntBuffer)
	}
	s.names, s.modes = s.names[:0], s.modes[:0]
	for ctx.Err() == nil {
		n, err := unix.Getdents(fd, s.dirents)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return err
		}
		for rest := s.dirents[:n]; len(rest) > 0; {
			size := binary.NativeEndian.Uint16(rest[16:])
			mode, name := rest[18], rest[19:size]
			name, rest = name[:bytes.IndexByte(name, 0)], rest[size:]
			switch {
			case string(name) == "." || string(name) == "..":
			case mode == unix.DT_DIR:
				c.folders = append(c.folders, subfolder{name: string(name)})
			default:
				s.names = append(append(s.names, name...), 0)
				s.modes = append(s.modes, mode)
			}
		}
	}
	return ctx.Err()
}

// statInParallel is statAll on several threads, for a table whose files are in one folder or two.
func statInParallel(ctx context.Context, fd int, files []storage.File, modes []uint8) error {
	if len(files) < 2*statShare {
		return statAll(ctx, fd, files, modes)
	}
	errs := make([]error, min(len(files)/statShare, runtime.GOMAXPROCS(0)))
	var wg sync.WaitGroup
	for i := range errs {
		from, to := i*len(files)/len(errs), (i+1)*len(files)/len(errs)
		wg.Go(func() {
			// Threads that share a descriptor contend for its reference count.
			own, err := unix.Openat(fd, ".", unix.O_PATH|unix.O_CLOEXEC, 0)
			if err != nil {
				own = fd
			} else {
				defer unix.Close(own)
			}
			errs[i] = statAll(ctx, own, files[from:to], modes[from:to])
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// statAll gives each file its size and time, and its mode after links: DT_UNKNOWN if it is gone or out of reach.
// Each name must be followed in memory by a NUL, which saves the copy that unix.Fstatat would make.
func statAll(ctx context.Context, fd int, files []storage.File, modes []uint8) error {
	var failure error
	var st unix.Stat_t
	for i := range files {
		if i%statShare == 0 && ctx.Err() != nil {
			clear(modes[i:])
			return ctx.Err()
		}
		errno := unix.EINTR
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall6(unix.SYS_NEWFSTATAT, uintptr(fd),
				uintptr(unsafe.Pointer(unsafe.StringData(files[i].Name))), uintptr(unsafe.Pointer(&st)), 0, 0, 0)
		}
		if errno != 0 {
			modes[i] = unix.DT_UNKNOWN
			if !absent(errno) {
				failure = errno
			}
			continue
		}
		modes[i] = uint8(st.Mode & unix.S_IFMT >> 12) // IFTODT of dirent.h
		files[i].Size, files[i].ModTime = st.Size, time.Unix(st.Mtim.Unix())
	}
	return failure
}
