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

// board is where the service's goroutines note what Status and Jobs show. It logs a state when that changes.
type board struct {
	log *slog.Logger

	mu       sync.Mutex
	leader   bool
	holder   string
	troubles map[string]string // by the part that has them
	jobs     map[string]activity
}

type activity struct {
	outlook
	answering int // how many triggers the present run answers; 0 if there is none
	last      *LastRun
	stats     Stats
}

type outlook struct {
	done   bool
	queued int
}

func newBoard(log *slog.Logger) *board {
	return &board{log: log, troubles: map[string]string{}, jobs: map[string]activity{}}
}

// report notes how a part's latest attempt went. A stop or a lost lease is no trouble of the part's.
func (b *board) report(part string, err error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, history.ErrDeposed) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	before, troubled := b.troubles[part]
	if err == nil && troubled {
		delete(b.troubles, part)
		b.log.Info("the history works again", "part", part)
	} else if err != nil && err.Error() != before {
		b.troubles[part] = err.Error()
		b.log.Error("the history cannot be used", "part", part, "error", err)
	}
}

func (b *board) setRole(leader bool, holder string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if leader {
		b.log.Info("leading", "holder", holder)
	} else if holder != b.holder {
		b.log.Info("standing by", "holder", holder)
	}
	b.leader, b.holder = leader, holder
}

// resign forgets what only a leader can know.
func (b *board) resign() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leader, b.holder = false, ""
	maps.DeleteFunc(b.troubles, func(part, _ string) bool { return part == "scheduler" || part == "crashed runs" })
	for name, a := range b.jobs {
		a.queued = 0
		b.jobs[name] = a
	}
}

func (b *board) status() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := Status{Leader: b.leader, LeaseHolder: b.holder}
	if len(b.troubles) > 0 {
		status.Error = slices.Min(slices.Collect(maps.Values(b.troubles)))
	}
	return status
}

func (b *board) activity(job string) activity {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.jobs[job]
}

// setOutlook takes all the jobs that there are, with the triggers that runs are answering still counted as queued.
func (b *board) setOutlook(jobs map[string]outlook) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.jobs, func(name string, a activity) bool {
		_, there := jobs[name]
		return !there && a.answering == 0
	})
	for name, o := range jobs {
		a := b.jobs[name]
		a.outlook = outlook{o.done, max(o.queued-a.answering, 0)}
		b.jobs[name] = a
	}
}

func (b *board) begin(job string, triggers int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.jobs[job]
	a.answering = triggers
	b.jobs[job] = a
}

func (b *board) finish(job string, last LastRun) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.jobs[job]
	a.answering, a.last = 0, &last
	a.stats.Seconds += last.Seconds
	if last.Error == "" {
		a.stats.Succeeded, a.stats.LastSuccess = a.stats.Succeeded+1, last.Start
	} else {
		a.stats.Failed++
	}
	b.jobs[job] = a
}
