package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"hudidoctor/internal/format/cursor"
)

// The encodings of parquet-format's Encodings.md. Each decoder gives one value a call, so no count sizes anything.

// unpack returns the i-th number of the given width from data, which is packed from the lowest bit up.
func unpack(data []byte, i, width uint64) (v uint64) {
	for got := uint64(0); got < width; {
		bit := i*width + got
		v |= uint64(data[bit/8]>>(bit%8)) << got
		got += 8 - bit%8
	}
	return v & (1<<width - 1)
}

// runs decodes the RLE hybrid of definition levels and dictionary indexes. Each run is:
//
//	varint count<<1   | one value, in whole bytes
//	varint count<<1|1 | count groups of eight packed values
type runs struct {
	cursor.Bytes
	width uint64

	data            []byte
	packed          bool
	position, count uint64
}

func (r *runs) next() (uint64, bool) {
	for r.position == r.count {
		header := r.Uvarint()
		if r.Short || header > 1<<32 || r.width > 32 {
			return 0, false
		}
		r.position, r.count, r.packed = 0, header>>1, header&1 == 1
		length := (r.width + 7) / 8
		if r.packed {
			length, r.count = min(r.count*r.width, uint64(len(r.Rest))), 8*r.count // some writers leave out the padding
		}
		r.data = r.Take(int64(length))
	}
	var i uint64
	if r.packed {
		i = r.position
	}
	r.position++
	if (i+1)*r.width > 8*uint64(len(r.data)) {
		return 0, false
	}
	return unpack(r.data, i, r.width), true
}

// deltas decodes DELTA_BINARY_PACKED:
//
//	varints: values in a block | miniblocks in a block | count | first value
//	blocks of: varint least delta | the width of each miniblock | miniblocks of packed deltas
type deltas struct {
	cursor.Bytes
	perMiniblock, miniblocks, left uint64

	started      bool
	value, least int64
	widths, data []byte
	width, used  uint64
}

func newDeltas(data []byte) deltas {
	d := deltas{Bytes: cursor.Bytes{Rest: data}}
	perBlock := d.Uvarint()
	d.miniblocks, d.left, d.value = d.Uvarint(), d.Uvarint(), d.Varint()
	if d.miniblocks == 0 || perBlock > 1<<20 || perBlock/d.miniblocks < 8 || perBlock/d.miniblocks%8 != 0 {
		d.Fail()
		return d
	}
	d.perMiniblock = perBlock / d.miniblocks
	d.used = d.perMiniblock
	return d
}

func (d *deltas) nextMiniblock() {
	if len(d.widths) == 0 {
		d.least, d.widths = d.Varint(), d.Take(int64(d.miniblocks))
	}
	if d.Short || d.widths[0] > 64 {
		d.Fail()
		return
	}
	d.width, d.widths, d.used = uint64(d.widths[0]), d.widths[1:], 0
	d.data = d.Take(int64(d.perMiniblock * d.width / 8))
}

func (d *deltas) next() (int64, bool) {
	if d.left > 0 && d.started && d.used == d.perMiniblock {
		d.nextMiniblock()
	}
	if d.left == 0 || d.Short {
		return 0, false
	}
	d.left--
	if d.started {
		d.value += d.least + int64(unpack(d.data, d.used, d.width))
		d.used++
	}
	d.started = true
	return d.value, true
}

// following returns the bytes after the last block. It must be called before next.
func (d deltas) following() []byte {
	for skipped := uint64(1); skipped < d.left && !d.Short; skipped += d.perMiniblock {
		d.nextMiniblock()
	}
	return d.Rest
}

// values gives a page's next value as PLAIN stores it, without a length, and false if the page is damaged.
type values func() ([]byte, bool)

// plainValues reads values of the given width, or with a length before each if that is 0.
func plainValues(data []byte, width int) values {
	c := cursor.Bytes{Rest: data}
	return func() (value []byte, ok bool) {
		if width == 0 {
			value = sized(&c)
		} else {
			value = c.Take(int64(width))
		}
		return value, !c.Short
	}
}

// sized reads a little-endian int32 length and that many bytes.
func sized(c *cursor.Bytes) []byte {
	length := c.Take(4)
	if c.Short {
		return nil
	}
	return c.Take(int64(binary.LittleEndian.Uint32(length)))
}

// lengthValues reads DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
func lengthValues(data []byte) values {
	lengths := newDeltas(data)
	c := cursor.Bytes{Rest: lengths.following()}
	return func() ([]byte, bool) {
		length, ok := lengths.next()
		value := c.Take(int64(uint32(length)))
		return value, ok && !c.Short
	}
}

// newValues returns nil for an encoding that is not supported.
func newValues(encoding format.Encoding, data []byte, width int, dictionary [][]byte) values {
	var value []byte
	switch {
	case encoding == format.Plain:
		return plainValues(data, width)
	case encoding == format.PlainDictionary || encoding == format.RLEDictionary: //nolint:staticcheck // Hudi writes the deprecated one.
		indexes := runs{Bytes: cursor.Bytes{Rest: data}}
		indexes.width = uint64(indexes.Byte())
		return func() ([]byte, bool) {
			if i, ok := indexes.next(); ok && i < uint64(len(dictionary)) {
				return dictionary[i], true
			}
			return nil, false
		}
	case encoding == format.DeltaBinaryPacked && (width == 4 || width == 8):
		numbers := newDeltas(data)
		return func() ([]byte, bool) {
			n, ok := numbers.next()
			value = binary.LittleEndian.AppendUint64(value[:0], uint64(n))
			return value[:width], ok
		}
	case encoding == format.DeltaLengthByteArray && width == 0:
		return lengthValues(data)
	case encoding == format.DeltaByteArray: // how much each value shares with the last, then the rest of each
		prefixes := newDeltas(data)
		suffixes := lengthValues(prefixes.following())
		return func() ([]byte, bool) {
			shared, ok := prefixes.next()
			suffix, more := suffixes()
			if !ok || !more || uint64(uint32(shared)) > uint64(len(value)) {
				return nil, false
			}
			value = append(value[:uint32(shared)], suffix...)
			return value, width == 0 || len(value) == width
		}
	}
	return nil
}
