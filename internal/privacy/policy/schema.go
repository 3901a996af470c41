package policy

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/hudi"
)

var (
	avroTypes = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "array", "map", "fixed"}

	logicalTypes = []string{"decimal", "uuid", "date", "time-millis", "time-micros", "timestamp-millis", "timestamp-micros",
		"timestamp-nanos", "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos", "duration"}
)

// schema rebuilds an Avro schema from its structure alone. Docs, aliases, custom properties, enum symbols and default
// values can all hold data, so they go at either level. A field that had a default still has one.
func (m *masker) schema(text string) string {
	if text == "" || text == `"null"` {
		return text
	}
	return m.knownSchemas.get(text, func(text string) string {
		var root any
		if hudi.CheckJSON([]byte(text)) != nil || json.Unmarshal([]byte(text), &root) != nil {
			return masked
		}
		rebuilt, _ := json.Marshal(m.schemaNode(root)) // what was decoded always encodes
		return string(rebuilt)
	})
}

// internalSchema masks a schema of schema-on-read, which has a JSON form of its own.
func (m *masker) internalSchema(text string) string {
	if text == "" {
		return ""
	}
	return m.knownInternalSchemas.get(text, func(text string) string {
		var rebuilt strings.Builder
		if rewriteJSON(&rebuilt, []byte(text), m.internalSchemaRules()) != nil {
			return masked
		}
		return rebuilt.String()
	})
}

// schemaObject is what is kept of a type or a field, in Avro's usual order.
type schemaObject struct {
	Type        any      `json:"type"`
	Name        string   `json:"name,omitempty"`
	Namespace   string   `json:"namespace,omitempty"`
	Fields      []any    `json:"fields,omitzero"`
	Items       any      `json:"items,omitempty"`
	Values      any      `json:"values,omitempty"`
	Symbols     []string `json:"symbols,omitempty"`
	Size        float64  `json:"size,omitempty"`
	LogicalType string   `json:"logicalType,omitempty"`
	Precision   float64  `json:"precision,omitempty"`
	Scale       float64  `json:"scale,omitempty"`
	Default     *any     `json:"default,omitempty"`
}

func (m *masker) schemaNode(node any) any {
	switch node := node.(type) {
	case string:
		if slices.Contains(avroTypes, node) {
			return node
		}
		return m.typeName(node)
	case []any:
		branches := make([]any, len(node))
		for i, branch := range node {
			branches[i] = m.schemaNode(branch)
		}
		return branches
	case map[string]any:
		return m.schemaType(node)
	}
	return nil
}

func (m *masker) typeName(name any) string {
	text, _ := name.(string)
	return mapParts(text, ".", func(part string) string { return m.standIn("type", part) })
}

func (m *masker) schemaType(node map[string]any) schemaObject {
	o := schemaObject{
		Type: m.schemaNode(node["type"]), Name: m.typeName(node["name"]), Namespace: m.typeName(node["namespace"]),
		Items: m.schemaNode(node["items"]), Values: m.schemaNode(node["values"]),
	}
	o.Size, _ = node["size"].(float64)
	o.Precision, _ = node["precision"].(float64)
	o.Scale, _ = node["scale"].(float64)
	if logical, _ := node["logicalType"].(string); slices.Contains(logicalTypes, logical) {
		o.LogicalType = logical
	}
	symbols, _ := node["symbols"].([]any)
	for i := range symbols {
		o.Symbols = append(o.Symbols, enumSymbol(i))
	}
	if fields, ok := node["fields"].([]any); ok {
		o.Fields = make([]any, len(fields))
		for i, field := range fields {
			field, _ := field.(map[string]any)
			o.Fields[i] = m.schemaField(field)
		}
	}
	return o
}

func (m *masker) schemaField(field map[string]any) schemaObject {
	name, _ := field["name"].(string)
	o := schemaObject{Name: m.column(name), Type: m.schemaNode(field["type"])}
	if value, ok := field["default"]; ok {
		blank := blankDefault(value, o.Type)
		o.Default = &blank
	}
	return o
}

func enumSymbol(i int) string { return "SYMBOL_" + strconv.Itoa(i) }

// blankDefault returns a value of the same sort that says nothing.
func blankDefault(value, maskedType any) any {
	if union, ok := maskedType.([]any); ok && len(union) > 0 {
		maskedType = union[0]
	}
	object, _ := maskedType.(schemaObject)
	switch value.(type) {
	case string:
		if object.Type == "enum" {
			return enumSymbol(0)
		}
		return ""
	case float64:
		return 0
	case bool:
		return false
	case []any:
		return []any{}
	case map[string]any:
		return map[string]any{}
	}
	return nil
}
