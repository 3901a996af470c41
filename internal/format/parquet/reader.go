package parquet

import (
	"bufio"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"hudidoctor/internal/format/cursor"
	"hudidoctor/internal/format/inflate"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/process/memory"
)

const (
	maxPage       = 16 << 20 // writers aim at 1 MiB
	maxDictionary = 1 << 20
	maxValue      = 64 << 10
	maxPageHeader = 64 << 10
	maxRead       = 4 << 20
)

var codecs = map[format.CompressionCodec]inflate.Codec{
	format.Uncompressed: inflate.None, format.Snappy: inflate.Snappy, format.Gzip: inflate.Gzip,
	format.Zstd: inflate.Zstd, format.Lz4: inflate.HadoopLZ4, format.Lz4Raw: inflate.LZ4,
}

// ErrBudget ends a Reader that has used the bytes it was allowed.
var ErrBudget = safe.NewError("the bytes allowed for the column are used up")

// Reader gives a column's values in row order.
type Reader struct {
	column   *Column
	typeName string
	wanted   int64
	budget   int64
	chunks   []rowChunk

	maxPage, maxValue int

	// The current chunk.
	pages               *bufio.Reader
	codec               inflate.Codec
	chunkRows, chunkLen int64
	dictionary          [][]byte

	// The current page.
	pageRows   int64
	levels     runs
	values     values
	raw, plain []byte
}

// Read returns a reader that sizes its reads for the given number of rows, and starts no page after it has read the
// given number of bytes.
func (c *Column) Read(rows, bytes int64) *Reader {
	return &Reader{column: c, typeName: c.Type(), wanted: rows, budget: bytes, chunks: c.chunks, maxPage: maxPage, maxValue: maxValue}
}

// ReadAll returns a reader of every row, for a column whose pages and values may be as large as the given limit,
// or as memory.Whole.
func (c *Column) ReadAll(limit int) *Reader {
	r := c.Read(math.MaxInt64, math.MaxInt64)
	limit = int(min(int64(limit), memory.Whole()))
	r.maxPage, r.maxValue = limit, limit
	return r
}

// Next appends the next row's value as text, or nothing if it is null. After the last row it returns io.EOF.
func (r *Reader) Next(dst []byte) (text []byte, null bool, err error) {
	for r.pageRows == 0 {
		if err := r.nextPage(); err != nil {
			return dst, false, err
		}
	}
	r.pageRows--
	r.wanted--
	if depth := uint64(r.column.depth); depth > 0 {
		level, ok := r.levels.next()
		if !ok {
			return dst, false, errPage
		} else if level < depth {
			return dst, true, nil
		}
	}
	value, ok := r.values()
	if !ok {
		return dst, false, errPage
	} else if len(value) > r.maxValue {
		return dst, false, ErrTooLarge
	}
	return r.column.appendText(dst, value, r.typeName), false, nil
}

func (r *Reader) nextChunk() error {
	c := r.chunks[0]
	start := c.Meta.Data
	if c.Meta.Dictionary > 0 && c.Meta.Dictionary < start {
		start = c.Meta.Dictionary
	}
	r.chunks, r.codec, r.chunkRows, r.chunkLen, r.dictionary = r.chunks[1:], codecs[c.Meta.Codec], c.rows, c.Meta.Bytes, nil
	switch {
	case c.Crypto.Valid:
		return errEncrypted
	case r.codec == nil:
		return errCodec
	case r.column.width() < 0:
		return errEncoding
	case start < 4 || r.chunkLen <= 0 || r.chunkLen > r.column.source.size-start:
		return errFooter
	}
	needed := int64(float64(r.chunkLen) * min(1, float64(r.wanted)/float64(c.rows)))
	atOnce := min(r.chunkLen, max(min(needed, r.budget), 0)+4*maxPageHeader, maxRead)
	r.pages = bufio.NewReaderSize(io.NewSectionReader(r.column.source, start, r.chunkLen), int(atOnce))
	return nil
}

