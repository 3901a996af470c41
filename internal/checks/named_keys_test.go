package checks_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/hudi/options"
)

// A string may also be the start of keys, or a word of one of Hudi's files.
func TestEveryKeyThatTheChecksNameIsHudis(t *testing.T) {
	named := regexp.MustCompile(`(?:^|[^\w./-])(hoodie(?:\.[\w-]+)+)`)
	keys, seen := options.Hudi.Keys(), 0
	visit := func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			for _, match := range named.FindAllStringSubmatch(text, -1) {
				seen++
				at, _ := slices.BinarySearch(keys, match[1])
				startsKeys := at < len(keys) && strings.HasPrefix(keys[at], match[1]) && !strings.Contains(text, match[1]+"=")
				if !startsKeys && options.Hudi.Find(match[1]) == nil && !strings.HasPrefix(match[1], "hoodie.properties") {
					t.Errorf("%s names %s, which no release of Hudi has", path, match[1])
				}
			}
		}
		return err
	}
	for _, folder := range []string{".", "../facts"} {
		if err := filepath.WalkDir(folder, visit); err != nil {
			t.Fatal(err)
		}
	}
	if seen < 100 {
		t.Errorf("only %d keys were seen", seen)
	}
}
