package lookup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/hudi/merge"
	"hudidoctor/internal/hudi/recordkey"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	keyField       = "_hoodie_record_key"
	commitField    = "_hoodie_commit_time"
	sequenceField  = "_hoodie_commit_seqno"
	operationField = "_hoodie_operation"
	deletedField   = "_hoodie_is_deleted"

	minKeyFooter, maxKeyFooter = "hoodie_min_record_key", "hoodie_max_record_key"

	// tailBytes holds a footer's key range, which Hudi writes after the bloom filter of 430 KB.
	tailBytes = 32 << 10
	maxPage   = 64 << 20
)

var (
	errFormat    = safe.NewError("only Parquet base files and logs in Hudi's own format can be searched")
	errNoColumn  = safe.NewError("the file lacks the record key")
	errCorrupt   = safe.NewError("a block of the log is corrupt")
	errBlockType = safe.NewError("the log has a kind of block that cannot be searched")
)

// row is a version of a key in a block.
type row struct {
	merge.Version
	key, instant, sequence string
}

// block is a block of a log, or a whole base file.
type block struct {
	kind    string
	instant string
	voids   string   // the instant that a rollback block is aimed at
	merges  []string // the instants that a log compaction's block stands for
	rows    []row
	err     error
}

// readFile returns the rows whose key is wanted.
func (s *search) readFile(ctx context.Context, f *file, wanted func(string) bool) ([]block, outcome, error) {
	if f.Kind == hudi.LogFile && strings.HasPrefix(f.Name, ".") {
		blocks, err := s.readLog(ctx, f, wanted)
		return blocks, read, err
	} else if f.Kind != hudi.BaseFile || !strings.HasSuffix(f.Name, ".parquet") {
		return nil, unread, errFormat
	}
	content := storage.ReaderAt(ctx, s.Store, f.path())
	if f.Size > tailBytes && !s.NoFooters {
		tail := make([]byte, tailBytes)
		if n, _ := content.ReadAt(tail, f.Size-tailBytes); n == len(tail) && // or the footer's reader says what is wrong
			s.outside(parquet.LookupInTail(tail, minKeyFooter), parquet.LookupInTail(tail, maxKeyFooter)) {
			return nil, byKeyRange, nil
		}
	}
	footer, err := parquet.Open(content, f.Size)
	if err != nil {
		return nil, unread, err
	}
	if by := s.askFooter(footer); by != candidate {
		return nil, by, nil
	}
	rows, err := s.readParquet(footer, cmp.Or(footer.Lookup("parquet.avro.schema"), s.schema), wanted)
	return []block{{kind: "base", instant: f.Instant, rows: rows}}, read, err
}

func (s *search) outside(low, high string) bool {
	return !slices.ContainsFunc(s.keys, func(key string) bool { return !recordkey.Outside(key, low, high) })
}

func (s *search) askFooter(footer *parquet.File) outcome {
	if s.NoFooters || s.keyFields != nil {
		return candidate
	}
	low, high := footer.Lookup(minKeyFooter), footer.Lookup(maxKeyFooter)
	if c := footer.Column(keyField); c != nil && high == "" {
		low, high = c.Min, c.Max
	}
	if s.outside(low, high) {
		return byKeyRange
	}
	// A filter is believed only if it has a key that the file is known to hold.
	filter := recordkey.ParseBloom(footer.Lookup("org.apache.hudi.bloomfilter"), footer.Lookup("hoodie_bloom_filter_type_code"))
	if low != "" && filter.MayHold(low) && !slices.ContainsFunc(s.keys, filter.MayHold) {
		return byBloomFilter
	}
	return candidate
}

// keyColumns returns the fields that make up a key, which keyOf joins.
func (s *search) keyColumns() []string {
	if s.keyFields != nil {
		return s.keyFields
	}
	return []string{keyField}
}

func (s *search) keyOf(values []string) string {
	if len(values) == 1 {
		return values[0]
	}
	return recordkey.Join(s.keyFields, values)
}

func (s *search) readParquet(footer *parquet.File, schema string, wanted func(string) bool) ([]row, error) {
	rows, positions, err := s.findKeys(footer, wanted)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	err = errors.Join(
		readAt(footer.Column(commitField), positions, func(i int, text string) { rows[i].instant = text }),
		readAt(footer.Column(sequenceField), positions, func(i int, text string) { rows[i].sequence = text }),
		readAt(footer.Column(operationField), positions, func(i int, text string) { rows[i].Delete = deletes(text) }),
	)
	for n, field := range merge.Fields(s.rule.Fields, schema) {
		c := footer.Column(field.Name)
		err = cmp.Or(err, readAt(c, positions, func(i int, text string) { rows[i].Ordering[n] = field.FromParquet(text, c.Type()) }))
	}
	return rows, err
}

// deletes reports whether a HoodieOperation, which Flink's changelog mode stores, takes the row away.
func deletes(operation string) bool { return operation == "D" || operation == "-U" }

