package logfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"
)

func streamed(r io.Reader, size int) (all []byte, err error) {
	err = StreamRecords(r, int64(size), func(_ string, size int, fill func([]byte) error) error {
		record := make([]byte, size)
		err := fill(record)
		all = append(all, record...)
		return err
	})
	return all, err
}

func TestStreamRecords(t *testing.T) {
	block := func(text string) []byte {
		return AppendAvroBlock(nil, map[HeaderKey]string{Schema: `"int"`}, [][]byte{[]byte(text), nil, []byte(text)})
	}
	a, b, c := block("a"), block("b"), block("c")
	for name, test := range map[string]struct {
		data []byte
		want string
		err  error
	}{
		"empty":                 {nil, "", nil},
		"intact":                {slices.Concat(a, b, c), "aabbcc", nil},
		"torn at the end":       {slices.Concat(a, b[:len(b)-1]), "aa", ErrCorrupt},
		"torn in its magic":     {slices.Concat(a, b[:3]), "aa", ErrCorrupt},
		"rubbish between":       {slices.Concat(a, []byte("#HU ## x"), c), "aacc", ErrCorrupt},
		"wrong trailing length": {slices.Concat(a[:len(a)-1], []byte{0xff}, c), "aacc", ErrCorrupt},
		"another type of block": {slices.Concat(Append(nil, Block{Type: Delete, Content: []byte("x")}), c), "cc", ErrCorrupt},
	} {
		got, err := streamed(iotest.OneByteReader(bytes.NewReader(test.data)), len(test.data))
		if string(got) != test.want || !errors.Is(err, test.err) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	for cut := range a {
		if _, err := streamed(bytes.NewReader(a[:cut]), len(a)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a read that ends after %d bytes gives %v", cut, err)
		}
	}
}

func FuzzStreamRecords(f *testing.F) {
	f.Add(slices.Concat(dataBlock("a"), dataBlock("b")))
	f.Add(slices.Concat(dataBlock("a")[:50], dataBlock("b")))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := streamed(bytes.NewReader(data), len(data))
		if err != nil {
			return
		}
		var want []byte
		for block := range Blocks(data) {
			records, _ := block.Records()
			want = append(want, slices.Concat(records...)...)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%q was streamed, and the blocks hold %q", got, want)
		}
	})
}
