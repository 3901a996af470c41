// Package logs reads Java and Python exceptions from stack traces and application logs, and says what kind of
// failure each is.
package logs

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

// What is kept of one exception. Its kind is decided before any of it is dropped.
const (
	maxLinks   = 12
	maxFrames  = 12
	maxMessage = 2 << 10
	// maxText is how much of a message is looked at.
	maxText = 32 << 10
)

// A trace is what Throwable.printStackTrace prints. Spark puts a task's trace inside a message, and Py4J puts a line
// in front:
//
//	py4j.protocol.Py4JJavaError: An error occurred while calling o104.save.
//	: a.b.Outer: message, which may go on for lines
//		at a.b.C.method(C.java:12)
//		Suppressed: a.b.Other: passed over, with its indented causes
//	Caused by: org.apache.spark.SparkException: Job aborted ... Lost task 0.0 in stage 5.0 (TID 1) (host): a.b.Inner: message
//		at the task's frames, and its causes
//	Driver stacktrace:
//		at the frames of the SparkException
//	Caused by: a.b.Inner: the task's trace again
const (
	classPattern     = `(?:[a-z_][\w$]*\.)+[A-Z][\w$]*`
	throwablePattern = `(?:[a-z_][\w$]*\.)+(?:[A-Z][\w$]*)?(?:Exception|Error|Throwable|Fault)(?:\$[\w$]+)?`
)

var (
	anyHeader = text.Pattern(`^(` + classPattern + `)(?:: ?|$)`)
	// thriftHeader matches how the metastore's exceptions print themselves: "MetaException(message:...)".
	thriftHeader = text.Pattern(`^([A-Z]\w*Exception)\(message:`)
	throwable    = text.Pattern(`(?:^|[\s(\[])(` + throwablePattern + `)(?:: ?|$)`)
	lostTask     = text.Pattern(`Lost task [\d.]+ in stage [\d.]+ \(TID \d+.*?\): (` + classPattern + `)(?:: ?|$)`)
	frameLine    = text.Pattern(`^(?:[\w.@$-]*/){0,2}((?:[\w$]+\.)+[\w$<>]+\((?:[\w$<> -]+(?:\.\w+)?(?::-?\d+)?)?\))(?: ~?\[.*\])?$`)
	omitted      = text.Pattern(`\.\.\. \d+ (?:more|common frames omitted)$`)
	pythonFrame  = text.Pattern(`^\s*File "(.*[/\\])?([\w.<>-]+)", line (\d+), in ([\w<>]+)$`)
	pySparkPath  = text.Pattern(`(^|[/\\])(pyspark|py4j)[/\\]`)
	pythonError  = text.Pattern(`^((?:\w+\.)*[A-Z]\w*(?:Error|Exception)|Exception)(?:: ?|$)`)

	// queryText starts the part of a message in which Spark quotes SQL or a plan.
	queryText = text.Pattern(`(?m)^={2,3} (?:SQL|DataFrame|Streaming Query|[A-Za-z ]*Plan)\b|;;?\n|, tree:\n` +
		`|^(?:Logical Plan|The codes? (?:is|are)|JVM stacktrace):`)
)

const (
	pythonStart = "Traceback (most recent call last):"
	py4jClass   = "py4j.protocol.Py4JJavaError"
)

// writePath are frames that only a write to a Hudi table has.
var writePath = []string{
	"HoodieSparkSqlWriter", "WriteClient.", ".StreamSync.", ".DeltaSync.", "org.apache.hudi.sink.", "HoodieStreamingSink",
}

