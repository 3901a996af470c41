package bundle

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"hudidoctor/internal/storage"
)

var listingSchema = arrow.NewSchema([]arrow.Field{
	{Name: "path", Type: arrow.BinaryTypes.String},
	{Name: "size", Type: arrow.PrimitiveTypes.Int64},
	{Name: "mtime", Type: arrow.FixedWidthTypes.Timestamp_ms, Nullable: true},
}, nil)

const batchRows = 8192

// listingWriter deflates an Arrow IPC file into a temporary file. Callers fill batches side by side, and take turns
// only to write a full one.
type listingWriter struct {
	file     *os.File
	buffered *bufio.Writer
	deflater *deflater

	idleMu sync.Mutex
	idle   []*batch

	mu  sync.Mutex
	out *ipc.FileWriter
	err error
}

// batch is rows in Arrow's own layout.
type batch struct {
	paths        []byte
	ends         []int32 // of each path, after a leading 0
	sizes, times []int64
	timed        []byte // a bit for each row
	untimed      int
}

// position lets the library ask where it is, which is all that it seeks for.
type position struct{ *deflater }

func (p position) Seek(int64, int) (int64, error) { return p.size, nil }

func newListingWriter(file *os.File) (*listingWriter, error) {
	l := &listingWriter{file: file, buffered: bufio.NewWriterSize(file, 64<<10)}
	l.deflater = newDeflater(l.buffered)
	var err error
	l.out, err = ipc.NewFileWriter(position{l.deflater}, ipc.WithSchema(listingSchema))
	return l, err
}

// add is safe for concurrent use.
func (l *listingWriter) add(folder string, files []storage.File) {
	b := &batch{ends: []int32{0}}
	l.idleMu.Lock()
	if last := len(l.idle) - 1; last >= 0 {
		b, l.idle = l.idle[last], l.idle[:last]
	}
	l.idleMu.Unlock()
	folder = validUTF8(folder)
	if folder != "" {
		folder += "/"
	}
	for _, f := range files {
		b.add(folder, f)
		if len(b.sizes) == batchRows {
			l.write(b)
		}
	}
	l.idleMu.Lock()
	l.idle = append(l.idle, b)
	l.idleMu.Unlock()
}

func validUTF8(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

func (b *batch) add(folder string, f storage.File) {
	row := len(b.sizes)
	b.paths = append(append(b.paths, folder...), validUTF8(f.Name)...)
	b.ends, b.sizes, b.times = append(b.ends, int32(len(b.paths))), append(b.sizes, f.Size), append(b.times, 0)
	if row%8 == 0 {
		b.timed = append(b.timed, 0)
	}
	if f.ModTime.IsZero() {
		b.untimed++
		return
	}
	b.times[row] = f.ModTime.UnixMilli()
	b.timed[row/8] |= 1 << (row % 8)
}

// write also empties the batch.
func (l *listingWriter) write(b *batch) {
	column := func(field, nulls int, buffers ...[]byte) arrow.Array {
		wrapped := make([]*memory.Buffer, len(buffers))
		for i, data := range buffers {
			wrapped[i] = memory.NewBufferBytes(data)
		}
		return array.MakeFromData(array.NewData(listingSchema.Field(field).Type, len(b.sizes), wrapped, nil, nulls, 0))
	}
	record := array.NewRecord(listingSchema, []arrow.Array{
		column(0, 0, nil, arrow.Int32Traits.CastToBytes(b.ends), b.paths),
		column(1, 0, nil, arrow.Int64Traits.CastToBytes(b.sizes)),
		column(2, b.untimed, b.timed, arrow.Int64Traits.CastToBytes(b.times)),
	}, int64(len(b.sizes)))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = l.out.Write(record)
	}
	*b = batch{paths: b.paths[:0], ends: b.ends[:1], sizes: b.sizes[:0], times: b.times[:0], timed: b.timed[:0]}
}

func (l *listingWriter) finish() (*entry, error) {
	for _, b := range l.idle {
		if len(b.sizes) > 0 {
			l.write(b)
		}
	}
	l.idle = nil
	err := cmp.Or(l.err, l.out.Close(), l.deflater.Close(), l.buffered.Flush())
	length, seekErr := l.file.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, seekErr); err != nil {
		return nil, scratchFailure(err)
	}
	return &entry{name: listingName, crc: l.deflater.crc, size: l.deflater.size, deflated: io.NewSectionReader(l.file, 0, length)}, nil
}
