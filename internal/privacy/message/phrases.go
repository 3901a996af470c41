package message

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"hudidoctor/internal/privacy/known"
)

//go:embed phrases.txt
var phraseList string

//go:embed signs.txt
var signList string

// phrase is a line of phrases.txt.
type phrase struct {
	prefix  string // up to the first slot
	slots   string // a letter for each group
	pattern func() *regexp.Regexp
}

var slotPatterns = map[byte]string{
	'n': `(-?\d{1,19}(?:\.\d{1,3})?)`,
	'u': `([KMGT]i?B|B|ms|milliseconds|seconds|minutes|bytes)`,
	'w': `([^\s'"` + "`" + `]*?)`,
	'a': `(.*?)`,
	'c': `([\pL\pN_.$-]+)`,
	'l': `([\pL\pN_.$, \t-]+)`,
	'v': `((?s:.*))`,
}

// maxPhraseDigits is enough for an id of Spark's or a timeout. The shape of a longer number still tells its size.
const maxPhraseDigits = 6

// phrases are indexed by their first word.
var phrases = sync.OnceValue(func() map[string][]phrase {
	index := map[string][]phrase{}
	for line := range strings.Lines(phraseList + signList) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			index[leadingLetters(line)] = append(index[leadingLetters(line)], parsePhrase(line))
		}
	}
	return index
})

func parsePhrase(line string) phrase {
	parts := strings.Split(line, "%")
	p := phrase{prefix: parts[0]}
	pattern := "^" + regexp.QuoteMeta(parts[0])
	for _, part := range parts[1:] {
		p.slots += part[:1]
		pattern += slotPatterns[part[0]] + regexp.QuoteMeta(part[1:])
	}
	last, _ := utf8.DecodeLastRuneInString(line)
	if isAlphanumeric(last) && !strings.HasSuffix(line, "%v") && !strings.HasSuffix(line, "%c") {
		pattern += `\b`
	}
	p.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return p
}

func leadingLetters(s string) string {
	if i := strings.IndexFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }); i >= 0 {
		return s[:i]
	}
	return s
}

// markPhrases tries the phrases at the start of each word that is outside quotes.
func (m *masker) markPhrases() {
	for at := 0; at < len(m.text); {
		n := max(wordLength(m.text[at:]), 1)
		if colon := strings.IndexByte(m.text[at:at+n], ':'); colon >= 0 { // as in "message:Invalid"
			n = colon + 1
		}
		if m.marks[at]&(quoted|inJSON) == 0 {
			n = max(n, m.markPhrase(at))
		}
		at += n
	}
}

// markPhrase marks the phrase that explains most of the text from the given place, and returns its length.
func (m *masker) markPhrase(start int) int {
	text := m.text[start:]
	var best phrase
	var at []int
	most := 0
	for _, p := range phrases()[leadingLetters(text)] {
		if !strings.HasPrefix(text, p.prefix) {
			continue
		}
		match := p.pattern().FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		explained := match[1]
		if i := strings.IndexByte(p.slots, 'v'); i >= 0 {
			explained -= match[2*i+3] - match[2*i+2]
		}
		if explained > most {
			best, at, most = p, match, explained
		}
	}
	if at == nil {
		return 0
	}
	done := start
	for i, slot := range best.slots {
		from, to := start+at[2*i+2], start+at[2*i+3]
		m.set(done, from, fixed)
		done = to
		switch slot {
		case 'v':
			m.set(from, to, value)
		case 'c', 'l':
			m.set(from, to, column)
		case 'n':
			m.markNumber(known.Span{Start: from, End: to}, maxPhraseDigits)
		case 'u':
			m.set(from, to, fixed)
		}
	}
	m.set(done, start+at[1], fixed)
	return at[1]
}
