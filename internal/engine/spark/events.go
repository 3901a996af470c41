package spark

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/jsondepth"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// An event log has one JSON object a line, as org.apache.spark.util.JsonProtocol writes them. Decoding a line is pure,
// and gives the change that it makes to a replay.
type event func(*replay)

// Why a line was skipped.
const (
	lineNotJSON = "are not events"
	lineTooDeep = "nest deeper than the limit of 200"
	lineTooLong = "are over the limit of 256 MiB, or too long for a cap on memory,"
)

const sqlEvent = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution"

var decoders = map[string]func(line string) event{
	"SparkListenerLogStart":             decodeLogStart,
	"DBCEventLoggingListenerMetadata":   decodeLogStart,
	"SparkListenerApplicationStart":     decodeApplicationStart,
	"SparkListenerApplicationEnd":       decodeApplicationEnd,
	"SparkListenerEnvironmentUpdate":    decodeEnvironment,
	"SparkListenerJobStart":             decodeJobStart,
	"SparkListenerJobEnd":               decodeJobEnd,
	"SparkListenerStageSubmitted":       decodeStageSubmitted,
	"SparkListenerStageCompleted":       decodeStageCompleted,
	"SparkListenerTaskEnd":              decodeTaskEnd,
	"SparkListenerExecutorAdded":        decodeExecutorAdded,
	"SparkListenerExecutorRemoved":      decodeExecutorRemoved,
	"SparkListenerBlockManagerAdded":    decodeBlockManagerAdded,
	"SparkListenerStageExecutorMetrics": decodeExecutorMetrics,
	sqlEvent + "Start":                  decodeExecutionStart,
	sqlEvent + "End":                    decodeExecutionEnd,
}

func decodeLine(line string) event {
	line = strings.TrimSpace(line)
	if line == "" {
		return nil
	}
	name, asSparkWrites := strings.CutPrefix(line, `{"Event":"`)
	switch {
	case asSparkWrites && strings.HasSuffix(line, "}"):
		name, _, _ = strings.Cut(name, `"`)
	case jsondepth.Exceeded(line):
		return badLine(lineTooDeep)
	case isObject(line): // another tool has written the log again, with spaces or in another order
		line = gjson.Get(line, "@ugly").Raw
		name = gjson.Get(line, "Event").Str
	default:
		name = ""
	}
	decode := decoders[name]
	switch {
	case name == "":
		return badLine(lineNotJSON)
	case decode == nil:
		return nil
	// A real plan tree can be deeper. It is passed over without recursion.
	case name != sqlEvent+"Start" && jsondepth.Exceeded(line):
		return badLine(lineTooDeep)
	}
	apply := decode(line)
	if apply == nil {
		return badLine(lineNotJSON)
	}
	return func(r *replay) {
		r.events++
		apply(r)
	}
}

func isObject(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "{") && !jsondepth.Exceeded(line) && gjson.Valid(line)
}

func badLine(reason safe.Text) event { return func(r *replay) { r.badLines[reason]++ } }

// member returns the text from the value of the first key with that quoted name, or "". It is much faster than walking
// there, and exact for a key that Spark uses at one level only, since a quote inside a JSON string is escaped.
func member(text, key string) string {
	rarest := 0
	for i := range len(key) {
		if rarity[key[i]] > rarity[key[rarest]] {
			rarest = i
		}
	}
	for at := rarest + 1; at < len(text); at++ {
		i := strings.IndexByte(text[at:], key[rarest])
		if i < 0 {
			break
		}
		at += i
		if start := at - rarest; strings.HasPrefix(text[start:], key) && (text[start-1] == ',' || text[start-1] == '{') {
			return text[start+len(key):]
		}
	}
	return ""
}

// rarity ranks bytes by how seldom a log has them. A search for a key's rarest byte makes the fewest stops.
var rarity = func() (rank [256]uint8) {
	for i, c := range []byte(`e"atrisol:n.du cpmDfhkSMvRIgCNTybjLUEAPHVBFxWzOqJwGKXYQZ`) {
		rank[c] = uint8(i)
	}
	return rank
}()

// field is the value that member finds. Of an object or an array, Raw runs on to the end of text.
func field(text, key string) gjson.Result { return gjson.Parse(member(text, key)) }

// own copies a string out of the buffer that it was read from.
func own(value gjson.Result) string { return strings.Clone(value.String()) }

func millis(value gjson.Result) time.Time {
	const year9999 = 253402300799000
	if ms := value.Int(); ms > 0 && ms < year9999 {
		return time.UnixMilli(ms).UTC()
	}
	return time.Time{}
}

// number reads an id that may be absent, which is -1.
func number(value gjson.Result) int {
	if !value.Exists() || value.Type == gjson.Null {
		return -1
	}
	return int(value.Int())
}

func decodeLogStart(line string) event {
	version := engineVersion(gjson.Get(line, "Spark Version").Str)
	return func(r *replay) { r.engine.Application.Version = version }
}

func decodeApplicationStart(line string) event {
	e := gjson.Parse(line)
	start := millis(e.Get("Timestamp"))
	text := facts.ApplicationText{
		ID: own(e.Get("App ID")), Name: own(e.Get("App Name")), AttemptID: own(e.Get("App Attempt ID")), User: own(e.Get("User")),
	}
	return func(r *replay) { r.engine.Application.Start, r.engine.Application.ApplicationText = start, text }
}

func decodeApplicationEnd(line string) event {
	end := millis(gjson.Get(line, "Timestamp"))
	return func(r *replay) { r.engine.Application.End = end }
}

