package safe_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// restricted are the calls that declare any string safe, or make an error of which nothing is known, and the files that
// may have them.
var restricted = map[string]*regexp.Regexp{
	"safe.Text":          regexp.MustCompile(`^$`),
	"safe.AlreadyMasked": regexp.MustCompile(`^(internal/privacy/policy/|internal/bundle/distrust\.go)`),
}

// reading matches the packages whose errors end up in reports.
var reading = regexp.MustCompile(`^internal/(bundle|collectors|engine|facts|hudi|pipeline/handover|storage|` +
	`format/(avro|hfile|inflate|parquet|properties))/`)

// What the compiler cannot hold: Go converts any string to a Text when it is asked to.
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

func misuse(file string, node ast.Node) string {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return ""
	}
	switch callee := types.ExprString(call.Fun); {
	case callee == "safe.Text" && isLiteral(call.Args[0]):
	case restricted[callee] != nil && !restricted[callee].MatchString(file):
		return callee + " would declare any string safe; use the function of package safe that says what this one is"
	case (callee == "errors.New" || callee == "fmt.Errorf") && reading.MatchString(file):
		return "the text of this error could not be posted; use safe.NewError or safe.Errorf"
	}
	return ""
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(*ast.BasicLit)
	return ok
}
