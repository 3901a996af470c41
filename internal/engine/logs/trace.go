// Package logs reads Java and Python exceptions from stack traces and application logs, and says what kind of
// failure each is and what was being done.
//
// A log's lines are unwrapped (unwrap.go, json.go), grouped into traces (scanner.go), built into chains (trace.go), described
// (classify.go, work.go) and counted (set.go).
package logs

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

// What is kept of one exception. Its kind is decided before any of it is dropped.
const (
	maxLinks      = 12
	maxFrames     = 64
	maxSuppressed = 4
	maxMessage    = 2 << 10
	// maxText is how much of a message is looked at.
	maxText = 32 << 10
)

// Parse reads a stack trace, or a reason that may hold one. The failure has its kind, its chain and a count of 1.
func Parse(text string) facts.Failure {
	t := &trace{known: frames{}}
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	t.open(strings.TrimRight(first, " \r"))
	for line := range strings.Lines(rest) {
		line = strings.TrimRight(line[:min(len(line), maxText)], " \r\n")
		if f := t.known.of(line); f != nil {
			t.addFrame(f)
		} else if !t.addForm(line) {
			t.addText(line)
		}
	}
	return t.failure()
}

// Shorten makes a message fit to keep: without SQL text or plans, and of bounded length.
func Shorten(message string) string {
	message = withoutQuery(message)
	if len(message) > maxMessage {
		message = message[:maxMessage] + "..."
	}
	return strings.Clone(strings.ToValidUTF8(message, "?"))
}

// queryTitle starts the part of a message in which Spark quotes SQL or a plan.
var queryTitle = text.Pattern(`^(?:={2,3} (?:SQL|DataFrame|Streaming Query|[A-Za-z ]*Plan)\b|` +
	`(?:Logical Plan|The codes? (?:is|are)|JVM stacktrace):)`)

func withoutQuery(message string) string {
	if !strings.Contains(message, "\n") {
		return strings.TrimSpace(message)
	}
	at := 0
	for line := range strings.Lines(message) {
		if hasPrefix(line, []string{"==", "Logical Plan", "The code", "JVM "}) && queryTitle().MatchString(line[:min(len(line), 60)]) {
			return strings.TrimSpace(message[:at])
		}
		for _, end := range []string{";;\n", ";\n", ", tree:\n"} {
			if strings.HasSuffix(line, end) {
				return strings.TrimSpace(message[:at+len(line)-len(end)])
			}
		}
		at += len(line)
	}
	return strings.TrimSpace(message)
}

type link struct {
	class   string
	message []byte
	frames  []placedFrame // those that are kept
	depth   int           // of its whole stack
	// ownCode is true when the first frame outside the JDK and Scala is not a known library's.
	ownCode, placed bool
	storage, python bool
}

type placedFrame struct {
	*frame
	at int // from the top of its stack
}

func (l *link) say(line string) {
	if len(l.message) < maxText {
		l.message = append(append(l.message, line[:min(len(line), maxText)]...), '\n')
	}
}

// keep drops from the middle of a stack that is too deep, since its ends say what threw and who asked.
func (l *link) keep(f *frame, at int) {
	if len(l.frames) == maxFrames {
		l.frames = slices.Delete(l.frames, maxFrames/2, maxFrames/2+1)
	} else if l.frames == nil {
		l.frames = make([]placedFrame, 0, 2*facts.TopFrames)
	}
	l.frames = append(l.frames, placedFrame{f, at})
}

// inherit takes the frames for which "... n more" stands.
func (l *link) inherit(outer *link, n int) {
	if outer == nil || outer.python || n > outer.depth {
		return
	}
	for _, f := range outer.frames {
		if from := outer.depth - n; f.at >= from && f.signs&telling != 0 {
			l.keep(f.frame, l.depth+f.at-from)
		}
	}
	l.depth += n
}

func (l *link) exception(most int) facts.Exception {
	e := facts.Exception{Class: strings.Clone(l.class), ExceptionText: facts.ExceptionText{Message: Shorten(string(l.message))}}
	if n := min(len(l.frames), most); n > 0 {
		e.Frames = make([]string, n)
		for i := range n {
			e.Frames[i] = l.frames[i].text
		}
	}
	return e
}

