// Package cursor reads numbers and runs of bytes from the front of a buffer, for the parsers of binary formats. Unlike
// bytes.Reader it copies nothing, and a parser checks for an error once, after many reads.
package cursor

// Cursor reads from Rest. After the first read past its end, Short is set and every read gives nothing.
type Cursor[T string | []byte] struct {
	Rest  T
	Short bool
}

// Bytes is a cursor over a byte slice.
type Bytes = Cursor[[]byte]

// Fail has the effect of a read past the end.
func (c *Cursor[T]) Fail() { *c = Cursor[T]{Short: true} }

// Take reads n bytes. They are part of the buffer, so do not append to them.
func (c *Cursor[T]) Take(n int64) (taken T) {
	if n < 0 || n > int64(len(c.Rest)) {
		c.Fail()
		return taken
	}
	taken, c.Rest = c.Rest[:n], c.Rest[n:]
	return taken
}

// Byte reads one byte.
func (c *Cursor[T]) Byte() byte {
	b := c.Take(1)
	if c.Short {
		return 0
	}
	return b[0]
}

// Int32 reads a big-endian integer, as Java writes it.
func (c *Cursor[T]) Int32() int32 { return int32(c.bigEndian(4)) }

// Int64 reads a big-endian integer, as Java writes it.
func (c *Cursor[T]) Int64() int64 { return int64(c.bigEndian(8)) }

func (c *Cursor[T]) bigEndian(width int64) (v uint64) {
	b := c.Take(width)
	for i := range len(b) {
		v = v<<8 | uint64(b[i])
	}
	return v
}

// Uvarint reads an integer of seven bits to a byte, lowest first. It fails on one that does not fit in 64 bits.
func (c *Cursor[T]) Uvarint() uint64 {
	const longest = 10
	var v uint64
	for i := range min(len(c.Rest), longest) {
		b := c.Rest[i]
		v |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 && (i < longest-1 || b <= 1) {
			c.Rest = c.Rest[i+1:]
			return v
		}
	}
	c.Fail()
	return 0
}

// Varint reads a zigzag-encoded Uvarint, which is Avro's long and Thrift's integer.
func (c *Cursor[T]) Varint() int64 {
	v := c.Uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// AvroCount reads the count that opens a block of an Avro map or array. A negative one is followed by the block's length.
func (c *Cursor[T]) AvroCount() int64 {
	n := c.Varint()
	if n < 0 {
		c.Varint()
		return -n
	}
	return n
}
