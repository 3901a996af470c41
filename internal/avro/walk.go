package avro

import (
	"encoding/json"
	"sync"
	"unsafe"
)

// Type is a type of a schema, for a Walker.
type Type = node

var layouts = struct {
	sync.Mutex
	byText map[string]*Type
}{byText: map[string]*Type{}}

// Layout returns the record type that a schema's text defines, parsing each distinct text once.
func Layout(text string) (*Type, error) {
	layouts.Lock()
	defer layouts.Unlock()
	if root := layouts.byText[text]; root != nil {
		return root, nil
	}
	var parsed any
	if len(text) > maxSchemaBytes || json.Unmarshal([]byte(text), &parsed) != nil {
		return nil, errSchema
	}
	root := (&layoutParser{named: map[string]*node{}}).parse(parsed, "")
	if root == nil || root.kind != kindRecord {
		return nil, errSchema
	}
	if len(layouts.byText) >= maxCachedSchemas {
		clear(layouts.byText)
	}
	layouts.byText[text] = root
	return root, nil
}

// Walker reads a datum in place and allocates nothing, for data of which there are gigabytes. Each method moves past one
// value of the given type, through any union. A value that is not of the kind asked for is skipped, and reads as zero.
type Walker struct {
	cursor
	budget, depth int
}

// Walk returns a walker at the start of a datum. Texts that it returns point into data.
func Walk(data []byte) Walker {
	return Walker{cursor: cursor{rest: data}, budget: valuesPerByte*len(data) + 1024}
}

// WalkContainer returns a walker at the first record of a container, and that record's type.
func WalkContainer(data []byte) (Walker, *Type, error) {
	schema, block, err := split(data)
	if err != nil {
		return Walker{}, nil, err
	}
	root, err := Layout(string(schema))
	return Walk(block), root, err
}

// Err returns why the data was not what its types say, or nil.
func (w *Walker) Err() error {
	switch {
	case w.depth > maxDepth:
		return errTooDeep
	case w.short:
		return errUndecoded
	}
	return nil
}

var nullType = &Type{kind: kindNull}

// branch returns the type of the next value, which is no union. After a failure it is null, so that every walk ends.
func (w *Walker) branch(t *Type) *Type {
	if w.budget--; w.budget < 0 {
		w.rest, w.short = nil, true
	}
	for t.kind == kindUnion && !w.short {
		at := w.number()
		if at < 0 || at >= int64(len(t.inner)) {
			w.rest, w.short = nil, true
			break
		}
		t = t.inner[at]
	}
	if w.short {
		return nullType
	}
	return t
}

// number is long, with a short way for the single byte that most numbers take.
func (w *Walker) number() int64 {
	if len(w.rest) == 0 || w.rest[0] >= 0x80 {
		return w.long()
	}
	b := int64(w.rest[0])
	w.rest = w.rest[1:]
	return b>>1 ^ -(b & 1)
}

func (w *Walker) text() string {
	b := w.take(w.number())
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Text reads a string.
func (w *Walker) Text(t *Type) string {
	if t = w.branch(t); t.kind == kindString {
		return w.text()
	}
	w.skip(t)
	return ""
}

// Number reads an int or a long, or a boolean as 0 or 1.
func (w *Walker) Number(t *Type) int64 {
	switch t = w.branch(t); t.kind {
	case kindInt, kindLong:
		return w.number()
	case kindBoolean:
		if b := w.take(1); len(b) == 1 && b[0] != 0 {
			return 1
		}
	default:
		w.skip(t)
	}
	return 0
}

// Record calls read for each field of a record, and reports whether there was one. read must move past the field.
func (w *Walker) Record(t *Type, read func(name string, t *Type)) bool {
	if t = w.branch(t); t.kind != kindRecord {
		w.skip(t)
		return false
	}
	for i := range t.fields {
		read(t.fields[i].name, t.fields[i].node)
	}
	return true
}

// Each calls read for each entry of a map, or with no key for each item of an array. read must move past the value.
func (w *Walker) Each(t *Type, read func(key string, t *Type)) {
	if t = w.branch(t); t.kind != kindMap && t.kind != kindArray {
		w.skip(t)
		return
	}
	for n := w.entries(); n > 0; n = w.entries() {
		for ; n > 0 && !w.short; n-- {
			key := ""
			if t.kind == kindMap {
				key = w.text()
			}
			read(key, t.inner[0])
		}
	}
}

// Skip moves past a value, and reports whether it was other than null.
func (w *Walker) Skip(t *Type) bool {
	t = w.branch(t)
	w.skip(t)
	return t.kind != kindNull
}

func (w *Walker) skip(t *Type) {
	switch t.kind {
	case kindNull:
	case kindInt, kindLong, kindEnum:
		w.number()
	case kindString, kindBytes:
		w.take(w.number())
	case kindBoolean:
		w.take(1)
	case kindFloat:
		w.take(4)
	case kindDouble:
		w.take(8)
	case kindFixed:
		w.take(t.size)
	default:
		w.skipInside(t)
	}
}

func (w *Walker) skipInside(t *Type) {
	if w.depth++; w.depth > maxDepth {
		w.rest, w.short = nil, true
		return
	}
	if t.kind == kindRecord {
		for i := range t.fields {
			w.skip(w.branch(t.fields[i].node))
		}
	} else {
		w.Each(t, func(_ string, inner *Type) { w.skip(w.branch(inner)) })
	}
	if w.depth <= maxDepth {
		w.depth--
	}
}
