// Package measure has the sums and selections over lists and timelines that checks share.
package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"hudidoctor/internal/facts"
)

// Percentile returns the value at or under which the given percentage are, or zero if there are none. It sorts values.
func Percentile[T cmp.Ordered](values []T, percent int) T {
	if len(values) == 0 {
		var zero T
		return zero
	}
	slices.Sort(values)
	return values[max(0, (len(values)*percent+99)/100-1)]
}

// Median is the 50th Percentile.
func Median[T cmp.Ordered](values []T) T { return Percentile(values, 50) }

// Each maps a list.
func Each[T, U any](items []T, to func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = to(item)
	}
	return mapped
}

// Where filters a list into a new one.
func Where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Newest returns the last n of a list.
func Newest[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// Last returns the last of a list of actions, or nil.
func Last(actions []*facts.Action) *facts.Action {
	if len(actions) == 0 {
		return nil
	}
	return actions[len(actions)-1]
}

// Examples returns as many of a list as evidence shows.
func Examples[T any](items []T) []T { return items[:min(len(items), facts.MaxExamples)] }

// Instants returns the times of actions.
func Instants(actions []*facts.Action) []string {
	return Each(actions, func(a *facts.Action) string { return a.Time })
}

// After returns the actions that were requested after an instant.
func After(actions []*facts.Action, instant string) []*facts.Action {
	return Where(actions, func(a *facts.Action) bool { return a.Time > instant })
}

// Active leaves out the archived actions.
func Active(actions []*facts.Action) []*facts.Action {
	return Where(actions, func(a *facts.Action) bool { return !a.Archived })
}

// Durations returns the times that the newest of the actions took, where they are known.
func Durations(actions []*facts.Action) []time.Duration {
	var known []time.Duration
	for _, a := range Newest(actions, 50) {
		if took, ok := a.Duration(); ok {
			known = append(known, took)
		}
	}
	return known
}

// UsualDuration returns their median, or 0 if that is unknown.
func UsualDuration(actions []*facts.Action) time.Duration { return Median(Durations(actions)) }

// Gaps returns the time between each action and the next.
func Gaps(actions []*facts.Action) []time.Duration {
	var between []time.Duration
	for i := 1; i < len(actions); i++ {
		if earlier, later := actions[i-1].Started, actions[i].Started; !earlier.IsZero() && !later.IsZero() {
			between = append(between, later.Sub(earlier))
		}
	}
	return between
}

// Ratio returns part/whole to three decimals, or 0 if there is no whole.
func Ratio[N int | int64 | time.Duration](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(float64(part)/float64(whole)*1000) / 1000
}

// Millis returns the duration of so many milliseconds.
func Millis(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
