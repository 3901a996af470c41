// Package app tells checks what a Spark or Flink application did with the table: its settings, stages and failures.
package app

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// The gaps of the checks that read the engine.
var (
	EngineUnread = &check.Gap{Code: "engine-unread", Reason: "the engine's data could not be read"}
	enginePart   = &check.Gap{Code: "engine-partly-read", Reason: "only part of the application could be seen"}
	noWrite      = &check.Gap{Code: "no-write-to-table", Reason: "the application shows no write to this table"}
	noStages     = &check.Gap{Code: "no-stages", Reason: "needs Spark's stages", Flag: "--spark or --event-log"}
	noFlink      = &check.Gap{Code: "no-flink", Reason: "needs the Flink job", Flag: "--flink"}
)

// NeedEngine returns why the engine and the logs cannot show that nothing went wrong in this table's writes, or nil.
func NeedEngine(t check.Table) *check.Gap {
	switch e := t.Engine; {
	case t.Collection.Failed(facts.SourceEngine), t.Collection.Failed(facts.SourceLogs):
		return EngineUnread
	case e == nil:
		return check.NoEngine
	case e.Kind != "" && !WritesTable(t):
		return noWrite
	case slices.ContainsFunc(e.Gaps, func(g facts.EngineGap) bool { return g.Kind != facts.GapInProgress }):
		return enginePart
	}
	return nil
}

// NeedStages is NeedEngine for a check of Spark's stages. A Flink job has none, and passes.
func NeedStages(t check.Table) *check.Gap {
	if g := NeedEngine(t); g != check.NoEngine && (g != nil || t.Engine.Kind != "") {
		return g
	}
	return noStages
}

// FlinkJob returns the streaming job that writes the table, if there is one, and why that is not known for sure.
func FlinkJob(t check.Table) (*facts.FlinkJob, *check.Gap) {
	switch e := t.Engine; {
	case t.Collection.Failed(facts.SourceEngine) && (e == nil || e.Kind == ""):
		return nil, EngineUnread
	case e == nil || e.Kind == "" && !logsAreSparks(t), e.Flink == nil && t.Flink():
		return nil, noFlink
	case e.Flink == nil:
		return nil, nil
	case !WritesTable(t):
		return nil, noWrite
	case e.Flink.Bounded:
		return nil, nil
	case t.Collection.Failed(facts.SourceEngine):
		return e.Flink, EngineUnread
	}
	return t.Engine.Flink, nil
}

func logsAreSparks(t check.Table) bool {
	return WritesTable(t) && slices.ContainsFunc(t.Engine.HudiJars, func(j facts.HudiJar) bool {
		return strings.Contains(j.Artifact, "spark")
	})
}

// WritesTable reports whether the application writes this table. A Flink job that names no table is taken to.
func WritesTable(t check.Table) bool {
	e := t.Engine
	return e != nil && (e.Table.MatchedBy != "" || e.Flink != nil && e.Table.WritesHudi && !WritesOthers(t))
}

// WritesOthers reports whether the application writes another table.
func WritesOthers(t check.Table) bool {
	e := t.Engine
	return slices.ContainsFunc(e.Table.Owners, func(o facts.OwnerWork) bool { return o.Owner == facts.OwnerOtherTable }) ||
		slices.ContainsFunc(e.Executions, func(x facts.SQLExecution) bool { return x.Owner == facts.OwnerOtherTable }) ||
		e.Flink != nil && slices.ContainsFunc(e.Flink.Vertices, func(v facts.FlinkVertex) bool { return v.Owner == facts.OwnerOtherTable })
}

// Conf returns a setting of the writer, or else of the application that writes the table, which takes Hudi's options
// with "spark." in front too.
func Conf(t check.Table, key string) (string, bool) {
	if value, given := t.Writer.Get(key); given || !WritesTable(t) {
		return value, given
	}
	return facts.Writer{Config: t.Engine.Config}.Get(key, "spark."+key)
}

// ConfIs reports whether Conf gives a value, in any letter case.
func ConfIs(t check.Table, want, key string) bool {
	value, _ := Conf(t, key)
	return strings.EqualFold(value, want)
}

// Stages returns this table's stage attempts, in the given phases or in all.
func Stages(t check.Table, phases ...facts.WritePhase) (stages []*facts.SparkStage) {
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

// Wall is how long a stage ran. One that has not ended ran at least as long as its longest task.
func Wall(s *facts.SparkStage) time.Duration {
	if s.CompletionTime.IsZero() && s.TaskSummary != nil {
		return measure.Millis(s.TaskSummary.ExecutorRunTime.Max)
	}
	return s.Wall()
}

// Longest returns the stage that ran longest.
func Longest(stages []*facts.SparkStage) *facts.SparkStage {
	return slices.MaxFunc(stages, func(a, b *facts.SparkStage) int { return cmp.Compare(Wall(a), Wall(b)) })
}

// StageEvidence names a stage and says how large it was.
func StageEvidence(s *facts.SparkStage) check.Evidence {
	return check.Evidence{"stage": s.StageID, "phase": s.Phase, "tasks": s.NumTasks, "stage_seconds": Wall(s)}
}

// Failures returns this table's failures, of the given kinds or of all, earliest first. One that names no table counts
// unless the application writes others.
func Failures(t check.Table, kinds ...facts.FailureKind) (failures []*facts.Failure) {
	if t.Engine == nil {
		return nil
	}
	alone := !WritesOthers(t)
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

// Fatal reports whether a failure ended more than a task, and was not merely warned of.
func Fatal(f *facts.Failure) bool {
	if f.Origin == facts.OriginLog {
		return f.Level != "WARN" && f.Level != "INFO"
	}
	return f.Origin != facts.OriginTask && f.Origin != facts.OriginStage
}

// LastSuccessBefore returns when the last write before a failure completed: its trouble cannot have begun earlier.
func LastSuccessBefore(t check.Table, when time.Time) (ended time.Time) {
	for _, a := range t.Timeline.Completed(facts.KindWrite) {
		if a.Last().Before(when) && a.Last().After(ended) {
			ended = a.Last()
		}
	}
	return ended
}

// FailureEvidence shows the innermost exception in brief. All of it is among the engine's failures.
func FailureEvidence(f *facts.Failure) check.Evidence {
	root := f.Root()
	e := check.Evidence{"kind": f.Kind}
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
		e["frames"] = measure.Each(root.Frames[:min(len(root.Frames), 3)], safe.ShortFrame)
	}
	return e
}

// Thrown names the innermost exception in a sentence.
func Thrown(f *facts.Failure) safe.Text {
	if class := f.Root().Class; class != "" {
		return safe.ShortClass(class)
	}
	if f.Kind == facts.FailureOther {
		return "no exception on record"
	}
	return "the reason \"" + safe.Of(f.Kind) + "\""
}

// InPhase names a phase at the end of a clause, if it is known.
func InPhase(phase facts.WritePhase) safe.Text {
	if phase == "" || phase == facts.PhaseUnattributed {
		return ""
	}
	return " in the " + safe.Of(phase) + " phase"
}

// SetConfidence is certain of a failure only if it is known to be this table's.
func SetConfidence(f *facts.Failure, into *check.Finding) {
	if f.Owner != facts.OwnerThisTable {
		into.Confidence = check.Likely
	}
}
