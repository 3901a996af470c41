package cli_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// sentBundle is a sound bundle, from which tests make others.
type sentBundle struct {
	t       *testing.T
	entries map[string][]byte
}

func newSentBundle(t *testing.T) sentBundle {
	return sentBundle{t, entriesOf(t, bundleOf(t, fixture.Table(t, "duplicate_keys_v6"), "--sample-keys"))}
}

// with replaces an entry, or with nil removes it.
func (b sentBundle) with(name string, data []byte) string {
	changed := maps.Clone(b.entries)
	changed[name] = data
	if data == nil {
		delete(changed, name)
	}
	return zipOf(b.t, changed)
}

func (b sentBundle) edited(name, from, to string) string {
	if !bytes.Contains(b.entries[name], []byte(from)) {
		b.t.Fatalf("%s lacks %s", name, from)
	}
	return b.with(name, bytes.Replace(b.entries[name], []byte(from), []byte(to), 1))
}

// raw puts in an entry whose header says whatever it likes.
func (b sentBundle) raw(header zip.FileHeader, data []byte) string {
	return zipWith(b.t, func(w *zip.Writer) error {
		others := maps.Clone(b.entries)
		delete(others, header.Name)
		header.CompressedSize64 = uint64(len(data))
		entry, err := w.CreateRaw(&header)
		if err == nil {
			_, err = entry.Write(data)
		}
		return errors.Join(err, addEntries(w, others))
	})
}

func (b sentBundle) newestCommit() (name string) {
	for entry := range b.entries {
		if strings.HasPrefix(entry, ".hoodie/2") && strings.HasSuffix(entry, ".commit") {
			name = max(name, entry)
		}
	}
	return name
}

// listing replaces the listing with rows in JSON.
func (b sentBundle) listing(sizeType arrow.DataType, rows string, options ...ipc.Option) string {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "path", Type: arrow.BinaryTypes.String}, {Name: "size", Type: sizeType},
		{Name: "mtime", Type: arrow.FixedWidthTypes.Timestamp_ms, Nullable: true},
	}, nil)
	file, fileErr := os.Create(filepath.Join(b.t.TempDir(), "listing.arrow"))
	batch, _, batchErr := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	w, err := ipc.NewFileWriter(file, append(options, ipc.WithSchema(schema))...)
	if err = errors.Join(fileErr, batchErr, err); err == nil {
		err = errors.Join(w.Write(batch), w.Close(), file.Close())
	}
	if err != nil {
		b.t.Fatal(err)
	}
	return b.with("listing.arrow", contentOf(b.t, file.Name()))
}

func deflated(data []byte) []byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func TestUnusableBundlesAreRefusedByName(t *testing.T) {
	b := newSentBundle(t)
	whole, listing, int64s := contentOf(t, zipOf(t, b.entries)), b.entries["listing.arrow"], arrow.PrimitiveTypes.Int64
	deep, zeros := strings.Repeat("a/", 201)+"f", make([]byte, 8<<20)
	for _, c := range []struct{ sent, want string }{
		{b.edited("manifest.json", `"bundle_version": 1`, `"bundle_version": 2`), "bundle_version 2, and this release reads up to 1: upgrade"},
		{zipOf(t, map[string][]byte{"manifest.json": []byte(`{"bundle_version": 7, "rules": 1}`), "other/layout": nil}), "bundle_version 7"},
		{b.with("manifest.json", []byte("{}")), "no bundle_version"},
		{b.with("manifest.json", []byte(`{"bundle_version": "1"}`)), "manifest.json cannot be used"},
		{b.with("manifest.json", []byte(`{"a":`+strings.Repeat("[", 201))), "200"},
		{b.with("facts.json", nil), "lacks its facts.json"},
		{b.with("facts.json", []byte("{}")), "does not say when"},
		{b.raw(zip.FileHeader{Name: "facts.json", Method: zip.Deflate, UncompressedSize64: 17 << 20}, zeros[:1<<20]), "over the limit of"},
		{b.with("listing.arrow", nil), "lacks its listing.arrow"},
		{b.with("listing.arrow", listing[:len(listing)/2]), "not a valid Arrow IPC file"},
		{b.listing(arrow.BinaryTypes.String, `[]`), "its columns are not"},
		{b.listing(int64s, `[{"path": "a", "size": 1}]`, ipc.WithZstd()), "compressed"},
		{b.listing(int64s, `[{"path": "a", "size": -1}]`), "an impossible size"},
		{b.listing(int64s, `[{"path": "", "size": 1}]`), "empty or too long"},
		{b.listing(int64s, `[{"path": "`+deep+`", "size": 1}]`), "limit of 200"},
		{b.listing(int64s, `[]`), "neither a hoodie.properties nor a timeline"},
		{b.raw(zip.FileHeader{Name: "listing.arrow", Method: zip.Deflate, UncompressedSize64: 8 << 20}, deflated(zeros)), "limit of 200 times"},
		{b.raw(zip.FileHeader{Name: "padding", Method: zip.Deflate, UncompressedSize64: 9 << 30}, []byte("x")), "limit of 8 GiB"},
		{b.raw(zip.FileHeader{Name: "padding", Method: zip.Deflate, UncompressedSize64: 1 << 30},
			[]byte("x")), "sizes that their bytes cannot have"},
		{b.raw(zip.FileHeader{Name: "manifest.json", Flags: 1, UncompressedSize64: 1}, []byte("x")), "encrypted"},
		{b.with("../outside", []byte("x")), "leads out of the zip"},
		{b.with(`.hoodie\..\..\outside`, []byte("x")), "leads out of the zip"},
		{b.with("/etc/outside", []byte("x")), "absolute"},
		{b.with(`C:\outside`, []byte("x")), "absolute"},
		{b.with("./manifest.json", []byte("{}")), "duplicate entries"},
		{b.with(deep, []byte("x")), "limit of 200"},
		{write(t, filepath.Join(t.TempDir(), "cut.zip"), string(whole[:len(whole)-30])), "cut short"},
		{write(t, filepath.Join(t.TempDir(), "page.zip"), "<html>Not found</html>"), "not a zip"},
		{zipOf(t, map[string][]byte{"notes.txt": nil}), "neither a bundle's manifest.json nor a .hoodie"},
		{zipOf(t, map[string][]byte{"trips.zip": whole, "trips.json": nil}), "give the zip inside"},
		{zipOf(t, map[string][]byte{"a/.hoodie/hoodie.properties": nil, "b/.hoodie/hoodie.properties": nil}), "2 tables"},
	} {
		for _, command := range []string{"report", "timeline"} {
			if o := run(t, command, c.sent); o.code != 1 || o.stdout != "" || !strings.Contains(o.err, c.want) || strings.Contains(o.err, "\n") {
				t.Errorf("%s: exit %d: %q, want %q", command, o.code, o.err, c.want)
			}
		}
		if files := stored(t, filepath.Dir(c.sent)); len(files) != 1 {
			t.Errorf("%s: something was extracted: %v", c.want, files)
		}
	}
}

