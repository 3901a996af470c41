package policy

import (
	"bytes"
	"cmp"
	"io"

	"github.com/parquet-go/parquet-go"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
)

// damagedText stands in a bundle for bytes that could not be decoded, and so not masked. Whatever reads it finds damage too.
const damagedText = "hudi-doctor: the original is damaged here, so its bytes were left out\n"

// Archive writes the masked content of an archive file of timeline layout 1. A damaged block stays one.
func (b *Bundler) Archive(w io.Writer, path string, data []byte) error {
	for block := range logfile.Blocks(data) {
		out, whole := b.archiveBlock(path, block)
		if !whole {
			out = append(out, "#HUDI#"+damagedText...) // a block that runs past the end of the file
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	return nil
}

// archiveBlock returns a block of the records up to the first that cannot be decoded.
func (b *Bundler) archiveBlock(path string, block logfile.Block) (out []byte, whole bool) {
	plan, planErr := b.rewriter(path).Plan([]byte(block.Header[logfile.Schema]))
	records, err := block.Records()
	if block.Type != logfile.AvroData || planErr != nil || err != nil {
		return nil, false
	}
	for i := range records {
		if records[i], err = plan.Datum(records[i]); err != nil {
			records = records[:i]
			break
		}
	}
	return logfile.AppendAvroBlock(nil, map[logfile.HeaderKey]string{logfile.Schema: plan.Schema}, records), err == nil
}

// historyRow is a whole HoodieLSMTimelineInstant.
type historyRow struct {
	Time       string `parquet:"instantTime,optional"`
	Completion string `parquet:"completionTime,optional"`
	Action     string `parquet:"action,optional"`
	Metadata   []byte `parquet:"metadata,optional"`
	Plan       []byte `parquet:"plan,optional"`
	Version    int32  `parquet:"version"`
}

const (
	historySchema = `{"type":"record","name":"HoodieLSMTimelineInstant","namespace":"org.apache.hudi.avro.model","fields":[` +
		`{"name":"instantTime","type":` + javaString + `,"default":null},{"name":"completionTime","type":` + javaString + `,"default":null},` +
		`{"name":"action","type":` + javaString + `,"default":null},{"name":"metadata","type":["null","bytes"],"default":null},` +
		`{"name":"plan","type":["null","bytes"],"default":null},{"name":"version","type":"int","default":1}]}`
	javaString = `["null",{"type":"string","avro.java.string":"String"}]`

	rowGroupBytes = 16 << 20
)

// History writes the masked content of a history file of timeline layout 2.
func (b *Bundler) History(w io.Writer, path string, data []byte) error {
	out := parquet.NewGenericWriter[historyRow](w, parquet.Compression(&parquet.Gzip), parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain), parquet.SkipPageBounds("metadata"), parquet.SkipPageBounds("plan"),
		parquet.SkipPageStatistics("metadata"), parquet.SkipPageStatistics("plan"), // or two whole commits are in each page's header
		parquet.KeyValueMetadata("parquet.avro.schema", historySchema))
	var writeErr error
	pending := 0
	readErr := hudi.ReadHistory(bytes.NewReader(data), int64(len(data)), hudi.HistoryAll, func(row *hudi.HistoryRow) {
		if writeErr != nil {
			return
		}
		kept := historyRow{
			Time: instant(row.Time), Completion: instant(row.Completion), Action: action(row.Action),
			Metadata: b.payload(path, row.Metadata), Plan: b.payload(path, row.Plan), Version: int32(row.Version),
		}
		_, writeErr = out.Write([]historyRow{kept})
		pending += len(kept.Metadata) + len(kept.Plan)
		if pending > rowGroupBytes && writeErr == nil {
			pending, writeErr = 0, out.Flush()
		}
	})
	return cmp.Or(readErr, writeErr, out.Close())
}

func (b *Bundler) payload(path string, data []byte) []byte {
	var out bytes.Buffer
	if b.Instant(&out, path, data) != nil {
		return []byte(damagedText)
	}
	return out.Bytes()
}

// Damaged returns what stands in a bundle for a whole file that could not be decoded.
func (*Bundler) Damaged() string { return damagedText }
