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

// ending is how a run went.
type ending struct {
	job      string
	answer   history.Answer
	recorded bool
}

func (s *scheduler) start(ctx context.Context, j *job, triggers []history.Trigger) {
	fired := slices.ContainsFunc(triggers, func(t history.Trigger) bool { return t.Kind != history.ByHand })
	answer := history.Answer{Triggers: triggers, Final: j.once && fired}
	s.running[j.Name], s.started[j.Name] = true, time.Now()
	s.board.begin(j.Name, len(triggers))
	go func() { s.ended <- ending{j.Name, answer, s.audit(ctx, j, answer)} }()
}

// audit runs a job, and reports whether its triggers have left the queue.
func (s *scheduler) audit(ctx context.Context, j *job, answer history.Answer) (recorded bool) {
	log, started := s.log.With("job", j.Name), time.Now()
	log.Info("run started", "triggers", answer.Properties()[history.PropertyKinds])
	occasion := audit.Occasion{Answer: answer}
	occasion.Publish = func(ctx context.Context, r *audit.Result) error {
		run := catalog.Run{Job: r.Job, JobID: r.JobID, Tables: r.Tables, Whole: occasion.Whole() && !r.Interrupted, StandIns: r.Anonymized()}
		for _, t := range answer.Triggers {
			run.Wanted = append(run.Wanted, t.Table)
		}
		return s.options.Catalog.Apply(ctx, s.store, run)
	}
	result := s.auditor.Run(ctx, j.plan.On(occasion))
	err := result.Err
	if result.Recorded() { // or else a deposed leader, or each new attempt, would tell the webhook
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
		if t.Lost() {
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
	if err == nil {
		log.Info("run finished")
	} else if last.Error = err.Error(); result.Interrupted {
		log.Warn("run cancelled")
	} else {
		log.Error("run failed", "error", err)
	}
	s.board.finish(j.Name, last)
	return result.Recorded()
}

func (s *scheduler) end(e ending) {
	delete(s.running, e.job)
	if s.options.Folder.current.Load().jobs[e.job] == nil {
		s.kept = nil // the run has put its tables back into the catalog
	}
	if !e.recorded {
		pause := min(max(2*s.retries[e.job].pause, firstRetry), lastRetry)
		s.retries[e.job] = retry{time.Now().Add(pause), pause}
		s.pacer.undo(e.answer.Triggers)
		return
	}
	delete(s.retries, e.job)
	s.pacer.answered(e.answer.Triggers)
	if f := s.firings[e.job]; e.answer.Final {
		f.Done = true
		s.firings[e.job] = f
	}
}