func decodeEnvironment(line string) event {
	env := readEnvironment(gjson.Get(line, "Spark Properties"), gjson.Get(line, "Hadoop Properties"), gjson.Get(line, "Classpath Entries"))
	return func(r *replay) { r.env = env }
}

func decodeJobStart(line string) event {
	job := facts.SparkJob{
		JobID: number(gjson.Get(line, "Job ID")), Status: facts.SparkRunning,
		SubmissionTime: millis(gjson.Get(line, "Submission Time")),
	}
	ids, _, closed := strings.Cut(member(line, `"Stage IDs":`), "]")
	if job.JobID < 0 || !closed {
		return nil
	}
	job.StageIDs = numbers(gjson.Parse(ids + "]"))
	properties := member(line, `"Properties":`)
	job.ExecutionID = number(field(properties, `"spark.sql.execution.id":`))
	root := number(field(properties, `"spark.sql.execution.root.id":`))
	var stages []stageInfo
	if infos := member(line, `"Stage Infos":`); strings.HasPrefix(infos, "[{") {
		gjson.Parse(infos).ForEach(func(_, info gjson.Result) bool {
			stages = append(stages, stageOf(info.Raw))
			return strings.HasPrefix(infos[min(info.Index+len(info.Raw), len(infos)):], ",") // infos goes on past the array
		})
	}
	return func(r *replay) { r.startJob(job, root, stages) }
}

func decodeJobEnd(line string) event {
	id, end := number(gjson.Get(line, "Job ID")), millis(gjson.Get(line, "Completion Time"))
	result := gjson.Get(line, "Job Result")
	succeeded, reason := result.Get("Result").Str == "JobSucceeded", own(result.Get("Exception.Message"))
	return func(r *replay) { r.endJob(id, end, succeeded, reason) }
}

// stageInfo is a stage whose stack has yet to be read. The stack lies in the chunk's buffer.
type stageInfo struct {
	facts.SparkStage
	stack string
}

// stageOf reads a "Stage Info". Text may go on after it.
func stageOf(info string) stageInfo {
	stage := facts.SparkStage{Status: facts.SparkPending, Stage: report.Stage{
		StageID: number(field(info, `"Stage ID":`)), AttemptID: int(field(info, `"Stage Attempt ID":`).Int()),
		NumTasks: field(info, `"Number of Tasks":`).Int(),
	}}
	stage.Name = stageName(field(info, `"Stage Name":`).Str)
	stack, _, _ := strings.Cut(strings.TrimPrefix(member(info, `"Details":`), `"`), `"`)
	return stageInfo{stage, stack}
}

func decodeStageSubmitted(line string) event {
	stage := stageOf(line)
	if stage.StageID < 0 {
		return nil
	}
	stage.SubmissionTime = millis(field(line, `"Submission Time":`))
	readLabel(&stage.SparkStage, field(line, `"spark.job.description":`).Str)
	return func(r *replay) { r.submitStage(stage) }
}

func decodeStageCompleted(line string) event {
	key := stageKey{number(field(line, `"Stage ID":`)), int(field(line, `"Stage Attempt ID":`).Int())}
	if key.id < 0 {
		return nil
	}
	start, end := millis(field(line, `"Submission Time":`)), millis(field(line, `"Completion Time":`))
	failure := field(line, `"Failure Reason":`)
	failed, reason := failure.Type == gjson.String, own(failure)
	return func(r *replay) { r.completeStage(key, start, end, failed, reason) }
}

func decodeExecutorAdded(line string) event {
	e := gjson.Parse(line)
	id, at := own(e.Get("Executor ID")), millis(e.Get("Timestamp"))
	host, cores := own(e.Get("Executor Info.Host")), e.Get("Executor Info.Total Cores").Int()
	return func(r *replay) {
		x := r.executor(id)
		x.AddTime, x.Host, x.TotalCores = at, host, cores
	}
}

func decodeExecutorRemoved(line string) event {
	e := gjson.Parse(line)
	id, at, reason := own(e.Get("Executor ID")), millis(e.Get("Timestamp")), own(e.Get("Removed Reason"))
	return func(r *replay) { removeExecutor(r.executor(id), at, reason) }
}

func decodeBlockManagerAdded(line string) event {
	e := gjson.Parse(line)
	id, host := own(e.Get("Block Manager ID.Executor ID")), own(e.Get("Block Manager ID.Host"))
	at, memory := millis(e.Get("Timestamp")), e.Get("Maximum Memory").Int()
	return func(r *replay) {
		x := r.executor(id)
		x.Host, x.MaxMemory = host, memory
		if x.AddTime.IsZero() {
			x.AddTime = at
		}
	}
}

func decodeExecutorMetrics(line string) event {
	id, heap := own(gjson.Get(line, "Executor ID")), field(line, `"JVMHeapMemory":`).Int()
	return func(r *replay) {
		x := r.executor(id)
		x.PeakHeapMemory = max(x.PeakHeapMemory, heap)
	}
}

func decodeExecutionStart(line string) event {
	x, relevant := readPlan(gjson.Get(line, "physicalPlanDescription").Str)
	if !relevant {
		return func(*replay) {}
	}
	x.ID, x.Status, x.Start = number(gjson.Get(line, "executionId")), facts.SparkRunning, millis(gjson.Get(line, "time"))
	return func(r *replay) { r.startExecution(&x) }
}

func decodeExecutionEnd(line string) event {
	id, end := number(gjson.Get(line, "executionId")), millis(gjson.Get(line, "time"))
	message := gjson.Get(line, "errorMessage")
	known, reason := message.Type == gjson.String, own(message)
	return func(r *replay) { r.endExecution(id, end, known, reason) }
}
