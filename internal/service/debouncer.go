package service

import (
	"maps"
	"slices"
	"time"

	"hudidoctor/internal/audit/history"
)

// A burst of triggers ends after quietPeriod without one, or after longestBurst.
const (
	quietPeriod  = 2 * time.Second
	longestBurst = 30 * time.Second
)

// debouncer merges callbacks and events. The first burst starts a run when it ends, and later triggers wait until
// trigger.min.interval has passed since that run began. Each table of a job is debounced separately.
type debouncer map[jobTable]*burst

// jobTable is one table of a job, or all of them if table is empty.
type jobTable struct{ job, table string }

type burst struct {
	newest      int64     // the id of the newest trigger seen
	first, last time.Time // when the waiting triggers were seen; zero if there are none
	notBefore   time.Time
}

func isDebounced(t history.Trigger) bool {
	return t.Kind == history.ByCallback || t.Kind == history.ByEvent
}

// observe notes when triggers appear in the queue. It needs no clock but this process's.
func (p debouncer) observe(queue []history.Trigger, now time.Time) {
	newest := map[jobTable]int64{}
	for _, t := range queue {
		if isDebounced(t) {
			newest[jobTable{t.Job, t.Table}] = t.ID
		}
	}
	for s, id := range newest {
		if p[s] == nil {
			p[s] = &burst{}
		}
		if state := p[s]; id != state.newest {
			state.newest, state.last = id, now
			if state.first.IsZero() {
				state.first = now
			}
		}
	}
	maps.DeleteFunc(p, func(s jobTable, state *burst) bool { return newest[s] == 0 && !now.Before(state.notBefore) })
}

// take returns the triggers of one job that a run should handle now. A run on all tables handles them all.
func (p debouncer) take(triggers []history.Trigger, interval time.Duration, now time.Time) []history.Trigger {
	due := slices.DeleteFunc(slices.Clone(triggers), func(t history.Trigger) bool {
		return isDebounced(t) && !p[jobTable{t.Job, t.Table}].due(interval, now)
	})
	if slices.ContainsFunc(due, func(t history.Trigger) bool { return t.Table == "" }) {
		due = triggers
	}
	for _, t := range due {
		if isDebounced(t) {
			state := p[jobTable{t.Job, t.Table}]
			*state = burst{newest: state.newest, notBefore: now.Add(interval)}
		}
	}
	return due
}

// handled forgets the ids of triggers that have left the queue, since SQLite may reuse them.
func (p debouncer) handled(triggers []history.Trigger) {
	for _, t := range triggers {
		if state := p[jobTable{t.Job, t.Table}]; state != nil && state.newest == t.ID {
			state.newest = 0
		}
	}
}

// undo lets the triggers of a failed run be taken again.
func (p debouncer) undo(triggers []history.Trigger) {
	for _, t := range triggers {
		delete(p, jobTable{t.Job, t.Table})
	}
}

func (p *burst) due(interval time.Duration, now time.Time) bool {
	return reached(now, p.notBefore) && (reached(now, p.last.Add(quietPeriod)) || reached(now, p.first.Add(min(interval, longestBurst))))
}

// reached lets a step be a little early, so that its jitter does not cost a whole tick.
func reached(now, deadline time.Time) bool { return now.Add(tick / 10).After(deadline) }
