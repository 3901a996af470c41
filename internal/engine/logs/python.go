package logs

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

const (
	pythonStart = "Traceback (most recent call last)"
	py4jClass   = "py4j.protocol.Py4JJavaError"
	py4jCall    = "An error occurred while calling "
)

var (
	// A notebook prints a frame as "File /a/b.py:12, in Class.function(self)".
	pythonFrame = text.Pattern(`^\s*File (?:"(.*[/\\])?([\w.<>-]+)", line (\d+), in ([\w<>]+)$|(\S*[/\\])([\w.-]+\.py):(\d+), in ([\w.<>]+))`)
	pySparkPath = text.Pattern(`(^|[/\\])(pyspark|py4j)[/\\]`)
)

// python reads a traceback, whose frames come first and outermost first.
type python struct{ frames []string }

// add returns the exception once a line names it.
func (p *python) add(line string, known frames) *link {
	if class, message, ok := cutShortHeader(line); ok {
		l := newPythonLink(class, message)
		for i, text := range p.frames {
			l.frames = append(l.frames, placedFrame{known.add(text, text), i})
		}
		p.frames = nil
		return l
	}
	if !strings.HasPrefix(trimIndent(line), "File ") {
		return nil
	}
	if m := pythonFrame().FindStringSubmatch(line[:min(len(line), maxFrameText)]); m != nil {
		folder, file, line, function := m[1]+m[5], m[2]+m[6], m[3]+m[7], m[4]+m[8][strings.LastIndexByte(m[8], '.')+1:]
		if !pySparkPath().MatchString(folder) {
			file = "./" + file // the folder is dropped, and a job may have a worker.py as PySpark does
		}
		p.frames = append([]string{function + "(" + file + ":" + line + ")"}, p.frames[:min(len(p.frames), facts.TopFrames-1)]...)
	}
	return nil
}

// sparkErrors are the classes under which PySpark raises Spark's exceptions again.
var sparkErrors = []string{
	"AnalysisException", "ParseException", "StreamingQueryException", "IllegalArgumentException", "QueryExecutionException",
	"UnsupportedOperationException", "SparkRuntimeException", "SparkUpgradeException", "NumberFormatException", "UnknownException",
}

func newPythonLink(class, message string) *link {
	if class == "Py4JJavaError" {
		class = py4jClass
	}
	l := &link{class: class, python: true, placed: true}
	l.ownCode = !hasPrefix(class, []string{"pyspark.", "py4j.", "Hoodie"}) && !hasPrefix(class, sparkErrors)
	l.say(message)
	return l
}

func isPython(class string) bool {
	return class != "" && (!strings.Contains(class, ".") || hasPrefix(class, []string{"pyspark.", "py4j."}))
}

// liftPython takes a Python traceback, with its lines of source, out of a message, and makes it a link of its own.
func liftPython(l *link, known frames) *link {
	before, traceback, found := strings.Cut(string(l.message), pythonStart)
	if !found {
		return nil
	}
	l.message = l.message[:len(before)]
	var p python
	var last *link
	for line := range strings.Lines(traceback) {
		if done := p.add(strings.TrimRight(line, "\n"), known); done != nil {
			last = done
		}
	}
	return last
}
