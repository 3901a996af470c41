package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"hudidoctor/internal/format/cursor"
)

// booleanValues gives each value as one byte. A page has them as single bits, or in runs after their length.
func booleanValues(encoding format.Encoding, data []byte) values {
	value := []byte{0}
	switch encoding {
	case format.Plain:
		at := 0
		return func() ([]byte, bool) {
			if at/8 >= len(data) {
				return nil, false
			}
			value[0] = data[at/8] >> (at % 8) & 1
			at++
			return value, true
		}
	case format.RLE:
		bits := runs{Bytes: cursor.Bytes{Rest: sized(&cursor.Bytes{Rest: data})}, width: 1}
		return func() ([]byte, bool) {
			bit, ok := bits.next()
			value[0] = byte(bit & 1)
			return value, ok
		}
	default:
		return nil
	}
}
