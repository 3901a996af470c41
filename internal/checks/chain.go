package checks

import (
	"cmp"
	"slices"

	"hudidoctor/reporter/report"
)

// chain gives each finding its cause, and orders them: the roots first, by the worst in each one's chain, then the effects.
func chain(findings []*finding) []report.Finding {
	byID := map[string]*finding{}
	for _, f := range findings {
		byID[f.ID] = f
	}
	for _, f := range findings {
		if cause := causeOf(f, byID); cause != nil {
			f.CausedBy = &cause.ID
			if cause.criticalIfBlocking && f.Severity != info {
				cause.Severity = critical
			}
		}
	}
	rank := func(f *finding) int { return slices.Index([]report.Severity{critical, warning, info}, f.Severity) }
	depth, worst := map[*finding]int{}, map[*finding]int{}
	for _, f := range findings {
		worst[f] = rank(f)
	}
	for _, f := range findings {
		for at := f; at.CausedBy != nil; depth[f]++ {
			at = byID[*at.CausedBy]
			worst[at] = min(worst[at], rank(f))
		}
	}
	slices.SortStableFunc(findings, func(a, b *finding) int {
		return cmp.Or(min(depth[a], 1)-min(depth[b], 1), rank(a)-rank(b), worst[a]-worst[b], depth[a]-depth[b])
	})
	ordered := make([]report.Finding, len(findings))
	for i, f := range findings {
		ordered[i] = f.sealed()
	}
	return ordered
}

// causeOf returns the nearest of a check's possible causes that was found and that fits: it is about an instant that the
// effect blames, or, where the effect blames none, it did not begin after the effect.
func causeOf(effect *finding, byID map[string]*finding) *finding {
	check, _ := Find(effect.ID)
	var candidates []*finding
	for _, id := range check.Causes {
		if f := byID[id]; f != nil && f.Severity != info && !f.harmless && !effect.alone &&
			(effect.because == nil || slices.Contains(effect.because, id)) {
			candidates = append(candidates, f)
		}
	}
	for _, instant := range effect.blames {
		for _, f := range candidates {
			if slices.Contains(f.instants, instant) {
				return f
			}
		}
	}
	for _, f := range candidates {
		if len(effect.blames) == 0 && (effect.since.IsZero() || !f.since.After(effect.since)) {
			return f
		}
	}
	return nil
}