func (r *Reader) nextPage() error {
	if r.chunkRows == 0 && len(r.chunks) == 0 {
		return io.EOF
	}
	if r.budget <= 0 {
		return ErrBudget
	}
	if r.chunkRows == 0 {
		if err := r.nextChunk(); err != nil {
			return err
		}
	}
	header, err := r.readPage()
	if err != nil {
		return err
	}
	length := int(header.UncompressedPageSize)
	switch v1, v2 := &header.DataPageHeader.V, &header.DataPageHeaderV2.V; header.Type {
	case format.DictionaryPage:
		return r.readDictionary(int(header.DictionaryPageHeader.V.NumValues), length)
	case format.DataPage: // compressed together: int32 length | definition levels | values
		if r.plain, err = r.codec(r.plain, r.raw, length); err != nil {
			return errPage
		}
		var levels []byte
		c := cursor.Bytes{Rest: r.plain}
		if r.column.depth > 0 {
			if v1.DefinitionLevelEncoding != format.RLE {
				return errEncoding
			}
			levels = sized(&c)
		}
		return r.startPage(v1.NumValues, v1.Encoding, levels, c.Rest)
	case format.DataPageV2: // repetition levels | definition levels | values, which alone are compressed
		c := cursor.Bytes{Rest: r.raw}
		c.Take(int64(v2.RepetitionLevelsByteLength))
		levels := c.Take(int64(v2.DefinitionLevelsByteLength))
		data := c.Rest
		if len(data) > 0 && (!v2.IsCompressed.Valid || v2.IsCompressed.V) {
			if r.plain, err = r.codec(r.plain, data, length-(len(r.raw)-len(data))); err != nil {
				return errPage
			}
			data = r.plain
		}
		return r.startPage(v2.NumValues, v2.Encoding, levels, data)
	default:
		return nil
	}
}

// readPage reads a page's header, and its bytes into r.raw.
func (r *Reader) readPage() (*format.PageHeader, error) {
	start, err := r.pages.Peek(int(min(r.chunkLen, maxPageHeader)))
	if err != nil {
		return nil, shorter(err)
	}
	var header format.PageHeader
	n := decodeThrift(start, &header)
	length := int(header.CompressedPageSize)
	r.chunkLen -= int64(n) + int64(length)
	if n == 0 || length < 0 || r.chunkLen < 0 {
		return nil, errPage
	}
	if max(length, int(header.UncompressedPageSize)) > r.maxPage {
		return nil, ErrTooLarge
	}
	r.budget -= int64(n + length)
	r.raw = slices.Grow(r.raw[:0], length)[:length]
	if _, err = r.pages.Discard(n); err == nil {
		_, err = io.ReadFull(r.pages, r.raw)
	}
	if err != nil {
		return nil, shorter(err)
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(r.raw) {
		return nil, errCRC
	}
	return &header, nil
}

func (r *Reader) readDictionary(count, length int) error {
	data, err := r.codec(nil, r.raw, length)
	if err != nil || count > len(data) {
		return errPage
	} else if count > maxDictionary {
		return ErrTooLarge
	}
	next := plainValues(data, r.column.width())
	for r.dictionary = nil; count > 0; count-- {
		value, ok := next()
		if !ok {
			return errPage
		}
		r.dictionary = append(r.dictionary, value)
	}
	return nil
}

func (r *Reader) startPage(rows int32, encoding format.Encoding, levels, data []byte) error {
	if rows < 0 || int64(rows) > r.chunkRows {
		return errPage
	}
	if r.column.leaf.Type == format.Boolean {
		r.values = booleanValues(encoding, data)
	} else {
		r.values = newValues(encoding, data, r.column.width(), r.dictionary)
	}
	if r.values == nil {
		return errEncoding
	}
	r.levels = runs{Bytes: cursor.Bytes{Rest: levels}, width: uint64(bits.Len(uint(r.column.depth)))}
	r.pageRows = int64(rows)
	r.chunkRows -= r.pageRows
	return nil
}
