// Package hfile scans HFiles of format 3, the base files and log blocks of Hudi's metadata table. HBase's
// HFileWriterImpl defines the format, and Hudi's own writer (hudi-io/hfile_format.md) keeps to it.
//
//	data blocks, with index blocks among them | meta blocks | root indexes | file info block | trailer
//
// The trailer is the last 4096 bytes:
//
//	TRABLK"$ | varint length | protobuf | padding | 1 byte minor version | 3 bytes major version
//
// No Go library reads this version of the format.
//
// Errors never quote the input, which may hold record keys.
package hfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"hudidoctor/internal/format/inflate"
	"hudidoctor/internal/privacy/safe"
)

const (
	trailerMagic  = `TRABLK"$`
	trailerLength = 4096
	majorVersion  = 3

	tailLength = 256 << 10 // read at once, to get the trailer, the file info and all of a small file
	readLength = 4 << 20
)

// Fields of the trailer's protobuf, FileTrailerProto.
const (
	fieldInfoOffset  = 1
	fieldRootOffset  = 2
	fieldRootCount   = 5
	fieldEntryCount  = 7
	fieldIndexLevels = 8
	fieldCodec       = 12
)

// The codecs by their ordinal in HBase's Compression.Algorithm. LZO (0) and bzip2 (5) are not supported.
var codecs = map[uint64]inflate.Codec{
	1: inflate.Gzip, 2: inflate.None, 3: inflate.HadoopSnappy, 4: inflate.HadoopLZ4, 6: inflate.Zstd,
}

// ErrCodec is for an HFile that is compressed in a way this package cannot read.
var ErrCodec = safe.NewError("the HFile has an unsupported codec")

var (
	errTrailer = safe.NewError("the HFile has no trailer: it is cut short, or is not an HFile")
	errInfo    = safe.NewError("the HFile's file info is damaged")
	errEntry   = safe.NewError("an entry of the HFile runs past its block")
)

// File is an open HFile.
type File struct {
	// Entries is the number of entries that the trailer declares.
	Entries uint64
	// Info is the file info. Hudi keeps the values' Avro schema under "schema".
	Info map[string][]byte

	r          io.ReaderAt
	tail       []byte // the bytes from tailStart to the trailer
	tailStart  int64
	infoOffset int64
	codec      inflate.Codec
	index      rootIndex
}

// Open reads the trailer and the file info, usually in one read. Errors of r are returned as they are.
func Open(r io.ReaderAt, size int64) (*File, error) {
	if size < trailerLength {
		return nil, errTrailer
	}
	tail := make([]byte, min(size, tailLength))
	f := &File{r: r, tail: tail[:len(tail)-trailerLength], tailStart: size - int64(len(tail)), codec: inflate.None}
	if n, err := r.ReadAt(tail, f.tailStart); n < len(tail) {
		return nil, cutShort(err)
	}
	if err := f.readTrailer(tail[len(f.tail):]); err != nil {
		return nil, err
	}
	if f.codec == nil {
		return nil, ErrCodec
	}
	if f.infoOffset < 0 || f.infoOffset >= size-trailerLength {
		return nil, errInfo
	}
	if err := f.readInfo(f.blocks(f.infoOffset, size-trailerLength, tailLength)); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) readTrailer(trailer []byte) error {
	body, ok := bytes.CutPrefix(trailer, []byte(trailerMagic))
	if !ok {
		return errTrailer
	}
	if major := binary.BigEndian.Uint32(trailer[trailerLength-4:]) & 0xffffff; major != majorVersion {
		return safe.Errorf("the HFile has format %d, and only format %d is supported", major, majorVersion)
	}
	message, n := protowire.ConsumeBytes(body)
	if n < 0 || !eachField(message, func(field protowire.Number, number uint64, _ []byte) {
		switch field {
		case fieldInfoOffset:
			f.infoOffset = int64(number)
		case fieldEntryCount:
			f.Entries = number
		case fieldCodec:
			f.codec = codecs[number]
		case fieldRootOffset:
			f.index.offset = int64(number)
		case fieldRootCount:
			f.index.count = number
		case fieldIndexLevels:
			f.index.levels = number
		}
	}) {
		return errTrailer
	}
	return nil
}

