package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// table is a synthetic Hudi table (version 6, merge-on-read) made of sparse files. Each file group has two base files,
// and every second one a log on the newer. Names, sizes and the timeline are as Hudi writes them; contents are not.
type table struct {
	name       string
	partitions int
	layout     layout
	groups     func(partition int) int
	bucketIDs  bool // file ids start with the number of the bucket

	commits       int // active delta commits; 30 if zero
	logsPerCommit int // the most that one names; 200 if zero
	columns       int // with statistics in each write stat

	// write, if set, makes the table in place of all the above.
	write func(root string) (totals, error)
}

// layout is a way to partition a table.
type layout struct {
	fields string
	path   func(partition int) string
}

// totals are a table's live figures, under the names that they have in a report's data_info.live.
type totals struct {
	Partitions int64 `json:"partitions"`
	FileGroups int64 `json:"file_groups"`
	BaseFiles  int64 `json:"base_files"`
	BaseBytes  int64 `json:"base_bytes"`
	LogFiles   int64 `json:"log_files"`
	LogBytes   int64 `json:"log_bytes"`
}

var epoch = time.Date(2025, 11, 1, 0, 0, 0, 0, time.UTC)

// at returns the time of the nth commit. Those before the 100th count as archived.
func at(n int) time.Time { return epoch.Add(time.Duration(n) * 10 * time.Minute) }

func instant(n int) string { return at(n).Format("20060102150405") + "000" }

// logFile is one that a commit may name.
type logFile struct {
	partition, name, fileID, baseInstant string
	size                                 int64
}

// tableWriter keeps the first error, after which it writes nothing.
type tableWriter struct {
	*table
	root   string
	rng    *rand.Rand
	totals totals
	logs   [][]logFile // by commit
	err    error
}

func (t *table) build(root string) (totals, error) {
	if t.write != nil {
		return t.write(root)
	}
	w := &tableWriter{table: t, root: root, rng: rand.New(rand.NewPCG(62, 0)), logs: make([][]logFile, cmp.Or(t.commits, 30))}
	w.err = os.MkdirAll(filepath.Join(root, ".hoodie", "archived"), 0o777)
	for p := range t.partitions {
		w.partition(p)
	}
	w.properties()
	for n, logs := range w.logs {
		name := ".hoodie/" + instant(100+n) + ".deltacommit"
		w.file(name+".requested", at(100+n), func(*os.File) error { return nil })
		w.file(name+".inflight", at(100+n).Add(5*time.Second), func(*os.File) error { return nil })
		w.file(name, at(100+n).Add(time.Minute), func(f *os.File) error { return w.commit(f, logs) })
	}
	return w.totals, w.err
}

// file creates a file, with a modification time unless that is zero.
func (w *tableWriter) file(path string, modified time.Time, fill func(*os.File) error) {
	if w.err != nil {
		return
	}
	var f *os.File
	f, w.err = os.Create(filepath.Join(w.root, path))
	if w.err == nil {
		w.err = errors.Join(fill(f), f.Close())
	}
	if w.err == nil && !modified.IsZero() {
		w.err = os.Chtimes(f.Name(), modified, modified)
	}
}

func (w *tableWriter) text(path, text string) {
	w.file(path, time.Time{}, func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	})
}

func (w *tableWriter) sparse(path string, size int64) {
	w.file(path, time.Time{}, func(f *os.File) error { return f.Truncate(size) })
}

