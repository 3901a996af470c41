package avro

import (
	"bytes"
	"compress/flate"
	"io"

	"hudidoctor/internal/format/cursor"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/process/memory"
)

// An object container, as the Avro specification defines it. Numbers are zigzag varints.
//
//	"Obj" 0x01 | map of string to bytes (avro.schema, avro.codec) | 16-byte sync marker
//	then blocks of: record count | byte length | records | the sync marker again
//
// Hudi writes one record in one block, with no codec.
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
	c := cursor.Bytes{Rest: data[len(magic):]}
	schema, codec := header(&c)
	marker := c.Take(syncLength)
	if c.Short {
		return nil, nil, errCutShort
	}
	if len(c.Rest) == 0 {
		return nil, nil, errNoRecord
	}
	count, block, again := c.Varint(), c.Take(c.Varint()), c.Take(syncLength)
	switch {
	case c.Short:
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

func header(c *cursor.Bytes) (schema []byte, codec string) {
	for n := c.AvroCount(); n > 0; n = c.AvroCount() {
		for ; n > 0 && !c.Short; n-- {
			key, value := c.Take(c.Varint()), c.Take(c.Varint())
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
