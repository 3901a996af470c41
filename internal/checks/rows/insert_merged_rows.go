package rows

import (
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "insert-merged-rows",
	Title: "An insert merged rows by key, and stored fewer than it was given",
	Needs: check.NeedsTable,
	Signal: `In a table that takes no upserts, an insert updated rows of a small file that it filled, or one of the newest three
		stored fewer rows than it was given. Info once the writer is known to allow duplicates.`,
	Quiet: `Tables that take upserts, in which a key is meant to be there once; a writer that asks to drop duplicates;
		Flink; what is past.`,
	Remedy:     `Set hoodie.merge.allow.duplicate.on.inserts=true, and insert the merged rows again.`,
	Thresholds: []check.Threshold{recentLimit},
	Searches:   check.Inputs{check.Content(facts.KindWrite)},
	Run:        findInsertMergedRows,
})

// mergedAway returns how many of an insert's rows did not add to the table. A log's stats do not tell.
func mergedAway(a *facts.Action) int64 {
	w := a.Write
	if !a.Does("INSERT") || w.Logs > 0 || w.Deletes > 0 || a.UndoneBy != "" {
		return 0
	}
	return max(w.Updates, w.Offered-w.Inserts-w.Errors)
}

func findInsertMergedRows(t check.Table) check.Result {
	wantsOne := t.Writer.Is("true", "hoodie.combine.before.insert") || t.Writer.Is("true", "hoodie.datasource.write.insert.drop.duplicates")
	if wantsOne || t.WritesUpserts() || t.Flink() {
		return check.Result{}
	}
	inserts := measure.Where(t.Writes(), func(a *facts.Action) bool { return mergedAway(a) > 0 && isRecent(t, a) })
	if len(inserts) == 0 {
		return check.Result{}
	}
	var total int64
	for _, a := range inserts {
		total += mergedAway(a)
	}
	a := measure.Last(inserts)
	f := check.Finding{Subject: safe.Instant(inserts[0].Time), Since: inserts[0].Started, Instants: measure.Instants(inserts)}
	f.Summary = safe.Sprintf("Insert %s lost %s: as it filled a small file, it kept one row for each key.", safe.Instant(a.Time),
		safe.Plural(mergedAway(a), "row"))
	if len(inserts) > 1 {
		f.Summary += safe.Sprintf(" Since %s, %d inserts have lost %s so.", f.Subject, len(inserts), safe.Plural(total, "row"))
	}
	f.Summary += " Hudi does that unless `" + remedy.AllowDuplicates + "` is true, which is its default only from 0.14."
	f.Evidence = check.Evidence{
		"first_instant": f.Subject, "instant": safe.Instant(a.Time), "rows_lost": total, "inserts": len(inserts),
		"stored_rows_replaced": a.Write.Updates,
	}
	f.Consequence = "Whether a repeated key is kept depends on the file that it happens to go to. Only the source has the rows that were " +
		"never stored."
	f.Remedy = check.Steps{t.Cure().KeepRepeatedKeys()}
	if t.Writer.Is("true", remedy.AllowDuplicates) {
		f.Severity, f.Remedy = check.Info, nil
		f.Summary += " The job now sets it."
	}
	if previous := commitBefore(t, a); a.Write.Updates > 0 {
		back := recoveryAsOf(t, previous)
		back.addTo(f.Evidence)
		f.Consequence += safe.Sprintf(" That insert replaced %s. %s", safe.Plural(a.Write.Updates, "stored row"), back.text)
		if back.possible {
			f.Remedy = slices.Concat(f.Remedy, t.Cure().ShowReplacedRows(previous, a))
		}
	}
	f.Remedy = append(f.Remedy, remedy.Advice("Then insert the missing rows again, and only those."))
	return check.Found(f)
}
