package filesindex

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"

	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/disk"
)

const schema = `{"type":"record","name":"R","fields":[{"name":"_hoodie_commit_time","type":["null","string"]},
 {"name":"key","type":{"type":"string"}},{"name":"type","type":"int"},
 {"name":"filesystemMetadata","type":["null",{"type":"map","values":{"type":"record","name":"I","fields":[
  {"name":"size","type":"long"},{"name":"isDeleted","type":"boolean"}]}}]}]}`

func list(t testing.TB, store storage.Store, slice Slice, valid func(string) bool) (map[string]int64, error) {
	sizes, visited := map[string]int64{}, map[string]bool{}
	return sizes, Read(t.Context(), store, slice, valid, func(partition string, files []storage.File) error {
		if visited[partition] {
			t.Errorf("%q is visited twice", partition)
		}
		visited[partition] = true
		for _, f := range files {
			sizes[storage.Join(partition, f.Name)] += f.Size
		}
		return nil
	})
}

func appendText(dst []byte, s string) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}

// record encodes "key name=size name -deletedName".
func record(text string) (key string, datum []byte) {
	words := strings.Fields(strings.Replace(text, "*", partitionsKey, 1))
	datum = binary.AppendVarint(append(appendText([]byte{0}, words[0]), 4, 2), int64(len(words)-1))
	for _, word := range words[1:] {
		name, size, _ := strings.Cut(word, "=")
		n, _ := strconv.ParseInt(size, 10, 64)
		datum = append(binary.AppendVarint(appendText(datum, strings.TrimPrefix(name, "-")), n), 0)
		if name[0] == '-' {
			datum[len(datum)-1] = 1
		}
	}
	return words[0], append(datum, 0)
}

// base writes a gzip HFile without an index, with a block for each record.
func base(records ...string) []byte {
	be := binary.BigEndian
	var file []byte
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	block := func(magic string, payload []byte) {
		packed.Reset()
		w.Reset(&packed)
		_, _ = w.Write(payload)
		w.Close()
		file = be.AppendUint32(be.AppendUint32(append(file, magic...), uint32(packed.Len())), uint32(len(payload)))
		file = append(be.AppendUint32(append(file, make([]byte, 13)...), uint32(33+packed.Len())), packed.Bytes()...)
	}
	for _, text := range records {
		key, datum := record(text)
		lengths := be.AppendUint16(be.AppendUint32(be.AppendUint32(nil, uint32(2+len(key))), uint32(len(datum))), uint16(len(key)))
		block("DATABLK*", slices.Concat(lengths, []byte(key), datum, []byte{0}))
	}
	trailer := append(protowire.AppendVarint([]byte{1 << 3}, uint64(len(file))), 12<<3, 1, 7<<3)
	trailer = protowire.AppendBytes([]byte(`TRABLK"$`), protowire.AppendVarint(trailer, uint64(len(records))))
	pair := protowire.AppendString([]byte("\x0a\x06schema\x12"), schema)
	block("FILEINF2", protowire.AppendBytes([]byte("PBUF"), protowire.AppendBytes([]byte{0x0a}, pair)))
	return slices.Concat(file, trailer, make([]byte, 4095-len(trailer)), []byte{3})
}

// data writes a data block. An instant "3=1,2" is a log compaction of 1 and 2.
func data(instant string, records ...string) []byte {
	instant, merged, compacted := strings.Cut(instant, "=")
	header := map[logfile.HeaderKey]string{logfile.InstantTime: instant, logfile.Schema: schema}
	if compacted {
		header[logfile.CompactedBlockTimes] = merged
	}
	var datums [][]byte
	for _, text := range records {
		_, datum := record(text)
		datums = append(datums, datum)
	}
	return logfile.AppendAvroBlock(nil, header, datums)
}

func drop(instant, key string) []byte {
	datum := append(appendText([]byte{2, 2}, key), 0, 0, 0)
	content := append([]byte{0, 0, 0, 3, 0, 0, 0, byte(len(datum))}, datum...)
	return logfile.Append(nil, logfile.Block{
		Type: logfile.Delete, Header: map[logfile.HeaderKey]string{logfile.InstantTime: instant}, Content: content,
	})
}

func rollback(target string) []byte {
	header := map[logfile.HeaderKey]string{logfile.InstantTime: "pending", logfile.TargetInstantTime: target}
	return logfile.Append(nil, logfile.Block{Type: logfile.Command, Header: header})
}

func notPending(instant string) bool { return instant != "pending" }

func save(t testing.TB, baseFile []byte, logs ...[]byte) (storage.Store, Slice) {
	dir := t.TempDir()
	put := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
		return name
	}
	slice := Slice{Base: put("base.hfile", baseFile)}
	for i, content := range logs {
		slice.Logs = append(slice.Logs, put(fmt.Sprint(".log.", i), content))
	}
	return disk.NewStore(dir), slice
}

