package service

import (
	"maps"
	"slices"
	"time"

	"hudidoctor/internal/audit/history"
)

// A burst has ended after a lull. One that does not end is cut after longestBurst.
const (
	lull         = 2 * time.Second
	longestBurst = 30 * time.Second
)

// pacer merges callbacks and events. The first burst is answered when it ends, and whatever follows waits until
// trigger.min.interval has passed since that run began. Each table of a job has a pace of its own.
type pacer map[subject]*pace

// subject is one table of a job, or all of them.
type subject struct{ job, table string }

type pace struct {
	newest      int64     // the id of the newest trigger seen
	first, last time.Time // when the waiting triggers were seen; zero if there are none
	notBefore   time.Time
}

func paced(t history.Trigger) bool { return t.Kind == history.ByCallback || t.Kind == history.ByEvent }

// observe notes when triggers appear in the queue. It needs no clock but this process's.
func (p pacer) observe(queue []history.Trigger, now time.Time) {
	newest := map[subject]int64{}
	for _, t := range queue {
		if paced(t) {
			newest[subject{t.Job, t.Table}] = t.ID
		}
	}
	for s, id := range newest {
		if p[s] == nil {
			p[s] = &pace{}
		}
		if state := p[s]; id != state.newest {
			state.newest, state.last = id, now
			if state.first.IsZero() {
				state.first = now
			}
		}
	}
	maps.DeleteFunc(p, func(s subject, state *pace) bool { return newest[s] == 0 && !now.Before(state.notBefore) })
}

// take returns the triggers of one job that a run should answer now. A run on all tables answers them all.
func (p pacer) take(triggers []history.Trigger, interval time.Duration, now time.Time) []history.Trigger {
	due := slices.DeleteFunc(slices.Clone(triggers), func(t history.Trigger) bool {
		return paced(t) && !p[subject{t.Job, t.Table}].due(interval, now)
	})
	if slices.ContainsFunc(due, func(t history.Trigger) bool { return t.Table == "" }) {
		due = triggers
	}
	for _, t := range due {
		if paced(t) {
			state := p[subject{t.Job, t.Table}]
			*state = pace{newest: state.newest, notBefore: now.Add(interval)}
		}
	}
	return due
}

// answered forgets the ids of triggers that have left the queue, since SQLite may give them out again.
func (p pacer) answered(triggers []history.Trigger) {
	for _, t := range triggers {
		if state := p[subject{t.Job, t.Table}]; state != nil && state.newest == t.ID {
			state.newest = 0
		}
	}
}

// undo lets triggers that a run has failed to answer be taken again.
func (p pacer) undo(triggers []history.Trigger) {
	for _, t := range triggers {
		delete(p, subject{t.Job, t.Table})
	}
}

func (p *pace) due(interval time.Duration, now time.Time) bool {
	return reached(now, p.notBefore) && (reached(now, p.last.Add(lull)) || reached(now, p.first.Add(min(interval, longestBurst))))
}

// reached lets a step be a little early, so that its jitter does not cost a whole tick.
func reached(now, deadline time.Time) bool { return now.Add(tick / 10).After(deadline) }
