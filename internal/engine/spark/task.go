package spark

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/facts"
)

// task is one ended attempt of a task.
type task struct {
	stage          stageKey
	executor       string
	launch, finish time.Time
	speculative    bool
	outcome        string // the Reason of a TaskEndReason
	failure        string // as the REST API words it
	peakHeap       int64
	metrics        [metricCount]int64
}

const (
	runTime = iota
	cpuTime
	gcTime
	peakMemory
	inputBytes
	inputRecords
	outputBytes
	outputRecords
	shuffleReadBytes
	shuffleReadRecords
	fetchWaitTime
	shuffleWriteBytes
	shuffleWriteRecords
	shuffleWriteTime
	memorySpilled
	diskSpilled
	metricCount
)

// stageMetric is where each task metric is summed, and what the REST API calls that sum.
var stageMetric = [metricCount]struct {
	name string
	in   func(*facts.SparkStage) *int64
}{
	runTime:             {"executorRunTime", func(s *facts.SparkStage) *int64 { return &s.ExecutorRunTime }},
	cpuTime:             {"executorCpuTime", func(s *facts.SparkStage) *int64 { return &s.ExecutorCPUTime }},
	gcTime:              {"jvmGcTime", func(s *facts.SparkStage) *int64 { return &s.JVMGCTime }},
	peakMemory:          {"peakExecutionMemory", func(s *facts.SparkStage) *int64 { return &s.PeakExecutionMemory }},
	inputBytes:          {"inputBytes", func(s *facts.SparkStage) *int64 { return &s.InputBytes }},
	inputRecords:        {"inputRecords", func(s *facts.SparkStage) *int64 { return &s.InputRecords }},
	outputBytes:         {"outputBytes", func(s *facts.SparkStage) *int64 { return &s.OutputBytes }},
	outputRecords:       {"outputRecords", func(s *facts.SparkStage) *int64 { return &s.OutputRecords }},
	shuffleReadBytes:    {"shuffleReadBytes", func(s *facts.SparkStage) *int64 { return &s.ShuffleReadBytes }},
	shuffleReadRecords:  {"shuffleReadRecords", func(s *facts.SparkStage) *int64 { return &s.ShuffleReadRecords }},
	fetchWaitTime:       {"shuffleFetchWaitTime", func(s *facts.SparkStage) *int64 { return &s.ShuffleFetchWaitTime }},
	shuffleWriteBytes:   {"shuffleWriteBytes", func(s *facts.SparkStage) *int64 { return &s.ShuffleWriteBytes }},
	shuffleWriteRecords: {"shuffleWriteRecords", func(s *facts.SparkStage) *int64 { return &s.ShuffleWriteRecords }},
	shuffleWriteTime:    {"shuffleWriteTime", func(s *facts.SparkStage) *int64 { return &s.ShuffleWriteTime }},
	memorySpilled:       {"memoryBytesSpilled", func(s *facts.SparkStage) *int64 { return &s.MemoryBytesSpilled }},
	diskSpilled:         {"diskBytesSpilled", func(s *facts.SparkStage) *int64 { return &s.DiskBytesSpilled }},
}

// metricOfKey names the keys that are unique within "Task Metrics", whatever object they are in.
func metricOfKey(key string) int {
	switch key {
	case "Executor Run Time":
		return runTime
	case "Executor CPU Time":
		return cpuTime
	case "JVM GC Time":
		return gcTime
	case "Peak Execution Memory":
		return peakMemory
	case "Bytes Read":
		return inputBytes
	case "Records Read":
		return inputRecords
	case "Bytes Written":
		return outputBytes
	case "Records Written":
		return outputRecords
	case "Remote Bytes Read", "Local Bytes Read":
		return shuffleReadBytes
	case "Total Records Read":
		return shuffleReadRecords
	case "Fetch Wait Time":
		return fetchWaitTime
	case "Shuffle Bytes Written":
		return shuffleWriteBytes
	case "Shuffle Records Written":
		return shuffleWriteRecords
	case "Shuffle Write Time":
		return shuffleWriteTime
	case "Memory Bytes Spilled":
		return memorySpilled
	case "Disk Bytes Spilled":
		return diskSpilled
	}
	return -1
}

