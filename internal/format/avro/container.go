package avro

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"io"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/process/memory"
)

// An object container, as the Avro specification defines it. Numbers are zigzag varints.
//
//	"Obj" 0x01 | map of string to bytes (avro.schema, avro.codec) | 16-byte sync marker
//	then blocks of: record count | byte length | records | the sync marker again
//
// Hudi writes one record in one block, with no codec. The library's own reader parses the schema of every file anew.
const (
	magic      = "Obj\x01"
	syncLength = 16
	maxRatio   = 100 // several times what metadata deflates by
)

var (
	// ErrCodec is for a well-formed container that is compressed in a way Hudi does not use.
	ErrCodec = safe.NewError("the Avro container has an unsupported codec")

	errNotContainer = safe.NewError("the content is not an Avro container")
	errNoRecord     = safe.NewError("the Avro container holds no record")
	errSync         = safe.NewError("the Avro container's sync marker is wrong")
)

// IsContainer reports whether data starts as an object container does.
func IsContainer(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Decode reads the first record of a container into v, as Schema.Decode does.
func Decode(data []byte, v any) error {
	schema, datum, err := Open(data)
	if err == nil {
		_, err = schema.Decode(datum, v)
	}
	return err
}

// Open returns a container's schema and the bytes of its first block.
func Open(data []byte) (*Schema, []byte, error) {
	text, block, err := split(data)
	if err != nil {
		return nil, nil, err
	}
	schema, err := Parse(text)
	return schema, block, err
}

func split(data []byte) (schema, block []byte, err error) {
	if !IsContainer(data) {
		return nil, nil, errNotContainer
	}
	c := cursor{rest: data[len(magic):]}
	schema, codec := c.header()
	marker := c.take(syncLength)
	if c.short {
		return nil, nil, errCutShort
	}
	if len(c.rest) == 0 {
		return nil, nil, errNoRecord
	}
	count, block, again := c.long(), c.take(c.long()), c.take(syncLength)
	switch {
	case c.short:
		return nil, nil, errCutShort
	case !bytes.Equal(marker, again):
		return nil, nil, errSync
	case count < 1:
		return nil, nil, errNoRecord
	}
	block, err = inflate(codec, block)
	return schema, block, err
}

func inflate(codec string, block []byte) ([]byte, error) {
	switch codec {
	case "", "null":
		return block, nil
	case "deflate":
		limit := min(memory.Whole(), maxRatio*int64(len(block))+1<<20)
		data, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(block)), limit))
		if err != nil || int64(len(data)) == limit {
			return nil, errUndecoded
		}
		return data, nil
	}
	return nil, ErrCodec
}

// cursor reads from a byte slice. After the first read past its end, short is set and every read gives nothing.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) long() int64 {
	v, n := binary.Varint(c.rest)
	if n <= 0 {
		c.rest, c.short = nil, true
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// entries reads the count that opens a block of a map or an array. A negative one is followed by the block's length.
func (c *cursor) entries() int64 {
	n := c.long()
	if n < 0 {
		c.long()
		return -n
	}
	return n
}

func (c *cursor) header() (schema []byte, codec string) {
	for n := c.entries(); n > 0; n = c.entries() {
		for ; n > 0 && !c.short; n-- {
			key, value := c.take(c.long()), c.take(c.long())
			switch string(key) {
			case "avro.schema":
				schema = value
			case "avro.codec":
				codec = string(value)
			}
		}
	}
	return schema, codec
}
