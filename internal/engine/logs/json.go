package logs

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/jsondepth"
)

// event is what matters of one object of a JSON layout: Spark 4's, Log4j's, Logstash's, ECS, Docker's, CloudWatch's, Glue's, or an
// entry of Flink's exception history.
type event struct {
	when, message, thrown gjson.Result
	level, logger         string
	inner                 []gjson.Result // objects and lists that may hold events
}

func (e *event) take(key, value gjson.Result) bool {
	switch key.Str {
	case "ts", "@timestamp", "timestamp", "Timestamp", "time", "timeMillis", "instant", "asctime", "date":
		if !e.when.Exists() {
			e.when = value
		}
	case "level", "log.level", "severity", "levelname", "loglevel":
		e.level = strings.ToUpper(value.Str)
	case "logger", "loggerName", "logger_name", "log.logger":
		e.logger = value.Str
	case "exception", "thrown", "stack_trace", "stacktrace", "stackTrace", "error.stack_trace", "error", "throwable", "exc_info",
		"root-exception", "Failure Reason", "Full Stack Trace", "errorMessage":
		if value.Type != gjson.Null && !e.thrown.Exists() {
			e.thrown = value
		}
	case "msg", "message", "log", "@message", "textPayload":
		if value.Type == gjson.String {
			e.message = value
		} else {
			e.level = cmp.Or(e.level, strings.ToUpper(value.Get("level").Str))
		}
	case "exceptionHistory":
		if entries := value.Get("entries"); entries.Get("0").Exists() {
			e.inner, e.thrown, e.message = []gjson.Result{entries}, gjson.Result{}, gjson.Result{} // its first is the root exception again
			return false
		}
	default:
		if value.Type == gjson.JSON {
			e.inner = append(e.inner, value)
		}
	}
	return true
}

// readJSON reads a line of JSON as the text that it stands for. It is false for other lines, and for other JSON.
func (s *scanner) readJSON(line string, depth int) bool {
	if s.trace != nil && s.gap == 0 && s.trace.current.depth == 0 && depth > 0 && !strings.Contains(line, `"level"`) {
		return false // a message quotes it
	}
	text := strings.TrimSuffix(strings.TrimPrefix(trimIndent(line), ", "), ",")
	switch {
	case strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`) && strings.Contains(text, `": "`): // a piece of indented JSON
		text = "{" + text + "}"
	case !strings.HasSuffix(text, "}") && !strings.HasSuffix(text, "}]"):
		return false
	case !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[{"):
		at := strings.Index(text, `{"Event":"Glue`)
		if at < 0 {
			return false
		}
		s.line(text[:at])
		text = text[at:]
	}
	return !jsondepth.Exceeded(text) && s.events(gjson.Parse(text), depth)
}

func (s *scanner) events(value gjson.Result, depth int) (found bool) {
	var e event
	if value.IsObject() {
		value.ForEach(e.take)
	} else if value.IsArray() {
		e.inner = value.Array()
	}
	trace := traceText(e.thrown, maxLinks)
	if trace == "" && !e.message.Exists() {
		s.relay = cmp.Or(e.stamp(), s.relay)
		for _, inner := range e.inner {
			found = depth < maxWrapping && s.events(inner, depth+1) || found
		}
		return found
	}
	text := strings.TrimSuffix(e.message.Str, "\n")
	if e.level == "" && trace == "" { // a wrapper around one line
		s.relay = cmp.Or(e.stamp(), s.relay)
		s.unwrapAll(text, depth+1)
		return true
	}
	first, rest, _ := strings.Cut(text, "\n")
	if level := levelNames[e.level]; trace == "" && (level == "" || startsRecord(text) || s.continuesWith(first)) {
		s.relay = cmp.Or(e.stamp(), s.relay) // a collector has given each line a level of its own
		s.unwrapAll(text, depth+1)
		return true
	}
	s.line(cmp.Or(e.stamp(), "[]") + " " + cmp.Or(levelNames[e.level], "ERROR") + " " + e.logger + ": " + first)
	if more := cmp.Or(trace, rest); more != "" {
		s.unwrapAll(more, depth+1)
	}
	return true
}

// continuesWith reports whether a line is a further one of the open trace.
func (s *scanner) continuesWith(line string) bool {
	return s.trace != nil && (s.known.of(line) != nil || hasPrefix(trimIndent(line), []string{"Caused by: ", "... ", "Driver stacktrace:"}))
}

func (e *event) stamp() string {
	when := e.when
	if when.Type == gjson.String || !when.Exists() {
		return when.Str
	}
	ms := when.Int()
	if when.IsObject() {
		ms = when.Get("epochSecond").Int()*1000 + when.Get("nanoOfSecond").Int()/1e6
	} else if ms < 1e11 {
		ms = int64(when.Float() * 1000)
	}
	return time.UnixMilli(ms).UTC().Format(time.RFC3339Nano)
}

// traceText prints an exception object of Spark's or Log4j's JSON layouts as Java would.
func traceText(thrown gjson.Result, depth int) string {
	if !thrown.IsObject() || depth == 0 {
		return thrown.Str
	}
	e := thrown.Map()
	stack := e["stacktrace"]
	for _, key := range []string{"stack_trace", "extendedStackTrace", "stackTrace"} {
		if !stack.Exists() {
			stack = e[key]
		}
	}
	class := cmp.Or(e["class"].Str, e["name"].Str, e["exception_class"].Str, e["type"].Str)
	if stack.Type == gjson.String && (class == "" || strings.HasPrefix(stack.Str, class)) || class == "" {
		return stack.Str
	}
	var text strings.Builder
	text.WriteString(class + ": " + cmp.Or(e["msg"].Str, e["message"].Str, e["exception_message"].Str))
	if stack.Type == gjson.String {
		return text.String() + "\n" + stack.Str
	}
	stack.ForEach(func(_, f gjson.Result) bool {
		parts := map[string]string{"file": "Unknown Source", "line": "0"}
		f.ForEach(func(key, value gjson.Result) bool {
			parts[key.Str] = cmp.Or(value.String(), parts[key.Str])
			return true
		})
		text.WriteString("\n\tat " + cmp.Or(f.Str, parts["class"]+"."+parts["method"]+"("+parts["file"]+":"+parts["line"]+")"))
		return true
	})
	if cause := traceText(e["cause"], depth-1); cause != "" {
		text.WriteString("\nCaused by: " + cause)
	}
	return text.String()
}

// gather collects the lines of an indented JSON document, as Log4j's JsonLayout and the AWS CLI print one, and reads it whole.
func (s *scanner) gather(line string) bool {
	if s.document == nil {
		if line == "{" || line == ", {" {
			s.document = []byte("{")
		}
		return s.document != nil
	}
	closes := line == "}" || line == "},"
	if !closes && (!strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "\t") || len(s.document)+len(line) > maxLine) {
		s.scatter()
		return false
	}
	s.document = append(append(s.document, '\n'), line...)
	if closes && s.readJSON(string(s.document), 0) {
		s.document = nil
	} else if closes {
		s.scatter()
	}
	return true
}

// scatter reads what was gathered line by line after all.
func (s *scanner) scatter() {
	if lines := s.document; lines != nil {
		s.document = nil
		s.unwrapAll(string(lines), 0)
	}
}
