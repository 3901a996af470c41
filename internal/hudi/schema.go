package hudi

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/format/avro"
)

// Column is one field of a table's schema, at any depth.
type Column struct {
	Path     []string // field names from the top; the items of arrays and maps add none
	Type     string   // such as "long", "decimal(10,2)", "array<string>" or "record", without its nullability
	Optional bool     // it is nullable or has a default
}

// These stop a schema whose named types multiply or refer to themselves.
const (
	maxColumns     = 100_000
	maxColumnDepth = 20
	maxSchemaSteps = 5 * maxColumns // fields and types visited
)

// Columns flattens the Avro schema of a commit, parents first, leaving out Hudi's meta fields.
// It reports false for text that is not a record schema.
func Columns(schema string) ([]Column, bool) {
	var root map[string]any
	if CheckJSON([]byte(schema)) != nil || json.Unmarshal([]byte(schema), &root) != nil {
		return nil, false
	}
	f := flattener{named: map[string]definition{}}
	ok := f.describe(root, "", nil) == "record"
	return f.columns, ok && len(f.columns) > 0
}

type flattener struct {
	columns []Column
	named   map[string]definition // by full name
	steps   int
}

// definition is a named type, with the namespace around it.
type definition struct {
	node      map[string]any
	namespace string
}

func (f *flattener) describe(node any, namespace string, path []string) string {
	f.steps++
	switch node := node.(type) {
	case string:
		if slices.Contains(primitives, node) {
			return node
		}
		for _, name := range [...]string{avro.FullName(node, namespace), node} {
			if d, ok := f.named[name]; ok {
				return f.describeObject(d.node, d.namespace, path)
			}
		}
	case []any:
		var branches []string
		for _, branch := range node {
			if t := f.describe(branch, namespace, path); t != "null" {
				branches = append(branches, t)
			}
		}
		return strings.Join(branches, "|")
	case map[string]any:
		return f.describeObject(node, namespace, path)
	}
	return "unknown"
}

func (f *flattener) describeObject(node map[string]any, namespace string, path []string) string {
	kind, _ := node["type"].(string)
	if kind == "record" || kind == "enum" || kind == "fixed" {
		name, inner := avro.Define(node, namespace)
		f.named[name], namespace = definition{node, namespace}, inner
	}
	switch logical, _ := node["logicalType"].(string); {
	case logical == "decimal":
		precision, _ := node["precision"].(float64)
		scale, _ := node["scale"].(float64)
		return "decimal(" + strconv.Itoa(int(precision)) + "," + strconv.Itoa(int(scale)) + ")"
	case slices.Contains(timeTypes, logical):
		return logical
	}
	switch kind {
	case "record":
		f.describeFields(node, namespace, path)
		return kind
	case "array":
		return "array<" + f.describe(node["items"], namespace, path) + ">"
	case "map":
		return "map<" + f.describe(node["values"], namespace, path) + ">"
	case "enum", "fixed":
		return kind
	}
	return primitive(kind)
}

func (f *flattener) describeFields(record map[string]any, namespace string, path []string) {
	if len(path) >= maxColumnDepth {
		return
	}
	fields, _ := record["fields"].([]any)
	for _, field := range fields {
		f.steps++
		if f.steps > maxSchemaSteps || len(f.columns) >= maxColumns {
			return
		}
		field, _ := field.(map[string]any)
		name, _ := field["name"].(string)
		if strings.HasPrefix(name, "_hoodie_") {
			continue
		}
		_, hasDefault := field["default"]
		union, _ := field["type"].([]any)
		at, inner := len(f.columns), append(slices.Clip(path), name)
		f.columns = append(f.columns, Column{Path: inner, Optional: hasDefault || slices.ContainsFunc(union, isNull)})
		described := f.describe(field["type"], namespace, inner)
		f.columns[at].Type = described
	}
}

var (
	primitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}
	timeTypes  = []string{"date", "time-millis", "time-micros", "timestamp-millis", "timestamp-micros", "timestamp-nanos",
		"local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos"}
)

// primitive keeps the text of a type to words that Avro defines, so that it can be shown.
func primitive(name string) string {
	if slices.Contains(primitives, name) {
		return name
	}
	return "unknown"
}

func isNull(branch any) bool { return branch == "null" }

// Promotes reports whether Hudi reads values written as one type as another.
func Promotes(from, to string) bool {
	for _, container := range []string{"array<", "map<"} {
		if strings.HasPrefix(from, container) && strings.HasPrefix(to, container) {
			return Promotes(from[len(container):len(from)-1], to[len(container):len(to)-1])
		}
	}
	var precision, scale [2]int
	_, err1 := fmt.Sscanf(from, "decimal(%d,%d)", &precision[0], &scale[0])
	_, err2 := fmt.Sscanf(to, "decimal(%d,%d)", &precision[1], &scale[1])
	numbers := []string{"int", "long", "float", "double"}
	switch narrow, wide := slices.Index(numbers, from), slices.Index(numbers, to); {
	case from == to:
		return true
	case err1 == nil && err2 == nil:
		return scale[1] >= scale[0] && precision[1]-scale[1] >= precision[0]-scale[0]
	case narrow >= 0:
		return wide > narrow || to == "string"
	}
	return to == "string" && (from == "bytes" || from == "enum") || from == "string" && (to == "bytes" || to == "enum")
}
