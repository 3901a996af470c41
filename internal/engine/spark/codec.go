package spark

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"hudidoctor/internal/privacy/safe"
)

// maxBlock is the largest block that lz4-java can write. Spark's are 32 KiB in every block codec.
const maxBlock = 32 << 20

const (
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"
	lzfMagic    = "ZV"
	zstdMagic   = "\x28\xb5\x2f\xfd"
	gzipMagic   = "\x1f\x8b"
	zipMagic    = "PK"
)

var errCorrupt = safe.NewError("corrupt block")

// decompress goes by a file's first bytes, since files get renamed. A file in one of Spark's codecs may have been
// gzipped on top. A stream that stops inside a block gives io.ErrUnexpectedEOF after the blocks before it.
func decompress(raw io.Reader) (text io.Reader, release func(), err error) {
	r := bufio.NewReaderSize(raw, 64<<10)
	if startsWith(r, gzipMagic) {
		inner, err := gzip.NewReader(r)
		if err != nil {
			return nil, nil, err
		}
		r = bufio.NewReaderSize(inner, 64<<10)
	}
	text, release = r, func() {}
	switch {
	case startsWith(r, zstdMagic):
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, nil, err
		}
		text, release = d, d.Close
	case startsWith(r, lz4Magic):
		text = &blockReader{r: r, decode: (*blockReader).lz4}
	case startsWith(r, snappyMagic):
		text = &blockReader{r: r, decode: (*blockReader).snappy}
	case startsWith(r, lzfMagic):
		text = &blockReader{r: r, decode: (*blockReader).lzf}
	}
	return text, release, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

// blockReader streams a format made of blocks that each decode alone.
type blockReader struct {
	r      *bufio.Reader
	decode func(*blockReader) ([]byte, error)
	stored bytes.Buffer
	plain  []byte
	unread []byte
}