// decodeTaskEnd is where a large log's time goes. It jumps over the accumulables, which are most of the line.
func decodeTaskEnd(line string) event {
	info, end := member(line, `"Task Info":`), field(line, `"Task End Reason":`)
	t := &task{
		stage:       stageKey{number(field(line, `"Stage ID":`)), int(field(line, `"Stage Attempt ID":`).Int())},
		executor:    own(field(info, `"Executor ID":`)),
		launch:      millis(field(info, `"Launch Time":`)),
		finish:      millis(field(info, `"Finish Time":`)),
		speculative: field(info, `"Speculative":`).Bool(),
		outcome:     own(end.Get("Reason")),
	}
	if t.stage.id < 0 || t.outcome == "" {
		return nil
	}
	if t.outcome != "Success" {
		t.failure = taskFailure(t.outcome, end)
	}
	heap := member(line, `"JVMHeapMemory":`)
	t.peakHeap = gjson.Parse(heap).Int()
	// A resubmitted task has been counted before, when it succeeded.
	if t.outcome != "Resubmitted" {
		t.addMetrics(member(cmp.Or(heap, line), `"Task Metrics":`))
	}
	return func(r *replay) { r.endTask(t) }
}

// addMetrics reads the numbers of "Task Metrics" in one flat pass.
func (t *task) addMetrics(text string) {
	if !strings.HasPrefix(text, "{") {
		return
	}
	for depth, i := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return
			}
		case '"':
			length := strings.IndexByte(text[i+1:], '"')
			if length < 0 {
				return
			}
			metric := metricOfKey(text[i+1 : i+1+length])
			i += length + 1
			if metric >= 0 && i+2 < len(text) && text[i+1] == ':' {
				var value int64
				for i++; i+1 < len(text) && text[i+1]-'0' < 10; i++ {
					value = value*10 + int64(text[i+1]-'0')
				}
				t.metrics[metric] += value
			}
		}
	}
}

// taskFailure follows TaskFailedReason.toErrorString, so that one parser serves event logs and the REST API.
func taskFailure(outcome string, end gjson.Result) string {
	switch outcome {
	case "ExceptionFailure":
		return cmp.Or(own(end.Get("Full Stack Trace")), end.Get("Class Name").Str+": "+end.Get("Description").Str)
	case "FetchFailed":
		return "FetchFailed(message=\n" + end.Get("Message").Str
	case "ExecutorLostFailure":
		cause := "unrelated to the running tasks"
		if caused := end.Get("Exit Caused By App"); caused.Bool() || !caused.Exists() {
			cause = "caused by one of the running tasks"
		}
		return fmt.Sprintf("ExecutorLostFailure (executor %s exited %s) Reason: %s", end.Get("Executor ID"), cause, end.Get("Loss Reason"))
	}
	return ""
}

// quantiles are the ones that facts.TaskSpread has.
var quantiles = [...]float64{0, 0.25, 0.5, 0.75, 0.95, 1}

// spreads are the metrics that have quantiles, with their paths in the REST API's taskSummary.
var spreads = [...]struct {
	metric int
	path   string
	in     func(*facts.TaskQuantiles) *facts.TaskSpread
}{
	{runTime, "executorRunTime", func(q *facts.TaskQuantiles) *facts.TaskSpread { return &q.ExecutorRunTime }},
	{gcTime, "jvmGcTime", func(q *facts.TaskQuantiles) *facts.TaskSpread { return &q.JVMGCTime }},
	{inputBytes, "inputMetrics.bytesRead", func(q *facts.TaskQuantiles) *facts.TaskSpread { return &q.InputBytes }},
	{shuffleReadBytes, "shuffleReadMetrics.readBytes", func(q *facts.TaskQuantiles) *facts.TaskSpread { return &q.ShuffleReadBytes }},
	{shuffleWriteBytes, "shuffleWriteMetrics.writeBytes", func(q *facts.TaskQuantiles) *facts.TaskSpread { return &q.ShuffleWriteBytes }},
	{diskSpilled, "diskBytesSpilled", func(q *facts.TaskQuantiles) *facts.TaskSpread { return &q.DiskBytesSpilled }},
}

func spreadOf(at func(quantile int) int64) facts.TaskSpread {
	return facts.TaskSpread{Min: at(0), P25: at(1), Median: at(2), P75: at(3), P95: at(4), Max: at(5)}
}

// samples holds the successful tasks of a stage while it runs.
type samples [len(spreads)][]int64

func (s *samples) add(t *task) {
	for i, spread := range spreads {
		s[i] = append(s[i], t.metrics[spread.metric])
	}
}

// summary ranks as AppStatusStore.taskSummary does.
func (s *samples) summary() *facts.TaskQuantiles {
	if s == nil || len(s[0]) < 2 {
		return nil
	}
	summary := new(facts.TaskQuantiles)
	for i, values := range s {
		slices.Sort(values)
		*spreads[i].in(summary) = spreadOf(func(q int) int64 {
			return values[min(int(quantiles[q]*float64(len(values))), len(values)-1)]
		})
	}
	return summary
}
