// Package storage is the contract between the code that reads a table and the places a table can be.
//
// A path is relative to the store's root, separated by "/", with no leading or trailing "/". The root is "".
// The stores are in the folders below, and all pass the suites in storagetest. Package drivers opens a Location with the right one.
package storage

import (
	"context"
	"io"
	"time"
)

// File is one stored file. Folder markers, such as keys that end in "/" or "_$folder$", are not files.
type File struct {
	Name    string `privacy:"file"` // without its folder
	Size    int64
	ModTime time.Time
}

// Folder is what one folder holds directly, in no promised order.
type Folder struct {
	Path    string
	Files   []File
	Folders []string // names of sub-folders; set by List only
	Err     error    // set by Walk only: the folder, and so what is below it, could not be read in full
}

// Store reads one tree of files. It has no way to change them, and is safe for concurrent use.
//
// A failure is an *Error, returned after the store has used up its own retries. When ctx ends, calls return soon
// with an error that wraps ctx.Err().
type Store interface {
	// Stat describes one file. A folder is ErrNotFound.
	Stat(ctx context.Context, path string) (File, error)

	// Open streams one file and gives its size. A stream that ends early gives an error, never io.EOF.
	Open(ctx context.Context, path string) (io.ReadCloser, int64, error)

	// ReadAt fills p from the given offset. Like io.ReaderAt, it returns io.EOF with a short count at the end of the file.
	ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error)

	// List returns one folder. A folder that does not exist is ErrNotFound.
	List(ctx context.Context, dir string) (Folder, error)

	// Walk calls visit once for dir and for each folder below it that directly holds files or could not be read,
	// leaving out the trees whose paths are in skip. Each call has all of that folder's files.
	//
	// Calls come from several goroutines at once, in no promised order. Folder.Files is reused after the call returns
	// and its strings may share one large allocation, so copy what you keep. visit may block, which holds the walk
	// back, but it never holds a request slot: it can call the store. An error from visit ends the walk and is returned.
	//
	// A file or folder that vanishes during the walk is left out, and a dir that does not exist has no calls.
	// If Walk returns an error, some folders may not have been visited, but none was visited with part of its files
	// and no Err.
	Walk(ctx context.Context, dir string, skip []string, visit func(Folder) error) error

	// Requests counts the calls made to the underlying system so far, retries included, by kind: "list", "get", "head".
	Requests() map[string]int64
}

// Destination is one folder that reports are saved in. Nothing else in the program can write.
type Destination interface {
	// Put stores what write produces under name, replacing any file there. The file appears whole or not at all, and
	// memory does not grow with its size. It returns the file's full path or URL.
	//
	// Missing folders are created, except one named .hoodie: Spark takes that as proof that a table exists.
	Put(ctx context.Context, name string, write func(io.Writer) error) (string, error)

	// Create stores data under name unless a file is there already, which is ErrExists.
	Create(ctx context.Context, name string, data []byte) error

	// Delete removes a file. One that is already gone is not an error.
	Delete(ctx context.Context, name string) error

	// Store reads the same folder.
	Store() Store
}
