package avro

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
)

// Branch moves past the tag of a union, and returns the type of the value that follows, with its name if it has one.
func (w *Walker) Branch(t *Type) (_ *Type, name string) {
	t = w.branch(t)
	return t, t.name
}

// Scalar reads a value as a bool, int32, int64, float32, float64, string or []byte, which shares nothing with the data.
// Any other value reads as nil.
func (w *Walker) Scalar(t *Type) any {
	switch t = w.branch(t); t.kind {
	case kindBoolean:
		return w.Number(t) == 1
	case kindInt:
		return int32(w.number())
	case kindLong:
		return w.number()
	case kindString:
		return strings.Clone(w.text())
	case kindBytes:
		return bytes.Clone(w.take(w.number()))
	case kindFixed:
		return bytes.Clone(w.take(t.size))
	case kindFloat:
		if b := w.take(4); b != nil {
			return math.Float32frombits(binary.LittleEndian.Uint32(b))
		}
	case kindDouble:
		if b := w.take(8); b != nil {
			return math.Float64frombits(binary.LittleEndian.Uint64(b))
		}
	default:
		w.skip(t)
	}
	return nil
}

// Pick reads a record, and sets values[i] to the Scalar at paths[i], such as "a.b". Letter case is ignored, as in Spark.
func (w *Walker) Pick(t *Type, paths []string, values []any) {
	clear(values)
	w.pick(t, "", paths, values)
}

func (w *Walker) pick(t *Type, parent string, paths []string, values []any) {
	w.Record(t, func(name string, t *Type) {
		name = parent + name
		var value any
		var taken, inside bool
		for i, path := range paths {
			switch {
			case len(path) < len(name) || !strings.EqualFold(path[:len(name)], name):
			case len(path) > len(name):
				inside = inside || path[len(name)] == '.'
			case taken:
				values[i] = value
			default:
				value, taken = w.Scalar(t), true
				values[i] = value
			}
		}
		if inside && !taken {
			w.pick(t, name+".", paths, values)
		} else if !taken {
			w.Skip(t)
		}
	})
}
