package checks

import (
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// staleThresholds belong to every check that asks whether a pending instant is stale.
var staleThresholds = []Threshold{
	span("stale_after", "2h", "A pending instant is never stale sooner than this."),
	count("stale_factor", "5", "Nor sooner than this many times the median duration of its kind of action."),
	span("heartbeat_age", "10m", "A heartbeat younger than this shows that its writer is alive."),
	span("activity_age", "30m", "So does a marker or a data file of that instant younger than this."),
}

func withStale(own ...Threshold) []Threshold { return slices.Concat(own, staleThresholds) }

// pending is a pending instant with its signs of life.
type pending struct {
	*facts.Action
	age, usual time.Duration
	heartbeat  time.Time
	markers    facts.Activity
	files      facts.Activity
	rollbacks  int  // that were aimed at it
	overdue    bool // it has been pending for too long
	alive      bool
}

// stale is also true of a table service that keeps being rolled back and started again, whose files are always fresh.
func (p pending) stale() bool { return p.overdue && (!p.alive || p.rollbacks >= 2) }

// pendingOf returns the pending instants of the given kinds, or of all, oldest first.
func (t table) pendingOf(kinds ...facts.Kind) []pending {
	usual, rollbacks := map[facts.Kind]time.Duration{}, map[string]int{}
	for _, a := range t.Timeline.Completed(facts.KindRollback) {
		for _, target := range a.Undoes {
			rollbacks[target]++
		}
	}
	return each(t.Timeline.Pending(kinds...), func(a *facts.Action) pending {
		if _, known := usual[a.Kind]; !known {
			usual[a.Kind] = usualDuration(t.Timeline.Completed(a.Kind))
		}
		p := pending{Action: a, age: t.Clock.Age(a.Started), usual: usual[a.Kind], rollbacks: rollbacks[a.Time]}
		p.overdue = p.age > max(t.duration("stale_after"), time.Duration(t.float("stale_factor")*float64(p.usual)))
		if t.Files != nil {
			p.files = t.Files.Pending[a.Time]
		}
		if t.Traces == nil {
			p.alive = true // nothing shows otherwise, and needSignsOfLife says so
			return p
		}
		p.heartbeat, p.markers = t.Traces.Heartbeats[a.Time], t.Traces.Markers[a.Time]
		fresh := func(at time.Time, limit string) bool { return !at.IsZero() && t.Clock.FileAge(at) < t.duration(limit) }
		p.alive = !t.Clock.Copy && (fresh(p.heartbeat, "heartbeat_age") || fresh(p.markers.Newest, "activity_age") ||
			fresh(p.files.Newest, "activity_age") || fresh(a.Files[a.State].ModTime, "activity_age"))
		return p
	})
}

func (t table) staleOf(kinds ...facts.Kind) []pending {
	return where(t.pendingOf(kinds...), pending.stale)
}

// needSignsOfLife returns why it cannot be told whether the pending instants of the given kinds are alive, or nil.
func (t table) needSignsOfLife(kinds ...facts.Kind) *gap {
	switch {
	case len(t.Timeline.Pending(kinds...)) == 0:
		return nil
	case t.Traces == nil:
		return noTraces
	}
	return t.needAges()
}

// staleConfidence is lower where some signs of life could not be seen.
func (t table) staleConfidence() report.Confidence {
	switch {
	case t.Clock.Copy:
		return possible
	case t.needStorage() != nil:
		return likely
	}
	return certain
}

// staleEvidence describes the first of some pending instants, and lists them all.
func (t table) staleEvidence(all []pending) evidence {
	p := all[0]
	e := evidence{"instant": safe.Instant(p.Time), "action": safe.Word(string(p.Action.Action)), "state": safe.Word(p.State.String()), "age_seconds": seconds(p.age)}
	if p.usual >= time.Second {
		e["usual_duration_seconds"] = seconds(p.usual)
	}
	if !p.heartbeat.IsZero() && !t.Clock.Copy {
		e["heartbeat_age_seconds"] = seconds(t.Clock.FileAge(p.heartbeat))
	}
	if p.markers.Files > 0 {
		e["marker_files"] = p.markers.Files
	}
	if p.files.Files > 0 {
		e["files_left"], e["left_bytes"] = p.files.Files, p.files.Bytes
	}
	if p.rollbacks > 0 {
		e["rollbacks"] = p.rollbacks
	}
	if len(all) > 1 {
		e["instants"], e["instant_count"] = safe.Each(examples(pendingInstants(all)), safe.Instant), len(all)
	}
	return e
}

func pendingInstants(all []pending) []string {
	return each(all, func(p pending) string { return p.Time })
}

func actionsOf(all []pending) []*facts.Action {
	return each(all, func(p pending) *facts.Action { return p.Action })
}
