package joboptions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/format/text"
)

const (
	maxIncludeDepth = 8
	maxIncludes     = 100
	maxIncludeBytes = 16 << 20 // of all included files
)

// include reads the file that a properties file names, from that file's folder, as Hudi does.
func (r *reader) include(p piece, line int, name string) {
	name = strings.TrimPrefix(strings.TrimPrefix(meant("include", name), "file://"), "file:")
	path := filepath.Clean(name)
	if !filepath.IsAbs(name) {
		path = filepath.Join(filepath.Dir(p.path), name)
	}
	r.includedFiles++
	switch {
	case p.path == "":
		r.skip(p, line, "include is followed only in a properties file on disk")
	case strings.Contains(name, "://"):
		r.skip(p, line, "it includes a file that is not on this disk")
	case path == filepath.Clean(p.path) || slices.Contains(r.including, path):
		r.skip(p, line, "it includes a file that is already being read, which Hudi refuses")
	case len(r.including) >= maxIncludeDepth || r.includedFiles > maxIncludes:
		r.skip(p, line, "it is past the limit of 100 includes, 8 deep")
	default:
		r.readIncluded(p, line, path)
	}
}

func (r *reader) readIncluded(p piece, line int, path string) {
	info, err := os.Stat(path)
	if err == nil && info.Size() > int64(maxIncludeBytes-r.includedBytes) {
		r.skip(p, line, "the included files are larger than the limit of 16MB")
		return
	}
	var data []byte
	if err == nil && info.Mode().IsRegular() {
		data, err = properties.ReadFile(path)
	}
	if err != nil || !info.Mode().IsRegular() {
		r.skip(p, line, "the file that it includes cannot be read")
		return
	}
	r.includedBytes += len(data)
	if p.file == "" {
		r.includeLine = line
	}
	r.including = append(r.including, filepath.Clean(p.path))
	r.readLines(piece{text: lineEnds.Replace(text.Decode(data)), line: 1, path: path, file: filepath.Base(path)})
	r.including = r.including[:len(r.including)-1]
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
