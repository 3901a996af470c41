package checks

import (
	"cmp"
	"math"
	"slices"
	"time"

	"hudidoctor/internal/facts"
)

// percentile returns the value at or under which the given percentage are, or zero if there are none. It sorts values.
func percentile[T cmp.Ordered](values []T, percent int) T {
	if len(values) == 0 {
		var zero T
		return zero
	}
	slices.Sort(values)
	return values[max(0, (len(values)*percent+99)/100-1)]
}

func median[T cmp.Ordered](values []T) T { return percentile(values, 50) }

// each maps a list.
func each[T, U any](items []T, to func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = to(item)
	}
	return mapped
}

// where filters a list into a new one.
func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// newest returns the last n of a list.
func newest[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// last returns the last of a list of actions, or nil.
func last(actions []*facts.Action) *facts.Action {
	if len(actions) == 0 {
		return nil
	}
	return actions[len(actions)-1]
}

// examples returns as many of a list as evidence shows.
func examples[T any](items []T) []T { return items[:min(len(items), facts.MaxExamples)] }

func instants(actions []*facts.Action) []string {
	return each(actions, func(a *facts.Action) string { return a.Time })
}

// after returns the actions that were requested after an instant.
func after(actions []*facts.Action, instant string) []*facts.Action {
	return where(actions, func(a *facts.Action) bool { return a.Time > instant })
}

func active(actions []*facts.Action) []*facts.Action {
	return where(actions, func(a *facts.Action) bool { return !a.Archived })
}

// writes returns the completed ingestion writes whose content is known, archived ones included, oldest first.
func (t table) writes() []*facts.Action {
	return where(t.Timeline.Completed(facts.KindWrite), func(a *facts.Action) bool { return a.Write != nil })
}

// durations returns the times that the newest of the actions took, where they are known.
func durations(actions []*facts.Action) []time.Duration {
	var known []time.Duration
	for _, a := range newest(actions, 50) {
		if took, ok := a.Duration(); ok {
			known = append(known, took)
		}
	}
	return known
}

// usualDuration returns their median, or 0 if that is unknown.
func usualDuration(actions []*facts.Action) time.Duration { return median(durations(actions)) }

// gaps returns the time between each action and the next.
func gaps(actions []*facts.Action) []time.Duration {
	var between []time.Duration
	for i := 1; i < len(actions); i++ {
		if earlier, later := actions[i-1].Started, actions[i].Started; !earlier.IsZero() && !later.IsZero() {
			between = append(between, later.Sub(earlier))
		}
	}
	return between
}

func seconds(d time.Duration) int64 { return int64(d.Round(time.Second) / time.Second) }

// ratio returns part/whole to three decimals, or 0 if there is no whole.
func ratio[N int | int64 | time.Duration](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(float64(part)/float64(whole)*1000) / 1000
}
