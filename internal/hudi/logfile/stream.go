package logfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"hudidoctor/internal/privacy/safe"
)

// ErrCorrupt is for bytes that are not a whole block of Avro records.
var ErrCorrupt = safe.NewError("the file has a corrupt block")

const maxHeader = 16 << 20

// StreamRecords reads a file of AvroData blocks in constant memory. It calls each with every record's schema, its size,
// and a function that fills a buffer of that size, which each must call unless it fails.
//
// After damage it goes on at the next magic, and returns ErrCorrupt at the end. An error of r or of each ends it at once.
func StreamRecords(r io.Reader, size int64, each func(schema string, size int, fill func([]byte) error) error) error {
	s := &stream{r: bufio.NewReaderSize(r, int(min(size, 32<<10))), left: size}
	var damage error
	for s.left > 0 && s.err == nil {
		if !s.findMagic() {
			damage = ErrCorrupt
		}
		if s.left > 0 && !s.block(each) {
			damage = ErrCorrupt
		}
	}
	if s.err != nil {
		return s.err
	}
	return damage
}

// stream is a cursor over a reader.
type stream struct {
	r    *bufio.Reader
	left int64 // of the file
	end  int64 // what is left of the file after the current block
	bad  bool  // the current block ended before its content
	err  error

	header []byte
	schema string
}

// findMagic moves to the next block or to the end, and reports whether it was there already.
func (s *stream) findMagic() bool {
	for skipped := false; s.left > 0; skipped = true {
		next, err := s.r.Peek(int(min(s.left, int64(len(magic)))))
		if err != nil {
			s.fail(err)
		} else if string(next) == magic {
			return !skipped
		}
		window, _ := s.r.Peek(int(min(s.left, int64(s.r.Buffered()))))
		n := len(window)
		if at := bytes.IndexByte(window[min(1, n):], magic[0]); at >= 0 {
			n = 1 + at
		}
		_, _ = s.r.Discard(n) // they are buffered
		s.left -= int64(n)
	}
	return false
}

func (s *stream) fail(err error) {
	s.left, s.bad, s.err = 0, true, err
	if errors.Is(err, io.EOF) {
		s.err = io.ErrUnexpectedEOF
	}
}

// has reports whether the block has n more bytes.
func (s *stream) has(n int64) bool {
	s.bad = s.bad || n < 0 || n > s.left-s.end
	return !s.bad
}

func (s *stream) fill(p []byte) error {
	if s.has(int64(len(p))) {
		s.left -= int64(len(p))
		if _, err := io.ReadFull(s.r, p); err != nil {
			s.fail(err)
		}
	}
	return s.err
}

// number reads an integer of 4 or 8 bytes.
func (s *stream) number(width int) int64 {
	var b [8]byte
	_ = s.fill(b[8-width:])
	if s.bad {
		return 0
	}
	return int64(binary.BigEndian.Uint64(b[:]))
}

func (s *stream) headers() (schema string) {
	for n := s.number(4); n > 0 && !s.bad; n-- {
		key, size := s.number(4), s.number(4)
		s.bad = s.bad || size > maxHeader
		if !s.has(size) {
			break
		}
		s.header = append(s.header[:0], make([]byte, size)...)
		_ = s.fill(s.header)
		if HeaderKey(key) == Schema {
			if string(s.header) != s.schema {
				s.schema = string(s.header)
			}
			schema = s.schema
		}
	}
	return schema
}

// block reads the block at a magic, and reports whether it was whole.
func (s *stream) block(each func(string, int, func([]byte) error) error) bool {
	s.end, s.bad = 0, false
	_ = s.fill(make([]byte, len(magic)))
	length := s.number(8)
	if !s.has(length) {
		return false
	}
	s.end = s.left - length
	if s.number(4) != formatVersion || BlockType(s.number(4)) != AvroData {
		return false
	}
	schema := s.headers()
	content := s.number(8)
	afterContent := s.left - content
	s.number(4)
	for count := s.number(4); count > 0; count-- {
		size := s.number(4)
		if !s.has(size) {
			return false
		}
		if err := each(schema, int(size), s.fill); err != nil {
			s.fail(err)
			return false
		}
	}
	if s.left != afterContent {
		return false
	}
	s.headers()
	return s.number(8) == length+int64(len(magic)) && s.left == s.end && !s.bad
}
