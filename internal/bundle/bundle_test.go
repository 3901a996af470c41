package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// arrowFile lists folders side by side, as a walk does.
func arrowFile(t testing.TB, folders map[string][]storage.File) []byte {
	t.Helper()
	file, err := scratchFile()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w, err := newListingWriter(file)
	if err != nil {
		t.Fatal(err)
	}
	var walk sync.WaitGroup
	for folder, files := range folders {
		walk.Go(func() { w.add(folder, files) })
	}
	walk.Wait()
	e, err := w.finish()
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(flate.NewReader(e.deflated))
	if err != nil || int64(len(data)) != e.size {
		t.Fatalf("%d of %d bytes: %v", len(data), e.size, err)
	}
	return data
}

func TestTheListingIsReadAsItWasWritten(t *testing.T) {
	folders := map[string][]storage.File{"": {{Name: "bad\xff", Size: 1 << 40}}}
	want := map[string]string{"bad\uFFFD": fmt.Sprint(1<<40, time.Time{})}
	for i := range 3 * batchRows {
		folder, f := fmt.Sprint("São Paulo/", i%3/2), storage.File{Name: fmt.Sprint(i), Size: int64(i)}
		if i%5 > 0 {
			f.ModTime = time.UnixMilli(int64(i-100) * 1e8).Add(time.Millisecond).UTC()
		}
		folders[folder], want[folder+"/"+f.Name] = append(folders[folder], f), fmt.Sprint(f.Size, f.ModTime)
	}
	got, rows := map[string]string{}, 0
	err := readListing(bytes.NewReader(arrowFile(t, folders)), func(path []byte, size int64, mtime time.Time) error {
		got[string(path)], rows = fmt.Sprint(size, mtime.UTC()), rows+1
		return nil
	})
	if err != nil || rows != len(want) || !maps.Equal(got, want) {
		t.Errorf("%v: %d rows of %d, or they differ", err, rows, len(want))
	}
}

func smallListing(t testing.TB) []byte {
	return arrowFile(t,
		map[string][]storage.File{".hoodie": {{Name: "hoodie.properties", Size: 9, ModTime: time.Unix(1e9, 0)}, {Name: "1.commit"}}})
}

func TestATruncatedListingIsRefused(t *testing.T) {
	whole := smallListing(t)
	for length := range len(whole) {
		if readListing(bytes.NewReader(whole[:length]), func([]byte, int64, time.Time) error { return nil }) == nil {
			t.Errorf("the first %d of %d bytes pass", length, len(whole))
		}
	}
}

func TestLimitsOnEntriesAndFolders(t *testing.T) {
	header := "PK\x01\x02" + strings.Repeat("\x00", 42)
	guard := &directoryGuard{ReaderAt: strings.NewReader(strings.Repeat(header, 1000)), entries: maxEntries - 999}
	if _, err := guard.ReadAt(make([]byte, 1000*len(header)), 0); !errors.Is(err, errManyEntries) {
		t.Errorf("one entry too many: %v", err)
	}
	var folders folderCount
	var err error
	deep := strings.Repeat("/a", maxNesting-1)
	for i := 0; err == nil && i <= maxFolders/maxNesting; i++ {
		err = folders.add(fmt.Sprint(i, deep, "/f"))
	}
	if !errors.Is(err, errManyFolders) {
		t.Errorf("after %d folders: %v", folders.count, err)
	}
}

