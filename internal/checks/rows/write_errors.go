package rows

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "ignored-write-errors",
	Title: "A commit went ahead although rows failed",
	Needs: check.NeedsBoth,
	Signal: `A completed commit of the active timeline counts write errors, which is critical; or an option that ignores errors is on,
		as it is by default in a stream up to Hudi 0.12.0.`,
	Quiet:  `Errors of an attempt that was rolled back; a writer that sends failed rows to an error table.`,
	Remedy: `Make errors fail the write, and replay the affected range.`,
	Run:    findIgnoredWriteErrors,
})

func findIgnoredWriteErrors(t check.Table) check.Result {
	failed := measure.Where(t.Timeline.Active, func(a *facts.Action) bool { return a.Write != nil && a.Write.Errors > 0 })
	var f check.Finding
	switch {
	case app.ConfIs(t, "true", "hoodie.errortable.enable"):
		return check.Result{}
	case len(failed) > 0:
		var rows int64
		for _, a := range failed {
			rows += a.Write.Errors
		}
		f.Severity, f.Subject = check.Critical, safe.Instant(failed[0].Time)
		f.Summary = safe.Sprintf("%s left out %s that failed, starting with %s.", safe.Plural(len(failed), "completed commit"),
			safe.Plural(rows, "row"), f.Subject)
		f.Evidence = check.Evidence{"failed_rows": rows, "commits": measure.Each(measure.Examples(failed), func(a *facts.Action) check.Evidence {
			return check.Evidence{"instant": safe.Instant(a.Time), "errors": a.Write.Errors,
				"partitions": safe.Join(safe.Each(a.Write.ErrorPartitions, safe.Partition), ", ")}
		})}
		f.Consequence = "Those rows are not in the table, and the source has moved on."
	case app.ConfIs(t, "true", remedy.IgnoreFailedBatch), app.ConfIs(t, "true", "write.ignore.failed"):
		f.Summary, f.Evidence = "The writer is set to ignore failed writes.", check.Evidence{"failed_rows": 0}
		f.Consequence = "When a batch fails, the stream goes on and its rows are lost."
	case ignoresByDefault(t):
		f.Summary = safe.Sprintf("The stream runs Hudi %s, which ignores failed writes unless it is told not to.",
			safe.Version(t.Writer.HudiVersion))
		f.Confidence, f.Evidence = check.Possible, check.Evidence{"failed_rows": 0}
		f.Consequence = "When a batch fails, the stream goes on and its rows are lost."
	default:
		return check.NotChecked(t.NeedContent(facts.KindWrite, facts.KindCompaction, facts.KindClustering))
	}
	f.Remedy = check.Steps{t.Cure().FailOnErrors()}
	return check.Found(f)
}

func ignoresByDefault(t check.Table) bool {
	_, forSpark := app.Conf(t, remedy.IgnoreFailedBatch)
	_, forFlink := app.Conf(t, "write.ignore.failed")
	_, source := t.Release()
	old := source == facts.Given && (!t.AtLeast(0, 12) || strings.HasPrefix(t.Writer.HudiVersion, "0.12.0"))
	// A streaming query puts its own call site on every stage.
	streams := t.Flink() || slices.ContainsFunc(app.Stages(t, facts.PhaseWrite), func(s *facts.SparkStage) bool { return s.Site.Hidden })
	return old && streams && !forSpark && !forFlink
}
