package services

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:         "stale-lock",
	Title:      "A dead writer left the table locked",
	Needs:      check.NeedsTable,
	Signal:     `The file system lock provider's file is old, and no instant has completed since.`,
	Quiet:      `A fresh lock; the storage-based lock's file, which stays when it is released.`,
	Remedy:     `Stop the writers, and move the file out.`,
	Thresholds: []check.Threshold{check.TimeLimit("age", "30m", "A lock older than this is stale.")},
	Requires:   check.Inputs{check.Traces},
	Run:        findStaleLock,
})

func findStaleLock(t check.Table) check.Result {
	switch {
	case t.Traces.Lock == nil:
		return check.Result{}
	case t.Clock.Copy:
		return check.NotChecked(check.NoFileTimes)
	}
	lock := t.Traces.Lock
	age := t.Clock.FileAge(lock.Touched)
	// Both times are by the storage's clock. They can be whole seconds, and the lock is held while an instant completes.
	passed := slices.ContainsFunc(t.Timeline.Active, func(a *facts.Action) bool {
		return !a.Pending() && a.Files[hudi.Completed].ModTime.Sub(lock.Touched) > time.Minute
	})
	if passed {
		return check.Result{}
	} else if age <= t.Duration("age") {
		return check.NotChecked(t.NeedAges())
	}
	f := check.Finding{Since: lock.Touched}
	f.Subject = safe.Path(lock.Path)
	f.Summary = safe.Sprintf("The lock file %s is %s old, and nothing has completed since.", f.Subject, safe.Duration(age))
	f.Evidence = check.Evidence{"path": f.Subject, "age_seconds": age}
	f.Consequence = "Every writer waits for the lock and then fails."
	// The file is empty, so only the timeline says whose it is.
	if holder := measure.Last(measure.Where(t.Timeline.Pending(), func(a *facts.Action) bool {
		touched := a.Files[a.State].ModTime
		return a.State == hudi.Inflight && !touched.IsZero() && !touched.After(lock.Touched)
	})); holder != nil {
		f.Summary += " The writer of " + safe.Instant(holder.Time) + ", which is still pending, most likely left it."
		f.Evidence["instant"], f.Instants = safe.Instant(holder.Time), []string{holder.Time}
	}
	f.Remedy = t.Cure().MoveOut("Move the lock's file out.",
		"If its writer is still alive, a second one can then take the lock and corrupt the table.", lock.Path)
	return check.Found(f)
}
