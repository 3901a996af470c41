package attribution

import (
	"cmp"
	"slices"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
)

// sighting is a failure with what it is compared by.
type sighting struct {
	*facts.Failure
	top, words, gist string // of its root
	counts           map[view]int
}

// view is one way of seeing a failure. Within one, counts add up; two count the same events.
type view struct {
	origin facts.FailureOrigin
	outer  string
	task   bool
	quoted bool // with no stack
}

func (s *sighting) view() view {
	return view{s.Origin, s.Chain[0].Class, s.InTask || s.Origin == facts.OriginTask, s.top == ""}
}

// foldRepeats leaves one failure to stand for all sightings of it, by tasks, jobs, statements and logs. It returns that one for
// each echo.
func (a *join) foldRepeats() map[*facts.Failure]*facts.Failure {
	all := make([]*sighting, len(a.Failures))
	for i := range a.Failures {
		f := &a.Failures[i]
		all[i] = &sighting{Failure: f, words: logs.Words(f.Root().Message), gist: logs.Gist(f), counts: map[view]int{}}
		if frames := f.Root().Frames; len(frames) > 0 {
			all[i].top = frames[0]
		}
	}
	slices.SortStableFunc(all, func(x, y *sighting) int { return cmp.Or(cmp.Compare(x.rank(), y.rank()), y.Last.Compare(x.Last)) })
	var leaders []*sighting
	leaderOf := map[*facts.Failure]*facts.Failure{}
	for _, s := range all {
		leader := s
		if at := slices.IndexFunc(leaders, s.echoes); at >= 0 {
			leader, leaderOf[s.Failure] = leaders[at], leaders[at].Failure
			leader.absorb(s)
		} else {
			leaders = append(leaders, s)
		}
		leader.counts[s.view()] += s.Count
	}
	explained := slices.ContainsFunc(leaders, func(s *sighting) bool { return s.Ended && !s.isAftermath() })
	for _, s := range leaders {
		for v, n := range s.counts {
			if v.task == s.view().task {
				s.Repeats = max(s.Repeats, n)
			}
		}
		if explained && s.Ended && s.isAftermath() {
			s.Ended, s.EndedWrite, s.Echo = false, false, true
		}
	}
	return leaderOf
}

// rank puts first the sighting that says most.
func (s *sighting) rank() (rank int) {
	for _, worse := range []bool{!s.Ended, s.Origin == facts.OriginLog, s.top == "" && s.Origin == facts.OriginLog, s.view().task} {
		rank *= 2
		if worse {
			rank++
		}
	}
	return rank
}

// isAftermath is for what a job prints as it dies of another failure: its own exception, its exit code, or that Spark has stopped.
func (s *sighting) isAftermath() bool {
	return s.Origin == facts.OriginLog && (s.Kind == facts.FailureCancelled || s.Doing == facts.DoingOther && s.Owner == "" &&
		(s.Kind == facts.FailureOther || s.Kind == facts.FailureJobCode))
}

func (s *sighting) echoes(leader *sighting) bool {
	known := func(owner facts.WorkOwner) bool {
		return owner == facts.OwnerThisTable || owner == facts.OwnerOtherTable
	}
	if s.Owner != leader.Owner && known(s.Owner) && known(leader.Owner) {
		return false
	}
	if root := s.Root(); s.top == "" && root.Class != "" { // a line that only quotes it
		return slices.ContainsFunc(leader.Chain, func(e facts.Exception) bool {
			return e.Class == root.Class && logs.Words(e.Message) == s.words
		})
	}
	same := s.Root().Class == leader.Root().Class && s.Kind == leader.Kind &&
		(s.top != "" && s.top == leader.top && s.gist == leader.gist || (s.top == "" || leader.top == "") && s.words == leader.words)
	// A read and a write that one file fails are two failures. A task or a job does not show all of what it was part of.
	partial := s.view().task || s.Origin != leader.Origin || s.Doing == facts.DoingOther
	return same && (partial || s.Doing == leader.Doing && s.Reached == leader.Reached)
}

func (s *sighting) absorb(echo *sighting) {
	logged := echo.Origin == facts.OriginLog
	if logged && s.Origin != facts.OriginLog && s.EndedWrite && !s.InWrite && echo.InWrite && !echo.InTask && echo.Count == 1 {
		takeStack(s.Failure, echo.Failure)
	}
	if (s.Owner == "" || s.Owner == facts.OwnerUnknownTable) && echo.Owner == facts.OwnerThisTable {
		s.Owner = echo.Owner
	} else if logged && s.Owner != "" {
		echo.Owner = s.Owner
	}
	if echo.Origin == s.Origin && logged && !echo.First.IsZero() && echo.First.Before(s.First) {
		s.First = echo.First
	}
	echo.Ended, echo.Echo, echo.EndedWrite = false, true, echo.EndedWrite && !logged
}