// readInfo reads the file info block: "PBUF" | varint length | a protobuf of pairs, each with 1 a key and 2 a value.
func (f *File) readInfo(blocks *blockReader) error {
	payload, err := blocks.next(infoMagic)
	if errors.Is(err, io.EOF) {
		return errInfo
	} else if err != nil {
		return err
	}
	payload, ok := bytes.CutPrefix(payload, []byte("PBUF"))
	message, n := protowire.ConsumeBytes(payload)
	f.Info = map[string][]byte{}
	if !ok || n < 0 || !eachField(message, func(_ protowire.Number, _ uint64, pair []byte) {
		parts := map[protowire.Number][]byte{}
		eachField(pair, func(field protowire.Number, _ uint64, value []byte) { parts[field] = value })
		f.Info[string(parts[1])] = parts[2]
	}) {
		return errInfo
	}
	return nil
}

// eachField visits the varint and bytes fields of a protobuf message, and reports whether it is well formed.
func eachField(message []byte, visit func(field protowire.Number, number uint64, data []byte)) bool {
	for len(message) > 0 {
		field, kind, n := protowire.ConsumeField(message)
		if n < 0 {
			return false
		}
		_, _, tag := protowire.ConsumeTag(message)
		switch kind {
		case protowire.VarintType:
			number, _ := protowire.ConsumeVarint(message[tag:])
			visit(field, number, nil)
		case protowire.BytesType:
			data, _ := protowire.ConsumeBytes(message[tag:])
			visit(field, 0, data)
		default:
		}
		message = message[n:]
	}
	return true
}

// blocks reads a range of the file, so many bytes at a time, taking from the tail what it already holds.
func (f *File) blocks(from, to, atOnce int64) *blockReader {
	var r io.Reader = bytes.NewReader(f.tail[max(from-f.tailStart, 0):max(to-f.tailStart, 0)])
	if length := min(to, f.tailStart) - from; length > 0 {
		head := io.NewSectionReader(f.r, from, length)
		r = io.MultiReader(bufio.NewReaderSize(head, int(min(length, atOnce))), r)
	}
	return &blockReader{r: r, left: to - from, codec: f.codec}
}

// Scan visits every entry in key order, holding one block at a time. Key and value are valid during the call only.
// It fails if the entries are not as many as the trailer says.
func (f *File) Scan(visit func(key, value []byte) error) error {
	var count uint64
	err := entries(f.blocks(0, f.infoOffset, readLength), func(key, value []byte) error {
		count++
		return visit(key, value)
	})
	if err == nil && count != f.Entries {
		return safe.Errorf("the HFile holds %d entries, but its trailer says %d", count, f.Entries)
	}
	return err
}

// entries visits what the data blocks hold. Each entry is:
//
//	int32 key length | int32 value length | key | value | one zero byte
func entries(blocks *blockReader, visit func(key, value []byte) error) error {
	for {
		data, err := blocks.next(dataMagic)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for len(data) > 0 {
			if len(data) < 8 {
				return errEntry
			}
			valueStart := 8 + int64(binary.BigEndian.Uint32(data))
			end := valueStart + int64(binary.BigEndian.Uint32(data[4:]))
			if end >= int64(len(data)) {
				return errEntry
			}
			key, ok := row(data[8:valueStart])
			if !ok {
				return errEntry
			}
			if err := visit(key, data[valueStart:end]); err != nil {
				return err
			}
			data = data[end+1:]
		}
	}
}

// row returns Hudi's part of a key: int16 length | row. HBase follows it with a column family, a time and a type.
func row(key []byte) ([]byte, bool) {
	if len(key) < 2 {
		return nil, false
	}
	end := 2 + int(binary.BigEndian.Uint16(key))
	return key[2:min(end, len(key))], end <= len(key)
}
