package filesindex

import (
	"slices"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/cursor"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// A record is a bare Avro datum of HoodieMetadata.avsc:
//
//	meta fields, if the writer added them: each null or a string
//	key: string (empty in HFiles, which have their own) | type: int
//	filesystemMetadata: null, or a map of name to {size: long, isDeleted: boolean}
//	the fields of other indexes
//
// It is decoded here, led by its schema, because a general decoder would build a map for every partition.
var (
	errSchema = safe.NewError("the files index has a schema that is not supported")
	errRecord = safe.NewError("a record of the files index is damaged")
)

// layout is a schema's fields, up to and including filesystemMetadata.
type layout []field

type field struct {
	isKey    bool
	union    bool
	branches []string // "null", "string", "int", "long" or "map"
}

func parseLayout(schema string) (layout, error) {
	var fields layout
	for _, f := range gjson.Get(schema, "fields").Array() {
		name, kind := f.Get("name").Str, f.Get("type")
		parsed := field{isKey: name == "key", union: kind.IsArray()}
		for _, branch := range kind.Array() {
			parsed.branches = append(parsed.branches, typeName(branch))
		}
		if slices.Contains(parsed.branches, "") || slices.Contains(parsed.branches, "map") != (name == "filesystemMetadata") {
			return nil, errSchema
		}
		fields = append(fields, parsed)
		if name == "filesystemMetadata" {
			return fields, nil
		}
	}
	return nil, errSchema
}

// typeName returns "" for a type that a layout cannot hold.
func typeName(kind gjson.Result) string {
	name := kind.Str
	if kind.IsObject() {
		name = kind.Get("type").Str
	}
	switch name {
	case "null", "string", "int", "long":
		return name
	case "map":
		fields := kind.Get("values.fields")
		if fields.Get("#.name").Raw == `["size","isDeleted"]` && fields.Get("#.type").Raw == `["long","boolean"]` {
			return name
		}
	}
	return ""
}

// value is one record, still encoded. The zero value is a record with no entries.
type value struct {
	layout layout
	datum  string
}

// decode visits the record's entries and returns its key field.
func (v value) decode(visit func(name string, size int64, deleted bool)) (key string, err error) {
	c := cursor.Cursor[string]{Rest: v.datum}
	for _, f := range v.layout {
		var branch int64
		if f.union {
			branch = c.Varint()
		}
		if branch < 0 || branch >= int64(len(f.branches)) {
			return "", errRecord
		}
		switch f.branches[branch] {
		case "int", "long":
			c.Varint()
		case "string":
			if text := c.Take(c.Varint()); f.isKey {
				key = text
			}
		case "map":
			readEntries(&c, visit)
		}
	}
	if c.Short {
		return "", errRecord
	}
	return key, nil
}

func readEntries(c *cursor.Cursor[string], visit func(name string, size int64, deleted bool)) {
	for n := c.AvroCount(); n != 0; n = c.AvroCount() {
		for ; n > 0; n-- {
			name, size, deleted := c.Take(c.Varint()), c.Varint(), c.Take(1)
			if c.Short {
				return
			}
			visit(name, size, deleted != "\x00")
		}
	}
}

// history is what the logs say of one key.
type history struct {
	dropped bool    // a delete block removed the key, so the base file's record no longer counts
	values  []value // since then, oldest first
}

// merger combines records as HoodieTableMetadataUtil.combineFileSystemMetadata does: a deletion removes a name, and
// of two sizes the larger wins, since logs only grow. It reuses its memory from call to call.
type merger struct {
	files []storage.File
}

// outcome is the net effect of the logs on one name.
type outcome struct {
	size           int64
	live, replaces bool // replaces: the name was deleted at some point, so the base file's size no longer counts
}

func (m *merger) merge(stored value, h *history) ([]storage.File, error) {
	var outcomes map[string]outcome
	if h != nil {
		outcomes = map[string]outcome{}
		if h.dropped {
			stored = value{}
		}
		for _, v := range h.values {
			_, err := v.decode(func(name string, size int64, deleted bool) {
				if old := outcomes[name]; deleted {
					outcomes[name] = outcome{replaces: true}
				} else {
					outcomes[name] = outcome{max(size, old.size), true, old.replaces}
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	count := len(outcomes) // counted first, since growing a slice to a million files leaves four times its size behind
	if _, err := stored.decode(func(string, int64, bool) { count++ }); err != nil {
		return nil, err
	}
	m.files = slices.Grow(m.files[:0], count)
	_, err := stored.decode(func(name string, size int64, deleted bool) {
		switch o, changed := outcomes[name]; {
		case deleted || o.replaces:
		case changed:
			outcomes[name] = outcome{size: max(size, o.size), live: true}
		default:
			m.files = append(m.files, storage.File{Name: name, Size: size})
		}
	})
	for name, o := range outcomes {
		if o.live {
			m.files = append(m.files, storage.File{Name: name, Size: o.size})
		}
	}
	return m.files, err
}
