package hudi

import (
	"strings"

	"hudidoctor/internal/format/avro"
)

// walkCommit reads commit metadata of the given type. The strings that each is given point into the walker's data.
func walkCommit(w *avro.Walker, t *avro.Type, each func(partition string, s *WriteStat)) (*Commit, error) {
	var c Commit
	w.Record(t, func(name string, t *avro.Type) {
		switch name {
		case "partitionToWriteStats":
			walkStats(w, t, each)
		case "operationType":
			c.Operation = strings.Clone(w.Text(t))
		case "compacted":
			c.Compacted = w.Number(t) != 0
		case "extraMetadata":
			c.ExtraMetadata = map[string]string{}
			w.Each(t, func(key string, t *avro.Type) { c.ExtraMetadata[strings.Clone(key)] = strings.Clone(w.Text(t)) })
		case "partitionToReplaceFileIds":
			c.ReplacedIDs = map[string][]string{}
			w.Each(t, func(partition string, t *avro.Type) {
				var ids []string
				w.Each(t, func(_ string, t *avro.Type) { ids = append(ids, strings.Clone(w.Text(t))) })
				c.ReplacedIDs[strings.Clone(partition)] = ids
			})
		default:
			w.Skip(t)
		}
	})
	return &c, w.Err()
}

func walkStats(w *avro.Walker, t *avro.Type, each func(string, *WriteStat)) {
	var s WriteStat
	number := func(name string, t *avro.Type) {
		if n := w.Number(t); n != 0 && s.number(name) != nil {
			*s.number(name) = n
		}
	}
	field := func(name string, t *avro.Type) {
		switch name {
		case "fileId":
			s.FileID = w.Text(t)
		case "path":
			s.Path = w.Text(t)
		case "prevCommit":
			s.PrevCommit = w.Text(t)
		case "runtimeStats":
			w.Record(t, number)
		default:
			number(name, t)
		}
	}
	w.Each(t, func(partition string, t *avro.Type) {
		w.Each(t, func(_ string, t *avro.Type) {
			s = WriteStat{}
			if w.Record(t, field) && w.Err() == nil {
				each(partition, &s)
			}
		})
	})
}
