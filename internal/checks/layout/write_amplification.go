package layout

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:     "write-amplification",
	Title:  "Small changes rewrite large amounts of data",
	Needs:  check.NeedsTable,
	Signal: `Over the last 10 upserts of a copy-on-write table, the median commit writes many rows for each that it changes, and many bytes.`,
	Quiet:  `Table services and overwrites; merge-on-read tables; rare commits that take a small part of the time between them.`,
	Remedy: `Copy the rows to a merge-on-read table, commit less often, or make files smaller.`,
	Thresholds: []check.Threshold{
		check.CountLimit("factor", "100", "The median commit must write more than this many rows for each changed one."),
		check.SizeLimit("size", "1GB", "And more bytes than this."),
		check.ShareLimit("busy_share", "10%", "And take at least this share of the time between commits."),
	},
	Run: findWriteAmplification,
})

func recentUpserts(t check.Table) []*facts.Action {
	return measure.Newest(measure.Where(t.Writes(), func(a *facts.Action) bool { return a.Does("UPSERT") && a.Write.Changed() > 0 }), 10)
}

func findWriteAmplification(t check.Table) check.Result {
	upserts := recentUpserts(t)
	if t.Config.Type() != hudi.CopyOnWrite {
		return check.Result{}
	}
	usual := func(of func(*facts.Write) int64) int64 {
		return measure.Median(measure.Each(upserts, func(a *facts.Action) int64 { return of(a.Write) }))
	}
	factor := usual(func(w *facts.Write) int64 { return w.Rows / w.Changed() })
	bytes := usual(func(w *facts.Write) int64 { return w.Bytes })
	took, gap := measure.UsualDuration(upserts), measure.Median(measure.Gaps(upserts))
	rare := took > 0 && measure.Ratio(took, gap) < t.Float("busy_share")
	if len(upserts) < 3 || factor <= t.Int64("factor") || bytes <= t.Int64("size") || rare {
		return check.NotChecked(t.NeedContent(facts.KindWrite))
	}
	if len(measure.Durations(upserts)) == 0 || took == 0 && t.Clock.Copy { // so the commits may be rare
		return check.NotChecked(t.WhyUntimed())
	}
	changed, packed := usual((*facts.Write).Changed), usual(func(w *facts.Write) int64 { return w.PackedBytes })
	var f check.Finding
	f.Summary = safe.Sprintf("The median upsert rewrites %s to change %s: %s rows written for each.", safe.Bytes(bytes),
		safe.Plural(changed, "row"), safe.Count(factor))
	f.Evidence = check.Evidence{
		"rows_written_per_change": factor, "median_changed_rows": changed, "median_bytes": check.Bytes(bytes),
		"median_file_groups": usual(func(w *facts.Write) int64 { return w.Files }), "driven_by": safe.Text("updates"),
	}
	f.Consequence = "Nearly all of each write's time, and of the storage that old versions take, goes to copying rows that did not change."
	f.Remedy = append(check.Steps{
		remedy.Advice("Commit less often, or lower `hoodie.parquet.max.file.size`. If neither will do, take the next steps."),
	},
		t.Cure().CopyTable(remedy.NewTable{
			Why: "Copy the rows to a merge-on-read table, which appends changes to logs. Every reader has to support that.", MergeOnRead: true,
		})...)
	if 2*packed > bytes {
		f.Evidence["driven_by"] = safe.Text("packing inserts into small files")
		f.Remedy = check.Steps{t.Cure().StopPacking()}
	}
	return check.Found(f)
}
