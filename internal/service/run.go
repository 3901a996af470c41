package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/service/catalog"
)

// runResult is how a run ended.
type runResult struct {
	job      string
	batch    history.Batch
	recorded bool
}

func (s *scheduler) start(ctx context.Context, j *job, triggers []history.Trigger) {
	fired := slices.ContainsFunc(triggers, func(t history.Trigger) bool { return t.Kind != history.ByHand })
	batch := history.Batch{Triggers: triggers, Final: j.once && fired}
	s.running[j.Name], s.started[j.Name] = true, time.Now()
	s.tracker.begin(j.Name, len(triggers))
	go func() { s.ended <- runResult{j.Name, batch, s.audit(ctx, j, batch)} }()
}

// audit runs a job, and reports whether its triggers have left the queue.
func (s *scheduler) audit(ctx context.Context, j *job, batch history.Batch) (recorded bool) {
	log, started := s.log.With("job", j.Name), time.Now()
	log.Info("run started", "triggers", batch.Properties()[history.PropertyKinds])
	serviceRun := audit.ServiceRun{Batch: batch}
	serviceRun.Publish = func(ctx context.Context, r *audit.Result) error {
		run := catalog.Run{
			Job: r.Job, JobID: r.JobID, Tables: r.Tables, Whole: serviceRun.AllTables() && !r.Interrupted, StandIns: r.Anonymized(),
		}
		for _, t := range batch.Triggers {
			run.Wanted = append(run.Wanted, t.Table)
		}
		return s.options.Catalog.Apply(ctx, s.store, run)
	}
	result := s.auditor.Run(ctx, j.plan.With(serviceRun))
	err := result.Err
	if result.Recorded() { // otherwise a leader that lost its lease, or each retry, would notify the webhook
		err = errors.Join(err, result.Deliver(ctx))
	} else {
		err = cmp.Or(err, errors.New("it was stopped, and will run again"))
	}

	last := LastRun{Start: started, Seconds: time.Since(started).Round(time.Millisecond).Seconds()}
	unreadable, changed := 0, 0
	for _, t := range result.Tables {
		if t.Status == ranking.StatusError {
			unreadable++
		}
		if t.NewlyUnreadable() {
			log.Warn("table cannot be read", "table", t.Path, "error", t.Error)
		}
		if t.Changed() {
			changed++
		}
	}
	for _, path := range result.Gone {
		log.Warn("table is gone", "table", path)
	}
	log = log.With("job_id", result.JobID, "seconds", last.Seconds, "tables", len(result.Tables), "unreadable", unreadable, "changed", changed)
	if err != nil {
		last.Error = err.Error()
	}
	switch {
	case err == nil:
		log.Info("run finished")
	case result.Interrupted:
		log.Warn("run cancelled")
	default:
		log.Error("run failed", "error", err)
	}
	s.tracker.finish(j.Name, last)
	return result.Recorded()
}

func (s *scheduler) end(e runResult) {
	delete(s.running, e.job)
	if s.options.Folder.current.Load().jobs[e.job] == nil {
		s.catalogJobs = nil // the run has put its tables back into the catalog
	}
	if !e.recorded {
		pause := min(max(2*s.retries[e.job].pause, firstRetry), lastRetry)
		s.retries[e.job] = retry{time.Now().Add(pause), pause}
		s.debouncer.undo(e.batch.Triggers)
		return
	}
	delete(s.retries, e.job)
	s.debouncer.handled(e.batch.Triggers)
	if f := s.firings[e.job]; e.batch.Final {
		f.Done = true
		s.firings[e.job] = f
	}
}
