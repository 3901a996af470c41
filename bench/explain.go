package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	keyedFiles, keysPerFile = 10000, 10
	bloomFilterBytes        = 430 << 10
)

func orderedKey(n int) string { return fmt.Sprintf("%09d", n) }

// explainKey reports the rows that it found as the file groups of its totals.
var explainKey = &tool{
	command: func(l *lab, _ benchCase, location string) []string {
		return []string{l.binary, "explain", location, "--key", orderedKey(54321), "--format", "json"}
	},
	live: func(output []byte) (totals, error) {
		var story struct{ Key struct{ Rows int64 } }
		err := json.Unmarshal(output, &story)
		return totals{FileGroups: story.Key.Rows}, err
	},
}

func init() {
	register(benchCase{
		name: "explain-key-s3", onS3: true, table: &table{name: "ordered-keys", write: writeOrderedKeys}, measure: measureExplain,
		targets: []target{{"seconds", seconds, atMost(5)}},
	})
}

func measureExplain(ctx context.Context, l *lab, c benchCase) (r row, err error) {
	_, want, err := l.ready(ctx, c, &r)
	if err != nil {
		return r, err
	}
	endpoint, stop, err := l.serve(ctx, c.table)
	if err != nil {
		return r, err
	}
	defer stop()
	samples := make([]measurement, min(l.runs, 3))
	for i := range samples {
		if samples[i], err = l.once(ctx, explainKey, explainKey.command(l, c, "s3://lake/"+c.table.name), endpoint, want); err != nil {
			return r, err
		}
	}
	r.tools = map[*tool]measurement{doctor: summarise(samples)}
	return r, nil
}

// writeOrderedKeys makes the hardest table that has ordered keys: it has no index, so every footer has to be asked.
func writeOrderedKeys(root string) (totals, error) {
	w := &tableWriter{table: &table{layout: hourly}, root: root, err: os.MkdirAll(filepath.Join(root, ".hoodie"), 0o777)}
	w.properties()
	w.file(".hoodie/"+instant(100)+".deltacommit", at(100), func(f *os.File) error { return w.commit(f, nil) })
	for n := 0; n < keyedFiles && w.err == nil; n++ {
		dir := hourly.path(n / 100)
		if n%100 == 0 {
			w.err = os.MkdirAll(filepath.Join(root, dir), 0o777)
			w.text(dir+"/.hoodie_partition_metadata", "partitionDepth=2\n")
		}
		name := fmt.Sprintf("%s/f%07x-0000-4000-8000-000000000000-0_0-1-1_%s.parquet", dir, n, instant(50))
		w.file(name, at(50), func(f *os.File) error { return writeKeys(f, n*keysPerFile) })
	}
	return totals{FileGroups: 1}, w.err
}

// writeKeys writes a footer as Hudi orders it, with a hole for the bloom filter.
func writeKeys(f *os.File, first int) error {
	rows := make([]struct {
		Key string `parquet:"_hoodie_record_key"`
		TS  int64  `parquet:"ts"`
	}, keysPerFile)
	for i := range rows {
		rows[i].Key = orderedKey(first + i)
	}
	var plain bytes.Buffer
	if err := parquet.Write(&plain, rows, parquet.WriteBufferSize(0), parquet.PageBufferSize(1024)); err != nil {
		return err
	}
	data := plain.Bytes()
	start := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	var meta format.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[start:len(data)-8], &meta); err != nil {
		return err
	}
	const hole = "hole"
	meta.KeyValueMetadata = []format.KeyValue{
		{Key: "org.apache.hudi.bloomfilter", Value: hole}, {Key: "hoodie_min_record_key", Value: rows[0].Key},
		{Key: "parquet.avro.schema", Value: schema}, {Key: "hoodie_max_record_key", Value: rows[keysPerFile-1].Key},
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		return err
	}
	before, after, _ := bytes.Cut(footer, append([]byte{byte(len(hole))}, hole...))
	head := binary.AppendUvarint(append(data[:start:start], before...), bloomFilterBytes)
	tail := binary.LittleEndian.AppendUint32(after, uint32(len(head)-start+bloomFilterBytes+len(after)))
	if _, err := f.Write(head); err != nil {
		return err
	}
	_, err = f.WriteAt(append(tail, "PAR1"...), int64(len(head)+bloomFilterBytes))
	return err
}
