package longtable

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/testutil/fixture"
)

const commitsInFile = 10

// realFile returns the first file of a test table that a pattern names.
func (w *writer) realFile(table, pattern string) []byte {
	archive, err := zip.OpenReader(fixture.Root("testdata", "tables", table+".zip"))
	if err != nil {
		w.fail(err)
		return nil
	}
	defer archive.Close()
	for _, f := range archive.File {
		if matches, _ := path.Match(pattern, f.Name); matches {
			data, err := fs.ReadFile(archive, f.Name)
			w.fail(err)
			return data
		}
	}
	w.fail(fmt.Errorf("%s has no %s", table, pattern))
	return nil
}

// layout writes the timeline files of one layout.
type layout interface {
	active(n int, c *commit)
	archive(n int, c *commit)
	// endFile writes an archive file of the commits since the last. Its number counts from 1.
	endFile(number, first, last int, merged bool)
	end()
}

func (w *writer) timeline() {
	l := w.newLayout1()
	if w.Version >= 8 {
		l = w.newLayout2()
	}
	first := 0
	for n := 0; n < w.Archived && w.err == nil; n++ {
		l.archive(n, w.commit(n))
		number := n/commitsInFile + 1
		if ends := (n+1)%commitsInFile == 0 || n+1 == w.Archived; ends && (number < w.MergeFrom || number >= w.MergeTo) {
			l.endFile(number, first, n, number == w.MergeTo)
			first = n + 1
		}
	}
	l.end()
	for n := w.Archived; n < w.Archived+w.Active && w.err == nil; n++ {
		l.active(n, w.commit(n))
	}
}

func completed(n int) time.Time { return Time(n).Add(time.Minute) }

func (w *writer) pendingFiles(folder string, n int, c *commit) {
	inflight := "." + c.action() + ".inflight"
	if c.Replaced == nil {
		inflight = ".inflight"
	}
	w.file(folder+Instant(n)+"."+c.action()+".requested", Time(n), nil)
	w.file(folder+Instant(n)+inflight, Time(n), nil)
}

type layout1 struct {
	*writer
	text    string
	schema  *avro.Schema
	records [][]byte
	blocks  []byte
}

func (w *writer) newLayout1() layout {
	l := &layout1{writer: w}
	for block := range logfile.Blocks(w.realFile("cow_v6", ".hoodie/archived/.commits_.archive.*-1")) {
		l.text = block.Header[logfile.Schema]
	}
	var err error
	l.schema, err = avro.Parse(l.text)
	w.fail(err)
	return l
}

func (l *layout1) active(n int, c *commit) {
	data, err := json.MarshalIndent(c.metadata(), "", "  ")
	l.fail(err)
	l.pendingFiles(".hoodie/", n, c)
	l.file(".hoodie/"+Instant(n)+"."+c.action(), completed(n), data)
}

func (l *layout1) archive(n int, c *commit) {
	field := "hoodieCommitMetadata"
	if c.Replaced != nil {
		field = "hoodieReplaceCommitMetadata"
	}
	record, err := l.schema.Encode(map[string]any{
		"commitTime": Instant(n), "stateTransitionTime": instantAt(completed(n)), "actionState": "COMPLETED", "actionType": c.action(),
		field: c.metadata(),
	})
	l.fail(err)
	l.records = append(l.records, record)
	if len(l.records) == commitsInFile {
		l.endBlock()
	}
}

func (l *layout1) endBlock() {
	if len(l.records) > 0 {
		l.blocks, l.records = logfile.AppendAvroBlock(l.blocks, map[logfile.HeaderKey]string{logfile.Schema: l.text}, l.records), nil
	}
}

func (l *layout1) endFile(number, _, last int, _ bool) {
	l.endBlock()
	l.file(fmt.Sprintf(".hoodie/archived/.commits_.archive.%d_1-0-1", number), completed(last), l.blocks)
	l.blocks = l.blocks[:0]
}

func (*layout1) end() {}

type historyRow struct {
	Time       string `parquet:"instantTime,optional"`
	Completion string `parquet:"completionTime,optional"`
	Action     string `parquet:"action,optional"`
	Metadata   []byte `parquet:"metadata,optional"`
	Plan       []byte `parquet:"plan,optional"`
	Version    int32  `parquet:"version"`
}

type layout2 struct {
	*writer
	schemas map[string]*avro.Schema // by action
	rows    []historyRow
	files   map[string]int // sizes by name
}

func (w *writer) newLayout2() layout {
	l := &layout2{writer: w, schemas: map[string]*avro.Schema{}, files: map[string]int{}}
	for action, table := range map[string]string{"commit": "cow_v9", "replacecommit": "overwritten_v9"} {
		r, err := ocf.NewReader(bytes.NewReader(w.realFile(table, ".hoodie/timeline/2*."+action)))
		w.fail(err)
		if err == nil {
			l.schemas[action] = r.Schema()
		}
	}
	return l
}

func (l *layout2) container(c *commit) []byte {
	var data bytes.Buffer
	out, err := ocf.NewWriter(&data, l.schemas[c.action()], ocf.WithSyncMarker([16]byte{1}))
	if err == nil {
		err = errors.Join(out.Encode(c.metadata()), out.Close())
	}
	l.fail(err)
	return data.Bytes()
}

func (l *layout2) active(n int, c *commit) {
	l.pendingFiles(".hoodie/timeline/", n, c)
	l.file(".hoodie/timeline/"+Instant(n)+"_"+instantAt(completed(n))+"."+c.action(), completed(n), l.container(c))
}

func (l *layout2) archive(n int, c *commit) {
	l.rows = append(l.rows, historyRow{Instant(n), instantAt(completed(n)), c.action(), l.container(c), nil, 1})
}

func (l *layout2) endFile(_, first, last int, merged bool) {
	name := Instant(first) + "_" + Instant(last) + "_0.parquet"
	if merged {
		name = Instant(first) + "_" + Instant(last) + "_1.parquet"
	}
	var data bytes.Buffer
	l.fail(parquet.Write(&data, l.rows, parquet.Compression(&parquet.Gzip), parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain), parquet.SkipPageBounds("metadata"), parquet.SkipPageStatistics("metadata")))
	l.file(".hoodie/timeline/history/"+name, completed(last), data.Bytes())
	l.files[name], l.rows = data.Len(), nil
}

func (l *layout2) end() {
	if len(l.files) == 0 {
		return
	}
	var listed []map[string]any
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		listed = append(listed, map[string]any{"fileName": name, "fileLen": l.files[name]})
	}
	manifest, err := json.Marshal(map[string]any{"files": listed})
	l.fail(err)
	l.file(".hoodie/timeline/history/manifest_1", completed(l.Archived-1), manifest)
	l.file(".hoodie/timeline/history/_version_", completed(l.Archived-1), []byte("1"))
}
