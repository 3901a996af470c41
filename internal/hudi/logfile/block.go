// Package logfile reads and writes Hudi's log format, which holds the deltas of merge-on-read tables and the archived
// timeline of layout 1. HoodieLogFormatWriter and HoodieLogFileReader define it.
//
// A file is a run of blocks. Integers are big-endian, and there is no checksum.
//
//	"#HUDI#"
//	int64  L, the number of bytes that follow
//	int32  format version, 1
//	int32  block type
//	int32  count, then for each header: int32 key | int32 length | UTF-8 value
//	int64  length | content
//	int32  count, then footers, laid out like headers
//	int64  L + 6
//
// It is Hudi's own format, and no Go library reads it. Errors never quote the input, which holds rows.
package logfile

import (
	"bytes"
	"encoding/binary"
	"iter"

	"hudidoctor/internal/format/cursor"
)

const (
	magic         = "#HUDI#"
	prefixLength  = len(magic) + 8
	formatVersion = 1
)

// BlockType is HoodieLogBlockType. A newer Hudi may write others.
type BlockType int32

// The block types, in Hudi's order.
const (
	Command BlockType = iota // a rollback of the blocks of TargetInstantTime that came before it
	Delete
	Corrupt // never written: it stands for bytes that are not a block
	AvroData
	HFileData
	ParquetData
	CDCData
)

// HeaderKey is HeaderMetadataType. A newer Hudi may write others.
type HeaderKey int32

// The header keys, in Hudi's order.
const (
	InstantTime HeaderKey = iota
	TargetInstantTime
	Schema
	CommandBlockType
	CompactedBlockTimes // the instants, separated by commas, whose blocks a log compaction merged into this one
)

// Block is one block of a log file. Content is part of the file's bytes, not a copy.
//
// The Content of a Corrupt block is the whole gap. If the gap is the start of a single block, as a writer that died
// leaves it, Header has those headers that can still be read.
type Block struct {
	Type    BlockType
	Header  map[HeaderKey]string
	Content []byte
}

// Blocks yields the blocks of a file in order. After damage it goes on at the next magic, as Hudi does.
func Blocks(data []byte) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for rest := data; len(rest) > 0; {
			block, length := intact(rest)
			if length == 0 {
				block = gap(rest)
				length = len(block.Content)
			}
			if !yield(block) {
				return
			}
			rest = rest[length:]
		}
	}
}

// intact returns the block that data starts with and its length, which is 0 if there is none.
func intact(data []byte) (Block, int) {
	outer := cursor.Bytes{Rest: data}
	if string(outer.Take(int64(len(magic)))) != magic {
		return Block{}, 0
	}
	body := outer.Take(outer.Int64())
	if len(body) < 8 || binary.BigEndian.Uint64(body[len(body)-8:]) != uint64(len(body)+len(magic)) {
		return Block{}, 0
	}
	if len(outer.Rest) >= len(magic) && !bytes.HasPrefix(outer.Rest, []byte(magic)) {
		return Block{}, 0
	}
	c := cursor.Bytes{Rest: body[:len(body)-8]}
	if c.Int32() != formatVersion {
		return Block{}, 0
	}
	block := Block{Type: BlockType(c.Int32()), Header: headers(&c), Content: c.Take(c.Int64())}
	headers(&c)
	if c.Short {
		return Block{}, 0
	}
	return block, prefixLength + len(body)
}

func gap(data []byte) Block {
	if next := bytes.Index(data[1:], []byte(magic)); next >= 0 {
		data = data[:1+next]
	}
	block := Block{Type: Corrupt, Content: data}
	c := cursor.Bytes{Rest: data}
	if string(c.Take(int64(len(magic)))) == magic && c.Int64() >= int64(len(data)-prefixLength) && c.Int32() == formatVersion {
		c.Int32()
		block.Header = headers(&c)
	}
	return block
}

// sized reads an int32 length and that many bytes.
func sized(c *cursor.Bytes) []byte { return c.Take(int64(c.Int32())) }

func headers(c *cursor.Bytes) map[HeaderKey]string {
	all := map[HeaderKey]string{}
	for n := c.Int32(); n > 0; n-- {
		key, value := c.Int32(), sized(c)
		if c.Short {
			break
		}
		all[HeaderKey(key)] = string(value)
	}
	return all
}
