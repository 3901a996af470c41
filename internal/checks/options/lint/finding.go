package lint

import (
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// mistake is what is wrong with one entry.
type mistake struct {
	entry facts.Entry
	kind  safe.Text // for the evidence
	says  safe.Text
	harm  safe.Text // empty if it changes nothing that matters, which makes it info
	// unsure is true if real Hudi could not be asked, or if it rests on a guess at the engine or the release.
	unsure bool

	// The cure removes the entry, or sets an option, or both.
	remove     bool
	key, value string
	same       bool // the job does after the cure what it did before
}

// The harms. A finding gives each of them once.
const (
	notAsMeant = "The job runs without what was asked for, and Hudi does not say so."
	fails      = "The job fails where Hudi reads the option. If that is in a table service or a sync, the rows are committed first."
	misread    = "The job does something other than was meant, and Hudi does not say so."
	harmless   = "Neither the rows nor the table services are affected."
)

// mostTold is how many mistakes get a sentence. The evidence has more.
const mostTold, mostListed = 6, 50

// run makes one finding of all mistakes, the worst first.
func run(t check.Table, find func(job) []mistake) check.Result {
	if len(t.Writer.Set) == 0 && !t.Writer.Known() {
		return check.NotChecked(check.NoConfig)
	}
	j := newJob(t)
	all := find(j)
	if len(all) == 0 {
		return check.Result{}
	}
	harmful := measure.Where(all, func(m mistake) bool { return m.harm != "" })
	all = slices.Concat(harmful, measure.Where(all, func(m mistake) bool { return m.harm == "" }))
	f := check.Finding{Severity: check.Info, Subject: safe.Key(shown(all[0].entry)), Consequence: harmless}
	if len(harmful) > 0 {
		var harms []safe.Text
		for _, m := range harmful {
			if !slices.Contains(harms, m.harm) {
				harms = append(harms, m.harm)
			}
		}
		f.Severity, f.Consequence = check.Warning, safe.Join(harms, " ")
	}
	if all[0].unsure {
		f.Confidence = check.Likely
	}
	f.Summary = safe.Join(measure.Each(all[:min(len(all), mostTold)], func(m mistake) safe.Text { return m.says }), " ")
	if len(all) > mostTold {
		f.Summary += " There are " + safe.Count(len(all)) + " such options in all."
	}
	all = all[:min(len(all), mostListed)]
	f.Evidence, f.Remedy = check.Evidence{"options": measure.Each(all, mistake.evidence)}, j.cure(all)
	return check.Found(f)
}

func (m mistake) evidence() check.Evidence {
	e := check.Evidence{"option": safe.Key(shown(m.entry)), "mistake": m.kind}
	if m.entry.Line > 0 {
		e["line"] = m.entry.Line
	}
	if m.key != "" && m.key != m.entry.Key {
		e["meant"] = safe.Key(m.key)
	}
	return e
}
