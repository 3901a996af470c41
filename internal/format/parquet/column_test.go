package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
)

type row struct {
	Tags   []string `parquet:"tags,list"`
	Plain  string   `parquet:"plain,plain"`
	Length string   `parquet:"length"`
	Dict   *string  `parquet:"dict,dict"`
	Delta  string   `parquet:"delta,delta"`
	Int    int32    `parquet:"int,delta"`
	Long   int64    `parquet:"long,delta"`
	Day    int32    `parquet:"day,date"`
	Amount int64    `parquet:"amount,decimal(0:18)"`
	Outer  *inner   `parquet:"outer"`
}

type inner struct {
	ID *int64 `parquet:"id,dict"`
}

// sample returns a file, and the text of each column's values.
func sample(t testing.TB, n int, options ...parquet.WriterOption) ([]byte, map[string][]string) {
	random := rand.New(rand.NewPCG(1, 2))
	rows, want := make([]row, n), map[string][]string{}
	for i := range rows {
		text, small, large := fmt.Sprint("key-", random.IntN(300)), int32(random.Uint32()), int64(random.Uint64())>>(i/64%64)
		rows[i] = row{[]string{"x", "y"}, text, text, nil, text, small, large, int32(i), int64(-i), &inner{}}
		dict, id := "null", "null"
		if i%3 > 0 && i/100 != 2 {
			rows[i].Dict, rows[i].Outer.ID, dict, id = &text, &large, text, fmt.Sprint(large)
		} else if i%2 == 0 {
			rows[i].Outer = nil
		}
		for name, value := range map[string]any{
			"plain": text, "length": text, "dict": dict, "DELTA": text, "int": small, "long": large, "outer.id": id,
			"day": time.Unix(0, 0).UTC().AddDate(0, 0, i).Format(time.DateOnly), "amount": -i,
		} {
			want[name] = append(want[name], fmt.Sprint(value))
		}
	}
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), want
}

var errNoColumn = errors.New("no column")

func readAll(r io.ReaderAt, size int, name string, budget int64) (all []string, err error) {
	f, err := Open(r, int64(size))
	if err != nil {
		return nil, err
	}
	c := f.Column(name)
	if c == nil {
		return nil, errNoColumn
	}
	for reader := c.Read(f.Rows, budget); len(all) < 100_000; {
		text, null, err := reader.Next(nil)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return all, err
		}
		if null {
			text = []byte("null")
		}
		all = append(all, string(text))
	}
	return all, nil
}

func TestEveryCodecEncodingAndPageVersion(t *testing.T) {
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			data, want := sample(t, 2000, parquet.Compression(codec), parquet.DataPageVersion(version),
				parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(1500))
			for name, values := range want {
				if got, err := readAll(bytes.NewReader(data), len(data), name, 1<<30); err != nil || !slices.Equal(got, values) {
					t.Errorf("%s, version %d, %s: %d values, %v", codec, version, name, len(got), err)
				}
			}
		}
	}
}

func TestFooter(t *testing.T) {
	large := string(bytes.Repeat([]byte("b"), 2*tailLength))
	data, want := sample(t, 500, parquet.KeyValueMetadata("bloom", large), parquet.MaxRowsPerRowGroup(100))
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil || f.Rows != 500 || f.Lookup("bloom") != large {
		t.Fatal(err)
	}
	if c := f.Column("plain"); c.Min != slices.Min(want["plain"]) || c.Max != slices.Max(want["plain"]) || f.Column("long").Max != "" {
		t.Errorf("bounds %q to %q", c.Min, c.Max)
	}
	for _, name := range []string{"tags", "tags.list.element", "outer", "id", "outer.id.x"} {
		if f.Column(name) != nil {
			t.Errorf("found %q", name)
		}
	}
	for name, want := range map[string]string{"plain": "string", "long": "long", "day": "date", "amount": "decimal"} {
		if got := f.Column(name).Type(); got != want {
			t.Errorf("%s is a %s", name, got)
		}
	}
}

func TestWhyAFileGivesNothing(t *testing.T) {
	data, _ := sample(t, 2000, parquet.PageBufferSize(2000))
	brotli, _ := sample(t, 10, parquet.Compression(&parquet.Brotli))
	nested := append(bytes.Repeat([]byte{0x1c}, 1<<20), 0, 0, 0x0f, 0, 'P', 'A', 'R', '1')
	for _, test := range []struct {
		data   []byte
		extra  int
		budget int64
		want   error
	}{
		{nil, 0, 1, ErrNoMagic},
		{data[:len(data)-1], 0, 1, ErrNoMagic},
		{data, 1, 1, ErrShorter},
		{nested, 0, 1, errFooter},
		{slices.Concat(data[:len(data)-1], []byte("E")), 0, 1, errEncrypted},
		{brotli, 0, 1, errCodec},
		{data, 0, 1, ErrBudget},
	} {
		if _, err := readAll(bytes.NewReader(test.data), len(test.data)+test.extra, "plain", test.budget); !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
	}
}

func TestNoDamagedByteCausesALargeAllocation(t *testing.T) {
	whole, _ := sample(t, 20)
	var before, after runtime.MemStats
	for i := 0; i < len(whole); i += 3 {
		data := bytes.Clone(whole)
		copy(data[i:], "\xfe\xff\xff\xff\x07"[i%2*4:])
		runtime.ReadMemStats(&before)
		for _, name := range []string{"dict", "delta"} {
			_, _ = readAll(bytes.NewReader(data), len(data), name, 1<<30)
		}
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 4<<20 {
			t.Fatalf("damage at %d: allocated %d bytes", i, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func FuzzFile(f *testing.F) {
	for version := 1; version <= 2; version++ {
		data, want := sample(f, 10, parquet.DataPageVersion(version))
		for name := range want {
			f.Add(data, name)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		if _, err := readAll(bytes.NewReader(data), len(data), name, 1<<20); errors.Is(err, ErrShorter) {
			t.Fatal("read past the end of the file")
		}
	})
}

// Page checksums keep FuzzFile from most of the decoders.
func FuzzValues(f *testing.F) {
	for encoding := range 9 {
		f.Add(uint8(encoding), uint8(0), []byte("\x80\x01\x04\x03\x00\x02\x01\x00\x00\x00\x01\x00\x00\x00"+strconv.Itoa(encoding)))
	}
	f.Fuzz(func(t *testing.T, encoding, width uint8, data []byte) {
		dictionary := [][]byte{make([]byte, width)}
		next := newValues(format.Encoding(encoding), data, int(width), dictionary)
		for i := 0; next != nil && i < 1000; i++ {
			if value, ok := next(); ok && width > 0 && len(value) != int(width) {
				t.Fatalf("a value of %d bytes in a column of %d", len(value), width)
			}
		}
	})
}
