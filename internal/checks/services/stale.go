package services

import (
	"slices"
	"time"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// staleThresholds belong to every check that asks whether a pending instant is stale.
var staleThresholds = []check.Threshold{
	check.TimeLimit("stale_after", "2h", "A pending instant is never stale sooner than this."),
	check.CountLimit("stale_factor", "5", "Nor sooner than this many times the median duration of its kind of action."),
	check.TimeLimit("heartbeat_age", "10m", "A heartbeat younger than this shows that its writer is alive."),
	check.TimeLimit("activity_age", "30m", "So does a marker or a data file of that instant younger than this."),
}

func withStale(own ...check.Threshold) []check.Threshold { return slices.Concat(own, staleThresholds) }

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
func pendingOf(t check.Table, kinds ...facts.Kind) []pending {
	usual, rollbacks := map[facts.Kind]time.Duration{}, map[string]int{}
	for _, a := range t.Timeline.Completed(facts.KindRollback) {
		for _, target := range a.Undoes {
			rollbacks[target]++
		}
	}
	return measure.Each(t.Timeline.Pending(kinds...), func(a *facts.Action) pending {
		if _, known := usual[a.Kind]; !known {
			usual[a.Kind] = measure.UsualDuration(t.Timeline.Completed(a.Kind))
		}
		p := pending{Action: a, age: t.Clock.Age(a.Started), usual: usual[a.Kind], rollbacks: rollbacks[a.Time]}
		p.overdue = p.age > max(t.Duration("stale_after"), time.Duration(t.Float("stale_factor")*float64(p.usual)))
		if t.Files != nil {
			p.files = t.Files.Pending[a.Time]
		}
		if t.Traces == nil {
			p.alive = true // nothing shows otherwise, and needSignsOfLife says so
			return p
		}
		p.heartbeat, p.markers = t.Traces.Heartbeats[a.Time], t.Traces.Markers[a.Time]
		fresh := func(at time.Time, limit string) bool { return !at.IsZero() && t.Clock.FileAge(at) < t.Duration(limit) }
		p.alive = !t.Clock.Copy && (fresh(p.heartbeat, "heartbeat_age") || fresh(p.markers.Newest, "activity_age") ||
			fresh(p.files.Newest, "activity_age") || fresh(a.Files[a.State].ModTime, "activity_age"))
		return p
	})
}

func staleOf(t check.Table, kinds ...facts.Kind) []pending {
	return measure.Where(pendingOf(t, kinds...), pending.stale)
}

// needSignsOfLife returns why it cannot be told whether the pending instants of the given kinds are alive, or nil.
func needSignsOfLife(t check.Table, kinds ...facts.Kind) *check.Gap {
	switch {
	case len(t.Timeline.Pending(kinds...)) == 0:
		return nil
	case t.Traces == nil:
		return check.NoTraces
	}
	return t.NeedAges()
}

// signsOfLife is needSignsOfLife as a declared input.
func signsOfLife(kinds ...facts.Kind) check.Input {
	return func(t check.Table) *check.Gap { return needSignsOfLife(t, kinds...) }
}

// staleConfidence is lower where some signs of life could not be seen.
func staleConfidence(t check.Table) report.Confidence {
	switch {
	case t.Clock.Copy:
		return check.Possible
	case t.NeedStorage() != nil:
		return check.Likely
	}
	return check.Certain
}

// staleEvidence describes the first of some pending instants, and lists them all.
func staleEvidence(t check.Table, all []pending) check.Evidence {
	p := all[0]
	e := check.Evidence{
		"instant": safe.Instant(p.Time), "action": safe.Word(string(p.Action.Action)), "state": safe.Word(p.State.String()), "age_seconds": p.age,
	}
	if p.usual >= time.Second {
		e["usual_duration_seconds"] = p.usual
	}
	if !p.heartbeat.IsZero() && !t.Clock.Copy {
		e["heartbeat_age_seconds"] = t.Clock.FileAge(p.heartbeat)
	}
	if p.markers.Files > 0 {
		e["marker_files"] = p.markers.Files
	}
	if p.files.Files > 0 {
		e["files_left"], e["left_bytes"] = p.files.Files, check.Bytes(p.files.Bytes)
	}
	if p.rollbacks > 0 {
		e["rollbacks"] = p.rollbacks
	}
	if len(all) > 1 {
		e["instants"], e["instant_count"] = safe.Each(measure.Examples(pendingInstants(all)), safe.Instant), len(all)
	}
	return e
}

func pendingInstants(all []pending) []string {
	return measure.Each(all, func(p pending) string { return p.Time })
}

func actionsOf(all []pending) []*facts.Action {
	return measure.Each(all, func(p pending) *facts.Action { return p.Action })
}
