package diff

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// testdata/reasons.txt has the fixed reasons for "not checked" that releases have stored.
func TestStoredReasonsAreStillKnown(t *testing.T) {
	var source strings.Builder
	err := filepath.WalkDir("../../checks", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		data, err := os.ReadFile(path)
		source.Write(data)
		return err
	})
	stored, readErr := os.ReadFile("testdata/reasons.txt")
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	for line := range strings.Lines(string(stored)) {
		reason := strings.TrimSpace(line)
		if today := cmp.Or(reworded[reason], reason); !strings.Contains(source.String(), `"`+today+`"`) {
			t.Errorf("no check gives the reason %q any more: add today's wording of %q to reworded", today, reason)
		}
	}
}
