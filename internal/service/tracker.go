package service

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"hudidoctor/internal/audit/history"
)

// tracker holds what Status and Jobs show. It logs each change of state.
type tracker struct {
	log *slog.Logger

	mu       sync.Mutex
	leader   bool
	holder   string
	failures map[string]string // by component
	jobs     map[string]activity
}

type activity struct {
	queueState
	handling int // how many triggers the current run handles; 0 if there is none
	last     *LastRun
	stats    Stats
}

type queueState struct {
	done   bool
	queued int
}

func newTracker(log *slog.Logger) *tracker {
	return &tracker{log: log, failures: map[string]string{}, jobs: map[string]activity{}}
}

// report notes how a component's latest attempt went. A stop or a lost lease does not count as a failure.
func (b *tracker) report(component string, err error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, history.ErrLeaseLost) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	before, failing := b.failures[component]
	if err == nil && failing {
		delete(b.failures, component)
		b.log.Info("the history works again", "part", component)
	} else if err != nil && err.Error() != before {
		b.failures[component] = err.Error()
		b.log.Error("the history cannot be used", "part", component, "error", err)
	}
}

func (b *tracker) setRole(leader bool, holder string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if leader {
		b.log.Info("leading", "holder", holder)
	} else if holder != b.holder {
		b.log.Info("standing by", "holder", holder)
	}
	b.leader, b.holder = leader, holder
}

// stepDown clears what only a leader knows.
func (b *tracker) stepDown() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leader, b.holder = false, ""
	maps.DeleteFunc(b.failures, func(component, _ string) bool { return component == "scheduler" || component == "crashed runs" })
	for name, a := range b.jobs {
		a.queued = 0
		b.jobs[name] = a
	}
}

func (b *tracker) status() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := Status{Leader: b.leader, LeaseHolder: b.holder}
	if len(b.failures) > 0 {
		status.Error = slices.Min(slices.Collect(maps.Values(b.failures)))
	}
	return status
}

func (b *tracker) activity(job string) activity {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.jobs[job]
}

// setQueues takes every job. The counts include the triggers that are being handled.
func (b *tracker) setQueues(jobs map[string]queueState) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.jobs, func(name string, a activity) bool {
		_, there := jobs[name]
		return !there && a.handling == 0
	})
	for name, o := range jobs {
		a := b.jobs[name]
		a.queueState = queueState{o.done, max(o.queued-a.handling, 0)}
		b.jobs[name] = a
	}
}

func (b *tracker) begin(job string, triggers int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.jobs[job]
	a.handling = triggers
	b.jobs[job] = a
}

func (b *tracker) finish(job string, last LastRun) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.jobs[job]
	a.handling, a.last = 0, &last
	a.stats.Seconds += last.Seconds
	if last.Error == "" {
		a.stats.Succeeded, a.stats.LastSuccess = a.stats.Succeeded+1, last.Start
	} else {
		a.stats.Failed++
	}
	b.jobs[job] = a
}
