// Package shape masks text by keeping only its form.
package shape

import (
	"strings"
	"unicode"
)

// Of returns s with each capital as "A", each other letter as "a" and each digit as "9", in any script. ASCII
// punctuation and spaces stay. Anything else, such as a symbol, a control character or an invalid byte, is "?".
func Of(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsUpper(r):
			return 'A'
		case unicode.IsLetter(r), unicode.IsMark(r):
			return 'a'
		case unicode.IsNumber(r):
			return '9'
		case ' ' <= r && r <= '~':
			return r
		}
		return '?'
	}, s)
}
