package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"hudidoctor/internal/format/cursor"
)

// The types of Thrift's compact protocol that Parquet uses.
const (
	thriftTrue = 1 + iota
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftStruct = 12

	maxStructs = 1 << 20
)

// decodeThrift reads the struct that data starts with into v. It returns its length, or 0 if it does not parse.
//
// The library believes a list's count and nests without limit, so the bytes are first walked to see that they hold
// all that they claim.
func decodeThrift(data []byte, v any) (length int) {
	w := walker{Bytes: cursor.Bytes{Rest: data}}
	w.skip(thriftStruct, 0)
	if w.Short {
		return 0
	}
	length = len(data) - len(w.Rest)
	defer func() {
		if recover() != nil {
			length = 0
		}
	}()
	if thrift.Unmarshal(new(thrift.CompactProtocol), data[:length], v) != nil {
		return 0
	}
	return length
}

type walker struct {
	cursor.Bytes
	structs int
}

func (w *walker) skip(kind byte, depth int) {
	if depth > maxNesting || w.structs > maxStructs {
		w.Fail()
		return
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		w.Take(1)
	case thriftInt16, thriftInt32, thriftInt64:
		w.Uvarint()
	case thriftDouble:
		w.Take(8)
	case thriftBinary:
		w.Take(int64(w.Uvarint()))
	case thriftList:
		header := w.Byte()
		count := uint64(header >> 4)
		if count == 15 {
			count = w.Uvarint()
		}
		for ; count > 0 && !w.Short; count-- {
			w.skip(header&15, depth+1)
		}
	case thriftStruct:
		w.structs++
		for header := w.Byte(); header != 0; header = w.Byte() {
			if header>>4 == 0 { // the field's id follows, instead of being a step from the last
				w.Uvarint()
			}
			if field := header & 15; field != thriftTrue && field != thriftFalse {
				w.skip(field, depth+1)
			}
		}
	default:
		w.Fail()
	}
}
