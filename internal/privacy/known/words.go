package known

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a part of a text, by its bytes.
type Span struct{ Start, End int }

// maxRunWords bounds the lookups for each word of a message. A longer constant is known by its clauses.
const maxRunWords = 32

// words returns each number, and each letter or "_" with the letters, digits and "_" that follow it. A unit that is
// printed right after a number is thus a word of its own.
func words(text string) []Span {
	var all []Span
	inWord, inNumber := false, false
	for i, r := range text {
		digit := unicode.IsDigit(r)
		letter := unicode.IsLetter(r) || r == '_'
		switch {
		case !digit && !letter:
			inWord = false
			continue
		case !inWord || inNumber && letter:
			all = append(all, Span{Start: i})
			inWord, inNumber = true, digit
		}
		all[len(all)-1].End = i + utf8.RuneLen(r)
	}
	return all
}

// addSpaced continues a hash with text in which all white space counts as one space.
func (h Hash) addSpaced(text string) Hash {
	spaced := false
	for i := range len(text) {
		switch c := text[i]; {
		case c > ' ':
			h, spaced = h.addByte(c), false
		case !spaced:
			h, spaced = h.addByte(' '), true
		}
	}
	return h
}

func runHash(text string) Hash { return run.start().addSpaced(text) }

// isLabel reports whether the word at the given place has the form of fileId in "fileId=".
func isLabel(text string, word Span) bool {
	name := text[word.Start:word.End]
	after := strings.TrimLeft(text[word.End:], " ")
	return after != "" && strings.ContainsRune(":={", rune(after[0])) &&
		strings.ContainsFunc(name[1:], unicode.IsUpper) && strings.ContainsFunc(name, unicode.IsLower)
}
