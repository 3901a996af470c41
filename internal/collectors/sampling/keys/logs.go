package keys

import (
	"context"
	"strings"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/storage"
)

// The bounds on logs, which are shared among the slices whose base file holds a repeated key.
const (
	maxLogBytes, maxLogFileBytes = 512 << 20, 32 << 20
	maxLogFiles                  = 2048
)

// readLogs learns which of the wanted keys each file's logs delete. Any delete counts, even one that was rolled back
// or that loses on its ordering value: that can hide a duplicate, but cannot invent one.
func readLogs(ctx context.Context, store storage.Store, files []*sampledFile, wanted func(digest) bool) {
	each(ctx, files, concurrency/4, func(f *sampledFile) {
		f.deleted, f.logsUnknown = map[digest]bool{}, true
		if len(f.Logs) > maxLogFiles/len(files) {
			return
		}
		budget := int64(maxLogBytes / len(files))
		for _, log := range f.Logs {
			data, err := storage.ReadFile(ctx, store, log, min(budget, maxLogFileBytes))
			if err != nil {
				return
			}
			budget -= int64(len(data))
			for block := range logfile.Blocks(data) {
				keys, known := deletions(block)
				// A key that was computed from its columns may be spelled otherwise in the log.
				if !known || f.computed && len(keys) > 0 {
					return
				}
				for _, key := range keys {
					if d := digestOf([]byte(key)); wanted(d) {
						f.deleted[d] = true
					}
				}
			}
		}
		f.logsUnknown = false
	})
}

// deletions returns the keys that a block deletes, and whether that could be told.
func deletions(block logfile.Block) (keys []string, known bool) {
	switch block.Type {
	case logfile.Command, logfile.CDCData:
		return nil, true
	case logfile.Delete:
		keys, err := block.DeletedKeys()
		return keys, err == nil
	case logfile.AvroData, logfile.HFileData, logfile.ParquetData:
		schema := block.Header[logfile.Schema]
		if !strings.Contains(schema, `"_hoodie_operation"`) && !strings.Contains(schema, `"_hoodie_is_deleted"`) {
			return nil, true
		}
		return flaggedRows(block)
	default:
		return nil, false
	}
}

// flaggedRows finds the deletes that are stored as rows, as Flink's changelog mode stores them (HoodieOperation).
func flaggedRows(block logfile.Block) (keys []string, known bool) {
	records, err := block.Records()
	schema, schemaErr := avro.Parse([]byte(block.Header[logfile.Schema]))
	if err != nil || schemaErr != nil {
		return nil, false
	}
	for _, datum := range records {
		var record struct {
			Key       string `avro:"_hoodie_record_key"`
			Operation string `avro:"_hoodie_operation"`
			Deleted   bool   `avro:"_hoodie_is_deleted"`
		}
		if _, err := schema.Decode(datum, &record); err != nil {
			return nil, false
		}
		if record.Deleted || record.Operation == "D" || record.Operation == "-U" {
			if record.Key == "" {
				return nil, false
			}
			keys = append(keys, record.Key)
		}
	}
	return keys, true
}
