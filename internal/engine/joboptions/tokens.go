package joboptions

import (
	"strings"

	"hudidoctor/internal/format/text"
)

// token is a piece of Python, Scala, Java or SQL. They are alike enough for what sets options.
type token struct {
	kind tokenKind
	text string // of a string, its value
	// source is a string's value with only the line breaks that it has in the file, for reading what is inside it.
	source    string
	line, end int
}

type tokenKind int

const (
	markToken tokenKind = iota
	nameToken           // with its dots, as df.write.option; or a number
	stringToken
)

func (t token) is(marks ...string) bool {
	for _, mark := range marks {
		if t.kind == markToken && t.text == mark {
			return true
		}
	}
	return false
}

// last returns what follows a name's last dot.
func (t token) last() string {
	if t.kind != nameToken {
		return ""
	}
	return t.text[strings.LastIndexByte(t.text, '.')+1:]
}

var smartQuotes = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "\u00a0", " ")

func isNameByte(c byte) bool {
	return c == '_' || c == '.' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// tokenize drops comments. An option hint of Flink's, which is written as one, stays.
func tokenize(source string, line int) (tokens []token) {
	source = smartQuotes.Replace(source)
	lastClose := len(source) - strings.LastIndex(source, "*/") // how far from the end the last comment can close
	for rest := source; rest != ""; {
		size, prefix := 1, ""
		if n := len(tokens); n > 0 && tokens[n-1].kind == nameToken && stringPrefixes[tokens[n-1].text] {
			prefix = tokens[n-1].text
		}
		switch c := rest[0]; {
		case strings.HasPrefix(rest, `\"`), strings.HasPrefix(rest, `\'`):
			size = 2
		case strings.HasPrefix(rest, "/*+"):
			size = 3
		case strings.HasPrefix(rest, "/*") && len(rest) >= lastClose:
			size = max(strings.Index(rest, "*/")+2, 2)
		case c == '#', strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "--"):
			size = lineLength(rest)
		case c == '"' || c == '\'':
			var t token
			if t, size = quoted(rest, prefix); t.kind == stringToken && prefix != "" {
				tokens = tokens[:len(tokens)-1]
			}
			t.line, t.end = line, line+strings.Count(rest[:size], "\n")
			tokens = append(tokens, t)
		case isNameByte(c):
			for size < len(rest) && isNameByte(rest[size]) {
				size++
			}
			tokens = append(tokens, token{kind: nameToken, text: rest[:size], line: line, end: line})
		case c > ' ' && c != '`' && c != '\\':
			for _, mark := range []string{"->", "=>", "==", "!=", "**", "++", "+=", ":="} {
				if strings.HasPrefix(rest, mark) {
					size = 2
				}
			}
			tokens = append(tokens, token{text: rest[:size], line: line, end: line})
		}
		line += strings.Count(rest[:size], "\n")
		rest = rest[size:]
	}
	return tokens
}

func lineLength(s string) int {
	if end := strings.IndexByte(s, '\n'); end >= 0 {
		return end
	}
	return len(s)
}

var (
	stringPrefixes = map[string]bool{"f": true, "s": true, "r": true, "u": true, "raw": true, "rf": true, "fr": true}
	pythonField    = text.Pattern(`\{[^{}]*\}`)
	scalaField     = text.Pattern(`\$\{[^{}]*\}|\$\w+`)
	formatField    = text.Pattern(`\{\w*\}|%(\(\w+\))?[sd]`)
	margin         = text.Pattern(`(?m)^[ \t]*\|`)
	escapes        = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, "'", `\n`, "\n", `\t`, "\t", "\\\n", "")
	escapesInPlace = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, "'", `\n`, " ", `\t`, " ")
)

// quoted reads the string that starts the text. A quote that nothing closes, as in prose, is a mark.
func quoted(rest, prefix string) (t token, size int) {
	quote := rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(rest, triple) {
		quote = triple
	}
	end := len(quote)
	for ; !strings.HasPrefix(rest[end:], quote); end++ {
		if end+1 >= len(rest) || rest[end] == '\n' && len(quote) == 1 {
			return token{text: rest[:1]}, len(quote)
		}
		if rest[end] == '\\' && end+2 < len(rest) {
			end++
		}
	}
	body := rest[len(quote):end]
	switch {
	case prefix == "s":
		body = scalaField().ReplaceAllLiteralString(body, unknownPart)
	case strings.Contains(prefix, "f"):
		body = pythonField().ReplaceAllLiteralString(body, unknownPart)
	}
	t = token{kind: stringToken, text: body, source: body}
	if !strings.Contains(prefix, "r") {
		t.text, t.source = escapes.Replace(body), escapesInPlace.Replace(body)
	}
	if len(quote) == 3 {
		t.source = margin().ReplaceAllString(t.source, "")
	}
	return t, end + len(quote)
}

// joinStrings makes one string of those that are added up, as SQL in Java is. A variable among them is an unknown part.
func joinStrings(tokens []token) (joined []token) {
	at := func(i int) token { return tokenAt(tokens, i) }
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.kind == stringToken && at(i+1).is("+") {
			texts, sources := []string{t.text}, []string{t.source}
			for ; at(i+1).is("+") && at(i+2).kind != markToken && !at(i+3).is("(", "["); i += 2 {
				next := at(i + 2)
				if next.kind == nameToken {
					next.text, next.source = unknownPart, unknownPart
				}
				texts, sources = append(texts, next.text), append(sources, strings.Repeat("\n", max(next.line-t.end, 0)), next.source)
				t.end = next.end
			}
			t.text, t.source = strings.Join(texts, ""), strings.Join(sources, "")
		}
		if t.kind == stringToken && (at(i+1).is("%") || strings.HasPrefix(at(i+1).text, ".format") || at(i-2).text == "String.format") {
			t.source = formatField().ReplaceAllLiteralString(t.source, unknownPart)
		}
		joined = append(joined, t)
	}
	return joined
}

// tokenAt returns an empty mark outside the list.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}
