package logfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/testutil/fixture"
)

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func dataBlock(instant string) []byte {
	return AppendAvroBlock(nil, map[HeaderKey]string{InstantTime: instant, Schema: `"int"`, 99: "new"}, [][]byte{{2}, {4}})
}

func TestRecovery(t *testing.T) {
	a, b, c := dataBlock("a"), dataBlock("b"), dataBlock("c")
	changed := func(offset int) []byte {
		data := bytes.Clone(b)
		data[offset] ^= 0x40
		return data
	}
	for name, test := range map[string]struct {
		data []byte
		want string // each block's instant, after "!" if it is corrupt
	}{
		"empty":                  {nil, ""},
		"intact":                 {slices.Concat(a, b, c), "a b c"},
		"torn at the end":        {slices.Concat(a, b[:len(b)-1]), "a !b"},
		"torn in the middle":     {slices.Concat(a, b[:40], c), "a !b c"},
		"torn before its header": {slices.Concat(a, b[:20], c), "a ! c"},
		"torn in its magic":      {slices.Concat(a, b[:3]), "a !"},
		"huge length":            {slices.Concat(a, changed(6), c), "a !b c"},
		"wrong trailing length":  {slices.Concat(a, changed(len(b)-1), c), "a !b c"},
		"huge header":            {slices.Concat(a, changed(30), c), "a ! c"},
		"lost magic":             {slices.Concat(a, changed(0), c), "! c"},
		"no log":                 {[]byte("PAR1 and so on"), "!"},
	} {
		var got []string
		for block := range Blocks(test.data) {
			got = append(got, map[BlockType]string{Corrupt: "!"}[block.Type]+block.Header[InstantTime])
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDeletedKeys(t *testing.T) {
	keys, err := Block{Type: Delete, Content: load(t, "testdata/deletes.avro")}.DeletedKeys()
	if err != nil || len(keys) != 13 {
		t.Fatal(keys, err)
	}
	for i, key := range keys {
		if key != fmt.Sprint("key-", i) {
			t.Errorf("key %d is %q", i, key)
		}
	}
	for file, want := range map[string]error{"empty.kryo": nil, "one.kryo": ErrKryo} {
		content := appendSized(binary.BigEndian.AppendUint32(nil, 2), load(t, "testdata/"+file))
		if keys, err := (Block{Type: Delete, Content: content}).DeletedKeys(); len(keys) > 0 || !errors.Is(err, want) {
			t.Errorf("%s: %q, %v", file, keys, err)
		}
	}
}

// Every log and archive that Hudi wrote must decode, and an archive must come out byte for byte when written again.
func TestFilesThatHudiWrote(t *testing.T) {
	var zips []string
	for _, c := range fixture.Cases[any](t, "expected.json") {
		zips = append(zips, c.Zip)
	}
	if files, ok := fixture.Corpus("files"); ok {
		zips = append(zips, filepath.Join(files, "hudi_0_8_0_archive.zip"), filepath.Join(files, "hudi_0_13_0_archive.zip"))
	}
	seen := map[BlockType]int{}
	for _, path := range zips {
		archive, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.File {
			if !logName.MatchString(f.Name) {
				continue
			}
			data, err := fs.ReadFile(archive, f.Name)
			if err != nil {
				t.Fatal(err)
			}
			for block := range Blocks(data) {
				seen[block.Type]++
				if err := check(block, data); err != nil {
					t.Errorf("%s: %s: %v", filepath.Base(path), f.Name, err)
				}
			}
		}
		archive.Close()
	}
	if seen[AvroData] == 0 || seen[Delete] == 0 || seen[HFileData] == 0 || seen[Corrupt] > 0 {
		t.Errorf("blocks by type: %v", seen)
	}
}

var logName = regexp.MustCompile(`(^|/)\.[^._/][^/]*\.(log|archive)\.[\d_-]+(\.cdc)?$`)

func check(block Block, file []byte) error {
	if block.Type == Delete {
		_, err := block.DeletedKeys()
		return err
	}
	if block.Type != AvroData {
		return nil
	}
	records, err := block.Records()
	if err != nil {
		return err
	}
	schema, err := avro.Parse([]byte(block.Header[Schema]))
	if err != nil {
		return err
	}
	for _, record := range records {
		if rest, err := schema.Decode(record, &struct{}{}); err != nil || len(rest) > 0 {
			return errors.Join(errContent, err)
		}
	}
	if len(block.Header) == 1 && block.Content[3] == contentVersion && !bytes.Contains(file, AppendAvroBlock(nil, block.Header, records)) {
		return errors.New("written again, the block differs")
	}
	return nil
}

func FuzzBlocks(f *testing.F) {
	f.Add(slices.Concat(dataBlock("a"), dataBlock("b")[:50]))
	f.Add(Append(nil, Block{Type: Delete, Content: load(f, "testdata/deletes.avro")}))
	f.Fuzz(func(t *testing.T, data []byte) {
		for block := range Blocks(data) {
			_, _ = block.DeletedKeys()
			records, err := block.Records()
			if err != nil {
				continue
			}
			again := slices.Collect(Blocks(AppendAvroBlock(nil, block.Header, records)))
			if got, err := again[0].Records(); err != nil || !slices.EqualFunc(got, records, bytes.Equal) {
				t.Fatalf("records changed: %v", err)
			}
		}
	})
}
