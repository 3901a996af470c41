package bundle

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/flate"

	"hudidoctor/internal/privacy/safe"
)

// entry is a file of the zip, masked and deflated, waiting in a temporary file.
type entry struct {
	name     string
	modified time.Time
	crc      uint32
	size     int64
	deflated *io.SectionReader // nil for an empty file or a folder
}

// bytes returns what the entry adds to a zip: its two headers, each with the name and a time, and its content.
func (e *entry) bytes() int64 {
	n := int64(30 + 46 + 2*(len(e.name)+9))
	if e.deflated != nil {
		n += e.deflated.Size()
	}
	return n
}

// deflater compresses an entry's content, and sums it as a zip needs.
type deflater struct {
	flate *flate.Writer
	crc   uint32
	size  int64
}

const level = 6 // the next takes twice the time, and gains nothing on what is mostly random ids

var flateWriters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, level) // the level is valid
	return w
}}

func newDeflater(w io.Writer) *deflater {
	d := &deflater{flate: flateWriters.Get().(*flate.Writer)}
	d.flate.Reset(w)
	return d
}

func (d *deflater) Write(p []byte) (int, error) {
	d.crc, d.size = crc32.Update(d.crc, crc32.IEEETable, p), d.size+int64(len(p))
	return d.flate.Write(p)
}

func (d *deflater) Close() error {
	defer flateWriters.Put(d.flate)
	return d.flate.Close()
}

// spool holds entries in one temporary file. It is safe for concurrent use.
type spool struct {
	file *os.File
	end  atomic.Int64
}

// scratchError is a failure of a temporary file. Its text names no path.
type scratchError struct{ error }

func scratchFailure(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return scratchError{safe.Errorf("the temporary folder cannot be written: %w; set TMPDIR to another", err)}
}

// deflating permits one compressor for each processor. Files are read many at a time, and a compressor takes a megabyte.
var deflating = make(chan struct{}, runtime.GOMAXPROCS(0))

func (s *spool) add(name string, write func(io.Writer) error) (*entry, error) {
	deflating <- struct{}{}
	defer func() { <-deflating }()
	var buffer bytes.Buffer
	d := newDeflater(&buffer)
	if err := errors.Join(write(d), d.Close()); err != nil {
		return nil, err
	}
	e, length := &entry{name: name, crc: d.crc, size: d.size}, int64(buffer.Len())
	if e.size == 0 {
		return e, nil
	}
	offset := s.end.Add(length) - length
	if _, err := s.file.WriteAt(buffer.Bytes(), offset); err != nil {
		return nil, scratchFailure(err)
	}
	e.deflated = io.NewSectionReader(s.file, offset, length)
	return e, nil
}

// zipBytes returns the size of the zip of the entries, or a few bytes more.
func zipBytes(entries []*entry) int64 {
	size := int64(22 + 56 + 20) // the three records that end it
	for _, e := range entries {
		size += e.bytes()
	}
	return size
}

func writeZip(w io.Writer, entries []*entry) error {
	archive := zip.NewWriter(bufio.NewWriterSize(w, 256<<10))
	buffer := make([]byte, 64<<10)
	for _, e := range entries {
		content, err := archive.CreateRaw(e.header())
		if err == nil && e.deflated != nil {
			_, err = io.CopyBuffer(content, io.NewSectionReader(e.deflated, 0, e.deflated.Size()), buffer)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// header carries the time in UTC too, since timeline layout 1 takes completion times from its files.
func (e *entry) header() *zip.FileHeader {
	const utf8Name, extendedTime = 0x800, 0x5455
	h := &zip.FileHeader{Name: e.name, Flags: utf8Name, ReaderVersion: 20, CRC32: e.crc, UncompressedSize64: uint64(e.size)}
	if e.deflated != nil {
		h.Method, h.CompressedSize64 = zip.Deflate, uint64(e.deflated.Size())
	}
	h.SetMode(0o644)
	if e.name[len(e.name)-1] == '/' {
		h.SetMode(fs.ModeDir | 0o755)
	}
	t := e.modified.UTC()
	if t.Year() < 1980 || t.Year() > 2105 {
		t = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	h.SetModTime(t) //nolint:staticcheck // CreateRaw ignores its replacement
	le := binary.LittleEndian
	h.Extra = le.AppendUint32(append(le.AppendUint16(le.AppendUint16(nil, extendedTime), 5), 1), uint32(t.Unix()))
	return h
}
