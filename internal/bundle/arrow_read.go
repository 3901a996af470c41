package bundle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"hudidoctor/internal/privacy/safe"
)

// An Arrow IPC file, as format/File.fbs, Message.fbs and Schema.fbs define it. Numbers are little-endian.
//
//	"ARROW1" 0 0 | the schema's message | a message for each batch | footer | int32 length | "ARROW1"
//	message: 0xFFFFFFFF | int32 length | a flatbuffer | body
//
// The library's reader needs to seek, which a deflated entry cannot, and sizes its memory and its recursion by what the
// file claims. This one reads forward, and only the one schema.
const (
	arrowMagic   = "ARROW1"
	continuation = "\xff\xff\xff\xff"

	maxMessageBytes = 1 << 20
	maxBatchBytes   = 256 << 20
	maxFooterBytes  = 16 << 20

	headerSchema, headerBatch        = 1, 3
	typeInt, typeUTF8, typeTimestamp = 2, 5, 10
)

var (
	errArrow       = safe.NewError("it is not a valid Arrow IPC file")
	errArrowSchema = safe.NewError("its columns are not path (string), size (int64) and mtime (timestamp)")
	errArrowCodec  = safe.NewError("its batches are compressed")
	errArrowBatch  = safe.NewError("a batch is over the limit of 256MB")
)

// readListing calls each for every row. The path is valid only during the call.
func readListing(source io.Reader, each func(path []byte, size int64, mtime time.Time) error) error {
	r := arrowReader{Reader: bufio.NewReaderSize(source, 64<<10)}
	if head, err := r.take(8); err != nil || string(head[:6]) != arrowMagic {
		return errArrow
	}
	unit := time.Duration(0)
	for {
		if next, _ := r.Peek(8); len(next) < 8 || string(next[:4]) != continuation || string(next[4:]) == "\x00\x00\x00\x00" {
			break
		}
		kind, header, body, err := r.message()
		switch {
		case err != nil:
		case kind == headerSchema && unit == 0:
			unit, err = timeUnit(header)
		case kind == headerBatch && unit != 0:
			err = readBatch(header, body, unit, each)
		default:
			err = errArrow
		}
		if err != nil {
			return err
		}
	}
	footer, err := io.ReadAll(io.LimitReader(r, maxFooterBytes))
	if err == nil && (unit == 0 || !bytes.HasSuffix(footer, []byte(arrowMagic))) {
		return errArrow
	}
	return err
}

type arrowReader struct {
	*bufio.Reader
	buffer bytes.Buffer
}

// take returns the next n bytes, until the next call. Its memory grows only as they arrive.
func (r *arrowReader) take(n int64) ([]byte, error) {
	r.buffer.Reset()
	_, err := io.CopyN(&r.buffer, r.Reader, n)
	if errors.Is(err, io.EOF) {
		err = errArrow
	}
	return r.buffer.Bytes(), err
}

func (r *arrowReader) message() (kind int64, header flat, body []byte, err error) {
	prefix, err := r.take(8)
	if err != nil {
		return 0, header, nil, err
	}
	length := int64(binary.LittleEndian.Uint32(prefix[4:]))
	if length > maxMessageBytes {
		return 0, header, nil, errArrow
	}
	data, err := r.take(length)
	if err != nil {
		return 0, header, nil, err
	}
	message := flat{data: bytes.Clone(data)}.follow()
	length = message.field(3).number(8)
	if length < 0 || length > maxBatchBytes {
		return 0, header, nil, errArrowBatch
	}
	body, err = r.take(length)
	return message.field(1).number(1), message.field(2).follow(), body, err
}

// timeUnit checks the schema, and returns the unit of its times.
func timeUnit(schema flat) (time.Duration, error) {
	fields, count := schema.field(1).vector()
	if count != 3 || schema.field(0).number(2) != 0 {
		return 0, errArrowSchema
	}
	var details [3]flat
	for i, want := range [...]int64{typeUTF8, typeInt, typeTimestamp} {
		field := fields.plus(int64(4 * i)).follow()
		name, length := field.field(0).vector()
		if string(name.bytes(length)) != listingSchema.Field(i).Name || field.field(2).number(1) != want || field.field(4).data != nil {
			return 0, errArrowSchema
		}
		details[i] = field.field(3).follow()
	}
	unit := details[2].field(0).number(2)
	if details[1].field(0).number(4) != 64 || unit > 3 {
		return 0, errArrowSchema
	}
	return [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[unit], nil
}

func readBatch(header flat, body []byte, unit time.Duration, each func([]byte, int64, time.Time) error) error {
	if header.field(3).data != nil {
		return errArrowCodec
	}
	var buffers [7][]byte // each column has one of valid bits first
	places, count := header.field(2).vector()
	for i := range buffers {
		place := places.plus(int64(16 * i))
		buffers[i] = flat{body, place.number(8)}.bytes(place.plus(8).number(8))
	}
	ends, paths, sizes, timed, times := buffers[1], buffers[2], buffers[4], buffers[5], buffers[6]
	rows := header.field(0).number(8)
	if count != int64(len(buffers)) || rows < 0 || rows > int64(min(len(sizes)/8, len(times)/8, max(0, len(ends)/4-1))) ||
		len(timed) > 0 && rows > 8*int64(len(timed)) {
		return errArrow
	}
	le, perSecond := binary.LittleEndian, int64(time.Second/unit)
	for row := range int(rows) {
		start, end := int64(le.Uint32(ends[4*row:])), int64(le.Uint32(ends[4*row+4:]))
		if start > end || end > int64(len(paths)) {
			return errArrow
		}
		var mtime time.Time
		if ticks := int64(le.Uint64(times[8*row:])); len(timed) == 0 || timed[row/8]&(1<<(row%8)) != 0 {
			mtime = time.Unix(ticks/perSecond, ticks%perSecond*int64(unit))
		}
		if err := each(paths[start:end], int64(le.Uint64(sizes[8*row:])), mtime); err != nil {
			return err
		}
	}
	return nil
}

// flat is a place in a flatbuffer. One that is absent or out of bounds reads as zero.
type flat struct {
	data []byte
	at   int64
}

func (f flat) plus(n int64) flat { return flat{f.data, f.at + n} }

func (f flat) bytes(n int64) []byte {
	if f.at < 0 || n < 0 || n > int64(len(f.data))-f.at {
		return nil
	}
	return f.data[f.at : f.at+n]
}

func (f flat) number(width int64) int64 {
	var wide [8]byte
	copy(wide[:], f.bytes(width))
	return int64(binary.LittleEndian.Uint64(wide[:]))
}

// follow goes where an offset points.
func (f flat) follow() flat { return f.plus(f.number(4)) }

// field finds a table's field through its vtable.
func (f flat) field(index int64) flat {
	vtable, slot := f.plus(-int64(int32(f.number(4)))), 4+2*index
	if offset := vtable.plus(slot).number(2); slot < vtable.number(2) && offset != 0 {
		return f.plus(offset)
	}
	return flat{}
}

// vector follows an offset to a vector or a string, and returns its first item and its length.
func (f flat) vector() (flat, int64) {
	start := f.follow()
	return start.plus(4), start.number(4)
}
