package safe_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// restricted are the calls that declare any string safe, and the paths that may have them.
var restricted = map[string][]string{
	"safe.Text":          {},
	"safe.AlreadyMasked": {"internal/bundle/sanitize.go"},
}

// reading are the packages whose errors end up in reports.
var reading = []string{
	"internal/bundle/", "internal/collectors/", "internal/engine/", "internal/facts/", "internal/hudi/", "internal/pipeline/handover/",
	"internal/storage/", "internal/format/avro/", "internal/format/hfile/", "internal/format/inflate/", "internal/format/parquet/",
	"internal/format/properties/",
}

// The compiler cannot enforce this, since Go allows any string to be converted to a Text.
func TestOnlyConstantsAndConstructorsMakeText(t *testing.T) {
	root, files := fixture.Root(), 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, root+string(filepath.Separator)))
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "test/") {
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files++
		for node := range ast.Preorder(file) {
			if complaint := misuse(name, node); complaint != "" {
				t.Errorf("%s:%d: %s", name, positions.Position(node.Pos()).Line, complaint)
			}
		}
		return nil
	})
	if err != nil || files < 100 {
		t.Fatalf("%d files were read: %v", files, err)
	}
}

// After a move, a rule for a path that is gone would pass without checking anything.
func TestTheRulesNameFoldersThatExist(t *testing.T) {
	for _, name := range slices.Concat(reading, restricted["safe.AlreadyMasked"]) {
		if _, err := os.Stat(fixture.Root(name)); err != nil {
			t.Error(err)
		}
	}
}

func startsWithAny(file string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(file, path) })
}

func misuse(file string, node ast.Node) string {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return ""
	}
	switch callee := types.ExprString(call.Fun); {
	case callee == "safe.Text" && isLiteral(call.Args[0]):
	case restricted[callee] != nil && !startsWithAny(file, restricted[callee]):
		return callee + " would declare any string safe; use the function of package safe that says what this one is"
	case (callee == "errors.New" || callee == "fmt.Errorf") && startsWithAny(file, reading):
		return "the text of this error could not be posted; use safe.NewError or safe.Errorf"
	}
	return ""
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(*ast.BasicLit)
	return ok
}
