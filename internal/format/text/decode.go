package text

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder reads UTF-8, unless a byte order mark says UTF-16, and drops the mark. Go's strings are UTF-8, so UTF-8 is
// copied without a look at each byte.
func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode returns the text of a file in UTF-8, or in UTF-16 with a byte order mark. No other encoding is guessed: where a
// wrong character would change the meaning, refuse text that is not Valid.
func Decode(data []byte) string { return string(DecodeBytes(data)) }

// DecodeBytes is Decode for a parser that takes bytes.
func DecodeBytes(data []byte) []byte {
	decoded, _, _ := transform.Bytes(decoder(), data) // it never fails
	return decoded
}

// DecodeLatin1 is Decode for a format that fixes ISO 8859-1 as its encoding.
func DecodeLatin1(data []byte) string {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), data) // it never fails
	return string(decoded)
}

// NewReader is Decode for a stream. It reads r in pieces of 4 KB, so give it a buffered reader for a large file.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// Valid reports whether every character of s was decoded. It is false for accented letters in Latin-1, for example.
func Valid(s string) bool { return !strings.ContainsRune(s, utf8.RuneError) }