func (b *blockReader) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		_, err := b.r.Peek(1)
		if err == nil {
			b.unread, err = b.decode(b)
		}
		if err != nil {
			b.unread = nil
			return 0, err
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// take reads n bytes, which are valid until the next call. Its buffer grows only as bytes arrive.
func (b *blockReader) take(n uint32) ([]byte, error) {
	if n > 2*maxBlock {
		return nil, errCorrupt
	}
	b.stored.Reset()
	_, err := io.CopyN(&b.stored, b.r, int64(n))
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return b.stored.Bytes(), err
}

func (b *blockReader) room(n int) []byte {
	if cap(b.plain) < n {
		b.plain = make([]byte, n)
	}
	return b.plain[:n]
}

// lz4 decodes a block of net.jpountz.lz4.LZ4BlockOutputStream, which is not the LZ4 frame format.
//
//	"LZ4Block" | token | stored length | plain length | checksum | data      (little-endian u32)
//
// The token's high nibble is 1 for plain data and 2 for LZ4; its low nibble is log2(block size) - 10. The checksum is
// the low 28 bits of the plain bytes' XXH32. An empty block ends a stream, and another stream may follow.
func (b *blockReader) lz4() ([]byte, error) {
	header, err := b.take(21)
	if err != nil {
		return nil, err
	}
	token, le := header[8], binary.LittleEndian
	storedSize, plainSize, checksum := le.Uint32(header[9:]), le.Uint32(header[13:]), le.Uint32(header[17:])
	if string(header[:8]) != lz4Magic || plainSize > 1<<(10+token&15) {
		return nil, errCorrupt
	}
	block, err := b.take(storedSize)
	if err != nil || plainSize == 0 {
		return nil, err
	}
	if token>>4 == 2 {
		plain := b.room(int(plainSize))
		n, err := lz4.UncompressBlock(block, plain)
		if err != nil {
			return nil, errCorrupt
		}
		block = plain[:n]
	}
	if len(block) != int(plainSize) || xxh32(block, 0x9747b28c)&0x0fffffff != checksum {
		return nil, errCorrupt
	}
	return block, nil
}

// snappy decodes a block of org.xerial.snappy.SnappyOutputStream, which is not the Snappy frame format.
//
//	82 "SNAPPY" 00 | version | oldest version, then for each block: stored length | raw Snappy      (big-endian u32)
func (b *blockReader) snappy() ([]byte, error) {
	if startsWith(b.r, snappyMagic) {
		_, err := b.take(16)
		return nil, err
	}
	header, err := b.take(4)
	if err != nil {
		return nil, err
	}
	block, err := b.take(binary.BigEndian.Uint32(header))
	if err != nil {
		return nil, err
	}
	size, err := snappy.DecodedLen(block)
	if err != nil || size > maxBlock {
		return nil, errCorrupt
	}
	return snappy.Decode(b.room(size), block)
}

// lzf decodes a chunk of com.ning.compress.lzf.LZFOutputStream.
//
//	"ZV" 0 | length | plain data      or      "ZV" 1 | stored length | plain length | LibLZF data      (big-endian u16)
func (b *blockReader) lzf() ([]byte, error) {
	header, err := b.take(5)
	if err != nil {
		return nil, err
	}
	kind, storedSize := header[2], uint32(binary.BigEndian.Uint16(header[3:]))
	if string(header[:2]) != lzfMagic || kind > 1 {
		return nil, errCorrupt
	}
	if kind == 0 {
		return b.take(storedSize)
	}
	block, err := b.take(2 + storedSize)
	if err != nil {
		return nil, err
	}
	plain := b.room(int(binary.BigEndian.Uint16(block)))
	return plain, expandLZF(plain, block[2:])
}

// expandLZF fills plain exactly.
//
//	000LLLLL, L+1 literal bytes
//	LLLooooo [more length, if L is 7] oooooooo: copy L+2 bytes from o+1 bytes back
func expandLZF(plain, in []byte) error {
	at := 0
	for len(in) > 1 {
		control := int(in[0])
		in = in[1:]
		if control < 32 {
			n := control + 1
			if n > len(in) || n > len(plain)-at {
				return errCorrupt
			}
			at += copy(plain[at:], in[:n])
			in = in[n:]
			continue
		}
		n := control>>5 + 2
		if n == 9 && len(in) > 1 {
			n, in = n+int(in[0]), in[1:]
		}
		from, end := at-(control&31)<<8-int(in[0])-1, at+n
		in = in[1:]
		if from < 0 || end > len(plain) {
			return errCorrupt
		}
		for at < end { // the source may overlap what it produces
			at += copy(plain[at:end], plain[from:at])
		}
	}
	if len(in) != 0 || at != len(plain) {
		return errCorrupt
	}
	return nil
}

// xxh32 is here because the LZ4 library keeps its own private, and unseeded.
func xxh32(data []byte, seed uint32) uint32 {
	const p1, p2, p3, p4, p5 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	le, rotate := binary.LittleEndian, bits.RotateLeft32
	h, size := seed+p5, uint32(len(data))
	if len(data) >= 16 {
		a, b, c, d := seed+p1+p2, seed+p2, seed, seed-p1
		for ; len(data) >= 16; data = data[16:] {
			a = rotate(a+le.Uint32(data)*p2, 13) * p1
			b = rotate(b+le.Uint32(data[4:])*p2, 13) * p1
			c = rotate(c+le.Uint32(data[8:])*p2, 13) * p1
			d = rotate(d+le.Uint32(data[12:])*p2, 13) * p1
		}
		h = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18)
	}
	for h += size; len(data) >= 4; data = data[4:] {
		h = rotate(h+le.Uint32(data)*p3, 17) * p4
	}
	for _, c := range data {
		h = rotate(h+uint32(c)*p5, 11) * p1
	}
	h = (h ^ h>>15) * p2
	h = (h ^ h>>13) * p3
	return h ^ h>>16
}