// Parse reads a stack trace, or a reason that may hold one. The failure has its kind, its chain and a count of 1.
func Parse(text string) facts.Failure {
	t := &trace{links: []*link{{}}}
	first := true
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(line[:min(len(line), maxText)], " \r\n")
		if first {
			t.links, first = nil, false
			t.open(line)
		} else {
			t.add(line)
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

func withoutQuery(message string) string {
	if strings.Contains(message, "\n") {
		if at := queryText().FindStringIndex(message); at != nil {
			message = message[:at[0]]
		}
	}
	return strings.TrimSpace(message)
}

type link struct {
	class   string
	message strings.Builder
	frames  []string
	// ownCode is true when the first frame outside the JDK and Scala is not a known library's.
	ownCode, placed bool
	storage         bool
}

// trace builds a chain from its lines.
type trace struct {
	links   []*link
	current *link
	// host is 1 + the position of the link whose message holds a task's trace.
	host       int
	repeats    bool // a cause that follows repeats the task's trace
	suppressed bool
	inWrite    bool
}

// open starts a link from the line that names its class.
func (t *trace) open(header string) {
	t.suppressed = false
	t.current = &link{}
	if m := anyHeader().FindStringSubmatch(header); m != nil {
		t.current.class, header = m[1], header[len(m[0]):]
	} else if m := thriftHeader().FindStringSubmatch(header); m != nil {
		t.current.class, header = m[1], strings.TrimSuffix(header[len(m[0]):], ")")
	}
	if len(t.links) == maxLinks { // the innermost causes matter most
		t.links = append(t.links[:maxLinks/2], t.links[maxLinks/2+1:]...)
		t.host = min(t.host, maxLinks/2)
	}
	t.links = append(t.links, t.current)
	t.say(header)
}

func (t *trace) say(line string) {
	var inner string
	if strings.Contains(line, "Lost task ") {
		if m := lostTask().FindStringSubmatchIndex(line); m != nil {
			line, inner = line[:m[2]-2], line[m[2]:]
		}
	}
	if message := &t.current.message; message.Len() < maxText {
		message.WriteString(line)
		message.WriteByte('\n')
	}
	if inner != "" {
		t.host = len(t.links)
		t.open(inner)
	}
}

// add takes the next line, and says whether it had a trace's own form, as opposed to more of a message.
// A container runtime or a scheduler may have put a prefix on every line.
func (t *trace) add(line string) bool {
	if frame := frameOf(line); frame != "" {
		if !t.suppressed {
			t.addFrame(frame)
		}
		return true
	}
	before, cause, isCause := strings.Cut(line, "Caused by: ")
	switch {
	case isCause && t.suppressed && strings.HasSuffix(before, "\t"):
	case isCause && (anyHeader().MatchString(cause) || thriftHeader().MatchString(cause)):
		if t.repeats {
			t.links, t.repeats, t.host = t.links[:t.host], false, 0
		}
		t.open(cause)
	case strings.Contains(line, "\tSuppressed: "), strings.HasPrefix(strings.TrimSpace(line), "Suppressed: "):
		t.suppressed = true
	case strings.HasSuffix(line, "Driver stacktrace:"):
		t.suppressed = false
		if t.host > 0 {
			t.current, t.repeats = t.links[t.host-1], true
		}
	case strings.Contains(line, "... ") && omitted().MatchString(line):
	case t.current.class == py4jClass && len(t.links) == 1 && throwable().MatchString(line):
		t.links = nil
		t.open(line[throwable().FindStringSubmatchIndex(line)[2]:])
	default:
		if len(t.current.frames) > 0 || t.suppressed {
			return false
		}
		// A FetchFailed reason has its exception on the second line.
		if t.current.class == "" && strings.HasSuffix(t.current.message.String(), "message=\n") && anyHeader().MatchString(line) {
			t.links = t.links[:len(t.links)-1]
			t.open(line)
			return true
		}
		t.say(line)
		return false
	}
	return true
}

func frameOf(line string) string {
	if !strings.HasSuffix(line, ")") && !strings.HasSuffix(line, "]") {
		return ""
	}
	at := strings.LastIndex(line, "at ")
	if at < 0 || at > 0 && line[at-1] != '\t' && line[at-1] != ' ' || len(line)-at > 600 {
		return ""
	}
	if m := frameLine().FindStringSubmatch(line[at+3:]); m != nil {
		return m[1]
	}
	return ""
}

func (t *trace) addFrame(frame string) {
	l := t.current
	if len(l.frames) < maxFrames {
		l.frames = append(l.frames, strings.Clone(frame))
	}
	if !l.placed && !hasPrefix(frame, runtimePackages) {
		l.placed, l.ownCode = true, !hasPrefix(frame, libraryPackages)
	}
	l.storage = l.storage || contains(frame, storageWords)
	t.inWrite = t.inWrite || contains(frame, writePath)
}

func (t *trace) failure() facts.Failure {
	f := facts.Failure{Count: 1, InWrite: t.inWrite}
	for i := 0; i < len(t.links); i++ {
		if inner := liftPython(t.links[i]); inner != nil && i == len(t.links)-1 {
			t.links = append(t.links, inner)
		}
	}
	f.Kind = classify(t.links)
	for _, l := range t.links {
		f.Chain = append(f.Chain, facts.Exception{
			Class: strings.Clone(l.class), Frames: l.frames, ExceptionText: facts.ExceptionText{Message: Shorten(l.message.String())},
		})
	}
	return f
}

// liftPython takes a Python traceback, with its lines of source, out of a message, and makes it a link of its own.
func liftPython(l *link) *link {
	before, traceback, found := strings.Cut(l.message.String(), pythonStart)
	if !found {
		return nil
	}
	l.message.Reset()
	l.message.WriteString(before)
	var p python
	var last *link
	for line := range strings.Lines(traceback) {
		if done := p.add(strings.TrimRight(line, "\n")); done != nil {
			last = done
		}
	}
	return last
}

// python reads a traceback, whose frames come first and outermost first.
type python struct{ frames []string }

func (p *python) add(line string) *link {
	if m := pythonFrame().FindStringSubmatch(line); m != nil {
		folder, file, line, function := m[1], m[2], m[3], m[4]
		if !pySparkPath().MatchString(folder) {
			file = "./" + file // the folder is dropped, and a job may have a worker.py as PySpark does
		}
		p.frames = append([]string{function + "(" + file + ":" + line + ")"}, p.frames[:min(len(p.frames), maxFrames-1)]...)
	} else if m := pythonError().FindStringSubmatch(line); m != nil {
		l := &link{class: m[1], frames: p.frames, ownCode: !hasPrefix(m[1], []string{"pyspark.", "py4j."})}
		l.message.WriteString(line[len(m[0]):])
		p.frames = nil
		return l
	}
	return nil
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
