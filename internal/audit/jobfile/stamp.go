package jobfile

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"hudidoctor/internal/format/shell"
)

// Stamp returns a text that changes when Load would find other files below dir, or when one of them or of the other
// files is written. It opens no file.
func Stamp(dir string, others ...string) string {
	var out strings.Builder
	dir, _ = shell.Expand(dir) // Load tells of a failure
	stampFolder(&out, dir, nil)
	stampFiles(&out, others)
	return out.String()
}

func stampFolder(out *strings.Builder, dir string, parents []fs.FileInfo) {
	self, err := os.Stat(dir)
	if err == nil && slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, self) }) {
		return
	}
	shared, jobs, folders, err := list(dir)
	fmt.Fprintln(out, dir, err)
	stampFiles(out, append(shared, jobs...))
	for _, folder := range folders {
		stampFolder(out, folder, append(parents, self))
	}
}

func stampFiles(out *strings.Builder, paths []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(out, path, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
}
