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
	data          []byte
	at            int  // an offset, and not a slice of what is left, which would cost a write barrier at each step
	short         bool // the data ended early or is wrong, and every read now gives nothing
	budget, depth int
}

// Walk returns a walker at the start of a datum. Texts that it returns point into data.
func Walk(data []byte) Walker {
	return Walker{data: data, budget: valuesPerByte*len(data) + 1024}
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

func (w *Walker) fail() { w.at, w.short = len(w.data), true }

// branch returns the type of the next value, which is not a union. After a failure it is null, so that every walk ends.
func (w *Walker) branch(t *Type) *Type {
	if t.kind == kindUnion && w.at < len(w.data) { // nearly every field is null or a value, and takes this way
		if b := w.data[w.at]; b&0x81 == 0 && int(b>>1) < len(t.inner) && t.inner[b>>1].kind != kindUnion {
			w.at++
			return t.inner[b>>1]
		}
	}
	w.budget--
	if w.budget < 0 {
		w.fail()
	}
	for t.kind == kindUnion && !w.short {
		if at := w.number(); at >= 0 && at < int64(len(t.inner)) {
			t = t.inner[at]
		} else {
			w.fail()
		}
	}
	if w.short {
		return nullType
	}
	return t
}

// number reads a zigzag varint.
func (w *Walker) number() int64 {
	var v uint64
	for at, shift := w.at, 0; at < len(w.data) && shift < 64; at, shift = at+1, shift+7 {
		b := w.data[at]
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			w.at = at + 1
			return int64(v>>1) ^ -int64(v&1)
		}
	}
	w.fail()
	return 0
}

func (w *Walker) take(n int64) []byte {
	if n < 0 || n > int64(len(w.data)-w.at) {
		w.fail()
		return nil
	}
	w.at += int(n)
	return w.data[w.at-int(n) : w.at]
}

// entries reads the count that opens a block of a map or an array, as cursor's AvroCount does.
func (w *Walker) entries() int64 {
	n := w.number()
	if n < 0 {
		w.number()
	}
	return max(n, -n)
}

func (w *Walker) text() string {
	b := w.take(w.number())
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Text reads a string.
func (w *Walker) Text(t *Type) string {
	t = w.branch(t)
	if t.kind == kindString {
		return w.text()
	}
	w.skip(t)
	return ""
}

// Number reads an int or a long, or a boolean as 0 or 1.
func (w *Walker) Number(t *Type) int64 {
	t = w.branch(t)
	switch t.kind {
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
	t = w.branch(t)
	if t.kind != kindRecord {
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
	t = w.branch(t)
	if t.kind != kindMap && t.kind != kindArray {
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
	w.depth++
	if w.depth > maxDepth {
		w.fail()
		return
	}
	if t.kind == kindRecord {
		for i := range t.fields {
			switch field := w.branch(t.fields[i].node); field.kind {
			case kindNull:
			case kindLong:
				w.number()
			default:
				w.skip(field)
			}
		}
	} else {
		w.Each(t, func(_ string, inner *Type) { w.skip(w.branch(inner)) })
	}
	if w.depth <= maxDepth {
		w.depth--
	}
}
