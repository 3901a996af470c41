package checks

import (
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var writeAmplification = Check{
	ID:     "write-amplification",
	Title:  "Small changes rewrite large amounts of data",
	Needs:  NeedsTable,
	Signal: `Over the last 10 upserts of a copy-on-write table, the median commit writes many rows for each that it changes, and many bytes.`,
	Quiet:  `Table services and overwrites; merge-on-read tables; rare commits that take a small part of the time between them.`,
	Remedy: `Copy the rows to a merge-on-read table, commit less often, or make files smaller.`,
	Thresholds: []Threshold{
		count("factor", "100", "The median commit must write more than this many rows for each changed one."),
		size("size", "1GB", "And more bytes than this."),
		share("busy_share", "10%", "And take at least this share of the time between commits."),
	},
	run: findWriteAmplification,
}

func (t table) recentUpserts() []*facts.Action {
	return newest(where(t.writes(), func(a *facts.Action) bool { return a.Does("UPSERT") && a.Write.Changed() > 0 }), 10)
}

func findWriteAmplification(t table) result {
	upserts := t.recentUpserts()
	if t.Config.Type() != hudi.CopyOnWrite {
		return result{}
	}
	usual := func(of func(*facts.Write) int64) int64 {
		return median(each(upserts, func(a *facts.Action) int64 { return of(a.Write) }))
	}
	factor := usual(func(w *facts.Write) int64 { return w.Rows / w.Changed() })
	bytes := usual(func(w *facts.Write) int64 { return w.Bytes })
	took, gap := usualDuration(upserts), median(gaps(upserts))
	rare := took > 0 && ratio(took, gap) < t.float("busy_share")
	if len(upserts) < 3 || factor <= t.int64("factor") || bytes <= t.int64("size") || rare {
		return notChecked(t.needContent(facts.KindWrite))
	}
	if len(durations(upserts)) == 0 || took == 0 && t.Clock.Copy { // so the commits may be rare
		return notChecked(t.whyUntimed())
	}
	changed, packed := usual((*facts.Write).Changed), usual(func(w *facts.Write) int64 { return w.PackedBytes })
	var f finding
	f.Summary = safe.Sprintf("The median upsert rewrites %s to change %s: %s rows written for each.", safe.Bytes(bytes), safe.Plural(changed, "row"), safe.Count(factor))
	f.Evidence = evidence{
		"rows_written_per_change": factor, "median_changed_rows": changed, "median_bytes": bytes,
		"median_file_groups": usual(func(w *facts.Write) int64 { return w.Files }), "driven_by": safe.Text("updates"),
	}
	f.Consequence = "Nearly all of each write's time, and of the storage that old versions take, goes to copying rows that did not change."
	f.Remedy = append(steps{remedy.Advice("Commit less often, or lower `hoodie.parquet.max.file.size`. If neither will do, take the next steps.")},
		t.cure().CopyTable(remedy.NewTable{
			Why: "Copy the rows to a merge-on-read table, which appends changes to logs. Every reader has to support that.", MergeOnRead: true,
		})...)
	if 2*packed > bytes {
		f.Evidence["driven_by"] = safe.Text("packing inserts into small files")
		f.Remedy = steps{t.cure().StopPacking()}
	}
	return found(f)
}