func TestMergeRules(t *testing.T) {
	stored := base("2024 a=5 -gone", "* 2024 p", "p b=5", "unlisted c=5")
	torn := func(instant string) []byte { return data(instant, "p x=1")[:80] }
	for name, test := range map[string]struct {
		logs [][]byte
		want string
		err  error
	}{
		"base alone":          {want: "2024/a=5 p/b=5"},
		"larger size wins":    {logs: [][]byte{data("1", "p b=9", "2024 a=1"), data("2", "p b=7")}, want: "2024/a=5 p/b=9"},
		"grown, then deleted": {logs: [][]byte{data("1", "p b=9"), data("2", "p -b -never")}, want: "2024/a=5"},
		"deleted, then added": {logs: [][]byte{data("1", "p -b"), data("2", "p b=2")}, want: "2024/a=5 p/b=2"},
		"new partition":       {logs: [][]byte{data("1", "* q", "q d=1", "r e=1")}, want: "2024/a=5 p/b=5 q/d=1"},
		"unlisted partition":  {logs: [][]byte{data("1", "* -2024")}, want: "p/b=5"},
		"unpartitioned":       {logs: [][]byte{data("1", ". f=1")}, want: "2024/a=5 f=1 p/b=5"},
		"dropped, then added": {logs: [][]byte{data("1", "p x=1"), drop("2", "p"), data("3", "p y=1")}, want: "2024/a=5 p/y=1"},
		"pending":             {logs: [][]byte{data("pending", "p x=1"), drop("pending", "p")}, want: "2024/a=5 p/b=5"},
		"rolled back, redone": {logs: [][]byte{data("1", "p x=1"), rollback("1"), data("1", "p y=1")}, want: "2024/a=5 p/b=5 p/y=1"},
		"log compaction takes the place of what it merged": {
			logs: [][]byte{data("1", "p old=1"), data("2", "p -x"), data("3=1", "p x=1 y=1")}, want: "2024/a=5 p/b=5 p/y=1",
		},
		"log compaction of a log compaction": {
			logs: [][]byte{data("1", "p w=1"), data("2=1", "p x=1"), data("3", "p y=1"), data("4=2,3", "p z=1")}, want: "2024/a=5 p/b=5 p/z=1",
		},
		"torn and pending":     {logs: [][]byte{torn("pending")}, want: "2024/a=5 p/b=5"},
		"torn and rolled back": {logs: [][]byte{torn("1"), rollback("1")}, want: "2024/a=5 p/b=5"},
		"torn and committed":   {logs: [][]byte{torn("1")}, err: ErrCorrupt},
		"damage after a pending block": {
			logs: [][]byte{slices.Concat(data("pending", "p x=1"), data("2", "p y=1")[1:])}, err: ErrCorrupt,
		},
	} {
		store, slice := save(t, stored, test.logs...)
		sizes, err := list(t, store, slice, notPending)
		var got []string
		for _, path := range slices.Sorted(maps.Keys(sizes)) {
			got = append(got, fmt.Sprint(path, "=", sizes[path]))
		}
		if !errors.Is(err, test.err) || strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, test.want, test.err)
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	store, slice := save(t, base("* p"))
	for want, slice := range map[error]Slice{
		ErrNativeLog:        {slice.Base, []string{"files-0000-0_0-1-2_20260101000000000_1.log.hfile"}},
		storage.ErrNotFound: {slice.Base, []string{".cleaned.log.1"}},
	} {
		if _, err := list(t, store, slice, notPending); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	_, datum := record("p a=5 -b")
	f.Add(schema, string(datum))
	f.Fuzz(func(t *testing.T, schema, datum string) {
		fields, _ := parseLayout(schema)
		v := value{fields, datum}
		if files, _ := new(merger).merge(v, &history{values: []value{v}}); len(files) > len(datum) {
			t.Fatalf("%d files from %d bytes", len(files), len(datum))
		}
	})
}

func BenchmarkMillionFiles(b *testing.B) {
	const partitions, each = 2000, 500
	records := []string{"*"}
	var added []string
	for p := range partitions {
		var text strings.Builder
		fmt.Fprintf(&text, "p%04d", p)
		records[0] += " " + text.String()
		added = append(added, text.String()+" new=1")
		for i := range each {
			id := uint64(p*each+i+1) * 0x9e3779b97f4a7c15
			fmt.Fprintf(&text, " %016x-%016x-0_%d-12-345_20260101000000000.parquet=%d", id, id*id, i, id>>38)
		}
		records = append(records, text.String())
	}
	store, slice := save(b, base(records...), data("1", added...))
	b.ReportAllocs()
	for b.Loop() {
		count := 0
		err := Read(b.Context(), store, slice, notPending, func(_ string, files []storage.File) error {
			count += len(files)
			return nil
		})
		if err != nil || count != partitions*(each+1) {
			b.Fatal(count, err)
		}
	}
}
