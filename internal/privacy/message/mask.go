// Package message masks the text of an exception: the words that a library wrote stay, and what it put between them is
// shown only as far as it is known to be a name.
//
// It works in two passes. The first marks what each byte is part of, and the second writes each part by its marks.
package message

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/shape"
)

// Names gives the names in a message the form that its reader may see.
type Names interface {
	// Own reports whether a word or a path is the table's own, such as a column, a file or an instant. It is never asked
	// about what is known to be a record's key or value.
	Own(word string) (replacement string, ok bool)
	Column(name string) string
	Class(name string) string
	Key(key string) string
}

// Mask returns a message with all that is neither fixed text nor a name, numbers included, turned into its shape.
func Mask(message string, names Names) string {
	m := &masker{text: message, marks: make([]mark, len(message)), names: names}
	m.markEnclosed()
	m.markPhrases()
	m.markFixed()
	m.write()
	return m.out.String()
}

// mark says what a byte is part of.
type mark byte

const (
	fixed    mark = 1 << iota // a library's own text
	quoted                    // between quotation marks
	inJSON                    // a row, or a schema
	inSchema                  // with inJSON
	value                     // a record's key or values, or a secret
	column                    // a column's name, which the table need not have
)

type masker struct {
	text  string
	marks []mark
	names Names
	out   strings.Builder

	// inSentence is true once fixed text has been written. Before that, the text may not be a library's.
	inSentence bool
}

func (m *masker) set(from, to int, what mark) {
	for i := from; i < to; i++ {
		m.marks[i] |= what
	}
}

// has reports whether any byte of the part has any of the marks.
func (m *masker) has(part known.Span, what mark) bool {
	for _, marks := range m.marks[part.Start:part.End] {
		if marks&what != 0 {
			return true
		}
	}
	return false
}

func (m *masker) all(part known.Span, what mark) bool {
	for _, marks := range m.marks[part.Start:part.End] {
		if marks&what == 0 {
			return false
		}
	}
	return true
}

// A row's own text can have a library's words in it by chance, so there it takes more of them.
const minWordsInValue = 3

// maxIntDigits is enough for a precision, a version or a bucket, and too few to tell one row from another.
const maxIntDigits = 3

func (m *masker) markFixed() {
	allowed := func(f known.Fixed) bool {
		if m.has(f.Span, inJSON|column) || m.all(f.Span, quoted) || f.Words < minWordsInValue && m.has(f.Span, value) {
			return false
		}
		if f.Words > 1 {
			return true
		}
		_, own := m.names.Own(m.text[f.Start:f.End])
		return !own
	}
	for _, f := range known.Find(m.text, allowed) {
		m.set(f.Start, f.End, fixed)
		if f.BeforeInt {
			from := len(m.text) - len(strings.TrimLeft(m.text[f.End:], " \t:=([#"))
			to := len(m.text) - len(strings.TrimLeft(m.text[from:], digits))
			m.markNumber(known.Span{Start: from, End: to}, maxIntDigits)
		}
	}
}

const digits = "0123456789"

// markNumber shows a number, unless it is long or only the start of a date, an address or an id.
func (m *masker) markNumber(number known.Span, maxDigits int) {
	whole, _, _ := strings.Cut(strings.TrimPrefix(m.text[number.Start:number.End], "-"), ".")
	rest := m.text[number.End:]
	goesOn := len(rest) > 1 && strings.ContainsRune("-./:_ ", rune(rest[0])) && strings.ContainsRune(digits, rune(rest[1]))
	if len(whole) <= maxDigits && !goesOn && !m.has(number, value|quoted|inJSON) {
		m.set(number.Start, number.End, fixed)
	}
}

func (m *masker) write() {
	for at := 0; at < len(m.text); {
		end := at + 1
		for end < len(m.text) && m.marks[end] == m.marks[at] {
			end++
		}
		if m.marks[at]&fixed != 0 {
			m.out.WriteString(m.text[at:end])
			m.inSentence = true
		} else {
			m.writeBetween(at, end)
		}
		at = end
	}
}

// writeBetween writes a part that is not fixed, and whose bytes all have the same marks.
func (m *masker) writeBetween(at, end int) {
	for at < end {
		n := wordLength(m.text[at:end])
		if typed := sizedType().FindString(m.text[at:end]); typed != "" && m.inSentence && m.marks[at]&value == 0 {
			m.out.WriteString(typed)
			at += len(typed)
			continue
		}
		if n == 0 {
			_, n = utf8.DecodeRuneInString(m.text[at:end])
			m.out.WriteString(shapeOf(m.text[at : at+n]))
			at += n
			continue
		}
		word := strings.TrimRight(m.text[at:at+n], ".:")
		lead := len(word) - len(strings.TrimLeft(word, ":"))
		m.out.WriteString(word[:lead] + m.word(known.Span{Start: at + lead, End: at + len(word)}) + m.text[at+len(word):at+n])
		at += n
	}
}

// shapeOf keeps lines and columns.
func shapeOf(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\t", " "), "\n")
	for i := range lines {
		lines[i] = shape.Of(lines[i])
	}
	return strings.Join(lines, "\n")
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isWordRune(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("_-.$/:@%+#~*", r) }

// wordLength keeps an apostrophe inside a word, and "=" inside a path.
func wordLength(s string) int {
	for i, r := range s {
		if isWordRune(r) {
			continue
		}
		if i > 0 && strings.HasPrefix(s[i-1:], ".<init>") {
			return i + len("<init>")
		}
		next, _ := utf8.DecodeRuneInString(s[min(i+1, len(s)):])
		if i == 0 || !isAlphanumeric(next) && next != '_' || (r != '\'' || s[i-1] == ':') && (r != '=' || !strings.Contains(s[:i], "/")) {
			return i
		}
	}
	return len(s)
}
