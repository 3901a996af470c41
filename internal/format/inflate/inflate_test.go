package inflate

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

type sample struct {
	name  string
	codec Codec
	src   []byte
}

var plain = bytes.Repeat([]byte("the same few words "), 100)

func samples(t testing.TB) []sample {
	var gz bytes.Buffer
	w := gzip.NewWriter(&gz)
	if _, err := w.Write(plain); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	block := make([]byte, len(plain))
	n, err := lz4.CompressBlock(plain, block, nil)
	if err != nil {
		t.Fatal(err)
	}
	frame := func(block []byte) []byte {
		lengths := binary.BigEndian.AppendUint32(nil, uint32(len(plain)))
		return append(binary.BigEndian.AppendUint32(lengths, uint32(len(block))), block...)
	}
	return []sample{
		{"none", None, plain},
		{"gzip", Gzip, gz.Bytes()},
		{"zstd", Zstd, zstd.EncodeTo(nil, plain)},
		{"snappy", Snappy, snappy.Encode(nil, plain)},
		{"lz4", LZ4, block[:n]},
		{"Hadoop snappy", HadoopSnappy, frame(snappy.Encode(nil, plain))},
		{"Hadoop lz4", HadoopLZ4, frame(block[:n])},
	}
}

func TestOnlyTheTrueLengthIsAccepted(t *testing.T) {
	for _, s := range samples(t) {
		if got, err := s.codec([]byte("used"), s.src, len(plain)); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: %d bytes, %v", s.name, len(got), err)
		}
		for _, length := range []int{-1, 0, len(plain) - 1, len(plain) + 1, 1<<31 - 1} {
			if _, err := s.codec(nil, s.src, length); err == nil {
				t.Errorf("%s: accepted length %d", s.name, length)
			}
		}
	}
}

func FuzzCodecs(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.src, uint16(len(plain)))
	}
	f.Fuzz(func(t *testing.T, i uint8, src []byte, length uint16) {
		if got, err := all[int(i)%len(all)].codec(nil, src, int(length)); err == nil && len(got) != int(length) {
			t.Fatalf("got %d bytes, want %d", len(got), length)
		}
	})
}
