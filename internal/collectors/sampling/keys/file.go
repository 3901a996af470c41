package keys

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"unicode/utf8"

	"hudidoctor/internal/collectors/sampling"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	keyColumn, commitColumn = "_hoodie_record_key", "_hoodie_commit_time"
	minKeyFooter            = "hoodie_min_record_key"
	maxKeyFooter            = "hoodie_max_record_key"

	specimensPerFile = 64
	maxMeanKeyBytes  = 4096 // a dictionary can repeat a huge value at no cost in bytes read
)

var (
	errNoColumn = safe.NewError("the file lacks a key column")
	errNoKeys   = safe.NewError("the key column holds only nulls")
)

// sampledFile is one file on its way through the sample.
type sampledFile struct {
	sampling.File
	partition string
	table     *keyFormat
	err       error

	// From the footer.
	stored    int64             // rows
	columns   []*parquet.Column // _hoodie_record_key, or else the key fields
	commits   *parquet.Column
	marker    *parquet.Column
	computed  bool // keys are made from the key fields
	types     []string
	low, high string // the range of its keys; high is "" if that is unknown

	// Its share of the sample.
	first      uint32 // the position of its first row
	rows       []row
	byteBudget int64

	// From its keys.
	whole          bool
	lengths        map[int]int64
	specimens      []string
	prefixed, bare int64
	times          facts.TimeForms

	// With its commit times.
	forms  [2]map[form]formCount // before a turn to inserts, and in it
	marked facts.Marked

	// From its logs, which are read only if it holds a repeated key.
	deleted     map[digest]bool
	logsUnknown bool
}

func (f *sampledFile) identity() facts.KeyFile {
	return facts.KeyFile{Partition: f.partition, Name: path.Base(f.Path), FileID: f.FileID, Instant: f.Instant}
}

func (f *sampledFile) open(ctx context.Context, store storage.Store) error {
	r := storage.ReaderAt(ctx, store, f.Path)
	footer, err := parquet.Open(r, f.Size)
	if errors.Is(err, parquet.ErrNoMagic) || errors.Is(err, parquet.ErrShorter) {
		// The size may have come from an index that is wrong about it.
		stat, statErr := store.Stat(ctx, f.Path)
		if statErr != nil {
			return statErr
		}
		if stat.Size != f.Size {
			footer, err = parquet.Open(r, stat.Size)
		}
	}
	if err != nil {
		return err
	}
	complete := len(f.table.Fields) > 0
	for _, field := range f.table.Fields {
		c, typeName := footer.Column(field), "unknown" // a bootstrap skeleton has the meta fields only
		if c != nil {
			typeName = c.Type()
		}
		f.columns, f.types, complete = append(f.columns, c), append(f.types, typeName), complete && c != nil
	}
	switch stored := footer.Column(keyColumn); {
	case stored != nil && f.table.MetaFields:
		f.columns, f.commits = []*parquet.Column{stored}, footer.Column(commitColumn)
		f.low, f.high = footer.Lookup(minKeyFooter), footer.Lookup(maxKeyFooter)
	case complete:
		f.computed = true
	default:
		return errNoColumn
	}
	if f.high == "" && len(f.columns) == 1 {
		f.low, f.high = f.columns[0].Min, f.columns[0].Max
	}
	if f.table.Marker != "" {
		f.marker = footer.Column(f.table.Marker)
	}
	f.stored = footer.Rows
	return nil
}

// keyReader gives a file's keys in row order.
type keyReader struct {
	fields  []string
	columns []*parquet.Reader
	key     []byte
}

func (f *sampledFile) keys(rows int64) *keyReader {
	r := &keyReader{fields: f.table.Fields}
	for _, c := range f.columns {
		r.columns = append(r.columns, c.Read(rows, f.byteBudget/int64(len(f.columns))))
	}
	return r
}

// next returns a key that is valid until the next call, and empty for a row that has none. Several fields are joined
// as KeyGenUtils.getRecordKey joins them.
func (r *keyReader) next() (_ []byte, err error) {
	if len(r.columns) == 1 {
		r.key, _, err = r.columns[0].Next(r.key[:0])
		return r.key, err
	}
	key, hasValue := r.key[:0], false
	for i, c := range r.columns {
		key = append(append(key, r.fields[i]...), ':')
		var null bool
		start := len(key)
		key, null, err = c.Next(key)
		switch {
		case err != nil:
			return nil, err
		case null:
			key = append(key, "__null__"...)
		case len(key) == start:
			key = append(key, "__empty__"...)
		default:
			hasValue = true
		}
		key = append(key, ',')
	}
	r.key = key
	if !hasValue {
		return nil, nil
	}
	return key[:len(key)-1], nil
}

func (f *sampledFile) read(ctx context.Context) error {
	reader := f.keys(int64(len(f.rows)))
	var low, high []byte
	f.lengths = map[int]int64{}
	stride := len(f.rows)/specimensPerFile + 1
	n := 0
	for text := 0; n < len(f.rows) && text <= maxMeanKeyBytes*len(f.rows); n++ {
		key, err := reader.next()
		if errors.Is(err, parquet.ErrBudget) || errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		text += len(key)
		if len(key) == 0 {
			continue
		}
		f.rows[n] = row{digestOf(key), f.first + uint32(n)}
		f.lengths[utf8.RuneCount(key)]++
		f.countForm(key)
		f.countTimeForm(key)
		if n >= stride*len(f.specimens) {
			f.specimens = append(f.specimens, string(key))
		}
		if low == nil || bytes.Compare(key, low) < 0 {
			low = append(low[:0], key...)
		}
		if bytes.Compare(key, high) > 0 {
			high = append(high[:0], key...)
		}
	}
	if n > 0 && len(f.lengths) == 0 {
		return errNoKeys
	}
	f.whole = int64(n) == f.stored
	if f.whole {
		f.low, f.high = string(low), string(high)
	} else if f.high != "" { // the bounds are keys too, and may be in rows that were not read
		f.countForm([]byte(f.low))
		f.countForm([]byte(f.high))
	}
	return nil
}

func (f *sampledFile) countForm(key []byte) {
	if f.computed || !f.table.Complex || len(f.table.Fields) != 1 {
		return
	}
	if field := f.table.Fields[0]; len(key) > len(field) && key[len(field)] == ':' && string(key[:len(field)]) == field {
		f.prefixed++
	} else {
		f.bare++
	}
}
