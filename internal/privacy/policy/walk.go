package policy

import (
	"reflect"
	"strings"
	"sync"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/privacy/shape"
)

// The types of the facts and of the report say what each of their strings is, by a tag:
//
//	Host   string            `privacy:"name"`
//	Frames []string          `privacy:"frame"`      each item
//	Damage map[string]string `privacy:"path,text"`  the keys, and the values
//
// A safe.Text and a safe.Value need none. Any other string without a tag is undeclared, and so is never posted.

// stringRules are the tags of strings.
var stringRules = map[string]rule{
	"constant": func(_ *masker, text string) string { return text }, // the program's own word or figure
	"text":     (*masker).sealed,
	"shape":    func(_ *masker, text string) string { return shape.Of(text) },
	"secret":   func(*masker, string) string { return "" },

	"instant": (*masker).instant, "word": (*masker).libraryWord, "version": (*masker).version, "artifact": (*masker).artifact,
	"name": (*masker).name, "title": (*masker).title, "id": (*masker).id, "location": (*masker).location,
	"column": (*masker).column, "schema": (*masker).schema, "checkpoint": (*masker).checkpoint, "key": (*masker).configKey,
	"partition": (*masker).partition, "path": (*masker).path, "fileid": (*masker).fileID, "index": (*masker).index,
	"table":   func(m *masker, name string) string { return mapParts(name, ".", m.name) },
	"file":    func(m *masker, name string) string { return m.fileName("", name) },
	"message": (*masker).message, "class": (*masker).class, "frame": (*masker).frame, "site": (*masker).callSite,
}

// mapRules are the tags of maps whose keys say what their values are.
var mapRules = map[string]func(*masker, map[string]string) map[string]string{
	"config": (*masker).config, "extras": (*masker).extraMetadata,
}

// evidenceTag is for a map whose keys were a safe.Text, and whose values are masked by their types.
const evidenceTag = "evidence"

func (m *masker) undeclared(text string) string { return m.standIn("text", text) }

// sealed masks a field of a raw report that holds a safe.Text.
func (m *masker) sealed(field string) string {
	if text, ok := safe.Unseal(field); ok {
		return m.text(text)
	}
	return m.undeclared(field)
}

var (
	textType   = reflect.TypeFor[safe.Text]()
	valueType  = reflect.TypeFor[safe.Value]()
	configType = reflect.TypeFor[map[string]string]()
)

// classified returns a deep copy of v in which every string, map keys included, has been masked as what it is.
func classified[T any](m *masker, v *T) *T {
	copied := *v
	m.rewrite(reflect.ValueOf(&copied).Elem(), "")
	return &copied
}

// rewrite masks a settable value in place, first copying whatever it shares with the original.
func (m *masker) rewrite(v reflect.Value, tag string) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 {
			v.SetString(m.maskString(v, tag))
		}
	case reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			m.rewrite(v.Field(f.index), f.tag)
		}
	case reflect.Array:
		for i := range v.Len() {
			m.rewrite(v.Index(i), tag)
		}
	case reflect.Slice: // a nil one becomes empty, since a list in a report is never null
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(items, v)
		for i := range items.Len() {
			m.rewrite(items.Index(i), tag)
		}
		v.Set(items)
	case reflect.Map:
		v.Set(m.rewrittenMap(v, tag))
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(m.rewritten(v.Elem(), tag).Addr())
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(plain(m.rewritten(v.Elem(), "")))
		}
	}
}

func (m *masker) maskString(v reflect.Value, tag string) string {
	switch rule := stringRules[tag]; {
	case v.Type() == textType:
		return m.text(v.Interface().(safe.Text))
	case rule != nil:
		return rule(m, v.String())
	case v.Type().Implements(valueType):
		return v.String()
	}
	return m.undeclared(v.String())
}

func (m *masker) rewritten(v reflect.Value, tag string) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	m.rewrite(copied, tag)
	return copied
}

func (m *masker) rewrittenMap(v reflect.Value, tag string) reflect.Value {
	if rule := mapRules[tag]; rule != nil {
		return reflect.ValueOf(rule(m, v.Convert(configType).Interface().(map[string]string))).Convert(v.Type())
	}
	keyTag, valueTag, _ := strings.Cut(tag, ",")
	if tag == evidenceTag {
		keyTag = "constant"
	}
	entries := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		entries.SetMapIndex(m.rewritten(key, keyTag), m.rewritten(value, valueTag))
	}
	return entries
}

// plain gives masked evidence the types that a program outside this module can name: strings, and lists and maps of them.
func plain(v reflect.Value) reflect.Value {
	to := plainType(v.Type())
	switch {
	case to == v.Type():
		return v
	case v.Kind() == reflect.Slice:
		items := reflect.MakeSlice(to, v.Len(), v.Len())
		for i := range v.Len() {
			items.Index(i).Set(plain(v.Index(i)))
		}
		return items
	case v.Kind() == reflect.Map:
		entries := reflect.MakeMapWithSize(to, v.Len())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(plain(key), plain(value))
		}
		return entries
	}
	return v.Convert(to)
}

func plainType(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.String:
		return reflect.TypeFor[string]()
	case reflect.Slice:
		return reflect.SliceOf(plainType(t.Elem()))
	case reflect.Map:
		return reflect.MapOf(plainType(t.Key()), plainType(t.Elem()))
	}
	return t
}

type taggedField struct {
	index int
	tag   string
}

var fieldsByType sync.Map

// fieldsOf returns the fields of a struct that are not mere numbers. An unexported one is in no output.
func fieldsOf(t reflect.Type) []taggedField {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.([]taggedField)
	}
	var fields []taggedField
	for f := range t.Fields() {
		if f.IsExported() && f.Type.Kind() > reflect.Complex128 {
			fields = append(fields, taggedField{f.Index[0], f.Tag.Get("privacy")})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
