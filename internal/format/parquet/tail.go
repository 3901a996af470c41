package parquet

import (
	"bytes"
	"encoding/binary"

	"hudidoctor/internal/format/cursor"
)

// LookupInTail is File.Lookup for just the last bytes of a file, which need not hold all of its footer. It returns "" unless
// they hold the whole pair. In Thrift that is: 0x18 | length | key | 0x18 | length | value | 0.
func LookupInTail(tail []byte, key string) string {
	if len(tail) < 8 || !bytes.HasSuffix(tail, []byte("PAR1")) {
		return ""
	}
	footer := tail[:len(tail)-8]
	if length := int64(binary.LittleEndian.Uint32(tail[len(footer):])); length < int64(len(footer)) {
		footer = footer[int64(len(footer))-length:]
	}
	const nextBinary = 1<<4 | thriftBinary
	opening := append(append(binary.AppendUvarint([]byte{nextBinary}, uint64(len(key))), key...), nextBinary)
	at := bytes.LastIndex(footer, opening)
	if at < 0 {
		return ""
	}
	c := cursor.Bytes{Rest: footer[at+len(opening):]}
	value := c.Take(int64(c.Uvarint()))
	if c.Byte() != 0 || c.Short {
		return ""
	}
	return string(value)
}
