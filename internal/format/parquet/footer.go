// Package parquet reads single columns of a Parquet file by ranges, in bounded memory whatever the file holds.
//
//	"PAR1" | for each row group, a chunk of pages for each column | footer in Thrift | int32 footer length | "PAR1"
//
// parquet.thrift defines the footer and the page headers, which parquet-go decodes. Its page reader is not used: it
// allocates what a page's counts and lengths claim, up to gigabytes for one damaged byte, and cannot stop inside a page.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hudidoctor/internal/privacy/safe"
)

const (
	tailLength = 512 << 10 // Hudi's bloom filter makes the usual footer 435 KB
	maxFooter  = 32 << 20
	maxNesting = 64
)

// Damage is the error for a file that is not valid Parquet. It quotes nothing of the file.
type Damage string

func (d Damage) Error() string { return string(d) }

// SafeValue implements safe.Value, since every Damage is a constant.
func (Damage) SafeValue() {}

// The kinds of damage.
const (
	ErrNoMagic Damage = "the file lacks the closing PAR1"
	errFooter  Damage = "the Parquet footer does not parse"
	errPage    Damage = "a Parquet page does not parse"
	errCRC     Damage = "a Parquet page fails its checksum"
)

// Why a file that may be sound cannot be read.
var (
	ErrShorter   = safe.NewError("the file is shorter than it was listed")
	errEncrypted = safe.NewError("the file is encrypted")
	ErrTooLarge  = safe.NewError("the footer, a page or a value is too large to sample")
	errCodec     = safe.NewError("the file's codec is not supported")
	errEncoding  = safe.NewError("the column's type or encoding is not supported")
)

// The parts of FileMetaData that are needed, by their Thrift field ids.
type (
	footer struct {
		Schema []element `thrift:"2,required"`
		Groups []struct {
			Chunks []chunk `thrift:"1,required"`
			Rows   int64   `thrift:"3,required"`
		} `thrift:"4,optional"`
		Pairs []format.KeyValue `thrift:"5,optional"`
	}
	element struct {
		Type       format.Type                `thrift:"1,optional"`
		Length     int32                      `thrift:"2,optional"`
		Repetition format.FieldRepetitionType `thrift:"3,optional"`
		Name       string                     `thrift:"4,required"`
		Children   int32                      `thrift:"5,optional"`
		Converted  thrift.Null[int32]         `thrift:"6,optional"`
	}
	chunk struct {
		Meta struct {
			Codec      format.CompressionCodec `thrift:"4,optional"`
			Bytes      int64                   `thrift:"7,optional"`
			Data       int64                   `thrift:"9,optional"`
			Dictionary int64                   `thrift:"11,optional"`
			Stats      struct {
				Max []byte `thrift:"5,optional"`
				Min []byte `thrift:"6,optional"`
			} `thrift:"12,optional"`
		} `thrift:"3,optional"`
		Crypto thrift.Null[struct{}] `thrift:"8,optional"`
	}
)

// File is a file's footer.
type File struct {
	Rows int64

	footer footer
	source source
}

// source is the bytes before the footer. It holds them if they came with it.
type source struct {
	io.ReaderAt
	size int64
}

// Open reads the footer, in one read unless it is unusually large. Errors of r are returned as they are.
func Open(r io.ReaderAt, size int64) (*File, error) {
	if size < 12 {
		return nil, ErrNoMagic
	}
	tail := make([]byte, min(size, tailLength))
	if err := readAt(r, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	switch string(tail[len(tail)-4:]) {
	case "PAR1":
	case "PARE":
		return nil, errEncrypted
	default:
		return nil, ErrNoMagic
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-8:])) + 8
	switch missing := length - int64(len(tail)); {
	case length > size-4:
		return nil, errFooter
	case length > maxFooter:
		return nil, ErrTooLarge
	case missing > 0:
		tail = slices.Concat(make([]byte, missing), tail)
		if err := readAt(r, tail[:missing], size-length); err != nil {
			return nil, err
		}
	}
	f := &File{source: source{r, size - length}}
	if int64(len(tail)) == size {
		f.source.ReaderAt = bytes.NewReader(bytes.Clone(tail[:size-length]))
	}
	if decodeThrift(tail[int64(len(tail))-length:], &f.footer) == 0 || len(f.footer.Schema) == 0 {
		return nil, errFooter
	}
	for _, group := range f.footer.Groups {
		f.Rows += group.Rows
		if group.Rows < 0 || f.Rows < 0 {
			return nil, errFooter
		}
	}
	return f, nil
}

func readAt(r io.ReaderAt, p []byte, offset int64) error {
	if n, err := r.ReadAt(p, offset); n < len(p) {
		return shorter(err)
	}
	return nil
}

func shorter(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrShorter
	}
	return err
}

// Lookup returns a value of the footer's key-value metadata, or "".
func (f *File) Lookup(key string) string {
	for _, pair := range f.footer.Pairs {
		if pair.Key == key {
			return strings.Clone(pair.Value)
		}
	}
	return ""
}

// Column is one column that is not repeated. It keeps nothing else of the footer alive.
type Column struct {
	// Min and Max bound a string column by its statistics. They are empty if it has none.
	Min, Max string

	leaf   element
	depth  int // the definition level of a value that is not null
	source source
	chunks []rowChunk
}

type rowChunk struct {
	chunk
	rows int64
}

// Column finds a column by its path, such as "a.b", ignoring case if it must, as Spark does. It returns nil if there is none.
func (f *File) Column(path string) *Column {
	if c := f.find(path, func(a, b string) bool { return a == b }); c != nil {
		return c
	}
	return f.find(path, strings.EqualFold)
}

// find walks the schema, which is a tree stored depth first.
func (f *File) find(path string, equal func(a, b string) bool) *Column {
	type parent struct {
		left    int32
		depth   int
		matched bool
	}
	names := strings.Split(path, ".")
	stack := []parent{{f.footer.Schema[0].Children, 0, true}}
	index := 0
	for _, e := range f.footer.Schema[1:] {
		for len(stack) > 0 && stack[len(stack)-1].left <= 0 {
			stack = stack[:len(stack)-1]
		}
		if len(stack) == 0 {
			break
		}
		top := &stack[len(stack)-1]
		top.left--
		node := parent{e.Children, top.depth, top.matched && e.Repetition != format.Repeated &&
			len(stack) <= len(names) && equal(e.Name, names[len(stack)-1])}
		if e.Repetition == format.Optional {
			node.depth++
		}
		switch {
		case e.Children > 0:
			stack = append(stack, node)
		case node.matched && len(stack) == len(names):
			return f.column(e, node.depth, index)
		default:
			index++
		}
	}
	return nil
}

func (f *File) column(leaf element, depth, index int) *Column {
	leaf.Name = ""
	c := &Column{leaf: leaf, depth: depth, source: f.source}
	bounded := c.Type() == "string"
	for _, group := range f.footer.Groups {
		if group.Rows == 0 {
			continue
		}
		var part chunk // if the row group lacks it, reading it is an error
		if index < len(group.Chunks) {
			part = group.Chunks[index]
		}
		low, high := string(part.Meta.Stats.Min), string(part.Meta.Stats.Max)
		bounded = bounded && high != ""
		if len(c.chunks) == 0 || low < c.Min {
			c.Min = low
		}
		c.Max = max(c.Max, high)
		part.Meta.Stats.Min, part.Meta.Stats.Max = nil, nil
		c.chunks = append(c.chunks, rowChunk{part, group.Rows})
	}
	if !bounded {
		c.Min, c.Max = "", ""
	}
	return c
}
