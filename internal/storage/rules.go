package storage

import (
	"context"
	"strings"
	"sync/atomic"
	"time"
)

// Rules that every store follows.

// MetaFolder is the folder that makes its parent a Hudi table, and that a Destination never creates.
const MetaFolder = ".hoodie"

// ReportFolder is the name of a table's report folder, which is in its .hoodie unless base_path says otherwise.
const ReportFolder = "report"

// Abandoned is the age from which a part of a report, or a temporary file, is no longer being worked on.
const Abandoned = time.Hour

// NoMetaFolder is a Destination's refusal to create MetaFolder. It is ErrNotFound.
func NoMetaFolder(name string) error {
	return &Error{
		Op: "write", Path: name, Err: ErrNotFound,
		Reason: "there is no .hoodie folder to save in, and creating one would make the place look like a table",
		Hint:   "save somewhere else with --out",
	}
}

// IsFolderMarker reports whether a file's name is that of a folder marker: empty, for S3A's "name/", or EMR's "name_$folder$".
func IsFolderMarker(name string) bool { return name == "" || strings.HasSuffix(name, "_$folder$") }

// Skipped reports whether dir is one of the trees in skip, or inside one.
func Skipped(dir string, skip []string) bool {
	for _, tree := range skip {
		if rest, ok := strings.CutPrefix(dir, tree); ok && (tree == "" || rest == "" || rest[0] == '/') {
			return true
		}
	}
	return false
}

// Stopped returns the error for a call whose context has ended, and nil while it has not.
func Stopped(ctx context.Context, op, path string) error {
	switch err := ctx.Err(); err {
	case nil:
		return nil
	case context.DeadlineExceeded:
		return &Error{Op: op, Path: path, Reason: "the time allowed ran out", Err: err}
	default:
		return &Error{Op: op, Path: path, Reason: "interrupted", Err: err}
	}
}

// Counter counts a store's requests. Embedding it provides Store.Requests.
type Counter struct{ Lists, Gets, Heads atomic.Int64 }

// Requests implements Store.
func (c *Counter) Requests() map[string]int64 {
	return map[string]int64{"list": c.Lists.Load(), "get": c.Gets.Load(), "head": c.Heads.Load()}
}
