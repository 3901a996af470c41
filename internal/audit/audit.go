// Package audit reports on many tables: it finds them, has package reporter check each, works out what changed since the
// last run, records the run in the history, and notifies a webhook.
//
// A run is Auditor.Run, and then Result.Deliver once the ranking has been shown. Only then is the next run compared with
// it. After a failed run, a change may be reported twice, but is never lost.
package audit

import (
	"context"
	"slices"
	"sync"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/reporter/report"
)

// Auditor runs jobs, several at once if need be. Jobs with the same storage settings share one cap on requests in flight.
// Every field may be left empty.
type Auditor struct {
	History *history.Store
	// Baseline, if set, is what a run is compared with, instead of the history.
	Baseline *ranking.Baseline
	// Parallel is how many tables a job reads at once.
	Parallel int
	// Cluster has other machines read the tables.
	Cluster *Cluster
	// Progress and Log are called from the goroutine that called Run. Log gets warnings, and the paths of saved reports.
	Progress func(Progress)
	Log      func(line string)

	openers sync.Map // by storage.Options.Key
}

// Progress is how far a job has come.
type Progress struct {
	Searching    bool
	Tables, Done int
}

// Result is one run of a job.
type Result struct {
	Job, JobID string
	Tables     []ranking.Table // worst first
	Gone       []string        // as in ranking.Ranking
	// Interrupted says that tables are missing because the context ended.
	Interrupted bool
	// Err is a failure of the run itself: it was not recorded in full, or a report was not saved.
	Err error

	plan        *Plan
	run         *history.Run // nil unless it has been recorded as successful
	recovered   []string     // folders that the last run could not read, and this one could
	notCompared bool         // the history could not be read, so what looks new may not be
}

func (a *Auditor) opener(options storage.Options) *drivers.Opener {
	opener, _ := a.openers.LoadOrStore(options.Key(), drivers.New(options))
	return opener.(*drivers.Opener)
}

func (a *Auditor) progress(p Progress) {
	if a.Progress != nil {
		a.Progress(p)
	}
}

// Run runs a job. A history that fails does not stop it, and when ctx ends it returns the tables that are done.
func (a *Auditor) Run(ctx context.Context, p *Plan) *Result {
	rec := a.begin(context.WithoutCancel(ctx), p)
	known := rec.known(context.WithoutCancel(ctx))
	shared := &pipeline.Audit{Opener: a.opener(p.settings.Storage), Settings: p.given, Writer: p.job.Writer, Props: p.job.Props}
	if a.History != nil {
		shared.Earlier = a.History.ReportBefore
	}
	f := finder{opener: shared.Opener, exclude: p.exclude, parallel: p.settings.Concurrency, timeout: p.searchTimeout()}
	f.onFound = func(tables int) { a.progress(Progress{Searching: true, Tables: tables}) }
	targets := p.targets(ctx, &f)
	a.progress(Progress{Tables: len(targets)})

	outcomes := make(chan outcome, maxPending) // so that the reading goes on while the history writes
	go func() {
		defer close(outcomes)
		e := examiner{Audit: shared, save: p.settings.Save, pack: rec.run != nil}
		if a.Cluster == nil {
			e.all(ctx, p.settings, targets, a.Parallel, outcomes)
		} else {
			a.Cluster.all(ctx, e, targets, a.Parallel, outcomes)
		}
	}()
	rec.takeAll(context.WithoutCancel(ctx), targets, outcomes)
	rec.Interrupted = ctx.Err() != nil && (len(rec.Tables) < len(targets) || len(targets) == 0)
	if ctx.Err() == nil {
		rec.Gone, rec.recovered = p.absent(known, rec.Tables)
	}
	return rec.finish(context.WithoutCancel(ctx))
}

// Deliver posts the changes to the job's webhook, and then commits the run. If the post fails, the next run finds the same
// changes.
func (r *Result) Deliver(ctx context.Context) error {
	if r.Interrupted || r.notCompared {
		return nil
	}
	if url := r.plan.job.Webhook; url != "" && (len(r.Gone) > 0 || slices.ContainsFunc(r.Tables, ranking.Table.Changed)) {
		if err := (webhook{url: url, pause: time.Second}).post(ctx, r); err != nil {
			return err
		}
	}
	if r.run == nil {
		return nil
	}
	r.run.Forget = slices.Concat(r.Gone, r.recovered)
	return r.run.Commit(context.WithoutCancel(ctx))
}

// Failures counts what the job's fail.on setting fails on: the findings at or above its level, and the tables that
// could not be read in full. Muted findings do not count, nor with onlyNew those that are the same as at the last run.
func (r *Result) Failures(onlyNew bool) (findings, incomplete int) {
	if !r.plan.Fails() {
		return 0, 0
	}
	least := ranking.Level(report.Severity(r.plan.settings.FailOn))
	for _, t := range r.Tables {
		findings += ranking.Count(t.Findings, func(f ranking.Finding) bool {
			return f.Actionable() && ranking.Level(f.Severity) >= least && (!onlyNew || f.NewOrWorse())
		})
		if !t.Complete {
			incomplete++
		}
	}
	return findings, incomplete
}
