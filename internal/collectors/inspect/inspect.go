// Package inspect says whether a file of a table has the structure that Hudi gave it. Its errors quote nothing of the content.
package inspect

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/format/hfile"
	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// Damage is the error for a file that was read and is not valid. With any other error, nothing is known of the file.
type Damage struct{ How safe.Text }

func (d *Damage) Error() string { return string(d.How) }

// ErrFormat is for a file that the program has no reader for.
var ErrFormat = safe.NewError("its format is not one that hudi-doctor reads")

// damage makes a reader's error a Damage, unless it says that the file could not be read.
func damage(err error) error {
	if err == nil {
		return nil
	}
	_, unread := errors.AsType[*storage.Error](err)
	if unread || errors.Is(err, hfile.ErrCodec) || errors.Is(err, avro.ErrCodec) || errors.Is(err, context.Canceled) ||
		errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return &Damage{safe.ErrorText(err)}
}

// Base checks a base file by ranges. Unless whole is set, it reads only the footer.
func Base(name string, r io.ReaderAt, size int64, whole bool) error {
	switch {
	case strings.HasSuffix(name, ".parquet"):
		return checkParquet(r, size, whole)
	case strings.HasSuffix(name, ".hfile"):
		return checkHFile(r, size, whole)
	}
	return ErrFormat
}

func checkParquet(r io.ReaderAt, size int64, whole bool) error {
	file, err := parquet.Open(r, size)
	if err == nil && whole {
		err = file.Verify()
	}
	if _, invalid := errors.AsType[parquet.Damage](err); invalid {
		return damage(err)
	}
	return err
}

func checkHFile(r io.ReaderAt, size int64, whole bool) error {
	file, err := hfile.Open(r, size)
	if err == nil && whole {
		err = file.Scan(func(_, _ []byte) error { return nil })
	}
	return damage(err)
}

// Log checks a log file, and returns the instant of its first block if that can be read. A torn block is no damage if its write
// never committed, or if a retry wrote the block again.
func Log(data []byte, committed func(instant string) bool) (first string, err error) {
	var torn error
	tornInstant, number := "", 0
	for block := range logfile.Blocks(data) {
		instant := block.Header[logfile.InstantTime]
		if !hudi.Digits(instant) || len(instant) > 32 {
			instant = ""
		}
		number++
		if number == 1 {
			first = instant
		}
		switch {
		case block.Type == logfile.Corrupt && instant == "" && !bytes.HasPrefix(block.Content, []byte("#HUDI#")):
			return first, &Damage{safe.Sprintf("block %d does not start with Hudi's magic bytes", number)}
		case block.Type == logfile.Corrupt && (instant == "" || committed(instant)):
			torn, tornInstant = &Damage{safe.Sprintf("the lengths in block %d do not add up", number)}, instant
		case block.Type == logfile.Corrupt:
		default:
			if err := checkBlock(block); err != nil {
				if d, invalid := errors.AsType[*Damage](err); invalid {
					d.How = safe.Sprintf("in block %d, %s", number, d.How)
				}
				return first, err
			}
			if instant == tornInstant {
				torn = nil
			}
		}
	}
	return first, torn
}

func checkBlock(block logfile.Block) error {
	content := bytes.NewReader(block.Content)
	switch block.Type {
	case logfile.AvroData, logfile.CDCData:
		return checkRecords(block)
	case logfile.HFileData:
		return checkHFile(content, content.Size(), true)
	case logfile.ParquetData:
		return checkParquet(content, content.Size(), true)
	case logfile.Delete:
		if _, err := block.DeletedKeys(); !errors.Is(err, logfile.ErrKryo) {
			return damage(err)
		}
	case logfile.Command:
	default:
		return &Damage{"the type is not one that Hudi writes"}
	}
	return nil
}

func checkRecords(block logfile.Block) error {
	records, err := block.Records()
	if err != nil {
		return damage(err)
	}
	schema, err := avro.Layout(block.Header[logfile.Schema])
	if err != nil {
		return &Damage{"the schema does not parse"}
	}
	for _, record := range records {
		w := avro.Walk(record)
		w.Skip(schema)
		if w.Err() != nil {
			return &Damage{"a record does not fit the block's schema"}
		}
	}
	return nil
}

// Instant checks a timeline file that is not empty.
func Instant(name hudi.InstantName, data []byte) error {
	if name.Action.WritesData() && name.State != hudi.Requested && (name.State == hudi.Completed || !avro.IsContainer(data)) {
		_, err := hudi.ReadCommit(data, func(string, *hudi.WriteStat) {})
		return damage(err)
	}
	return damage(avro.Decode(data, &struct{}{}))
}

// Properties checks a hoodie.properties.
func Properties(data []byte) error {
	file, err := properties.ParseStored(data)
	if err != nil || hudi.TableConfig(file.Map()).Name() == "" {
		return &Damage{"it does not parse, or lacks the table's name"}
	}
	return nil
}
