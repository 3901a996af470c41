package logs

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

// A record of a log starts with a line in one of these forms, and a trace may follow on lines of its own:
//
//	26/01/02 03:04:05 ERROR Executor: ...                           Spark
//	2026-01-02 03:04:05,678 WARN  org.apache.flink...               Flink, Hadoop; or RFC 3339, or in brackets
//	{"ts":"...","level":"ERROR","msg":"...","exception":{...}}      Spark 4, and other JSON layouts
//
// "yarn logs" joins the files of all containers, each under a "Container: " line.
var (
	recordTime = text.Pattern(`^\W{0,3}(?:[A-Z]{4,5}\W{1,3})?(\d\d/\d\d/\d\d|\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)([.,]\d{1,9})?` +
		`(Z|[+-]\d\d:?\d\d)?`)
	recordLevel = text.Pattern(`\b(?:FATAL|ERROR|WARN|INFO|DEBUG|TRACE)`)
	colour      = text.Pattern(`\x1b\[[\d;]*m`)
	// relayed is what kubectl, a container runtime or Airflow puts before each line of a process's output.
	relayed = text.Pattern(`^(?:\d{4}-\S+Z(?: std(?:out|err) [FP])? |\[[^\]]+\] \{\w+\.py:\d+\} INFO - )`)
)

// maxLoose is how many lines in a row may follow a header before a frame does.
const maxLoose = 2000

// scanner finds the traces in the lines of one log.
type scanner struct {
	found  Set
	writer Writer
	// record is the last line that began with a time, and previous is the line before this one.
	record, previous string
	trace            *trace
	began            string // the record in which the trace began
	printed          bool   // by the process itself, not by the logger
	remark           bool   // in a warning that the JVM or a library printed
	loose            int
	python           *python
}

func (s *scanner) raw(line string) {
	line = strings.TrimRight(line, " \r\n")
	if strings.HasPrefix(line, `{"`) && strings.HasSuffix(line, "}") && s.structured(line) {
		return
	}
	s.line(line)
}

func (s *scanner) line(line string) {
	s.writer.read(line, s.record)
	line = line[:min(len(line), maxText)]
	if strings.IndexByte(line, 0x1b) >= 0 {
		line = colour().ReplaceAllString(line, "")
	}
	if head := line[:min(len(line), 70)]; strings.Contains(head, "Z ") || strings.HasSuffix(head, "Z") || strings.Contains(head, ".py:") {
		if prefix := relayed().FindString(line + " "); prefix != "" {
			rest := line[min(len(prefix), len(line)):]
			if !recordLevel().MatchString(rest[:min(len(rest), 7)]) {
				s.record, line = strings.Replace(prefix, "INFO", "", 1), rest
			}
		}
	}
	isRecord := startsRecord(line)
	switch {
	case isRecord:
		s.flush()
		s.record, s.python = line, nil
	case strings.HasPrefix(line, "Container: "), strings.HasPrefix(line, "End of LogType"):
		s.flush()
		s.record, s.python = "", nil
	case s.trace != nil && s.continues(line):
		return
	}
	s.look(line, isRecord)
	s.previous = line
}

// startsRecord avoids the regular expression for most lines.
func startsRecord(line string) bool {
	if len(line) < 17 || line[0] == '\t' {
		return false
	}
	if line[2] == '/' && line[5] == '/' && line[11] == ':' || line[4] == '-' && line[7] == '-' && line[13] == ':' {
		return true
	}
	return recordTime().MatchString(line[:min(len(line), 48)])
}

func (s *scanner) continues(line string) bool {
	// An exception that was only mentioned, or is over, may be followed at once by another.
	another := s.trace.current.class != py4jClass && !strings.HasSuffix(s.trace.current.message.String(), "message=\n") &&
		(strings.HasPrefix(line, "Exception in thread ") || anyHeader().MatchString(line) && throwable().MatchString(line))
	if line == pythonStart && !strings.Contains(s.trace.current.class, "PythonException") {
		another = true
	}
	if another {
		// A record that quotes the exception whose trace follows counts once.
		if last := s.trace.current; len(last.frames) == 0 && last.class != "" && !s.printed && s.loose == 0 {
			s.trace = nil
		}
		s.flush()
		return false
	}
	if s.trace.add(line) {
		s.loose = 0
		return true
	}
	s.loose++
	if line == "" && s.loose < 3 ||
		s.loose < maxLoose && (len(s.trace.current.frames) == 0 && !s.trace.repeats || s.trace.suppressed && s.loose < 20) {
		return true
	}
	s.flush()
	return false
}

