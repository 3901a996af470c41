package failures

import (
	"maps"
	"slices"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// ended returns the failures that ended a piece of the table's work, earliest first.
func ended(t check.Table, also func(*facts.Failure) bool) []*facts.Failure {
	ours := app.Failures(t)
	if t.Engine != nil && !app.WritesOthers(t) { // a query is the application's, though it may be of a Hudi table
		for i := range t.Engine.Failures {
			if f := &t.Engine.Failures[i]; f.Owner == facts.OwnerApplication && hudiFrame(f) != "" {
				ours = append(ours, f)
			}
		}
	}
	slices.SortStableFunc(ours, func(a, b *facts.Failure) int { return a.Last.Compare(b.Last) })
	return measure.Where(ours, func(f *facts.Failure) bool { return f.Ended || f.EndedWrite || also != nil && also(f) })
}

// maxTold is how many distinct failures a finding has a sentence for.
const maxTold = 4

// findFailed makes one finding of the failures of one sort of work. It is about the newest that the job has not got over.
func findFailed(t check.Table, work facts.FailedWork, also func(*facts.Failure) bool) check.Result {
	scenes := measure.Where(measure.Each(ended(t, also), func(f *facts.Failure) *Scene { return explain(t, f) }),
		func(s *Scene) bool { return s.doing() == work })
	if len(scenes) == 0 {
		return check.Result{}
	}
	if slices.ContainsFunc(scenes, func(s *Scene) bool { return s.forRows }) {
		scenes = slices.DeleteFunc(scenes, func(s *Scene) bool { return !s.forRows && aboutOneRow(s) })
	}
	slices.Reverse(scenes)
	slices.SortStableFunc(scenes, func(a, b *Scene) int { return count(a.Failure.Recovered) - count(b.Failure.Recovered) })
	groups := distinct(scenes)
	f := findingOf(groups[0])
	f.Evidence["failures"] = len(scenes)
	var others []check.Evidence
	for _, g := range groups[1:min(len(groups), maxTold)] {
		s := g[0]
		f.Summary += " Apart from that: " + told(g)
		others = append(others, evidenceOf(g))
		if !s.Failure.Recovered {
			step := s.Steps[0]
			step.Action = "For the " + app.Thrown(s.Failure) + ": " + step.Action
			f.Remedy = append(f.Remedy, step)
		}
	}
	if others != nil {
		f.Evidence["others"] = others
	}
	if len(groups) > maxTold {
		f.Summary += safe.Sprintf(" There were %s of other kinds.", safe.Plural(len(slices.Concat(groups[maxTold:]...)), "more failure"))
	}
	return check.Found(f)
}

// distinct groups the scenes that have the same answer, and keeps their order.
func distinct(scenes []*Scene) (groups [][]*Scene) {
	for _, s := range scenes {
		at := slices.IndexFunc(groups, func(g []*Scene) bool {
			return g[0].Entry == s.Entry && g[0].Cause == s.Cause && (s.Entry != nil || app.Thrown(g[0].Failure) == app.Thrown(s.Failure))
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], s)
	}
	return groups
}

func findingOf(same []*Scene) check.Finding {
	s, failure := same[0], same[0].Failure
	f := check.Finding{OnlyCauses: s.Causes, NoCause: len(s.Causes) == 0 || failure.Recovered}
	f.NoEffects = failure.Recovered || failure.Rows == facts.RowsCommitted
	f.Severity = check.CriticalIf(s.doing() == facts.DoingWrite && failure.Rows != facts.RowsCommitted)
	f.Subject, f.Summary, f.Consequence, f.Evidence = safe.Instant(failure.Instant), told(same), rowsFate(s)+inlineFate(s), evidenceOf(same)
	app.SetConfidence(failure, &f)
	if s.Guess {
		f.Confidence = check.Likely
	}
	if failure.Instant != "" {
		f.Instants = []string{failure.Instant}
	}
	f.Remedy = slices.Concat(s.Steps, pendingAdvice(s.Table, failure.Instant))
	if failure.Recovered {
		f.Severity = check.Info
		f.Remedy = slices.Insert(f.Remedy, 0, remedy.Note("Nothing needs doing now. What follows is for when it comes back."))
	}
	return f
}

// inlineFate is for clustering, which throws from threads of its own, so that its trace does not show the write around it.
func inlineFate(s *Scene) safe.Text {
	f := s.Failure
	if s.doing() != facts.DoingService || f.Phase != facts.PhaseClustering || f.Rows != "" || f.InStatement ||
		!app.ConfIs(s.Table, "true", "hoodie.clustering.inline") {
		return ""
	}
	write := safe.Text("that write")
	if last := measure.Last(s.Table.Writes()); last != nil && last.Time < f.Instant {
		write = "write " + safe.Instant(last.Time)
	}
	return " The job clusters inline, after its write has committed, so the rows of " + write + " are in the table." + noRerun
}

// told is a failure's sentences: what failed, why, how often, and whether the job has got over it.
func told(same []*Scene) safe.Text {
	s := same[0]
	text := whatFailed(s)
	if s.Entry == nil {
		text += " with " + app.Thrown(s.Failure) + "." + ownSentence(s.Failure)
	} else {
		text += "."
	}
	if s.Cause != "" {
		text += " " + s.Cause
	}
	text += fileStory(s.File())
	if n := times(same); n > 1 {
		text += safe.Sprintf(" It happened %s times.", safe.Count(n))
	}
	return text + recovery(s)
}

// times counts the pieces of work that failed. A task's count is of its attempts, so it is one of those.
func times(same []*Scene) (n int) {
	for _, s := range same {
		switch f := s.Failure; f.Origin {
		case facts.OriginTask:
			n++
		case facts.OriginLog: // it stands for its echoes in other logs too
			n += max(f.Count, f.Repeats, 1)
		default:
			n += max(f.Count, 1)
		}
	}
	return n
}

func evidenceOf(same []*Scene) check.Evidence {
	s, f := same[0], same[0].Failure
	e := app.FailureEvidence(f)
	maps.Copy(e, s.Evidence)
	e["times"] = times(same)
	if s.Entry != nil {
		e["entry"] = ownWord(s.Entry.ID)
		delete(e, "kind") // the entry knows better
	}
	if f.Rows != "" {
		e["rows"] = f.Rows
	}
	if f.RecoveredBy != "" {
		e["recovered_by"] = safe.Instant(f.RecoveredBy)
	}
	if file := s.File(); file != nil {
		e["file"], e["file_state"] = safe.Path(file.Path), file.State
	}
	if !f.Last.IsZero() && !f.Unzoned {
		e["failed_at"] = safe.Time(f.Last)
	}
	return e
}