// A trace is what Throwable.printStackTrace prints. Spark puts a task's trace inside a message, and Py4J puts a line
// in front:
//
//	py4j.protocol.Py4JJavaError: An error occurred while calling o104.save.
//	: a.b.Outer: message, which may go on for lines
//		at a.b.C.method(C.java:12)
//		Suppressed: a.b.Other: kept apart, with its indented causes
//	Caused by: org.apache.spark.SparkException: Job aborted ... Lost task 0.0 in stage 5.0 (TID 1) (host): a.b.Inner: message
//		at the task's frames, and its causes
//	Driver stacktrace:
//		at the frames of the SparkException
//	Caused by: a.b.Inner: the task's trace again
type trace struct {
	known   frames
	links   []*link
	current *link
	// host is the link whose message holds a task's trace, and proxy the one whose message holds that of a call from Python.
	host, proxy *link
	task        []*link // the task's trace, once a cause has begun to repeat it
	repeats     bool    // a cause that follows repeats the task's trace

	suppressed []*link
	indent     int // of the suppressed exception that is being read; 1 if that was lost, and 0 outside one
}

// open starts a link from the line that names its class.
func (t *trace) open(header string) {
	class, message, _ := cutHeader(header)
	t.push(&link{class: class})
	t.say(message)
}

func (t *trace) push(l *link) {
	if len(t.links) == maxLinks { // the innermost causes matter most
		t.links = slices.Delete(t.links, maxLinks/2, maxLinks/2+1)
	}
	t.links, t.current, t.indent = append(t.links, l), l, 0
}

// replace opens a link in place of the current one, which was only Python's or Spark's wrapper around it.
func (t *trace) replace(header string) {
	t.links = t.links[:len(t.links)-1]
	t.open(header)
}

func (t *trace) say(line string) {
	if l := t.current; l.python || l.class == py4jClass {
		// Python code that catches Java's exception often raises its own with the same text.
		wraps := l.class == py4jClass || bytes.Contains(l.message, []byte(py4jCall)) || strings.Contains(line, py4jCall)
		if at := throwableIn(line); at >= 0 && wraps {
			t.replace(line[at:])
			return
		}
	}
	if _, task, lost := strings.Cut(line, "Lost task "); lost {
		if _, inner, found := strings.Cut(task, "): "); found && isHeader(inner) && t.host != t.current {
			t.current.say(line[:len(line)-len(inner)-2])
			t.host = t.current
			class, message, _ := cutHeader(inner)
			t.push(&link{class: class})
			line = message
		}
	}
	t.current.say(line)
}

func (t *trace) addFrame(f *frame) {
	if t.proxy != nil && strings.HasPrefix(f.text, "py4j.Protocol.getReturnValue(") {
		t.current, t.proxy, t.indent = t.proxy, nil, 0
	}
	l := t.current
	if l.python { // Java's frames follow a message that PySpark has taken over
		l.frames, l.python, l.placed = nil, false, false
	}
	if l.depth < facts.TopFrames || f.signs&telling != 0 {
		l.keep(f, l.depth)
	}
	l.depth++
	if !l.placed && f.signs&ofRuntime == 0 {
		l.placed, l.ownCode = true, f.signs&ofLibrary == 0
	}
	l.storage = l.storage || f.signs&ofStorage != 0
}

// addForm takes a line other than a frame, if it has one of a trace's own forms. Anything may come before that.
func (t *trace) addForm(line string) bool {
	if before, cause, found := strings.Cut(line, "Caused by: "); found {
		return t.addCause(before, cause)
	}
	if before, header, found := strings.Cut(line, "Suppressed: "); found && isHeader(header) {
		t.suppress(header, max(indentOf(before), 1))
		return true
	}
	if strings.HasSuffix(line, "Driver stacktrace:") {
		t.indent = 0
		if slices.Contains(t.links, t.host) {
			t.current, t.repeats = t.host, true
		}
		return true
	}
	n, omitted := omittedFrames(line)
	if at := slices.Index(t.links, t.current); omitted && at > 0 {
		t.current.inherit(t.links[at-1], n)
	}
	return omitted
}

