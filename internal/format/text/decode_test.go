package text

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		name, data, want string
		valid            bool
	}{
		{"empty", "", "", true},
		{"one byte", "a", "a", true},
		{"UTF-8", "café", "café", true},
		{"UTF-8 with a mark", "\ufeffcafé", "café", true},
		{"UTF-16LE", "\xff\xfea\x00\xe9\x00", "aé", true},
		{"UTF-16BE", "\xfe\xff\x00a\x00\xe9", "aé", true},
		{"UTF-16 cut short", "\xff\xfea\x00\xe9", "a\ufffd", false},
		{"Latin-1", "caf\xe9", "caf\xe9", false},
	} {
		streamed, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(c.data))))
		if got := Decode([]byte(c.data)); got != c.want || string(streamed) != c.want || err != nil || Valid(got) != c.valid {
			t.Errorf("%s: decoded %q (valid: %t), streamed %q, %v; want %q", c.name, got, Valid(got), streamed, err, c.want)
		}
	}
}
