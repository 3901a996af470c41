package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/masking"
)

// TestGoAPI lists everything that the public packages export. A name that is not in the recorded list fails it.
func TestGoAPI(t *testing.T) {
	var now []string
	for _, folder := range []string{"cli", "masking", "reporter", "reporter/report", "sinks"} {
		sources, _ := filepath.Glob(fixture.Root(folder, "*.go"))
		for _, source := range slices.DeleteFunc(sources, func(s string) bool { return strings.HasSuffix(s, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
			must(t, err)
			lister := apiLister{pkg: file.Name.Name}
			for _, decl := range file.Decls {
				lister.declaration(decl)
			}
			now = append(now, lister.lines...)
		}
	}
	onlyGrows(t, "go-api.txt", now)
}

// A field would be part of the API without being in the list, since the type is defined by an internal one.
func TestAMaskedReportHasNoExportedField(t *testing.T) {
	for field := range reflect.TypeFor[masking.Report]().Fields() {
		if field.IsExported() || field.Anonymous {
			t.Errorf("masking.Report exports or embeds %s", field.Name)
		}
	}
}

type apiLister struct {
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
	if l.pkg+"."+spec.Name.Name == "masking.Report" && !spec.Assign.IsValid() { // it is defined by an internal struct
		record, ok = &ast.StructType{Fields: new(ast.FieldList)}, true
	}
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
		if !ast.IsExported(part) {
			return false
		}
	}
	if kind != nil {
		line += " " + types.ExprString(withoutNames(kind))
	}
	l.lines = append(l.lines, line)
	return true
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
