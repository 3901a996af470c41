package hfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

func scan(data []byte) (*File, [][2]string, error) {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	var all [][2]string
	err = f.Scan(func(key, value []byte) error {
		all = append(all, [2]string{string(key), string(value)})
		return nil
	})
	return f, all, err
}

func TestEveryCodecThatHBaseWrote(t *testing.T) {
	for _, codec := range []string{"none", "gz", "snappy", "lz4"} {
		f, all, err := scan(load(t, "testdata/"+codec+".hfile"))
		if err != nil || len(all) != 200 || string(f.Info["schema"]) != `"string"` {
			t.Fatalf("%s: %d entries, %v", codec, len(all), err)
		}
		for i, got := range all {
			want := [2]string{fmt.Sprintf("key-%03d", i), fmt.Sprint("value-", i)}
			if i == 100 && codec != "none" {
				want[1] = strings.Repeat(want[1], 40_000)
			}
			if got != want {
				t.Fatalf("%s: entry %d is %.40q", codec, i, got)
			}
		}
		checkGet(t, f, all)
	}
}

// checkGet looks up a spread of keys, and checks that the index leads to the last one.
func checkGet(t *testing.T, f *File, all [][2]string) {
	t.Helper()
	for i := 0; i < len(all); i += 1 + len(all)/50 {
		if i > 0 && all[i-1][0] == all[i][0] {
			continue
		}
		if got, err := f.Get(all[i][0]); err != nil || string(got) != all[i][1] {
			t.Fatalf("entry %d: got %.40q, %v", i, got, err)
		}
		if got, err := f.Get(all[i][0] + "\x00"); err != nil || got != nil {
			t.Fatalf("after entry %d: got %.40q, %v", i, got, err)
		}
	}
	if f.index.count > 2 || f.index.levels > 1 {
		if offset := f.seek([]byte(all[len(all)-1][0])); offset < f.index.offset/3 {
			t.Errorf("the index leads to %d of %d", offset, f.index.offset)
		}
	}
}

func TestCorpus(t *testing.T) {
	archive, ok := fixture.Corpus("files", "hfiles.zip")
	if !ok {
		t.Skip("no corpus")
	}
	paths, _ := filepath.Glob(filepath.Join(fixture.Unzip(t, archive), "*.hfile"))
	if len(paths) == 0 {
		t.Fatal("no HFiles")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f, all, err := scan(load(t, path))
			if err != nil || len(f.Info) == 0 || strings.Contains(path, "_20000") && len(all) != 20000 {
				t.Fatalf("%d entries, %v", len(all), err)
			}
			if !strings.Contains(path, "bootstrap") { // its keys are sorted by another comparator
				checkGet(t, f, all)
			}
		})
	}
}

func TestDamageIsAnErrorOrChangesNothing(t *testing.T) {
	whole := load(t, "testdata/none.hfile")
	_, want, _ := scan(whole)
	for i := 0; i < len(whole); i += 7 {
		data := bytes.Clone(whole)
		data[i] ^= 0x55
		if _, got, err := scan(data); err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("a changed byte at %d changes the entries", i)
		}
		if _, _, err := scan(whole[:i]); err == nil {
			t.Fatalf("the first %d bytes pass as a file", i)
		}
	}
}

type failing struct{ err error }

func (f failing) ReadAt([]byte, int64) (int, error) { return 0, f.err }

func TestReadErrorIsKept(t *testing.T) {
	if _, err := Open(failing{os.ErrPermission}, 1<<20); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(load(f, "testdata/none.hfile"))
	f.Add(load(f, "testdata/lz4.hfile"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, all, err := scan(data)
		if err == nil && uint64(len(all)) != file.Entries {
			t.Fatalf("%d entries of %d", len(all), file.Entries)
		}
		if file != nil {
			_, _ = file.Get("key-150")
		}
	})
}
