package logs

import "strings"

// A header is the line that names an exception: "a.b.Class: message". It is parsed by hand, as frames are, since a regular
// expression takes fifty times as long.

// hadoopRemote prints what the server threw in parentheses after its own name, and that is the class to go by.
const hadoopRemote = "org.apache.hadoop.ipc.RemoteException"

// cutHeader splits a line that starts with a class of any name. The metastore's exceptions print themselves with no package,
// as "MetaException(message:...)".
func cutHeader(line string) (class, message string, ok bool) {
	name, rest := cutName(line)
	if inside, thrift := strings.CutPrefix(rest, "(message:"); thrift && strings.HasSuffix(name, "Exception") && isUpper(name[0]) {
		return name, strings.TrimSuffix(inside, ")"), true
	}
	if inner, after, closed := strings.Cut(strings.TrimPrefix(rest, "("), ")"); name == hadoopRemote && closed && isClass(inner) {
		name, rest = inner, after
	}
	if !isClass(name) || rest != "" && rest[0] != ':' {
		return "", line, false
	}
	return name, strings.TrimPrefix(strings.TrimPrefix(rest, ":"), " "), true
}

func isHeader(line string) bool {
	_, _, ok := cutHeader(line)
	return ok
}

func cutName(text string) (name, rest string) {
	end := 0
	for end < len(text) && isName(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func isClass(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 1 || dot == len(name)-1 || !isUpper(name[dot+1]) {
		return false
	}
	for part := range strings.SplitSeq(name[:dot], ".") {
		if part == "" || isUpper(part[0]) || isDigit(part[0]) {
			return false
		}
	}
	return true
}

var throwableEnds = []string{"Exception", "Error"}

// throwableIn returns where the first header of an exception's class starts in a line, or -1.
func throwableIn(line string) int {
	first := -1
	for _, word := range throwableEnds {
		for from := 0; first < 0 || from < first; {
			i := strings.Index(line[from:], word)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(word)
			for start > from && isName(line[start-1]) {
				start--
			}
			more, rest := cutName(line[end:])
			from = end + len(more)
			named := (more == "" || more[0] == '$') && (rest == "" || rest[0] == ':' || line[start:from] == hadoopRemote) &&
				(start == 0 || line[start-1] != '/')
			if named && isClass(line[start:from]) && (first < 0 || start < first) {
				first = start
			}
		}
	}
	return first
}

// cutShortHeader is cutHeader for an exception as Python and notebooks print it, where the package may be missing.
func cutShortHeader(line string) (class, message string, ok bool) {
	name, rest := cutName(line)
	own := name[strings.LastIndexByte(name, '.')+1:]
	if own == "" || !isUpper(own[0]) || own == "Error" || rest != "" && rest[0] != ':' ||
		!strings.HasSuffix(own, "Error") && !strings.HasSuffix(own, "Exception") {
		return "", line, false
	}
	return name, strings.TrimPrefix(strings.TrimPrefix(rest, ":"), " "), true
}
