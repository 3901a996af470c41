package logs

import (
	"strings"
	"sync"
)

// maxWrapping is how many wrappers around one line are opened, as Docker's JSON around Log4j's around an escaped trace.
const maxWrapping = 4

// raw takes a line as it is stored.
func (s *scanner) raw(line string) {
	line = trimEnd(line)
	s.sawText = s.sawText || line != ""
	if !s.gather(line) {
		s.unwrap(line, 0)
	}
}

func trimEnd(line string) string {
	for n := len(line); n > 0 && (line[n-1] == ' ' || line[n-1] == '\r' || line[n-1] == '\n' || line[n-1] == '\t'); n-- {
		line = line[:n-1]
	}
	return line
}

// unwrap passes on the lines that the process itself printed.
func (s *scanner) unwrap(line string, depth int) {
	if s.trace != nil && strings.HasPrefix(line, "\tat ") {
		if f := s.known[line[4:]]; f != nil && line[len(line)-1] != ':' {
			s.frame(f)
			return
		}
	}
	if strings.IndexByte(line, 0x1b) >= 0 {
		line = trimEnd(withoutColour(line))
	}
	line = s.withoutRelay(line)
	if depth < maxWrapping {
		if s.readJSON(line, depth) {
			return
		}
		if isEscaped(line) {
			s.unwrapAll(escapes().Replace(line), depth+1)
			return
		}
	}
	s.line(line)
}

func (s *scanner) unwrapAll(text string, depth int) {
	for line := range strings.SplitSeq(text, "\n") {
		s.unwrap(trimEnd(line), depth)
	}
}

// escapes are JSON's and Python's, rsyslog's, and what a browser makes of an indent.
var escapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		`\\n`, "\n", `\\t`, "\t", `\r\n`, "\n", `\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, "'", `\/`, "/", `\u003c`, "<", `\u003e`, ">",
		"#012", "\n", "#011", "\t", "#015", "", "\u00a0", " ", "\r", "\n",
	)
})

// isEscaped looks for the escapes that only a trace has, so that a Windows path or a quoted value stays as it is.
func isEscaped(line string) bool {
	return strings.IndexByte(line, '\\') >= 0 &&
		contains(line, []string{`\tat `, `\n at `, `\n  `, `\nat `, `\nCaused by`, `\n: `, `\t... `, `\t at `}) ||
		strings.IndexByte(line, '#') >= 0 && contains(line, []string{"#011", "#012"}) ||
		strings.IndexByte(line, 0xc2) >= 0 && strings.Contains(line, "\u00a0") || strings.IndexByte(line, '\r') >= 0
}

func withoutColour(line string) string {
	var plain strings.Builder
	for {
		before, code, found := strings.Cut(line, "\x1b[")
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		line = strings.TrimLeft(code, "0123456789;")
		line = line[min(1, len(line)):]
	}
}

// withoutRelay takes off what a quotation, kubectl, a container runtime, CloudWatch, Compose, Airflow or Livy puts before each line.
// A time in that stands in until the process gives its own.
func (s *scanner) withoutRelay(line string) string {
	for range 2 * maxWrapping {
		rest, relayed := cutRelay(line)
		if !relayed {
			break
		}
		if at, _ := stampAt(line[:len(line)-len(rest)]); at >= 0 {
			s.relay = line[:len(line)-len(rest)]
		}
		line = rest
	}
	if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
		line = strings.TrimLeft(line, "`~")
		if !strings.ContainsAny(line, " .") { // a fence, perhaps with its language
			s.gap++
			return ""
		}
	}
	if strings.HasPrefix(line, "`") {
		line = trimIndent(strings.TrimLeft(line, "`"))
	}
	if strings.HasSuffix(line, "```") || strings.HasSuffix(line, ")`") || strings.HasSuffix(line, "more`") {
		line = strings.TrimRight(line, "` ")
	}
	return line
}

func cutRelay(line string) (rest string, relayed bool) {
	if line == "" {
		return line, false
	}
	oneSpace := func(rest string) (string, bool) { return strings.TrimPrefix(rest, " "), true }
	switch c := line[0]; {
	case c == '>' && !strings.HasPrefix(line, ">>>"):
		return oneSpace(line[1:])
	case c == '[':
		label, rest, _ := strings.Cut(line, "]")
		if strings.HasPrefix(label, "[pod/") || label == "[base" || label == "[error" {
			return oneSpace(rest)
		}
		if source, said, found := strings.Cut(rest, "} INFO -"); found && len(source) < 60 && strings.Contains(source, ".py:") {
			return oneSpace(said)
		}
	case len(line) >= 20 && line[10] == 'T' && fits(line, "0000-00-00 00:00:00"):
		_, zone, rest := cutZone(line[19:])
		if zone == "" || rest != "" && rest[0] != ' ' && rest[0] != '\t' {
			break
		}
		rest = rest[min(1, len(rest)):]
		if (strings.HasPrefix(rest, "stdout ") || strings.HasPrefix(rest, "stderr ")) && len(rest) >= 8 {
			return oneSpace(rest[8:])
		}
		own, _ := stampAt(rest)
		return rest, own >= 0 || levelOf(rest[:min(len(rest), 48)]) == "" // or else the time is the record's own
	case 'a' <= c && c <= 'z':
		if name, rest, found := strings.Cut(line[:min(len(line), 48)], " |"); found && !strings.Contains(strings.TrimRight(name, " "), " ") {
			return oneSpace(line[min(len(line), 48)-len(rest):])
		}
	}
	if _, rest, found := strings.Cut(line[:min(len(line), 64)], " LineBufferedStream:"); found {
		rest = line[min(len(line), 64)-len(rest):]
		return oneSpace(strings.TrimPrefix(strings.TrimPrefix(rest, " stdout:"), " stderr:"))
	}
	return line, false
}

// reflow puts back the line breaks of a trace that has lost them, and is false for a line that holds no such trace.
func (s *scanner) reflow(line string) bool {
	from, found := 0, false
	for at := nextAt(line, 0); at >= 0; at = nextAt(line, at) {
		rest := trimIndent(line[at+3:])
		text, after := cutFrame(rest)
		if text == "" || !found && !isLocated(text) {
			at += 3
			continue
		}
		s.between(line[from:at], found)
		s.frame(s.known.add(rest[:len(rest)-len(after)], text))
		from, found = len(line)-len(after), true
		at = from
	}
	if found {
		s.between(line[from:], true)
	}
	return found
}

// between takes the text before, among or after the frames of one line.
func (s *scanner) between(text string, framed bool) {
	text = strings.TrimSuffix(strings.TrimSpace(text), " at")
	if f := s.known.bare(text); f != nil {
		s.frame(f)
		return
	}
	for text != "" && (!framed || len(text) > 3) {
		end := len(text)
		for _, word := range []string{"Caused by: ", "Driver stacktrace:", "Suppressed: "} {
			if i := strings.Index(text[1:], word); i >= 0 {
				end = min(end, 1+i)
			}
		}
		s.text(strings.TrimSpace(text[:end]))
		text = text[end:]
	}
}
