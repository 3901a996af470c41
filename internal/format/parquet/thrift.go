package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"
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
	w := walker{cursor: cursor{rest: data}}
	w.skip(thriftStruct, 0)
	if w.short {
		return 0
	}
	length = len(data) - len(w.rest)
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
	cursor
	structs int
}

func (w *walker) skip(kind byte, depth int) {
	if depth > maxNesting || w.structs > maxStructs {
		w.fail()
		return
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		w.take(1)
	case thriftInt16, thriftInt32, thriftInt64:
		w.uvarint()
	case thriftDouble:
		w.take(8)
	case thriftBinary:
		w.take(w.uvarint())
	case thriftList:
		header := w.byte()
		count := uint64(header >> 4)
		if count == 15 {
			count = w.uvarint()
		}
		for ; count > 0 && !w.short; count-- {
			w.skip(header&15, depth+1)
		}
	case thriftStruct:
		w.structs++
		for header := w.byte(); header != 0; header = w.byte() {
			if header>>4 == 0 { // the field's id follows, instead of being a step from the last
				w.uvarint()
			}
			if field := header & 15; field != thriftTrue && field != thriftFalse {
				w.skip(field, depth+1)
			}
		}
	default:
		w.fail()
	}
}

// cursor reads from a byte slice. After the first read past its end, short is set and every read gives nothing.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) fail() { c.rest, c.short = nil, true }

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() byte {
	if b := c.take(1); !c.short {
		return b[0]
	}
	return 0
}

// sized reads a little-endian int32 length and that many bytes.
func (c *cursor) sized() []byte {
	if b := c.take(4); !c.short {
		return c.take(uint64(binary.LittleEndian.Uint32(b)))
	}
	return nil
}

func (c *cursor) uvarint() uint64 {
	v, n := binary.Uvarint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

func (c *cursor) varint() int64 {
	v := c.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}
