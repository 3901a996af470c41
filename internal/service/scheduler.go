package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
)

// A run that could not be recorded is tried again after a pause that doubles.
const (
	firstRetry = 5 * time.Second
	lastRetry  = 10 * time.Minute
)

// scheduler queues firings and starts runs, for one term of the lease. Only the goroutine of run uses its maps.
type scheduler struct {
	*Service
	store *history.Store // under the lease

	firings     map[string]history.Firing // as in the history
	catalogJobs []string                  // the jobs last given to Catalog.Keep; nil if it must be called again
	debouncer   debouncer
	running     map[string]bool
	started     map[string]time.Time // of each job's last run
	retries     map[string]retry
	auditor     *audit.Auditor
	ended       chan runResult
}

type retry struct {
	at    time.Time
	pause time.Duration
}

func newScheduler(s *Service, store *history.Store, firings map[string]history.Firing) *scheduler {
	return &scheduler{
		Service: s, store: store, firings: firings, debouncer: debouncer{}, ended: make(chan runResult),
		running: map[string]bool{}, started: map[string]time.Time{}, retries: map[string]retry{},
		auditor: &audit.Auditor{History: store, Parallel: s.options.Parallel, Log: func(line string) { s.log.Info("report", "note", line) }},
	}
}

// run starts runs until active ends. They go on until held ends, or for StopTimeout more.
func (s *scheduler) run(active, held context.Context) {
	runs, cancel := context.WithCancel(held)
	defer cancel()
	for active.Err() == nil {
		s.tracker.report("scheduler", s.step(active, runs))
		select {
		case <-active.Done():
		case <-s.woken:
		case e := <-s.ended:
			s.end(e)
		case <-time.After(tick - time.Duration(time.Now().Nanosecond())): // firings are on whole seconds
		}
	}
	if len(s.running) > 0 && held.Err() == nil {
		s.log.Info("waiting for runs to finish", "runs", len(s.running), "timeout", s.options.StopTimeout.String())
	}
	defer time.AfterFunc(s.options.StopTimeout, cancel).Stop()
	for len(s.running) > 0 {
		s.end(<-s.ended)
	}
}

func (s *scheduler) step(ctx, runs context.Context) error {
	set := s.options.Folder.current.Load()
	if err := s.fire(ctx, set, time.Now()); err != nil {
		return err
	}
	queue, err := s.store.Queue(ctx)
	if err != nil || s.options.Folder.current.Load() != set { // the queue may have triggers of jobs that are newer than the set
		return err
	}
	queue, stale := s.splitStale(set, queue)
	s.dispatch(runs, set, queue)
	if len(stale) > 0 {
		err = s.store.Dequeue(ctx, stale)
	}
	if names, all := set.names(); all && (s.catalogJobs == nil || !slices.Equal(names, s.catalogJobs)) {
		if err := s.options.Catalog.Keep(ctx, s.store, names); err != nil {
			return err
		}
		s.catalogJobs = append([]string{}, names...)
	}
	return errors.Join(err, ctx.Err())
}

func (s *scheduler) done(j *job) bool { return j.once && s.firings[j.Name].Done }

// fire queues each job whose time has come, once, however many firings it has missed.
func (s *scheduler) fire(ctx context.Context, set *jobSet, now time.Time) error {
	changed := s.removedJobs(set)
	var triggers []history.Trigger
	for _, name := range slices.Sorted(maps.Keys(set.jobs)) {
		j, f := set.jobs[name], s.firings[name]
		if j.once && s.running[name] {
			continue // the run is about to mark it as done
		}
		// A Since far in the future came from a wrong clock. After a smaller correction of the clock nothing fires twice.
		if f.Since == 0 || f.Schedule != j.scheduleKey() || f.Done && !j.once || f.Since > now.Add(time.Hour).UnixMilli() {
			f = history.Firing{Schedule: j.scheduleKey(), Since: now.UnixMilli(), Done: f.Done && j.once && f.Schedule == j.scheduleKey()}
		}
		switch next := j.next(time.UnixMilli(f.Since)); {
		case f.Done:
		case j.runsAtLoad() && s.loaded[name] != j.revision:
			triggers = append(triggers, history.Trigger{Job: name, Kind: history.ByLoad})
		case !next.IsZero() && !next.After(now):
			f.Since = now.UnixMilli()
			triggers = append(triggers, history.Trigger{Job: name, Kind: history.BySchedule})
		}
		if f != s.firings[name] {
			changed[name] = f
		}
	}
	if len(changed)+len(triggers) == 0 {
		return nil
	}
	if err := s.store.Fire(ctx, changed, triggers); err != nil {
		return err
	}
	maps.Copy(s.firings, changed)
	maps.DeleteFunc(s.firings, func(_ string, f history.Firing) bool { return f == history.Firing{} })
	for _, t := range triggers {
		s.loaded[t.Job] = set.jobs[t.Job].revision
	}
	return nil
}

// removedJobs returns a zero Firing for each job that is gone, so that it makes up no firings if it comes back. A run-once
// job that is done is not forgotten.
func (s *scheduler) removedJobs(set *jobSet) map[string]history.Firing {
	gone := map[string]history.Firing{}
	names, all := set.names()
	for name, f := range s.firings {
		if _, there := slices.BinarySearch(names, name); all && !there && !f.Done && !s.running[name] {
			gone[name] = history.Firing{}
		}
	}
	return gone
}

// splitStale separates the triggers that no run will handle. Those of a broken job are in neither list: they wait until it
// is fixed.
func (s *scheduler) splitStale(set *jobSet, queue []history.Trigger) (live, stale []history.Trigger) {
	names, all := set.names()
	for _, t := range queue {
		_, there := slices.BinarySearch(names, t.Job)
		switch j := set.jobs[t.Job]; {
		case j == nil && all && !there, j != nil && s.done(j) && t.Kind != history.ByHand:
			stale = append(stale, t)
		case j != nil:
			live = append(live, t)
		}
	}
	return live, stale
}

// dispatch starts the jobs that are due, those first that have not run for longest.
func (s *scheduler) dispatch(runs context.Context, set *jobSet, queue []history.Trigger) {
	now := time.Now()
	s.debouncer.observe(queue, now)
	byJob := map[string][]history.Trigger{}
	for _, t := range queue {
		byJob[t.Job] = append(byJob[t.Job], t)
	}
	order := slices.SortedFunc(maps.Keys(byJob), func(a, b string) int {
		return cmp.Or(s.started[a].Compare(s.started[b]), cmp.Compare(a, b))
	})
	for _, name := range order {
		if s.running[name] || len(s.running) >= s.options.MaxRuns || !reached(now, s.retries[name].at) {
			continue
		}
		j := set.jobs[name]
		if due := s.debouncer.take(byJob[name], j.minInterval, now); len(due) > 0 {
			s.start(runs, j, due)
		}
	}
	queues := make(map[string]queueState, len(set.jobs))
	for name, j := range set.jobs {
		queues[name] = queueState{done: s.done(j), queued: len(byJob[name])}
	}
	s.tracker.setQueues(queues)
}