// look starts a trace if the line is the first of one.
func (s *scanner) look(line string, isRecord bool) {
	start := func(header string) {
		s.trace, s.began, s.loose = &trace{}, s.record, 0
		s.printed = !isRecord && (s.python != nil || strings.HasPrefix(line, "Exception in thread ") || s.record != s.previous)
		s.remark = strings.HasPrefix(strings.TrimLeft(line, "# "), "WARNING")
		s.trace.open(header)
	}
	if line == pythonStart {
		s.python = new(python)
		return
	}
	if s.python != nil {
		if l := s.python.add(line); l != nil {
			start(line)
			if l.class != py4jClass {
				s.trace.links, s.trace.current = []*link{l}, l
			}
			s.python = nil
		}
		return
	}
	if strings.Contains(line, "Exception") || strings.Contains(line, "Error") {
		if m := throwable().FindStringSubmatchIndex(line); m != nil {
			start(line[m[2]:])
			return
		}
	}
	switch {
	case strings.Contains(line, "at ") && frameOf(line) != "" && anyHeader().MatchString(s.previous): // a class of any name
		start(s.previous)
		s.trace.add(line)
	case !strings.Contains(line[:min(len(line), 40)], "INFO") && contains(line, lossWords):
		at := len(line)
		for _, word := range lossWords {
			if i := strings.Index(line, word); i >= 0 {
				at = min(at, i)
			}
		}
		start(line[at:])
	}
}

func (s *scanner) flush() {
	if s.trace == nil {
		return
	}
	f := s.trace.failure()
	s.trace = nil
	if !s.printed {
		f.Level = recordLevel().FindString(s.began[:min(len(s.began), 120)])
	}
	framed := false
	for _, e := range f.Chain {
		framed = framed || len(e.Frames) > 0
	}
	// Spark's INFO lines repeat what an ERROR line has said.
	if f.Level == "DEBUG" || f.Level == "TRACE" || f.Level == "INFO" && (!framed || strings.Contains(s.began, "DAGScheduler: ")) {
		return
	}
	// Healthy jobs print these, as when Hudi sizes objects without an agent.
	if s.remark && !framed && f.Kind == facts.FailureOther {
		return
	}
	f.Origin = facts.OriginLog
	f.First, f.Unzoned = timeOf(s.began)
	f.Last = f.First
	s.found.Add(f)
}

func timeOf(record string) (t time.Time, unzoned bool) {
	m := recordTime().FindStringSubmatch(record)
	if m == nil {
		return time.Time{}, false
	}
	day := m[1]
	if day[2] == '/' {
		day = "20" + strings.ReplaceAll(day, "/", "-")
	}
	t, err := time.Parse("2006-01-02 15:04:05Z0700", day+" "+m[2]+m[3]+cmp.Or(strings.Replace(m[4], ":", "", 1), "Z"))
	if err != nil {
		return time.Time{}, false
	}
	return t.UTC(), m[4] == ""
}

// structured reads a line of a JSON layout as the text that it stands for. It is false for other JSON.
func (s *scanner) structured(line string) bool {
	e := gjson.Parse(line).Map()
	first := func(keys ...string) gjson.Result {
		for _, key := range keys {
			if e[key].Exists() {
				return e[key]
			}
		}
		return gjson.Result{}
	}
	when, level := first("ts", "@timestamp", "timestamp", "time", "timeMillis", "instant"), first("level", "log.level", "severity")
	message := first("msg", "message", "log")
	if !message.Exists() || !when.Exists() && !level.Exists() {
		return false
	}
	stamp := when.Str
	if ms := cmp.Or(when.Get("epochSecond").Int()*1000, when.Int()); when.Type != gjson.String {
		stamp = time.UnixMilli(ms).UTC().Format(time.RFC3339Nano)
	}
	text := strings.TrimSuffix(message.Str, "\n")
	if level.Exists() {
		s.flush()
		s.record = stamp + " " + strings.ToUpper(level.String())
		s.previous = s.record
		thrown := first("exception", "thrown", "stack_trace", "stacktrace", "error.stack_trace", "error", "throwable")
		if trace := traceText(thrown, maxLinks); trace != "" {
			text = trace
		}
		defer s.flush()
	} else if !startsRecord(s.record) || strings.HasSuffix(s.record, "Z") { // a container runtime's wrapper around one line
		s.record = stamp
	}
	for line := range strings.SplitSeq(text, "\n") {
		s.line(strings.TrimRight(line, " \r"))
	}
	return true
}

// traceText prints an exception object of Spark's or Log4j's JSON layouts as Java would.
func traceText(thrown gjson.Result, depth int) string {
	if !thrown.IsObject() || depth == 0 {
		return thrown.Str
	}
	e := thrown.Map()
	stack := e["stacktrace"]
	for _, key := range []string{"stack_trace", "extendedStackTrace"} {
		if !stack.Exists() {
			stack = e[key]
		}
	}
	if stack.Type == gjson.String {
		return stack.Str
	}
	var text strings.Builder
	text.WriteString(cmp.Or(e["class"].Str, e["name"].Str) + ": " + cmp.Or(e["msg"].Str, e["message"].Str))
	for _, f := range stack.Array() {
		text.WriteString("\n\tat " + f.Get("class").Str + "." + f.Get("method").Str + "(" + cmp.Or(f.Get("file").Str, "Unknown Source"))
		text.WriteString(":" + cmp.Or(f.Get("line").Raw, "0") + ")")
	}
	if cause := traceText(e["cause"], depth-1); cause != "" {
		text.WriteString("\nCaused by: " + cause)
	}
	return text.String()
}
