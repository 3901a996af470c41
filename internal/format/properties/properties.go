// Package properties reads and writes the format of java.util.Properties, which hoodie.properties, partition markers
// and writer configs use.
//
//	# comment            ! comment
//	key=value            key: value            key value
//	long = first, \
//	       second        an odd number of backslashes at the end of a line continues it
//	\t \n \r \f \uXXXX   any other character after a backslash stands for itself
//
// It is written here because the result must be Java's in every corner, which testdata/java.jsonl records, and errors must
// give a line's number without its text, which may hold a secret.
package properties

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

const blanks = " \t\f"

// Entry is one key with its value, both unescaped.
type Entry struct {
	Key, Value string
	Line       int // where the entry starts, from 1
}

// File is a parsed file, in its own order.
type File struct {
	Entries  []Entry
	Comments []string // as written, without the leading "#" or "!"
}

// Map returns the values by key. Of two entries with one key, the last wins.
func (f *File) Map() map[string]string {
	m := make(map[string]string, len(f.Entries))
	for _, e := range f.Entries {
		m[e.Key] = e.Value
	}
	return m
}

// Parse reads a file that a person wrote, as text.Decode does. An entry in another encoding is an error, and so is a
// malformed \uXXXX. As in Java, blanks after a value are part of it.
func Parse(data []byte) (*File, error) { return parse(text.Decode(data), 1) }

// ParseAt is Parse for some lines of a file, of which the first has the given number.
func ParseAt(lines string, first int) (*File, error) { return parse(lines, first) }

// ParseStored reads a file that Hudi stored, such as hoodie.properties. Properties.load reads those as ISO 8859-1.
func ParseStored(data []byte) (*File, error) { return parse(text.DecodeLatin1(data), 1) }

func parse(content string, first int) (*File, error) {
	file := &File{}
	var logical []byte
	start := 0
	for number := first; content != ""; number++ {
		line, ending, rest := cutLine(content)
		line, content = strings.TrimLeft(line, blanks), rest
		if len(logical) == 0 {
			if line == "" {
				continue
			}
			if line[0] == '#' || line[0] == '!' {
				file.Comments = append(file.Comments, line[1:])
				continue
			}
			start = number
		}
		logical = append(logical, line...)
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			logical = logical[:len(logical)-1]
			// A lone backslash at the end of the file is an empty key to Java, unless CRLF follows it.
			if content != "" || len(logical) == 0 && ending == "\r\n" {
				continue
			}
		}
		if !text.Valid(string(logical)) {
			return nil, safe.Errorf("line %d: it is not UTF-8 or UTF-16: save the file as UTF-8", start)
		}
		rawKey, rawValue := split(string(logical))
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, safe.Errorf(`line %d: \u is not followed by four hex digits (write a backslash as \\)`, start)
		}
		file.Entries = append(file.Entries, Entry{key, value, start})
		logical = logical[:0]
	}
	return file, nil
}

func cutLine(content string) (line, ending, rest string) {
	i := strings.IndexAny(content, "\r\n")
	switch {
	case i < 0:
		return content, "", ""
	case strings.HasPrefix(content[i:], "\r\n"):
		return content[:i], "\r\n", content[i+2:]
	}
	return content[:i], content[i : i+1], content[i+1:]
}

// split cuts a line at its first unescaped separator: blanks, with at most one "=" or ":" among them.
func split(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '=', ':', ' ', '\t', '\f':
			value = strings.TrimLeft(line[i:], blanks)
			if value != "" && (value[0] == '=' || value[0] == ':') {
				value = strings.TrimLeft(value[1:], blanks)
			}
			return line[:i], value
		}
	}
	return line, ""
}

func unescape(s string) (string, bool) {
	if !strings.Contains(s, `\`) {
		return s, true
	}
	var units []uint16 // a character beyond U+FFFF is written as two escapes
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		s = s[n:]
		if r != '\\' {
			units = utf16.AppendRune(units, r)
			continue
		}
		r, n = utf8.DecodeRuneInString(s)
		s = s[n:]
		if i := strings.IndexRune(controlNames, r); i >= 0 {
			r = rune(controls[i])
		} else if r == 'u' {
			if len(s) < 4 {
				return "", false
			}
			unit, err := strconv.ParseUint(s[:4], 16, 16)
			if err != nil {
				return "", false
			}
			units, s = append(units, uint16(unit)), s[4:]
			continue
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), true
}