func (w *tableWriter) partition(p int) {
	dir := w.layout.path(p)
	w.err = cmp.Or(w.err, os.MkdirAll(filepath.Join(w.root, dir), 0o777))
	depth := len(strings.FieldsFunc(dir, func(r rune) bool { return r == '/' }))
	w.text(dir+"/.hoodie_partition_metadata", fmt.Sprintf("commitTime=%s\npartitionDepth=%d\n", instant(0), depth))
	w.totals.Partitions++
	for group := range w.groups(p) {
		a, b := w.rng.Uint64(), w.rng.Uint64()
		id := fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x-0", a>>32, a>>16&0xffff, a&0xfff, 0x8000|b>>50, b&(1<<48-1))
		if w.bucketIDs {
			id = fmt.Sprintf("%08d", group) + id[8:]
		}
		newer, size := instant(50+w.rng.IntN(40)), 60<<20+w.rng.Int64N(60<<20)
		w.sparse(fmt.Sprintf("%s/%s_0-1-1_%s.parquet", dir, id, instant(w.rng.IntN(40))), size-4096)
		w.sparse(fmt.Sprintf("%s/%s_0-2-2_%s.parquet", dir, id, newer), size)
		w.totals.FileGroups++
		w.totals.BaseFiles++
		w.totals.BaseBytes += size
		if w.totals.FileGroups%2 == 0 {
			continue
		}
		log := logFile{dir, fmt.Sprintf(".%s_%s.log.1_0-3-3", id, newer), id, newer, 1<<16 + w.rng.Int64N(1<<22)}
		w.sparse(dir+"/"+log.name, log.size)
		if n := int(w.totals.LogFiles) % len(w.logs); len(w.logs[n]) < cmp.Or(w.logsPerCommit, 200) {
			w.logs[n] = append(w.logs[n], log)
		}
		w.totals.LogFiles++
		w.totals.LogBytes += log.size
	}
}

func (w *tableWriter) properties() {
	generator := "ComplexKeyGenerator"
	if w.layout.fields == "" {
		generator = "NonpartitionedKeyGenerator"
	}
	w.text(".hoodie/hoodie.properties", fmt.Sprintf(`hoodie.table.name=events
hoodie.table.type=MERGE_ON_READ
hoodie.table.version=6
hoodie.timeline.layout.version=1
hoodie.archivelog.folder=archived
hoodie.table.recordkey.fields=id
hoodie.table.partition.fields=%s
hoodie.table.precombine.field=ts
hoodie.table.timeline.timezone=UTC
hoodie.datasource.write.hive_style_partitioning=%t
hoodie.table.keygenerator.class=org.apache.hudi.keygen.%s
hoodie.table.checksum=%d
`, w.layout.fields, strings.Contains(w.layout.path(0), "="), generator, crc32.ChecksumIEEE([]byte(".events"))))
}

const schema = `{"type":"record","name":"row","fields":[{"name":"id","type":"string"},{"name":"ts","type":"long"},` +
	`{"name":"year","type":"string"},{"name":"month","type":"string"},{"name":"day","type":"string"},` +
	`{"name":"hour","type":"string"},{"name":"customer","type":"string"}]}`

// commit writes a HoodieCommitMetadata, a write stat at a time. Each partition's logs are next to each other.
func (w *tableWriter) commit(f *os.File, logs []logFile) error {
	out := bufio.NewWriter(f)
	fmt.Fprint(out, "{\n  \"partitionToWriteStats\" : {")
	for i, log := range logs {
		switch {
		case i == 0:
			fmt.Fprintf(out, "\n    %q : [ ", log.partition)
		case log.partition != logs[i-1].partition:
			fmt.Fprintf(out, " ],\n    %q : [ ", log.partition)
		default:
			fmt.Fprint(out, ", ")
		}
		stat, err := json.MarshalIndent(w.writeStat(log), "    ", "  ")
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s", stat)
	}
	if len(logs) > 0 {
		fmt.Fprint(out, " ]")
	}
	fmt.Fprintf(out, "\n  },\n  \"compacted\" : false,\n  \"extraMetadata\" : { \"schema\" : %q },\n  \"operationType\" : \"UPSERT\"\n}",
		schema)
	return out.Flush()
}

func (w *tableWriter) writeStat(log logFile) map[string]any {
	path, rows := strings.TrimPrefix(log.partition+"/"+log.name, "/"), log.size/200
	stat := map[string]any{
		"fileId": log.fileID, "path": path, "partitionPath": log.partition, "prevCommit": log.baseInstant,
		"numWrites": rows, "numUpdateWrites": rows, "numInserts": 0, "numDeletes": 0, "totalWriteErrors": 0,
		"totalWriteBytes": log.size, "fileSizeInBytes": log.size,
	}
	if w.columns > 0 {
		columns := map[string]any{}
		for c := range w.columns {
			name := fmt.Sprint("column_", c)
			columns[name] = map[string]any{
				"filePath": path, "columnName": name, "minValue": w.rng.IntN(1000), "maxValue": 1000 + w.rng.IntN(1e6),
				"nullCount": 0, "valueCount": rows, "totalSize": 0, "totalUncompressedSize": 0,
			}
		}
		stat["recordsStats"] = map[string]any{"val": columns, "present": true}
	}
	return stat
}
