package logfile

import (
	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/format/cursor"
)

// Wrapped is an ordering value that a delete block stores with a type of its own.
type Wrapped struct {
	Type  string // Date, LocalDate, Decimal (of scale 15), Time or Timestamp (both in microseconds)
	Value any
}

// EachDelete visits the deletes of a Delete block. Each has an ordering value for each ordering field, or one of nil or
// int32(0) if it was given none. A value is one that avro.Walker's Scalar gives, or Wrapped. The key is part of the block.
func (b Block) EachDelete(visit func(key string, ordering []any)) error {
	c := cursor.Bytes{Rest: b.Content}
	version, data := c.Int32(), sized(&c)
	if b.Type != Delete || c.Short || version != contentVersion {
		_, err := b.DeletedKeys() // none, or why they cannot be read
		return err
	}
	root, err := avro.Layout(deleteSchema)
	if err != nil {
		return err
	}
	w := avro.Walk(data)
	w.Record(root, func(_ string, list *avro.Type) {
		w.Each(list, func(_ string, item *avro.Type) {
			var key string
			var ordering []any
			w.Record(item, func(name string, t *avro.Type) {
				switch name {
				case "key":
					key = w.Text(t)
				case "ordering":
					ordering = appendOrdering(nil, &w, t)
				default:
					w.Skip(t)
				}
			})
			visit(key, ordering)
		})
	})
	return w.Err()
}

func appendOrdering(values []any, w *avro.Walker, t *avro.Type) []any {
	t, name := w.Branch(t)
	if name == "" {
		return append(values, w.Scalar(t))
	}
	w.Record(t, func(_ string, inner *avro.Type) {
		if name == "Array" {
			w.Each(inner, func(_ string, item *avro.Type) { values = appendOrdering(values, w, item) })
		} else {
			values = append(values, Wrapped{name, w.Scalar(inner)})
		}
	})
	return values
}
