package parquet

import (
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func TestBooleansAreReadToTheEndOfTheirPage(t *testing.T) {
	for _, c := range []struct {
		encoding   format.Encoding
		page, want []byte
	}{
		{format.Plain, []byte{0b10000101}, []byte{1, 0, 1, 0, 0, 0, 0, 1}},
		{format.Plain, nil, nil},
		{format.RLE, []byte{4, 0, 0, 0, 3 << 1, 1, 2 << 1, 0}, []byte{1, 1, 1, 0, 0}},
		{format.RLE, []byte{9, 0}, nil},
	} {
		var got []byte
		next := booleanValues(c.encoding, c.page)
		for value, ok := next(); ok; value, ok = next() {
			got = append(got, value...)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v page %v gives %v, want %v", c.encoding, c.page, got, c.want)
		}
	}
}