func TestTheLimitOnFiles(t *testing.T) {
	data := zipped(t, map[string][]byte{listingName: smallListing(t)})
	files, err := readIndex(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	content, err := newZipStore(files, bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[int64]error{1: errManyFiles, 2: nil} {
		if tree, err := readTree(t.Context(), content, limit); !errors.Is(err, want) || (tree == nil) != (want != nil) {
			t.Errorf("two files, with a limit of %d: %v", limit, err)
		}
	}
}

func zipped(t testing.TB, files map[string][]byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, data := range files {
		header := &zip.FileHeader{Name: name}
		if strings.HasSuffix(name, ".deflated") {
			header.Method = zip.Deflate
		}
		entry, err := w.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRangesOfAZipInAStore(t *testing.T) {
	content := make([]byte, 2*blockBytes+10)
	for i := range content {
		content[i] = byte(i % 251)
	}
	archive, dir := zipped(t, map[string][]byte{".hoodie/hoodie.properties": nil, "a.stored": content, "a.deflated": content}), t.TempDir()
	at, err := drivers.Parse(dir)
	if err != nil || os.WriteFile(filepath.Join(dir, "t.zip"), archive, 0o600) != nil {
		t.Fatal("cannot save the zip", err)
	}
	store, err := drivers.New(storage.Options{}).Store(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	blocks := &blockReader{
		ctx: t.Context(), store: store, path: "t.zip", size: int64(len(archive)), blocks: map[int64]func() ([]byte, error){},
	}
	source, err := openZip(t.Context(), blocks, blocks.size, store.Requests)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.stored", "a.deflated"} {
		for _, offset := range []int{0, blockBytes - 70, len(content) - 10, len(content)} {
			got, want := make([]byte, 100), content[offset:min(offset+100, len(content))]
			n, err := source.Store.ReadAt(t.Context(), name, got, int64(offset))
			if !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (len(want) < 100) {
				t.Errorf("%s at %d: %d bytes, %v", name, offset, n, err)
			}
		}
	}
}

func TestUntrustedFactsAreSanitized(t *testing.T) {
	const attack = "1; rm -rf ~\n"
	row := facts.KeyRow{CommitTime: attack, File: facts.KeyFile{Instant: attack}}
	c := facts.Carried{
		AsOf: time.Unix(1e9, 0), Lag: 1 << 62, Writer: facts.Writer{HudiVersion: attack},
		Notes: []safe.Text{"a\x1b[2J" + safe.Text(strings.Repeat("b", 999))},
		Samples: facts.Samples{
			Keys: &facts.Keys{Shape: attack, Duplicates: facts.Duplicates{
				Examples: []facts.Duplicate{{Key: facts.MaskedKey{Values: []string{attack}}, Rows: [2]facts.KeyRow{row, row}}},
			}},
		},
	}
	if err := sanitizeFacts(&c); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprint(c, *c.Keys)
	if strings.Contains(text, "rm") || strings.Contains(text, "\x1b") || len(c.Notes[0]) > maxTextBytes || c.Lag > maxLag {
		t.Errorf("%q", text)
	}
}

func FuzzListing(f *testing.F) {
	f.Add(smallListing(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		rows := 0
		_ = readListing(bytes.NewReader(data), func([]byte, int64, time.Time) error {
			rows++
			if rows > len(data) {
				t.Fatal("there are more rows than bytes")
			}
			return nil
		})
	})
}

const (
	seedManifest = `{"bundle_version":1,"settings":{"skip":"a","output":"/x"},"histories":{".hoodie/1.commit":["1_2_0.parquet"]}}`
	seedFacts    = `{"as_of":"2026-01-01T00:00:00Z","damage":{"a":"b"},` +
		`"validation":{},"keys":{"skipped":{"a":1},"duplicates":{"examples":[{}]}}}`
)

// readAll opens a zip and reads each file that it lists.
func readAll(t *testing.T, data []byte) {
	source, err := openZip(t.Context(), bytes.NewReader(data), int64(len(data)), nil)
	if err != nil {
		if strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
			t.Errorf("the error quotes the zip: %q", err)
		}
		return
	}
	if source.Manifest != nil && source.Manifest.Settings["output"] != "" {
		t.Error("the bundle says where to save")
	}
	err = source.Store.Walk(t.Context(), "", nil, func(folder storage.Folder) error {
		for _, f := range folder.Files {
			_, _ = storage.ReadFile(t.Context(), source.Store, storage.Join(folder.Path, f.Name), 1<<20)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func FuzzZip(f *testing.F) {
	f.Add(zipped(f,
		map[string][]byte{`t\.hoodie\hoodie.properties`: []byte("a=b"), "t/p/a.deflated": []byte("aaaaaaaa"), "__MACOSX/._t": nil}))
	f.Add(zipped(f, map[string][]byte{manifestName: []byte(seedManifest), factsName: []byte(seedFacts), listingName: smallListing(f)}))
	f.Fuzz(readAll)
}

// FuzzBundle changes the parts, which a zip's checksums keep FuzzZip from reaching.
func FuzzBundle(f *testing.F) {
	f.Add([]byte(seedManifest), []byte(seedFacts), smallListing(f))
	f.Fuzz(func(t *testing.T, manifest, carried, listing []byte) {
		readAll(t,
			zipped(t, map[string][]byte{manifestName: manifest, factsName: carried, listingName: listing, ".hoodie/1.commit": []byte("{}")}))
	})
}
