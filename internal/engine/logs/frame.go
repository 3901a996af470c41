package logs

import (
	"cmp"
	"strings"
)

// frame is one line of a stack, with what it tells. A log has few distinct ones, and repeats them.
type frame struct {
	text  string // as "a.b.C.method(C.java:12)"
	jar   string // one of Hudi's, where Log4j adds it
	signs signs
}

const (
	maxFrameText  = 600
	maxKnownFrame = 8192
)

// frames remembers frames by their lines and by their methods, so that each is parsed and held once.
type frames map[string]*frame

// of returns the frame that a line ends with, or nil. Anything may come before its "at".
func (known frames) of(line string) *frame {
	if n := len(line); n < 8 || line[n-1] != ')' && line[n-1] != ']' {
		return nil
	}
	rest, plain := strings.CutPrefix(trimIndent(line), "at ")
	if f := known[rest]; f != nil && plain {
		return f
	}
	at := nextAt(line, 0)
	for ; at >= 0; at = nextAt(line, at+3) {
		rest = trimIndent(line[at+3:])
		if f := known[rest]; f != nil {
			return withoutHeader(f, line[:at])
		}
		if text, after := cutFrame(rest); text != "" && after != "" {
			return nil // there is more on the line
		} else if text != "" {
			return withoutHeader(known.add(rest, text), line[:at])
		}
	}
	return nil
}

// withoutHeader is nil where the frame only ends a line that names an exception.
func withoutHeader(f *frame, before string) *frame {
	if len(before) > 12 && throwableIn(before) >= 0 {
		return nil
	}
	return f
}

// bare is for a frame that has lost its "at", as in Spark's UI or in mail that was wrapped.
func (known frames) bare(line string) *frame {
	line = trimIndent(line)
	if text, after := cutFrame(line); text != "" && after == "" && isLocated(text) {
		return known.add(line, text)
	}
	return nil
}

func (known frames) add(line, text string) *frame {
	if f := known[line]; f != nil {
		return f
	}
	if len(known) >= maxKnownFrame {
		clear(known)
	}
	f := &frame{text: strings.Clone(text)}
	method := f.text[:strings.LastIndexByte(f.text, ':')+1] // the lines of one method tell the same
	if same := known[method]; same != nil {
		f.signs = same.signs
	} else {
		f.signs, known[cmp.Or(method, f.text)] = signsOf(f.text), f
	}
	if _, origin, found := strings.Cut(line, "~["); found && strings.Contains(origin, "hudi-") {
		f.jar = strings.Clone(jarName().FindString(origin))
	}
	known[strings.Clone(line)] = f
	return f
}

func newFrame(text string) *frame { return &frame{text: text, signs: signsOf(text)} }

// nextAt finds the word "at" and a space.
func nextAt(line string, from int) int {
	for {
		i := strings.Index(line[from:], "at ")
		if i < 0 {
			return -1
		}
		from += i
		if from == 0 || !isWord(line[from-1]) {
			return from
		}
		from += 3
	}
}

// cutFrame returns the frame that text starts with, without its module, and what follows it and its jar.
func cutFrame(text string) (frame, after string) {
	text, tail := text[:min(len(text), maxFrameText)], text
	start, open := 0, 0
	for ; open < len(text) && (isName(text[open]) || strings.IndexByte("<>/@-", text[open]) >= 0); open++ {
		if text[open] == '/' && !strings.Contains(text[start:open], "$$Lambda") {
			start = open + 1
		}
	}
	dot := strings.LastIndexByte(text[start:open], '.')
	if open == len(text) || text[open] != '(' || dot < 1 || start+dot == open-1 {
		return "", ""
	}
	end := open + 1
	for end < len(text) && (isName(text[end]) || strings.IndexByte("<>: -", text[end]) >= 0) {
		end++
	}
	if end == len(text) || text[end] != ')' || strings.ContainsAny(text[start:open], "/@") {
		return "", ""
	}
	after = tail[end+1:]
	if strings.HasPrefix(after, " ~[") || strings.HasPrefix(after, " [") {
		_, after, _ = strings.Cut(after, "]")
	}
	return text[start : end+1], after
}

// isLocated tells a frame from a call that a message quotes.
func isLocated(frame string) bool {
	return contains(frame, []string{".java:", ".scala:", ".kt:", "(Native Method)", "(Unknown Source)"})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isWord(c byte) bool  { return 'a' <= c && c <= 'z' || isUpper(c) || isDigit(c) || c == '_' }
func isName(c byte) bool  { return isWord(c) || c == '.' || c == '$' }

func trimIndent(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return line
}

func contains(text string, words []string) bool {
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

func hasPrefix(text string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