func TestADamagedPartOfABundleLeavesTheRest(t *testing.T) {
	b := newSentBundle(t)
	commit := b.newestCommit()
	data, link := b.entries[commit], zip.FileHeader{Name: commit, UncompressedSize64: 11}
	link.SetMode(fs.ModeSymlink)
	for _, c := range []struct{ sent, want string }{
		{b.with(commit, nil), "left out of the bundle"},
		{b.raw(link, []byte("/etc/passwd")), "left out of the bundle"},
		{b.raw(zip.FileHeader{Name: commit, UncompressedSize64: uint64(len(data)), CRC32: crc32.ChecksumIEEE(data) + 1}, data), commit},
		{b.raw(zip.FileHeader{Name: commit, Method: 14, UncompressedSize64: 1}, []byte("x")), "other than deflate"},
		{b.raw(zip.FileHeader{Name: commit, Method: zip.Deflate, UncompressedSize64: 1<<30 + 1}, make([]byte, 2<<20)), "far larger"},
		{b.with("engine/application.json", []byte("[")), "engine/application.json cannot be used"},
	} {
		r := reportOn(t, c.sent)
		contains(t, "the problems", asJSON(t, r.Collection.Problems), c.want)
		if r.Complete || r.Status == report.StatusHealthy || len(r.MetaInfo.Actions) == 0 {
			t.Errorf("%s: the report is %s, with %d actions", c.want, r.Status, len(r.MetaInfo.Actions))
		}
	}
}

func TestATimelineFileOverTheLimitIsNotInflated(t *testing.T) {
	b := sentBundle{t, entriesOf(t, fixture.Root("testdata", "tables", "duplicate_keys_v6.zip"))}
	r := reportOn(t, b.raw(zip.FileHeader{Name: b.newestCommit(), Method: zip.Deflate, UncompressedSize64: 1<<30 + 1}, make([]byte, 2<<20)))
	contains(t, "the problems", asJSON(t, r.Collection.Problems), "over the limit of")
}

func TestABundleCannotChangeItsReadersSettingsOrOutput(t *testing.T) {
	b, elsewhere := newSentBundle(t), filepath.ToSlash(t.TempDir())
	t.Chdir(t.TempDir())
	sent := b.edited("manifest.json", `"settings": {`,
		`"settings": {"output": "`+elsewhere+`", "logs.dir": "`+elsewhere+`", "fail.on": "warning", "skip": "no-such-check"}, "was": {`)
	if o := succeed(t, "report", sent); len(stored(t, elsewhere)) > 0 || strings.Contains(o.stderr, "logs") {
		t.Errorf("the bundle's settings were followed:\n%s", o.stderr)
	}

	const escape = `\u001b]0;title\u0007\n<script>alert(1)</script>`
	for _, sent := range []string{
		b.edited("facts.json", `"listing":`,
			`"notes": ["`+escape+`"], "problems": [{"source": "`+escape+`", "path": "`+escape+`", "reason": "`+escape+`"}], "listing":`),
		b.edited("facts.json", `"location": "`, `"location": "`+escape), b.edited("facts.json", `"name": "`, `"name": "`+escape),
	} {
		for format, markup := range map[string]string{"text": "\x1b", "markdown": "\n<script>", "html": "<script>alert"} {
			printed := succeed(t, "report", sent, "--no-save", "--format", format).stdout
			if strings.Contains(printed, markup) || strings.Contains(printed, "\a") {
				t.Errorf("%s holds the bundle's %q", format, markup)
			}
		}
	}
}
