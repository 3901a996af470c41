package checks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// The gaps of the checks that read the engine.
var (
	engineUnread = &gap{"the engine's data could not be read", ""}
	enginePart   = &gap{"only part of the application could be seen", ""}
	noWrite      = &gap{"the application shows no write to this table", ""}
	noStages     = &gap{"needs Spark's stages", "--spark or --event-log"}
	noFlink      = &gap{"needs the Flink job", "--flink"}
)

// needEngine returns why the engine and the logs cannot show that nothing went wrong in this table's writes, or nil.
func (t table) needEngine() *gap {
	switch e := t.Engine; {
	case t.Collection.Failed(facts.SourceEngine), t.Collection.Failed(facts.SourceLogs):
		return engineUnread
	case e == nil:
		return noEngine
	case e.Kind != "" && !t.engineWrites():
		return noWrite
	case slices.ContainsFunc(e.Gaps, func(g facts.EngineGap) bool { return g.Kind != facts.GapInProgress }):
		return enginePart
	}
	return nil
}

// needStages is needEngine for a check of Spark's stages. A Flink job has none, and passes.
func (t table) needStages() *gap {
	if g := t.needEngine(); g != noEngine && (g != nil || t.Engine.Kind != "") {
		return g
	}
	return noStages
}

// flinkJob returns the streaming job that writes the table, if there is one, and why that is not known for sure.
func (t table) flinkJob() (*facts.FlinkJob, *gap) {
	switch e := t.Engine; {
	case t.Collection.Failed(facts.SourceEngine) && (e == nil || e.Kind == ""):
		return nil, engineUnread
	case e == nil || e.Kind == "" && !t.logsAreSparks(), e.Flink == nil && t.Flink():
		return nil, noFlink
	case e.Flink == nil:
		return nil, nil
	case !t.engineWrites():
		return nil, noWrite
	case e.Flink.Bounded:
		return nil, nil
	case t.Collection.Failed(facts.SourceEngine):
		return e.Flink, engineUnread
	}
	return t.Engine.Flink, nil
}

func (t table) logsAreSparks() bool {
	return t.engineWrites() && slices.ContainsFunc(t.Engine.HudiJars, func(j facts.HudiJar) bool { return strings.Contains(j.Artifact, "spark") })
}

// engineWrites reports whether the application writes this table. A Flink job that names no table is taken to.
func (t table) engineWrites() bool {
	e := t.Engine
	return e != nil && (e.Table.MatchedBy != "" || e.Flink != nil && e.Table.WritesHudi && !t.sharesEngine())
}

// sharesEngine reports whether the application writes another table.
func (t table) sharesEngine() bool {
	e := t.Engine
	return slices.ContainsFunc(e.Table.Owners, func(o facts.OwnerWork) bool { return o.Owner == facts.OwnerOtherTable }) ||
		slices.ContainsFunc(e.Executions, func(x facts.SQLExecution) bool { return x.Owner == facts.OwnerOtherTable }) ||
		e.Flink != nil && slices.ContainsFunc(e.Flink.Vertices, func(v facts.FlinkVertex) bool { return v.Owner == facts.OwnerOtherTable })
}

// conf returns a setting of the writer, or else of the application that writes the table, which takes Hudi's options
// with "spark." in front too.
func (t table) conf(key string) (string, bool) {
	if value, given := t.Writer.Get(key); given || !t.engineWrites() {
		return value, given
	}
	return facts.Writer{Config: t.Engine.Config}.Get(key, "spark."+key)
}

func (t table) confIs(want, key string) bool {
	value, _ := t.conf(key)
	return strings.EqualFold(value, want)
}

// stages returns this table's stage attempts, in the given phases or in all.
func (t table) stages(phases ...facts.WritePhase) (stages []*facts.SparkStage) {
	if t.Engine == nil {
		return nil
	}
	for _, s := range t.Engine.Stages {
		if s.Owner == facts.OwnerThisTable && (len(phases) == 0 || slices.Contains(phases, s.Phase)) {
			stages = append(stages, s)
		}
	}
	return stages
}

