package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// maxDistinct bounds the failures kept of each origin.
const maxDistinct = 200

var levels = []string{"", "INFO", "WARN", "ERROR", "FATAL"}

// Set counts failures that are the same exception, thrown from the same frames, in the same stage, job or log.
// The first one's messages stand for all. The zero value is ready for use.
type Set struct {
	seen    map[string]*facts.Failure
	order   map[facts.FailureOrigin][]string
	dropped int
}

// Add counts f. When the set is full, the oldest failure of the commonest kind makes room, so that neither the one
// that ended the application nor a rare one is lost among retries.
func (s *Set) Add(f facts.Failure) {
	key := signature(&f)
	if old := s.seen[key]; old != nil {
		old.Count += f.Count
		old.InWrite, old.Unzoned = old.InWrite || f.InWrite, old.Unzoned || f.Unzoned
		if slices.Index(levels, f.Level) > slices.Index(levels, old.Level) {
			old.Level = f.Level
		}
		if old.First.IsZero() || !f.First.IsZero() && f.First.Before(old.First) {
			old.First = f.First
		}
		if f.Last.After(old.Last) {
			old.Last = f.Last
		}
		return
	}
	if s.seen == nil {
		s.seen, s.order = map[string]*facts.Failure{}, map[facts.FailureOrigin][]string{}
	}
	keys := s.order[f.Origin]
	if len(keys) == maxDistinct {
		counts, most := map[facts.FailureKind]int{}, 0
		for _, k := range keys {
			counts[s.seen[k].Kind]++
			most = max(most, counts[s.seen[k].Kind])
		}
		i := slices.IndexFunc(keys, func(k string) bool { return counts[s.seen[k].Kind] == most })
		s.dropped += s.seen[keys[i]].Count
		delete(s.seen, keys[i])
		keys = slices.Delete(keys, i, i+1)
	}
	s.seen[key], s.order[f.Origin] = &f, append(keys, key)
}

// List returns the failures, earliest first.
func (s *Set) List() []facts.Failure {
	list := []facts.Failure{}
	for _, origin := range []facts.FailureOrigin{
		facts.OriginTask, facts.OriginStage, facts.OriginJob, facts.OriginExecution, facts.OriginFlink, facts.OriginLog,
	} {
		for _, key := range s.order[origin] {
			list = append(list, *s.seen[key])
		}
	}
	slices.SortStableFunc(list, func(a, b facts.Failure) int { return cmp.Compare(a.First.UnixMilli(), b.First.UnixMilli()) })
	return list
}

// Gap says how many failures were left out, if any were.
func (s *Set) Gap() (facts.EngineGap, bool) {
	reason := safe.Sprintf("there are over %d different failures; %d older ones were left out", maxDistinct, s.dropped)
	return facts.EngineGap{Kind: facts.GapCapped, Reason: reason}, s.dropped > 0
}

func signature(f *facts.Failure) string {
	var key strings.Builder
	fmt.Fprintln(&key, f.Origin, f.ID, f.Attempt, f.Kind)
	for _, e := range f.Chain {
		fmt.Fprintln(&key, e.Class, e.Frames[:min(len(e.Frames), 3)])
	}
	// One line of Hudi throws for every column that is wrong, and each of those is a different answer.
	if root := f.Chain[len(f.Chain)-1]; len(root.Frames) == 0 || f.Kind == facts.FailureSchema || f.Kind == facts.FailureMissingClass {
		for _, r := range root.Message[:min(len(root.Message), 100)] {
			if unicode.IsLetter(r) {
				key.WriteRune(r)
			}
		}
	}
	return key.String()
}
