package jobfile

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"hudidoctor/internal/format/shell"
)

// Fingerprint returns a text that changes when Load would find other files below dir, or when one of them or of the other
// files is written. It opens no file.
func Fingerprint(dir string, others ...string) string {
	var out strings.Builder
	dir, _ = shell.Expand(dir) // Load reports the failure
	fingerprintFolder(&out, dir, nil)
	fingerprintFiles(&out, others)
	return out.String()
}

func fingerprintFolder(out *strings.Builder, dir string, parents []fs.FileInfo) {
	self, err := os.Stat(dir)
	if err == nil && slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, self) }) {
		return
	}
	shared, jobs, folders, err := list(dir)
	fmt.Fprintln(out, dir, err)
	fingerprintFiles(out, append(shared, jobs...))
	for _, folder := range folders {
		fingerprintFolder(out, folder, append(parents, self))
	}
}

func fingerprintFiles(out *strings.Builder, paths []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(out, path, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
}
