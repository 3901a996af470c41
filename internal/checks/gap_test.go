package checks_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// Many gaps are reached by no story, so this reads the source.
func TestEveryGapHasACode(t *testing.T) {
	gaps := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.CompositeLit)
			if !ok || literal.Type == nil || strings.TrimPrefix(types.ExprString(literal.Type), "check.") != "Gap" {
				continue
			}
			gaps++
			if field, keyed := literal.Elts[0].(*ast.KeyValueExpr); keyed && types.ExprString(field.Key) != "Code" {
				t.Errorf("%s: the gap %s does not start with its Code", path, types.ExprString(field.Value))
			}
		}
		return nil
	})
	if err != nil || gaps == 0 {
		t.Fatalf("%d gaps were found: %v", gaps, err)
	}
}