func (t *trace) addCause(before, cause string) bool {
	if class, _, short := cutShortHeader(cause); !isHeader(cause) && (!short || class == cause) {
		return false
	}
	if t.indent > 1 && indentOf(before) >= t.indent {
		t.suppress(cause, t.indent)
		return true
	}
	if at := slices.Index(t.links, t.host); t.repeats && at >= 0 {
		t.links, t.task = t.links[:at+1], slices.Clone(t.links[at+1:])
		t.repeats, t.host = false, nil
	}
	if class, message, short := cutShortHeader(cause); short && !isHeader(cause) {
		t.push(&link{class: class})
		t.say(message)
	} else {
		t.open(cause)
	}
	return true
}

func (t *trace) suppress(header string, indent int) {
	class, message, _ := cutHeader(header)
	t.current, t.indent = &link{class: class}, indent
	t.current.say(message)
	same := func(l *link) bool { return l.class == class && bytes.Equal(l.message, t.current.message) }
	if len(t.suppressed) < maxSuppressed && !slices.ContainsFunc(t.suppressed, same) {
		t.suppressed = append(t.suppressed, t.current)
	}
}

// indentOf measures the white space that ends a line's prefix.
func indentOf(before string) int {
	space := before[len(strings.TrimRight(before, " \t")):]
	return len(space) + 3*strings.Count(space, "\t")
}

func omittedFrames(line string) (int, bool) {
	rest, ok := strings.CutSuffix(line, " more")
	for _, end := range []string{" common frames omitted", " elided"} {
		if !ok {
			rest, ok = strings.CutSuffix(line, end)
		}
	}
	if at := strings.LastIndex(rest, "... "); ok && at >= 0 {
		n, err := strconv.Atoi(rest[at+4:])
		return n, err == nil && n >= 0
	}
	return 0, false
}

// wraps takes a header that belongs to the current link's message, and so does not start a trace of its own.
func (t *trace) wraps(line string) bool {
	l := t.current
	if l.depth > 0 {
		return false
	}
	inner := trimIndent(strings.TrimPrefix(line, ":"))
	switch {
	case !isHeader(inner):
		return false
	case l.class == py4jClass, l.python && bytes.Contains(l.message, []byte(py4jCall)),
		l.python && bytes.HasSuffix(l.message, []byte("JVM stacktrace:\n")),
		l.class == "" && bytes.HasSuffix(l.message, []byte("message=\n")): // a FetchFailed reason
		t.replace(inner)
	case strings.HasPrefix(inner, py4jClass) && bytes.Contains(l.message, []byte(pythonStart)): // as foreachBatch fails
		t.proxy = l
		t.open(inner)
	case bytes.Contains(l.message, []byte(pythonStart)) && isPython(inner[:strings.IndexByte(inner+":", ':')]):
		l.say(line)
	default:
		return false
	}
	return true
}

// addText takes more of a message, and is false once the frames have begun.
func (t *trace) addText(line string) bool {
	if t.current.depth > 0 || t.repeats {
		return false
	}
	if !t.wraps(line) {
		t.say(line)
	}
	return true
}

func (t *trace) failure() facts.Failure {
	// A paste may end before the causes have repeated all of the task's trace.
	if n := len(t.task); n > 0 && !slices.ContainsFunc(t.links, func(l *link) bool { return l.class == t.task[n-1].class }) {
		if at := slices.IndexFunc(t.task, func(l *link) bool { return l.class == t.current.class }); at >= 0 {
			for _, l := range t.task[at+1:] {
				t.push(l)
			}
		}
	}
	for i := 0; i < len(t.links); i++ {
		if inner := liftPython(t.links[i], t.known); inner != nil && i == len(t.links)-1 {
			t.links = append(t.links, inner)
		}
	}
	f := facts.Failure{Count: 1, Kind: classify(t.links), Chain: make([]facts.Exception, len(t.links))}
	for i, l := range t.links {
		f.Chain[i] = l.exception(maxFrames)
	}
	for _, l := range t.suppressed {
		f.Suppressed = append(f.Suppressed, l.exception(facts.TopFrames))
	}
	describe(&f, t.links)
	return f
}
