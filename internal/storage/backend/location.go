package backend

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/privacy/safe"
)

// Location is a place on disk or in S3. Equal places compare equal with ==.
type Location struct {
	bucket string // empty on disk
	path   string // absolute and clean: the system's own on disk, and "/" plus the key in S3
}

// UnsupportedSchemeError is for a URL of a file system that has no backend.
type UnsupportedSchemeError struct {
	Scheme string // in lower case
}

func (e *UnsupportedSchemeError) Error() string {
	return fmt.Sprintf("%s: locations cannot be read, only paths and file:, s3:, s3a: and s3n: URLs", e.Scheme)
}

// Parse reads a path, or a file:, s3:, s3a: or s3n: URL. Its errors never quote the text, which may hold a secret.
func Parse(text string) (Location, error) {
	trimmed := strings.TrimSpace(text)
	scheme, rest := cutScheme(trimmed)
	switch {
	case trimmed == "":
		return Location{}, safe.NewError("the location is empty")
	case scheme == "":
		return local(text, trimmed)
	case scheme == "file":
		return parseFile(rest)
	case scheme == "s3" || scheme == "s3a" || scheme == "s3n":
		return parseS3(rest)
	}
	return Location{}, &UnsupportedSchemeError{Scheme: scheme}
}

// cutScheme splits "scheme:/rest" after the colon. A drive letter is no scheme, nor is the start of "a:b/c".
func cutScheme(text string) (scheme, rest string) {
	scheme, rest, _ = strings.Cut(text, ":")
	if len(scheme) < 2 || !strings.HasPrefix(rest, "/") || !isWord(scheme, "+-") {
		return "", text
	}
	return strings.ToLower(scheme), rest
}

// isWord reports whether text has only ASCII letters, digits and the given marks.
func isWord(text, marks string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}

// local returns the path as it was typed if that exists, and otherwise its tidied form.
func local(typed, tidied string) (Location, error) {
	if typed != tidied {
		if _, err := os.Lstat(typed); err == nil {
			tidied = typed
		}
	}
	expanded, err := shell.Expand(tidied)
	if err != nil {
		return Location{}, err
	}
	absolute, err := filepath.Abs(expanded)
	if err != nil {
		return Location{}, safe.NewError("the location is relative, and the current folder cannot be found")
	}
	return Location{path: absolute}, nil
}

// parseFile reads what follows "file:". Hadoop prints such URLs with a plain "%" and java.net.URI with escapes,
// so the disk decides which this is.
func parseFile(rest string) (Location, error) {
	if after, ok := strings.CutPrefix(rest, "//"); ok {
		host, below, _ := strings.Cut(after, "/")
		if host != "" && !strings.EqualFold(host, "localhost") {
			return Location{}, safe.NewError("a file: URL cannot name a host; write file:///path, with three slashes")
		}
		rest = "/" + below
	}
	if volume := filepath.VolumeName(rest[1:]); strings.HasSuffix(volume, ":") {
		rest = rest[1:] // file:///C:/table
	}
	decoded, err := url.PathUnescape(rest)
	if err != nil {
		decoded = rest
	}
	return local(rest, decoded)
}

// parseS3 reads what follows "s3:". As with the AWS CLI, "%", "?" and "#" are part of the key.
func parseS3(rest string) (Location, error) {
	bucket, key, _ := strings.Cut(dropCredentials(strings.TrimPrefix(rest[1:], "/")), "/")
	if bucket == "" || !isWord(bucket, "._-") {
		return Location{}, safe.NewError("the S3 URL names no valid bucket; write s3://bucket/path, and give a host with --s3-endpoint")
	}
	return Location{bucket: bucket, path: path.Clean("/" + key)}, nil
}

// dropCredentials removes the "id:secret@" that old Hadoop URLs have before the bucket. A secret may hold "/".
func dropCredentials(text string) string {
	first, _, _ := strings.Cut(text, "/")
	_, after, found := strings.Cut(text, "@")
	if !found || !strings.ContainsAny(first, ":@") {
		return text
	}
	authority, _, _ := strings.Cut(after, "/")
	return after[strings.LastIndexByte(authority, '@')+1:]
}

// IsLocal reports whether the location is on disk.
func (l Location) IsLocal() bool { return l.bucket == "" }

// String returns an absolute path, or s3://bucket/key.
func (l Location) String() string {
	if l.IsLocal() {
		return l.path
	}
	return "s3://" + l.bucket + strings.TrimSuffix(l.path, "/")
}

// Join returns the location at a relative path, which is separated by "/". Going up stops at the root or the bucket.
func (l Location) Join(rel string) Location {
	if l.IsLocal() {
		return Location{path: filepath.Join(l.path, filepath.FromSlash(rel))}
	}
	return Location{bucket: l.bucket, path: path.Join(l.path, rel)}
}

// Parent returns the enclosing folder, or false at the root of a file system or a bucket.
func (l Location) Parent() (Location, bool) {
	parent := l.Join("..")
	return parent, parent != l
}

// Base returns the last element, which at the root of a bucket is the bucket's name.
func (l Location) Base() string {
	if l.IsLocal() {
		return filepath.Base(l.path)
	}
	return path.Base(l.bucket + l.path)
}
