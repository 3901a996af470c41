package avro

import (
	"encoding/json"
	"slices"
	"strconv"
)

// kind is one of Avro's types.
type kind int

const (
	kindNull kind = iota
	kindBoolean
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBytes
	kindArray
	kindMap
	kindRecord
	kindEnum
	kindFixed
	kindUnion
)

var kindNames = []string{"null", "boolean", "int", "long", "float", "double", "string", "bytes", "array", "map", "record", "enum", "fixed"}

// node is a type, with no more than it takes to walk a datum.
type node struct {
	kind       kind
	name       string
	fields     []field
	inner      []*node // the branches of a union, or the one type in an array or a map
	size       int64
	javaString bool // Java reads it as a String, which Hudi's casts rely on
}

type field struct {
	name     string
	node     *node
	rule     *Rule // nil for a field that is not allowed
	optional bool  // its default is null
}

// holds reports whether a value of one of the kinds can lie in the type, outside any record.
func (n *node) holds(kinds ...kind) bool {
	return slices.Contains(kinds, n.kind) || slices.ContainsFunc(n.inner, func(inner *node) bool { return inner.holds(kinds...) })
}

// layoutParser builds the nodes of one schema. Its methods return nil for what is not a valid schema.
type layoutParser struct {
	rules Rules
	named map[string]*node
}

func (p *layoutParser) parse(schema any, namespace string) *node {
	switch schema := schema.(type) {
	case string:
		if k := kind(slices.Index(kindNames, schema)); k >= 0 && k <= kindBytes {
			return &node{kind: k}
		}
		if n := p.named[FullName(schema, namespace)]; n != nil {
			return n
		}
		return p.named[schema]
	case []any:
		return p.container(kindUnion, namespace, schema...)
	case map[string]any:
		n := p.object(schema, namespace)
		if n != nil && (n.kind == kindString || n.kind == kindMap) {
			n.javaString = schema["avro.java.string"] == "String"
		}
		return n
	}
	return nil
}

func (p *layoutParser) container(k kind, namespace string, inner ...any) *node {
	n := &node{kind: k}
	for _, schema := range inner {
		n.inner = append(n.inner, p.parse(schema, namespace))
	}
	if len(inner) == 0 || slices.Contains(n.inner, nil) {
		return nil
	}
	return n
}

func (p *layoutParser) object(schema map[string]any, namespace string) *node {
	word, _ := schema["type"].(string)
	n := &node{kind: kind(slices.Index(kindNames, word))}
	switch n.kind {
	case kindArray:
		return p.container(kindArray, namespace, schema["items"])
	case kindMap:
		return p.container(kindMap, namespace, schema["values"])
	case kindRecord, kindEnum, kindFixed:
	default:
		return p.parse(schema["type"], namespace)
	}
	size, _ := schema["size"].(float64)
	n.name, namespace = Define(schema, namespace)
	n.size = int64(size)
	p.named[n.name] = n
	fields, _ := schema["fields"].([]any)
	for _, item := range fields {
		item, _ := item.(map[string]any)
		f := field{node: p.parse(item["type"], namespace)}
		if f.node == nil {
			return nil
		}
		f.name, _ = item["name"].(string)
		value, hasDefault := item["default"]
		f.optional = hasDefault && value == nil && (f.node.kind == kindNull || f.node.kind == kindUnion && f.node.inner[0].kind == kindNull)
		if rule := p.rules[f.name]; rule != nil && !f.node.holds(kindBytes, kindEnum, kindFixed) && (!rule.Blank || !f.node.holds(kindRecord)) {
			f.rule = rule
		}
		n.fields = append(n.fields, f)
	}
	return n
}

// schemaJSON is a type or a field as it is written.
type schemaJSON struct {
	Type       any             `json:"type"`
	Name       string          `json:"name,omitempty"`
	Fields     []schemaJSON    `json:"fields,omitzero"`
	Items      any             `json:"items,omitempty"`
	Values     any             `json:"values,omitempty"`
	JavaString string          `json:"avro.java.string,omitempty"`
	Default    json.RawMessage `json:"default,omitempty"`
}

// spell returns the schema of what a Plan writes. A field that is not allowed keeps its place, since Hudi copies
// archived records by position, but it has a number for a name and null for a type.
func (n *node) spell(names map[*node]string, keep func(string) bool) any {
	var out schemaJSON
	switch n.kind {
	case kindUnion:
		branches := make([]any, len(n.inner))
		for i, branch := range n.inner {
			branches[i] = branch.spell(names, keep)
		}
		return branches
	case kindArray:
		out.Items = n.inner[0].spell(names, keep)
	case kindMap:
		out.Values = n.inner[0].spell(names, keep)
	case kindRecord:
		if name, defined := names[n]; defined {
			return name
		}
		out.Name = n.name
		if !keep(n.name) {
			out.Name = "withheld.Record" + strconv.Itoa(len(names))
		}
		names[n], out.Fields = out.Name, make([]schemaJSON, len(n.fields))
		for i, f := range n.fields {
			out.Fields[i] = (schemaJSON{Name: "withheld" + strconv.Itoa(i), Type: "null"})
			if f.rule != nil {
				out.Fields[i] = schemaJSON{Name: f.name, Type: f.node.spell(names, keep)}
			}
			if f.optional {
				out.Fields[i].Default = json.RawMessage("null")
			}
		}
	default:
		if !n.javaString {
			return kindNames[n.kind]
		}
	}
	out.Type = kindNames[n.kind]
	if n.javaString {
		out.JavaString = "String"
	}
	return out
}
