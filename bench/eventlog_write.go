package main

import (
	"archive/zip"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// The application that is repeated, and one of the tables that it wrote.
const (
	recording     = "testdata/spark/two_tables_0.15.0.zip"
	recordedTable = "orders"
)

// eventLog is a log of a real Hudi application whose jobs are repeated, with new ids and later times.
type eventLog struct {
	name   string
	bytes  int64 // at least
	spread int64 // how many tasks stand for each of the recording's, which has about two in a stage
	packed bool  // with zstd, to spare the disk
}

// counter is a kind of number that changes from one repeat to the next.
type counter int

const (
	fixed counter = iota
	stageID
	jobID
	executionID
	taskID
	taskIndex
	taskCount
	timestamp
	counters
)

var (
	counterOfKey = map[string]counter{
		"Stage ID": stageID, "Stage IDs": stageID, "Job ID": jobID, "Task ID": taskID, "Index": taskIndex, "Partition ID": taskIndex,
		"executionId": executionID, "rootExecutionId": executionID, "spark.sql.execution.id": executionID,
		"spark.sql.execution.root.id": executionID,
		"Number of Tasks":             taskCount, "Submission Time": timestamp, "Completion Time": timestamp, "Launch Time": timestamp,
		"Finish Time": timestamp, "Timestamp": timestamp, "time": timestamp,
	}
	numberedKey = regexp.MustCompile(`"([\w .]+)":["\[]?(\d+(?:,\d+)*)`)
)

// piece is text, and the number that follows it unless that is fixed.
type piece struct {
	text    string
	counter counter
	value   int64
}

func cutEvent(line string) (pieces []piece) {
	done := 0
	for _, m := range numberedKey.FindAllStringSubmatchIndex(line, -1) {
		c, at := counterOfKey[line[m[2]:m[3]]], m[4]
		for digits := range strings.SplitSeq(line[m[4]:m[5]], ",") {
			if value, _ := strconv.ParseInt(digits, 10, 64); c != fixed && (c != timestamp || value > 0) {
				pieces, done = append(pieces, piece{line[done:at], c, value}), at+len(digits)
			}
			at += len(digits) + 1
		}
	}
	return append(pieces, piece{text: line[done:]})
}

// write makes DIR/events and the table anew, and returns how many tasks the log completes.
func (e eventLog) write(dir string) (tasks int64, err error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "events"), 0o777)); err != nil {
		return 0, err
	}
	name, lines, err := unpackRecording(dir)
	if err != nil {
		return 0, err
	}
	if e.packed {
		name += ".zstd"
	}
	file, err := os.Create(filepath.Join(dir, "events", name))
	if err != nil {
		return 0, err
	}
	w, finish := bufio.NewWriterSize(file, 1<<20), file.Sync
	if e.packed {
		packer, _ := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the option is valid
		w.Reset(packer)
		finish = packer.Close
	}
	tasks = e.repeat(w, lines)
	return tasks, errors.Join(w.Flush(), finish(), file.Close())
}

// repeat leaves errors to the writer's Flush.
func (e eventLog) repeat(w *bufio.Writer, lines []string) (tasks int64) {
	first := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"SparkListenerApplicationStart"`) })
	_, _ = w.WriteString(strings.Join(lines[:first], ""))
	lines = lines[first:]
	events, step := make([][]piece, len(lines)), [counters]int64{}
	for i, line := range lines {
		events[i] = cutEvent(line)
		for _, p := range events[i] {
			step[p.counter] = max(step[p.counter], p.value+1)
		}
	}
	step[timestamp] = 60_000 // the recording is shorter
	var written, round int64
	var text []byte
	emit := func(event []piece, twin int64) {
		text = text[:0]
		for _, p := range event {
			text = append(text, p.text...)
			switch p.counter {
			case fixed:
			case taskID:
				text = strconv.AppendInt(text, (p.value+round*step[taskID])*e.spread+twin, 10)
			case taskIndex, taskCount:
				text = strconv.AppendInt(text, p.value*e.spread+twin, 10)
			default:
				text = strconv.AppendInt(text, p.value+round*step[p.counter], 10)
			}
		}
		_, _ = w.Write(text)
		written += int64(len(text))
	}
	end := len(events) - 1
	for ; written < e.bytes; round++ {
		for i, event := range events[:end] {
			twins := int64(1)
			if strings.HasPrefix(lines[i], `{"Event":"SparkListenerTask`) {
				twins = e.spread
				if strings.Contains(lines[i], `{"Reason":"Success"}`) {
					tasks += twins
				}
			}
			for twin := range twins {
				emit(event, twin)
			}
		}
	}
	emit(events[end], 0)
	return tasks
}

// unpackRecording puts the table in dir, and returns the log's name and lines.
func unpackRecording(dir string) (name string, lines []string, err error) {
	archive, err := zip.OpenReader(recording)
	if err != nil {
		return "", nil, err
	}
	defer archive.Close()
	table, _ := fs.Sub(archive, recordedTable)
	if err := os.CopyFS(filepath.Join(dir, recordedTable), table); err != nil {
		return "", nil, err
	}
	for _, f := range archive.File { // without its times the table would be a copy, and the report incomplete
		if !strings.HasPrefix(f.Name, recordedTable+"/") {
			continue
		}
		if err := os.Chtimes(filepath.Join(dir, f.Name), f.Modified, f.Modified); err != nil {
			return "", nil, err
		}
	}
	logs, _ := fs.Glob(archive, "eventlog/*.zstd")
	if len(logs) != 1 {
		return "", nil, errors.New(recording + " does not hold one event log")
	}
	packed, err := archive.Open(logs[0])
	if err != nil {
		return "", nil, err
	}
	defer packed.Close()
	plain, err := zstd.NewReader(packed)
	if err != nil {
		return "", nil, err
	}
	defer plain.Close()
	text, err := io.ReadAll(plain)
	return strings.TrimSuffix(filepath.Base(logs[0]), ".zstd"), slices.Collect(strings.Lines(string(text))), err
}
