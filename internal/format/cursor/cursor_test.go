package cursor

import (
	"encoding/binary"
	"testing"
)

func TestNothingIsReadAfterTheEnd(t *testing.T) {
	c := Cursor[string]{Rest: "\xff\xff\xff\xfe\x03\x08abc"}
	if n, count, text := c.Int32(), c.AvroCount(), c.Take(2); n != -2 || count != 2 || text != "ab" || c.Short {
		t.Errorf("read %d, %d and %q, leaving %+v", n, count, text, c)
	}
	if c.Int64() != 0 || c.Byte() != 0 || !c.Short {
		t.Errorf("a read past the end left %+v", c)
	}
}

func FuzzVarint(f *testing.F) {
	const nine = "\xff\xff\xff\xff\xff\xff\xff\xff\xff"
	for _, seed := range []string{"", "\x01", "\x80", "\x96\x01x", nine + "\x01", nine + "\x02", nine + "\x80\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want, n := binary.Varint(data)
		c := Bytes{Rest: data}
		got := c.Varint()
		if got != want || c.Short != (n <= 0) || !c.Short && len(c.Rest) != len(data)-n {
			t.Errorf("%x gave %d and left %+v; encoding/binary gives %d from %d bytes", data, got, c, want, n)
		}
	})
}
