package message

import (
	"strings"
	"unicode/utf8"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/known"
)

var (
	jsonStart   = text.Pattern(`^\{\s*"`)
	schemaStart = text.Pattern(`^\{\s*"type" ?: ?"(record|struct|array|map|enum|fixed|bytes|int|long|string)",\s*` +
		`"(name|fields|items|values|logicalType|avro\.java\.string)"`)
)

// markEnclosed marks quotations and JSON, each to the end of the message if it is not closed.
func (m *masker) markEnclosed() {
	for at := 0; at < len(m.text); at++ {
		rest := m.text[at:]
		before, _ := utf8.DecodeLastRuneInString(m.text[:at])
		switch {
		case rest[0] == '{' && jsonStart().MatchString(rest):
			n := jsonLength(rest)
			m.set(at, at+n, inJSON)
			if schemaStart().MatchString(rest) {
				m.set(at, at+n, inSchema)
			}
			at += n - 1
		case rest[0] == '"', rest[0] == '`', rest[0] == '\'' && !isAlphanumeric(before):
			n := quotationLength(rest)
			m.set(at+1, at+n, quoted)
			at += n
		}
	}
}

// quotationLength returns the position of the closing mark.
func quotationLength(s string) int {
	for i := 1; i < len(s); i++ {
		next, _ := utf8.DecodeRuneInString(s[i+1:])
		if s[i] == s[0] && s[i-1] != '\\' && !isAlphanumeric(next) {
			return i
		}
	}
	return len(s)
}

func jsonLength(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i += quotationLength(s[i:])
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(s)
}

var (
	afterKey      = text.Pattern(`^" ?:`)
	lastKey       = text.Pattern(`"(\w+)" ?: ?"?$`)
	schemaKeyword = text.Pattern(`^(type|name|namespace|fields|doc|default|aliases|items|values|symbols|size|logicalType|precision|scale|` +
		`nullable|metadata|avro\.java\.string)$`)
)

// jsonWord shows of a row only which of the table's columns it has. Of a schema it shows the structure and the names.
func (m *masker) jsonWord(at known.Span) string {
	const longestKey = 20
	word, before, after := m.text[at.Start:at.End], m.text[max(at.Start-longestKey, 0):at.Start], m.text[at.End:]
	isString := strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`)
	isKey := isString && afterKey().MatchString(after)
	if !m.has(at, inSchema) {
		if isKey {
			return m.ownOrShape(word)
		}
		return shapeOf(word)
	}
	key := ""
	if match := lastKey().FindStringSubmatch(before); match != nil {
		key = match[1]
	}
	switch {
	case isKey && schemaKeyword().MatchString(word), isString && key != "default" && key != "name" && typeName().MatchString(word),
		(key == "precision" || key == "scale" || key == "size") && len(word) <= maxIntDigits && strings.Trim(word, digits) == "":
		return word
	case isString && key == "name":
		return m.column(word)
	case isString && key == "namespace":
		return m.parts(word, ".")
	}
	return shapeOf(word)
}
