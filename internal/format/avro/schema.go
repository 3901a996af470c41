// Package avro reads and rewrites the Avro that Hudi writes: object containers, and bare datums whose schema is stored beside them.
//
// A library decodes whole datums. The container and the Walker are written here because its reader parses the schema of
// every file anew, at fifty times the cost of decoding an instant, and allocates for each value of gigabytes of write stats.
//
// Its errors never quote the input, which may hold cell values.
package avro

import (
	"errors"
	"sync"

	"github.com/twmb/avro"

	"hudidoctor/internal/privacy/safe"
)

// Parsing a schema costs fifty times more than decoding the usual instant, and a table has only a few of them.
const (
	maxCachedSchemas = 256
	maxSchemaBytes   = 16 << 20
)

var (
	errSchema    = safe.NewError("the Avro schema does not parse")
	errCutShort  = safe.NewError("the Avro data is cut short")
	errUndecoded = safe.NewError("the Avro data does not match its schema")
	errTooDeep   = safe.NewError("the Avro data is nested deeper than the limit of 200")
)

var cache = struct {
	sync.Mutex
	schemas map[string]func() (*Schema, error)
}{schemas: map[string]func() (*Schema, error){}}

// Schema is a parsed writer's schema.
type Schema struct{ compiled *avro.Schema }

// laxNames accepts the names that Java's Avro lets through.
var laxNames = avro.WithLaxNames(nil)

// Parse returns the schema for the given JSON text, parsing each distinct text once.
func Parse(text []byte) (*Schema, error) {
	if len(text) > maxSchemaBytes {
		return nil, errSchema
	}
	cache.Lock()
	parse, ok := cache.schemas[string(text)]
	if !ok {
		if len(cache.schemas) >= maxCachedSchemas {
			clear(cache.schemas)
		}
		key := string(text)
		parse = sync.OnceValues(func() (*Schema, error) { return compile(key) })
		cache.schemas[key] = parse
	}
	cache.Unlock()
	return parse()
}

func compile(text string) (*Schema, error) {
	compiled, err := avro.Parse(text, laxNames)
	if err != nil {
		return nil, errSchema
	}
	return &Schema{compiled}, nil
}

// Decode reads one datum into v and returns what follows it. Fields are matched by their `avro` tags, and those that
// v lacks are skipped.
func (s *Schema) Decode(data []byte, v any) ([]byte, error) {
	rest, err := s.compiled.Decode(data, v, avro.SkipUnknown())
	if err == nil {
		return rest, nil
	}
	if _, short := errors.AsType[*avro.ShortBufferError](err); short {
		return nil, errCutShort
	}
	return nil, errUndecoded
}
