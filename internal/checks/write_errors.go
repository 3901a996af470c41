package checks

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var ignoredWriteErrors = Check{
	ID:    "ignored-write-errors",
	Title: "A commit went ahead although rows failed",
	Needs: NeedsBoth,
	Signal: `A completed commit of the active timeline counts write errors, which is critical; or an option that ignores errors is on,
		as it is by default in a stream up to Hudi 0.12.0.`,
	Quiet:  `Errors of an attempt that was rolled back; a writer that sends failed rows to an error table.`,
	Remedy: `Make errors fail the write, and replay the affected range.`,
	run:    findIgnoredWriteErrors,
}

func findIgnoredWriteErrors(t table) result {
	failed := where(t.Timeline.Active, func(a *facts.Action) bool { return a.Write != nil && a.Write.Errors > 0 })
	var f finding
	switch {
	case t.confIs("true", "hoodie.errortable.enable"):
		return result{}
	case len(failed) > 0:
		var rows int64
		for _, a := range failed {
			rows += a.Write.Errors
		}
		f.Severity, f.Subject = critical, safe.Instant(failed[0].Time)
		f.Summary = safe.Sprintf("%s left out %s that failed, starting with %s.", safe.Plural(len(failed), "completed commit"), safe.Plural(rows, "row"), f.Subject)
		f.Evidence = evidence{"failed_rows": rows, "commits": each(examples(failed), func(a *facts.Action) evidence {
			return evidence{"instant": safe.Instant(a.Time), "errors": a.Write.Errors, "partitions": safe.Join(safe.Each(a.Write.ErrorPartitions, safe.Partition), ", ")}
		})}
		f.Consequence = "Those rows are not in the table, and the source has moved on."
	case t.confIs("true", remedy.IgnoreFailedBatch), t.confIs("true", "write.ignore.failed"):
		f.Summary, f.Evidence = "The writer is set to ignore failed writes.", evidence{"failed_rows": 0}
		f.Consequence = "When a batch fails, the stream goes on and its rows are lost."
	case t.ignoresByDefault():
		f.Summary = safe.Sprintf("The stream runs Hudi %s, which ignores failed writes unless it is told not to.", safe.Version(t.Writer.HudiVersion))
		f.Confidence, f.Evidence = possible, evidence{"failed_rows": 0}
		f.Consequence = "When a batch fails, the stream goes on and its rows are lost."
	default:
		return notChecked(t.needContent(facts.KindWrite, facts.KindCompaction, facts.KindClustering))
	}
	f.Remedy = steps{t.cure().FailOnErrors()}
	return found(f)
}

func (t table) ignoresByDefault() bool {
	_, forSpark := t.conf(remedy.IgnoreFailedBatch)
	_, forFlink := t.conf("write.ignore.failed")
	_, source := t.Release()
	old := source == facts.Given && (!t.atLeast(0, 12) || strings.HasPrefix(t.Writer.HudiVersion, "0.12.0"))
	// A streaming query puts its own call site on every stage.
	streams := t.Flink() || slices.ContainsFunc(t.stages(facts.PhaseWrite), func(s *facts.SparkStage) bool { return s.Site.Hidden })
	return old && streams && !forSpark && !forFlink
}
