package logs

import (
	"cmp"
	"strings"
	"time"

	"hudidoctor/internal/facts"
)

const (
	// maxLoose is how many lines in a row may follow a header before a frame does.
	maxLoose = 2000
	// maxGap is how many other lines may interrupt a trace, as another thread's records or a word in a paste do.
	maxGap = 6
	// rowErrors ends all that Spark's data source logs of a write that it gave up for its rows' errors. It throws nothing.
	rowErrors = " failed with errors"
)

// scanner finds the traces in the lines of one log. The zero value is not ready: see newScanner.
type scanner struct {
	found    Set
	writer   Writer
	known    frames
	document []byte // see gather
	sawText  bool

	// record is the last line that began one, relay the last prefix with a time, and previous the last line that was not empty.
	record, relay, previous string
	records                 int
	opened                  time.Time

	trace      *trace
	began      beginning
	loose, gap int
	python     *python
	tasks      taskWatch
	untimed    *entry // the last trace that waits for the time of the next record
}

// beginning is where a trace began.
type beginning struct {
	record, relay string
	next          string // the record after it
	place         string
	number        int  // of the record
	inRecord      bool // on the record's own line
	apart         bool // from the record, or in a way that only the process itself prints
	remark        bool // in a warning that the JVM or a library printed
	headless      bool // with a frame
	dump          bool // in a dump of threads
}

func newScanner() *scanner { return &scanner{known: frames{}} }

// line takes one line of the process's output.
func (s *scanner) line(line string) {
	isRecord := startsRecord(line)
	if !isRecord || s.trace != nil {
		if f := s.known.of(line); f != nil {
			s.began.apart = s.began.apart || isRecord // an unknown relay has made a record of each line
			s.frame(f)
			return
		}
	}
	if isRecord && s.trace != nil && s.began.apart && s.gap == 0 && s.trace.current.depth > 0 && s.trace.addForm(line) {
		return
	}
	if isRecord && !mentionsTrouble(line) {
		s.beginRecord(line)
		s.previous = line
	} else if !s.reflow(line) {
		s.text(line)
	}
}

func mentionsTrouble(line string) bool {
	return strings.Contains(line, "Exception") || strings.Contains(line, "Error") || strings.HasSuffix(line, "last):") ||
		!strings.Contains(line[:min(len(line), 48)], "INFO")
}

func (s *scanner) frame(f *frame) {
	if s.trace == nil {
		s.python = nil
		header := trimIndent(s.previous)
		headless := !isHeader(header) // of a class of any name
		dump := strings.Contains(header, "Thread.State")
		if headless && s.previous == s.record {
			header = ""
		}
		s.start(header, false)
		s.began.headless, s.began.dump = headless, dump
	}
	if f.jar != "" {
		s.writer.addJar(f.jar, s.record)
	}
	s.trace.addFrame(f)
	s.loose, s.gap = 0, 0
}

func (s *scanner) beginRecord(line string) {
	s.writer.read(line, line)
	if s.trace != nil {
		s.began.next = cmp.Or(s.began.next, line)
		s.interrupt()
	}
	s.record = line
	s.records++
	if s.python != nil {
		s.gap++
	}
	if s.gap > maxGap {
		s.python = nil
	}
	if s.untimed != nil {
		s.untimed.Log.Next, _ = timeOf(line)
		s.untimed = nil
	}
	if s.records == 1 || s.writer.restarted {
		s.opened, _ = timeOf(line)
		s.writer.restarted = false
	}
	s.watch(line)
}

func (s *scanner) interrupt() {
	s.gap++
	if s.gap > maxGap {
		s.flush()
	}
}

// text takes a line that is not a frame.
func (s *scanner) text(line string) {
	line = line[:min(len(line), maxText)]
	isRecord := startsRecord(line)
	switch {
	case line == "" && (s.trace == nil || s.gap > 0):
		return
	case isRecord:
		s.beginRecord(line)
	case strings.HasPrefix(line, "Container: "), strings.HasPrefix(line, "End of LogType"), strings.HasPrefix(line, "LogType:"):
		s.flush()
		s.record, s.python, s.untimed = "", nil, nil
	case s.trace != nil && s.continues(line):
		return
	default:
		s.writer.read(line, s.record)
	}
	s.look(line, isRecord)
	s.previous = line
}

func (s *scanner) continues(line string) bool {
	t := s.trace
	if line == "at" { // of a frame that was wrapped
		return true
	}
	if f := s.known.bare(line); f != nil {
		s.frame(f)
		return true
	}
	if t.addForm(line) || s.gap == 0 && t.wraps(line) {
		s.loose, s.gap = 0, 0
		return true
	}
	// An exception that was only mentioned, or is over, may be followed at once by another.
	if strings.HasPrefix(line, "Exception in thread ") || throwableIn(line) == 0 ||
		strings.HasPrefix(line, pythonStart) && !strings.Contains(t.current.class, "PythonException") {
		// A record that quotes the exception whose trace follows counts once.
		if t.current.depth == 0 && len(t.links) == 1 && t.current.class != "" && s.began.inRecord && s.loose+s.gap == 0 {
			s.trace = nil
		}
		s.flush()
		return false
	}
	s.loose++
	if s.gap == 0 && s.loose < maxLoose && t.addText(line) {
		return true
	}
	if line != "" {
		s.interrupt()
	}
	return line == ""
}

func (s *scanner) start(header string, isRecord bool) {
	s.flush()
	s.trace, s.loose, s.gap = &trace{known: s.known}, 0, 0
	s.began = beginning{
		record: s.record, relay: s.relay, place: s.writer.place, number: s.records, inRecord: isRecord, apart: !isRecord &&
			s.record != s.previous || s.record == "",
	}
	s.trace.open(header)
}

