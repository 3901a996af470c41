package rows

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "lost-commit",
	Title: "A write committed, and another writer rolled it back",
	Needs: check.NeedsTable,
	Signal: `A write is completed on the timeline although a completed rollback undid it. Info once a later write has had just the
		same rows, or when it is past.`,
	Quiet:      `Writes that failed and were rolled back; a table service that ran again after its rollback; a write with no rows.`,
	Remedy:     `Give every writer one lock provider, optimistic concurrency and the LAZY policy. Then run the lost write again.`,
	Causes:     []string{"multi-writer-without-lock"},
	Thresholds: []check.Threshold{recentLimit},
	Searches:   check.Inputs{check.Content(facts.KindWrite, facts.KindRollback)},
	Run:        findLostCommit,
})

func findLostCommit(t check.Table) check.Result {
	writes := t.Writes()
	lost := measure.Where(writes, func(a *facts.Action) bool { return a.UndoneBy != "" && a.Write.Changed() > 0 })
	if len(lost) == 0 {
		return check.Result{}
	}
	open := measure.Where(lost, func(a *facts.Action) bool { return isRecent(t, a) && repeatOf(a, writes) == nil })
	f := check.Finding{Severity: check.Critical}
	if len(open) == 0 {
		f.Severity, open = check.Info, measure.Newest(lost, 1)
	}
	a, w := open[0], open[0].Write
	f.Subject, f.Since, f.Instants = safe.Instant(a.Time), a.Started, measure.Instants(open)
	f.Evidence = check.Evidence{
		"instant": f.Subject, "rollback": safe.Instant(a.UndoneBy), "rows": w.Changed(), "inserts": w.Inserts, "updates": w.Updates,
		"deletes": w.Deletes, "recoverable": false, "lost_commits": safe.Each(measure.Examples(f.Instants), safe.Instant),
	}
	f.Summary = safe.Sprintf("Commit %s completed, but rollback %s undid it, which lost its %s.%s%s", f.Subject, safe.Instant(a.UndoneBy),
		safe.Plural(w.Changed(), "row"), whoUndid(t, a, f.Evidence),
		check.InAll(len(open), "commits"))
	f.Consequence = "Its job saw no error, so it will not write them again. The rollback removed what it wrote: only the source has them."
	again := remedy.Advice("Run the lost write again from its source. A stream has moved on, so replay that batch by itself.")
	f.Remedy = slices.Concat(t.Cure().CountRowsOf("Count the rows that the table has from that commit.", a), stopLosses(t), check.Steps{again})
	if repeat := repeatOf(a, writes); repeat != nil {
		f.Consequence = "Commit " + safe.Instant(repeat.Time) + " has since written as many rows, and seems to have made it good."
		f.Remedy = f.Remedy[:len(f.Remedy)-1]
	}
	return check.Found(f)
}

// repeatOf returns the later write that seems to be a lost one run again, or nil. Where writes are all alike, none does.
func repeatOf(lost *facts.Action, writes []*facts.Action) *facts.Action {
	alike := measure.Where(writes, func(a *facts.Action) bool {
		return a.UndoneBy == "" && a.Write.Changed() == lost.Write.Changed() && a.Write.Partitions == lost.Write.Partitions
	})
	if len(alike) == 0 || alike[0].Time < lost.Time {
		return nil
	}
	return alike[0]
}

// whoUndid names the write or the clean that began nearest to the rollback. Either starts by rolling back what it takes for dead.
func whoUndid(t check.Table, lost *facts.Action, e check.Evidence) safe.Text {
	var nearest *facts.Action
	at, distance := t.Clock.Time(lost.UndoneBy), 10*time.Minute
	for a := range t.Timeline.All() {
		if d := a.Started.Sub(at).Abs(); a != lost && (a.Kind == facts.KindWrite || a.Kind == facts.KindClean) && d < distance {
			nearest, distance = a, d
		}
	}
	if nearest == nil {
		return " Another writer took it for a failed write while it was still running."
	}
	e["undone_by_writer_of"] = safe.Instant(nearest.Time)
	if nearest.Kind == facts.KindClean {
		return " The job that ran clean " + safe.Instant(nearest.Time) + " took it for a failed write while it was still running."
	}
	return " The writer of " + safe.Instant(nearest.Time) + " took it for a failed write as it started."
}

func stopLosses(t check.Table) check.Steps {
	if mode, source := t.Setting(facts.ConcurrencyMode); source == facts.Given && facts.MultiWriter(mode) {
		return check.Steps{remedy.Advice("This job allows for other writers. Give every other writer and standalone service the same " +
			"`hoodie.write.concurrency.mode` and lock. If they have them, find what kept the lost write from renewing its heartbeat.")}
	}
	return t.Cure().ShareLock()
}
