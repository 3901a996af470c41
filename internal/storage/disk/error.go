package disk

import (
	"errors"
	"io/fs"
	"syscall"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// absent reports whether err says that a path leads to nothing.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// describe turns an error of the operating system into one whose text names no path.
func describe(op, path string, err error) error {
	e := &storage.Error{Op: op, Path: path, Reason: "the file system refused the call", Err: err}
	var errno syscall.Errno
	switch {
	case op == "write" && errors.Is(err, syscall.ENOTDIR):
		e.Reason = "a file is in the place of a folder"
	case absent(err):
		e.Reason, e.Err = "does not exist", errors.Join(storage.ErrNotFound, err)
	case errors.Is(err, fs.ErrPermission):
		e.Reason, e.Err = "permission denied", errors.Join(storage.ErrDenied, err)
		e.Hint = "run as a user who has access to the folder"
	case errors.Is(err, syscall.EROFS):
		e.Reason, e.Err = "the file system is read-only", errors.Join(storage.ErrDenied, err)
	case errors.As(err, &errno):
		e.Reason = safe.ErrorText(errno)
	}
	return e
}