// look starts a trace if the line is the first of one.
func (s *scanner) look(line string, isRecord bool) {
	if strings.HasSuffix(strings.TrimSuffix(line, ":"), pythonStart) && throwableIn(line) < 0 {
		s.flush()
		s.python, s.gap = new(python), 0
		return
	}
	at := throwableIn(line)
	if s.python != nil && !isRecord && (at != 0 || !hasPrefix(line, runtimePackages) && !strings.HasPrefix(line, "org.")) {
		if l := s.python.add(line, s.known); l != nil {
			s.python = nil
			s.startPython(l)
		}
		return
	}
	if call := strings.Index(line, py4jCall); call >= 0 && (at < 0 || call < at) {
		s.startPython(newPythonLink(py4jClass, line[call:]))
		return
	}
	if at >= 0 {
		s.python = nil
		s.start(line[at:], isRecord)
		s.began.apart = s.began.apart || strings.HasPrefix(line, "Exception in thread ")
		s.began.remark = strings.HasPrefix(strings.TrimLeft(line, "# "), "WARNING")
		return
	}
	if !isRecord && s.lookForShort(line) {
		return
	}
	if strings.HasSuffix(line, rowErrors) && strings.Contains(line, "HoodieSparkSqlWriter") {
		before := strings.TrimSuffix(line, rowErrors)
		s.start(line[strings.LastIndexByte(before, ' ')+1:], isRecord)
		return
	}
	if !strings.Contains(line[:min(len(line), 40)], "INFO") {
		at = len(line)
		for _, word := range lossWords {
			if i := strings.Index(line, word); i >= 0 {
				at = min(at, i)
			}
		}
		if at < len(line) {
			s.start(line[at:], isRecord)
		}
	}
}

// lookForShort finds an exception as a notebook or a SQL shell prints it, with no package.
func (s *scanner) lookForShort(line string) bool {
	line = strings.TrimPrefix(line, "Caused by: ")
	if category, thrown, found := strings.Cut(line, "; "); found && strings.HasPrefix(category, "Error Category: ") { // AWS Glue's summary
		line = thrown
		if at, rest, found := strings.Cut(thrown, "; "); found && strings.HasPrefix(at, "Failed Line Number: ") {
			line = rest
		}
	}
	if message, found := strings.CutPrefix(line, "Error in query: "); found {
		line = "org.apache.spark.sql.AnalysisException: " + message
	}
	if query, message, found := strings.Cut(line, " failed: "); found && strings.HasPrefix(query, "Query 20") {
		line = "io.trino.spi.TrinoException: " + message // Presto's client prints the same
	}
	if f := s.known.bare(line); f != nil && s.records == 0 {
		s.frame(f)
	} else if class, message, ok := cutShortHeader(line); ok && message != "" {
		s.startPython(newPythonLink(class, message))
	} else if class, _, ok := cutHeader(line); ok && strings.HasSuffix(class, "Exception") {
		s.start(line, false)
	} else {
		return false
	}
	return true
}

func (s *scanner) startPython(l *link) {
	message := strings.TrimSuffix(string(l.message), "\n")
	l.message = nil
	s.start("", false)
	s.trace.links, s.trace.current = []*link{l}, l
	s.trace.say(message)
	s.began.apart = true
}

// finish ends the log.
func (s *scanner) finish() {
	s.scatter()
	s.flush()
	s.tasks.settle(s.records)
}

func (s *scanner) flush() {
	t, began := s.trace, s.began
	if t == nil {
		return
	}
	s.trace = nil
	level, framed := began.level(), false
	for _, l := range t.links {
		framed = framed || len(l.frames) > 0
	}
	// Spark's INFO lines repeat what an ERROR line has said.
	if level == "DEBUG" || level == "TRACE" || level == "INFO" && (!framed || strings.Contains(began.record, "DAGScheduler")) {
		return
	}
	f := t.failure()
	switch {
	case began.remark && !framed && f.Kind == facts.FailureOther: // healthy jobs print these, as when Hudi sizes objects without an agent
		return
	case began.headless && len(f.Chain) == 1 && (began.dump || began.number > 0 && (began.number > maxGap || !InHudi(&f))): // a call site
		return
	case began.headless && len(f.Chain) > 1 && len(f.Chain[0].Message) > 0:
		f.Chain[0].Message = "" // it may be any line
	}
	f.Origin, f.Level, f.Ended = facts.OriginLog, level, endsWork(&f, level, began.record)
	s.date(&f, began)
	e := s.found.add(f)
	if f.Log.Untimed && f.Log.Next.IsZero() {
		s.untimed = e
	}
	s.tasks.note(e, &f, began)
}

// date gives a failure its time, and what else the lines around it say.
func (s *scanner) date(f *facts.Failure, began beginning) {
	f.Log = facts.LogContext{Place: began.place, Opened: s.opened}
	f.First, f.Unzoned = timeOf(began.record)
	switch relayed, unzoned := timeOf(began.relay); {
	case !relayed.IsZero() && (f.Level == "" || f.First.IsZero()):
		f.First, f.Unzoned = relayed, unzoned
	case !f.First.IsZero():
		f.Log.Ahead, f.Log.Compared = s.writer.ahead()
		f.Log.Untimed = f.Level == "" && levelOf(began.record) != ""
		f.Log.Next, _ = timeOf(began.next)
	}
	f.Last = f.First
	if instant := f.OwnInstant(); instant != "" {
		f.Log.Instants = []string{strings.Clone(instant)}
	}
}