func (s *search) findKeys(footer *parquet.File, wanted func(string) bool) (rows []row, positions []int64, err error) {
	var readers []*parquet.Reader
	for _, name := range s.keyColumns() {
		c := footer.Column(name)
		if c == nil {
			return nil, nil, errNoColumn
		}
		readers = append(readers, c.ReadAll(maxPage))
	}
	var buffer []byte
	values := make([]string, len(readers))
	for position := range footer.Rows {
		for i, r := range readers {
			if buffer, _, err = r.Next(buffer[:0]); err != nil {
				return nil, nil, err
			}
			values[i] = string(buffer)
		}
		if key := s.keyOf(values); wanted(key) {
			rows = append(rows, row{key: key, Version: merge.Version{Ordering: make(merge.Ordering, len(s.rule.Fields))}})
			positions = append(positions, position)
		}
	}
	return rows, positions, nil
}

// readAt passes on the values at some rising positions of a column, unless they are null or there is no column.
func readAt(c *parquet.Column, positions []int64, take func(i int, text string)) error {
	if c == nil {
		return nil
	}
	r := c.ReadAll(maxPage)
	var buffer []byte
	for i, position := 0, int64(0); i < len(positions); position++ {
		text, null, err := r.Next(buffer[:0])
		if errors.Is(err, io.EOF) {
			return parquet.ErrShorter
		} else if err != nil {
			return err
		}
		buffer = text
		if position == positions[i] {
			if !null {
				take(i, string(text))
			}
			i++
		}
	}
	return nil
}

func (s *search) readLog(ctx context.Context, f *file, wanted func(string) bool) ([]block, error) {
	weight := min(f.Size, logBytesInFlight)
	if err := s.logMemory.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	defer s.logMemory.Release(weight)
	data, err := storage.ReadFile(ctx, s.Store, f.path(), math.MaxInt32)
	return s.readBlocks(data, wanted), err
}

func (s *search) readBlocks(data []byte, wanted func(string) bool) (blocks []block) {
	for stored := range logfile.Blocks(data) {
		b := block{instant: stored.Header[logfile.InstantTime]}
		if merged := stored.Header[logfile.CompactedBlockTimes]; merged != "" {
			b.merges = strings.Split(merged, ",")
		}
		switch stored.Type {
		case logfile.Command:
			b.voids = stored.Header[logfile.TargetInstantTime]
		case logfile.CDCData:
		case logfile.Corrupt:
			b.err = errCorrupt
		case logfile.Delete:
			b.kind = "delete-block"
			b.rows, b.err = s.readDeletes(stored, wanted)
		case logfile.AvroData:
			b.kind = "avro-block"
			b.rows, b.err = s.readAvro(stored, wanted)
		case logfile.ParquetData:
			var footer *parquet.File
			b.kind = "parquet-block"
			if footer, b.err = parquet.Open(bytes.NewReader(stored.Content), int64(len(stored.Content))); b.err == nil {
				b.rows, b.err = s.readParquet(footer, stored.Header[logfile.Schema], wanted)
			}
		default:
			b.err = errBlockType
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func orderingOf(fields []merge.Field, values []any) merge.Ordering {
	ordering := make(merge.Ordering, len(fields))
	for i := range min(len(fields), len(values)) {
		ordering[i] = fields[i].FromAvro(values[i])
	}
	return ordering
}

func (s *search) readDeletes(stored logfile.Block, wanted func(string) bool) (rows []row, err error) {
	err = stored.EachDelete(func(key string, values []any) {
		if !wanted(key) {
			return
		}
		r := row{key: strings.Clone(key), Version: merge.Version{Delete: true}}
		if len(values) > 0 && values[0] != nil && (len(values) > 1 || values[0] != int32(0)) {
			r.Ordering = orderingOf(merge.Fields(s.rule.Fields, s.schema), values)
		}
		rows = append(rows, r)
	})
	return rows, err
}

func (s *search) readAvro(stored logfile.Block, wanted func(string) bool) (rows []row, err error) {
	schema := stored.Header[logfile.Schema]
	records, err := stored.Records()
	root, schemaErr := avro.Layout(schema)
	if err != nil || schemaErr != nil {
		return nil, cmp.Or(err, schemaErr)
	}
	meta, keyParts := []string{commitField, sequenceField, operationField, deletedField}, make([]string, len(s.keyColumns()))
	paths := slices.Concat(meta, s.keyColumns(), s.rule.Fields)
	values, fields := make([]any, len(paths)), merge.Fields(s.rule.Fields, schema)
	text := func(i int) string { value, _ := values[i].(string); return value }
	for _, record := range records {
		w := avro.Walk(record)
		w.Pick(root, paths, values)
		if w.Err() != nil || values[len(meta)] == nil {
			return rows, cmp.Or(w.Err(), errNoColumn)
		}
		for i := range keyParts {
			keyParts[i] = fmt.Sprint(values[len(meta)+i])
		}
		if key := s.keyOf(keyParts); wanted(key) {
			flagged, _ := values[3].(bool)
			version := merge.Version{Delete: flagged || deletes(text(2)), Ordering: orderingOf(fields, values[len(meta)+len(keyParts):])}
			rows = append(rows, row{version, key, text(0), text(1)})
		}
	}
	return rows, nil
}
