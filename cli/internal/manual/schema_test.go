package manual

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

type object = map[string]any

// schemaWriter makes the JSON schema from the report's types. Their doc comments become descriptions, and the constants
// of a string type its allowed values.
type schemaWriter struct {
	docs  map[string]string   // by "Type" and "Type.Field"
	enums map[string][]string // by type
	defs  object
}

func reportSchema(t *testing.T) []byte {
	w := schemaWriter{docs: map[string]string{}, enums: map[string][]string{}, defs: object{}}
	sources, _ := filepath.Glob(fixture.Root("reporter", "report", "*.go"))
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				w.read(decl)
			}
		}
	}
	schema := w.record(reflect.TypeFor[report.Report]())
	schema["$schema"], schema["title"], schema["$defs"] = "https://json-schema.org/draft/2020-12/schema", "hudi-doctor report", w.defs
	schema["description"] = "Counts and sizes are numbers, and sizes are in bytes, except where Hudi's RFC-62 asks for strings. " +
		"A section that could not be collected is null. Later releases may add keys."
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(text, '\n')
}

func (w *schemaWriter) read(decl *ast.GenDecl) {
	line := func(comments ...*ast.CommentGroup) (text string) {
		for _, c := range comments {
			text += c.Text()
		}
		return strings.Join(strings.Fields(text), " ")
	}
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			w.docs[spec.Name.Name] = line(decl.Doc)
			if record, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range record.Fields.List {
					for _, name := range field.Names {
						w.docs[spec.Name.Name+"."+name.Name] = line(field.Doc, field.Comment)
					}
				}
			}
		case *ast.ValueSpec:
			if kind, ok := spec.Type.(*ast.Ident); ok && decl.Tok == token.CONST {
				value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				w.enums[kind.Name] = append(w.enums[kind.Name], value)
			}
		}
	}
}

func (w *schemaWriter) schema(t reflect.Type) object {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case w.enums[t.Name()] != nil:
		return object{"enum": w.enums[t.Name()]}
	case kind == reflect.Pointer:
		return object{"anyOf": []any{w.schema(t.Elem()), object{"type": "null"}}}
	case kind == reflect.Struct:
		w.defs[t.Name()] = w.record(t)
		return object{"$ref": "#/$defs/" + t.Name()}
	case kind == reflect.Slice, kind == reflect.Array:
		return object{"type": "array", "items": w.schema(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": w.schema(t.Elem())}
	case kind == reflect.String:
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Float64:
		return object{"type": "number"}
	case kind == reflect.Interface:
		return object{}
	}
	return object{"type": "integer"}
}

func (w *schemaWriter) record(t reflect.Type) object {
	properties, required := object{}, []string{}
	var addFields func(reflect.Type)
	addFields = func(t reflect.Type) {
		optional := t.Kind() == reflect.Pointer // embedded, so its keys are all there or all absent
		if optional {
			t = t.Elem()
		}
		for field := range t.Fields() {
			if field.Anonymous {
				addFields(field.Type)
				continue
			}
			name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
			property := w.schema(field.Type)
			if doc := w.docs[t.Name()+"."+field.Name]; doc != "" {
				property["description"] = doc
			}
			properties[name] = property
			if option == "" && !optional {
				required = append(required, name)
			}
		}
	}
	addFields(t)
	return object{"type": "object", "description": w.docs[t.Name()], "properties": properties, "required": required}
}