// wall is how long a stage ran. One that has not ended ran at least as long as its longest task.
func wall(s *facts.SparkStage) time.Duration {
	if s.CompletionTime.IsZero() && s.Tasks != nil {
		return millis(s.Tasks.ExecutorRunTime.Max)
	}
	return s.Wall()
}

func longest(stages []*facts.SparkStage) *facts.SparkStage {
	return slices.MaxFunc(stages, func(a, b *facts.SparkStage) int { return cmp.Compare(wall(a), wall(b)) })
}

func millis(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

func stageEvidence(s *facts.SparkStage) evidence {
	return evidence{"stage": s.StageID, "phase": s.Phase, "tasks": s.NumTasks, "stage_seconds": seconds(wall(s))}
}

// failures returns this table's failures, of the given kinds or of all, earliest first. One that names no table counts
// unless the application writes others.
func (t table) failures(kinds ...facts.FailureKind) (failures []*facts.Failure) {
	if t.Engine == nil {
		return nil
	}
	alone := !t.sharesEngine()
	for i := range t.Engine.Failures {
		f := &t.Engine.Failures[i]
		ours := f.Owner == facts.OwnerThisTable || alone && (f.Owner == facts.OwnerUnknownTable || f.Owner == "")
		if ours && (len(kinds) == 0 || slices.Contains(kinds, f.Kind)) {
			failures = append(failures, f)
		}
	}
	slices.SortStableFunc(failures, func(a, b *facts.Failure) int { return a.Last.Compare(b.Last) })
	return failures
}

// fatal reports whether a failure ended more than a task, and was not merely warned of.
func fatal(f *facts.Failure) bool {
	if f.Origin == facts.OriginLog {
		return f.Level != "WARN" && f.Level != "INFO"
	}
	return f.Origin != facts.OriginTask && f.Origin != facts.OriginStage
}

// lastSuccessBefore returns when the last write before a failure completed: its trouble cannot have begun earlier.
func (t table) lastSuccessBefore(when time.Time) (ended time.Time) {
	for _, a := range t.Timeline.Completed(facts.KindWrite) {
		if a.Last().Before(when) && a.Last().After(ended) {
			ended = a.Last()
		}
	}
	return ended
}

// failureEvidence shows the innermost exception in brief. All of it is among the engine's failures.
func failureEvidence(f *facts.Failure) evidence {
	root := f.Root()
	e := evidence{"kind": f.Kind}
	if root.Class != "" {
		e["exception"] = safe.Class(root.Class)
	}
	if f.Phase != "" {
		e["phase"] = f.Phase
	}
	if f.Instant != "" {
		e["instant"] = safe.Instant(f.Instant)
	}
	if message, _, _ := strings.Cut(root.Message, "\nwriterSchema:"); message != "" {
		e["message"] = safe.Message(message)
	}
	if len(root.Frames) > 0 {
		e["frames"] = each(root.Frames[:min(len(root.Frames), 3)], safe.ShortFrame)
	}
	return e
}

// thrown names the innermost exception in a sentence.
func thrown(f *facts.Failure) safe.Text {
	if class := f.Root().Class; class != "" {
		return safe.ShortClass(class)
	}
	if f.Kind == facts.FailureOther {
		return "no exception on record"
	}
	return "the reason \"" + safe.Of(f.Kind) + "\""
}

func inPhase(phase facts.WritePhase) safe.Text {
	if phase == "" || phase == facts.PhaseUnattributed {
		return ""
	}
	return " in the " + safe.Of(phase) + " phase"
}

// confidenceIn is certain of a failure only if it is known to be this table's.
func confidenceIn(f *facts.Failure, into *finding) {
	if f.Owner != facts.OwnerThisTable {
		into.Confidence = likely
	}
}
