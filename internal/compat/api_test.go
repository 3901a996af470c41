package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
)

// sealed types are exported for the module's own packages. Only functions that take internal types make or take one.
var sealed = []string{
	"collectors.Copy", "collectors.EngineSources", "collectors.Request", "collectors.Spool",
	"masking.Bundler", "masking.Policy", "masking.Scrubber",
}

// TestGoAPI lists each exported declaration that an outside program can use: one that needs no value of an internal type.
func TestGoAPI(t *testing.T) {
	var now []string
	for _, folder := range []string{"cli", "collectors", "masking", "reporter", "reporter/report", "sinks"} {
		sources, _ := filepath.Glob(fixture.Root(folder, "*.go"))
		for _, source := range slices.DeleteFunc(sources, func(s string) bool { return strings.HasSuffix(s, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
			must(t, err)
			lister := apiLister{file: file, pkg: file.Name.Name}
			for _, decl := range file.Decls {
				lister.declaration(decl)
			}
			now = append(now, lister.lines...)
		}
	}
	onlyGrows(t, "go-api.txt", now)
}

type apiLister struct {
	file  *ast.File
	pkg   string
	lines []string
}

func (l *apiLister) declaration(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		owner := ""
		if decl.Recv != nil {
			owner = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*")
		}
		l.add(owner, decl.Name.Name, decl.Type)
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				for i, name := range spec.Names {
					if l.add("", name.Name, spec.Type) && decl.Tok == token.CONST && i < len(spec.Values) {
						l.lines[len(l.lines)-1] += " = " + types.ExprString(spec.Values[i])
					}
				}
			case *ast.TypeSpec:
				l.typeSpec(spec)
			}
		}
	}
}

func (l *apiLister) typeSpec(spec *ast.TypeSpec) {
	record, ok := spec.Type.(*ast.StructType)
	if !ok {
		l.add("", spec.Name.Name, spec.Type)
		return
	}
	l.add("", spec.Name.Name, ast.NewIdent("struct"))
	for _, field := range record.Fields.List {
		if len(field.Names) == 0 {
			l.add(spec.Name.Name, strings.TrimPrefix(types.ExprString(field.Type), "*"), field.Type)
		}
		for _, name := range field.Names {
			l.add(spec.Name.Name, name.Name, field.Type)
		}
	}
}

func (l *apiLister) add(owner, name string, kind ast.Expr) bool {
	line := l.pkg
	for _, part := range strings.Fields(owner + " " + name) {
		line += "." + part
		if !ast.IsExported(part) || slices.Contains(sealed, line) {
			return false
		}
	}
	if kind != nil {
		if l.needsInternal(kind) {
			return false
		}
		line += " " + types.ExprString(withoutNames(kind))
	}
	l.lines = append(l.lines, line)
	return true
}

func (l *apiLister) needsInternal(kind ast.Node) bool {
	if f, ok := kind.(*ast.FuncType); ok {
		kind = f.Params // a result can be used without naming its type
	}
	for node := range ast.Preorder(kind) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains(sealed, l.pkg+"."+name.Name) {
			return true
		}
		if selector, ok := node.(*ast.SelectorExpr); ok && slices.ContainsFunc(l.file.Imports, func(spec *ast.ImportSpec) bool {
			imported := strings.Trim(spec.Path.Value, `"`)
			return strings.Contains(imported, "/internal/") && path.Base(imported) == types.ExprString(selector.X)
		}) {
			return true
		}
	}
	return false
}

// withoutNames drops the names of parameters and results, which no caller depends on.
func withoutNames(kind ast.Expr) ast.Expr {
	f, ok := kind.(*ast.FuncType)
	if !ok {
		return kind
	}
	bare := func(fields *ast.FieldList) *ast.FieldList {
		if fields == nil {
			return nil
		}
		list := &ast.FieldList{}
		for _, field := range fields.List {
			list.List = append(list.List, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
		}
		return list
	}
	return &ast.FuncType{Params: bare(f.Params), Results: bare(f.Results)}
}
