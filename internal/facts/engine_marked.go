package facts

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/mark"
)

// Marked returns a copy of an attributed engine whose outside text is marked for masking. Config and WriterOptions are
// left as they are, since masking has rules for them by key.
func (e *Engine) Marked() *Engine {
	out := *e
	a := e.Application.ApplicationText
	out.Application.ApplicationText = ApplicationText{ID: MarkID(a.ID), Name: mark.Title(a.Name), AttemptID: MarkID(a.AttemptID), User: mark.Name(a.User)}
	out.Executions = changed(e.Executions, func(x *SQLExecution) {
		x.ExecutionText = ExecutionText{Table: markIf(x.Table, mark.Name), Path: markIf(x.Path, mark.Location)}
	})
	out.Stages = changed(e.Stages, func(shared **SparkStage) {
		s := new(**shared)
		*shared = s
		s.StageText = StageText{Name: s.markedName(), LabelTable: markIf(s.LabelTable, mark.Name), LabelPath: markIf(s.LabelPath, mark.Location)}
	})
	out.Executors = changed(e.Executors, func(x *SparkExecutor) {
		x.ExecutorText = ExecutorText{ID: MarkID(x.ID), Host: markIf(x.Host, mark.Name), RemoveReason: markIf(x.RemoveReason, mark.Message)}
	})
	out.Failures = changed(e.Failures, func(f *Failure) {
		f.Chain = changed(f.Chain, func(x *Exception) { x.mark() })
	})
	if e.Flink == nil {
		return &out
	}
	out.Flink = new(*e.Flink)
	out.Flink.Vertices = changed(e.Flink.Vertices, func(v *FlinkVertex) {
		v.VertexText = VertexText{Name: v.MarkedName(), Tables: mark.Each(v.Tables, markQualified)}
	})
	if c := e.Flink.Checkpoints; c != nil {
		out.Flink.Checkpoints = new(*c)
		out.Flink.Checkpoints.History = changed(c.History, func(c *FlinkCheckpoint) { c.mark() })
	}
	return &out
}

func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}

func (t *ExceptionText) mark() { *t = ExceptionText{Message: markIf(t.Message, mark.Message)} }

func markIf(text string, as func(string) string) string {
	if text == "" {
		return ""
	}
	return as(text)
}

// madeUpID matches the ids that Spark, its cluster managers and Flink make up. A job can also choose its own.
var madeUpID = regexp.MustCompile(`^(|driver|\d{1,9}|local-\d{13}|app-\d{14}-\d{4,6}|application_\d{13}_\d{4,9}|spark-application-\d{13}|(spark-)?[0-9a-f]{32})$`)

// MarkID marks the id of an application, an attempt or an executor, unless the engine made it up.
func MarkID(id string) string {
	if madeUpID.MatchString(id) {
		return id
	}
	return mark.Name(id)
}

func markQualified(table string) string {
	return strings.Join(mark.Each(strings.Split(table, "."), mark.Name), ".")
}

var (
	callSite  = regexp.MustCompile(`^([\w$]{1,60}) at (\S+)(:\d{1,6})$`)
	classFile = regexp.MustCompile(`^[A-Z]\w*\.(java|scala)$`)
	jdkFiles  = []string{"<unknown>", "NativeMethodAccessorImpl.java", "DirectMethodHandleAccessor.java", "FutureTask.java", "CompletableFuture.java", "ThreadPoolExecutor.java"}
)

// markedName keeps a call site in Hudi or the JDK. One in the job's own code names its file, and a job can set any text.
func (s *SparkStage) markedName() string {
	m := callSite.FindStringSubmatch(s.Name)
	switch {
	case m == nil:
		return markIf(s.Name, mark.Message)
	case s.Site.Hudi && classFile.MatchString(m[2]), slices.Contains(jdkFiles, m[2]):
		return s.Name
	}
	return m[1] + " at " + mark.Location(m[2]) + m[3]
}

var flinkOperators = []string{
	"Source", "Sink", "Map", "Flat Map", "Filter", "Process", "KeyedProcess", "Timestamps/Watermarks", "Calc", "Correlate", "Join",
	"LookupJoin", "Rank", "Deduplicate", "GroupAggregate", "ChangelogNormalize", "DropUpdateBefore", "ConstraintEnforcer",
	"NotNullEnforcer", "SinkMaterializer", "MiniBatchAssigner", "WatermarkAssigner", "Custom Source", "Writer", "Committer",
}

// MarkedName returns the vertex's name with all marked but the names that Flink and Hudi give their operators.
func (v *FlinkVertex) MarkedName() string {
	return markParts(v.Name, " -> ", func(branches string) string {
		return markParts(branches, ", ", func(operator string) string {
			return markParts(operator, ": ", func(word string) string {
				if slices.Contains(flinkOperators, word) || slices.Contains(v.Operators, word) {
					return word
				}
				return markQualified(word)
			})
		})
	})
}

func markParts(text, separator string, as func(string) string) string {
	return strings.Join(mark.Each(strings.Split(text, separator), as), separator)
}
