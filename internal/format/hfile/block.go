package hfile

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"hudidoctor/internal/format/inflate"
	"hudidoctor/internal/privacy/safe"
)

// A block, as HFileBlock defines it. Integers are big-endian.
//
//	 0  8 bytes  magic
//	 8  int32    bytes on disk after this header, checksums included
//	12  int32    length of the payload when decompressed
//	16  int64    offset of the previous block of this kind
//	24  1 byte   checksum type: 0 none, 1 CRC-32, 2 CRC-32C
//	25  int32    bytes per checksum
//	29  int32    where the payload ends, counted from the magic
//	33  payload, then an int32 checksum for each chunk of header and payload
const (
	headerLength = 33
	dataMagic    = "DATABLK*"
	infoMagic    = "FILEINF2"

	// One entry lists a whole partition, at about 80 bytes a file, and is never split between blocks.
	maxPayload = 1 << 30
)

var (
	errBlock    = safe.NewError("a block of the HFile does not parse")
	errChecksum = safe.NewError("a block of the HFile fails its checksum")
	errCutShort = safe.NewError("the HFile is cut short")
)

// blockReader reads blocks one after another, reusing its buffers.
type blockReader struct {
	r     io.Reader
	left  int64
	codec inflate.Codec

	raw, plain []byte
}

// next returns the payload of the next block that has one of the given magics, or io.EOF if there is none.
func (b *blockReader) next(magics ...string) ([]byte, error) {
	for b.left > 0 {
		b.raw = b.raw[:0]
		if err := b.read(headerLength); err != nil {
			return nil, err
		}
		if err := b.read(b.field(8)); err != nil {
			return nil, err
		}
		if slices.Contains(magics, string(b.raw[:len(dataMagic)])) {
			return b.payload()
		}
	}
	return nil, io.EOF
}

func (b *blockReader) field(offset int) int64 { return int64(binary.BigEndian.Uint32(b.raw[offset:])) }

func (b *blockReader) read(n int64) error {
	if n > min(b.left, maxPayload) {
		return errBlock
	}
	b.left -= n
	start := len(b.raw)
	b.raw = slices.Grow(b.raw, int(n))[:start+int(n)]
	_, err := io.ReadFull(b.r, b.raw[start:])
	return cutShort(err)
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

func (b *blockReader) payload() ([]byte, error) {
	length, end := b.field(12), b.field(29)
	if end < headerLength || end > int64(len(b.raw)) || length > maxPayload {
		return nil, errBlock
	}
	if !checksumsMatch(b.raw[24], int(b.field(25)), b.raw[:end], b.raw[end:]) {
		return nil, errChecksum
	}
	var err error
	if b.plain, err = b.codec(b.plain, b.raw[headerLength:end], int(length)); err != nil {
		return nil, errBlock
	}
	return b.plain, nil
}

func checksumsMatch(kind byte, chunkLength int, data, sums []byte) bool {
	table := crc32.IEEETable
	if kind == 2 {
		table = crc32.MakeTable(crc32.Castagnoli)
	} else if kind != 1 {
		return kind == 0
	}
	if chunkLength <= 0 {
		return false
	}
	for chunk := range slices.Chunk(data, chunkLength) {
		if len(sums) < 4 || binary.BigEndian.Uint32(sums) != crc32.Checksum(chunk, table) {
			return false
		}
		sums = sums[4:]
	}
	return true
}
