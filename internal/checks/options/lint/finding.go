package lint

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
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

var (
	// layout matches the options by which rows are found and merged. A table that was written without one cannot just be given it.
	layout = text.Pattern(`recordkey|partitionpath|keygen|hive_style|precombine|ordering\.field|payload\.class|merge\.mode|table\.type|` +
		`index\.type|\.bucket\.`)
	// deletes matches the options that decide what history is deleted.
	deletes = text.Pattern(`clean.*(retain|policy$)`)
)

// cure gives the options to set, and then those to take out.
func (j job) cure(all []mistake) (steps check.Steps) {
	var pairs, replaced, removed, withheld, open []safe.Text
	var keys []string
	for _, m := range all {
		takesEffect := m.harm == notAsMeant || m.harm == misread
		switch {
		case m.key == "" && m.remove:
			removed = append(removed, written(m.entry))
		case m.key == "":
			open = append(open, written(m.entry))
		case (takesEffect && layout().MatchString(m.key) || j.stores(m)) && len(j.Writes()) > 0:
			withheld = append(withheld, keyText(m.key))
		default:
			if m.remove {
				replaced = append(replaced, written(m.entry))
			}
			if !slices.Contains(keys, m.key) {
				pairs, keys = append(pairs, m.pair()), append(keys, m.key)
			}
		}
	}
	if len(pairs) > 0 {
		steps = append(steps, j.change(replaced, pairs, keys))
	}
	if len(withheld) > 0 {
		steps = append(steps, remedy.Note("The table was written without the value that was meant for "+safe.Join(withheld, ", ")+
			". To set it now can double rows or fail the write, so load a new table with it."))
	} else if slices.ContainsFunc(all, j.stores) {
		steps = append(steps, remedy.Note("The failed write stored the wrong value in hoodie.properties, and Hudi refuses another. "+
			"The table has no rows yet, so write to a new path."))
	}
	if len(removed) > 0 {
		steps = append(steps, remedy.RemoveOptions("Remove "+safe.Join(removed, ", ")+". The job then runs as it does now."))
	}
	if len(open) > 0 {
		steps = append(steps, remedy.Advice("Check "+safe.Join(open, ", ")+" against what the job is meant to do, and mend or remove it."))
	}
	return steps
}

// stores reports whether the table has kept a value that is wrong.
func (j job) stores(m mistake) bool {
	return !m.remove && m.key != "" && j.tableHas(m.key, strings.TrimSpace(m.entry.Value)) && !j.tableHas(m.key, m.value)
}

func (j job) change(replaced, pairs []safe.Text, keys []string) remedy.Step {
	action := safe.Text("Give the write exactly this.")
	if len(replaced) > 0 {
		action = "Remove " + safe.Join(replaced, ", ") + ", and give the write this."
	}
	step := j.Cure().ChangeOptions(action, pairs...)
	if j.engine == facts.FlinkEngine {
		step = remedy.Flink(action, pairs...)
	}
	if slices.ContainsFunc(keys, deletes().MatchString) {
		step.Warning = "If that keeps less history than the cleaner does now, the next clean deletes the rest for good."
	}
	return step
}

// shownText matches the options whose text a report may show.
var shownText = text.Pattern(`(fields?|columns|dateformat|timezone|mode|type|codec|class|provider|table\.name)$`)

func (m mistake) pair() safe.Text {
	o, _ := options.In("", options.AnyEngine).Find(m.key)
	isShown := o.Type != options.Text || shownText().MatchString(m.key) || m.kind == notAChoice
	switch {
	case !m.remove && !isShown:
		return safe.Key(m.key) + "=<its value alone>"
	case m.entry.Unknown || !isShown:
		return safe.Key(m.key) + "=<the same value>"
	}
	return remedy.Pair(m.key, m.value)
}
