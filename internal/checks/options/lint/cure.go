package lint

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

// cure gives the options to set, and then those to take out.
func (j job) cure(all []mistake) (steps check.Steps) {
	var pairs, replaced, removed, withheld, destructive, flags, open []safe.Text
	var set, flagged []mistake
	for _, m := range all {
		switch {
		case m.key == "" && m.remove:
			removed = append(removed, written(m.entry))
		case m.key == "":
			open = append(open, written(m.entry))
		case m.deletesRows():
			destructive = append(destructive, settingText(m.key, m.value))
		case (j.breaksLayout(m) || j.stores(m)) && len(j.Writes()) > 0:
			withheld = append(withheld, keyText(m.key))
		case isAlias(m.entry) && !m.remove:
			flags, flagged = append(flags, m.asWritten()), append(flagged, m)
		default:
			if m.remove {
				replaced = append(replaced, written(m.entry))
			}
			if !slices.ContainsFunc(set, func(other mistake) bool { return other.key == m.key }) {
				pairs, set = append(pairs, m.pair()), append(set, m)
			}
		}
	}
	if len(pairs) > 0 {
		steps = append(steps, j.change(replaced, pairs, set))
	}
	if len(flags) > 0 {
		step := remedy.Advice("Give " + safe.Join(flags, ", ") + ".")
		step.Warning = j.warnings(flagged)
		steps = append(steps, step)
	}
	if len(destructive) > 0 {
		steps = append(steps, remedy.Note("As it seems to be meant, "+safe.Join(destructive, ", ")+
			" deletes stored rows, which this job has not done so far. Correct it only if they are meant to go."))
	}
	if len(withheld) > 0 {
		steps = append(steps, remedy.Note("The table was written without the value that was meant for "+safe.Join(withheld, ", ")+
			". To set it now can double rows or fail the write, so load a new table with it."))
	} else if slices.ContainsFunc(all, j.stores) {
		steps = append(steps, remedy.Advice("The failed write stored the wrong value in hoodie.properties, and Hudi refuses another. "+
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
	return !j.JobOnly && !m.remove && m.key != "" && j.tableHas(m.key, strings.TrimSpace(m.entry.Value)) && !j.tableHas(m.key, m.value)
}

func (j job) change(replaced, pairs []safe.Text, set []mistake) remedy.Step {
	action := safe.Text("Give the write exactly this.")
	if len(replaced) > 0 {
		action = "Remove " + safe.Join(replaced, ", ") + ", and give the write this."
	}
	step := j.Cure().ChangeOptions(action, pairs...)
	if j.engine == facts.FlinkEngine {
		step = remedy.Flink(action, pairs...)
	}
	step.Warning = j.warnings(set)
	return step
}

// asWritten gives the cure of a flag of Hudi Streamer, or of a word of Spark SQL's, in their own syntax.
func (m mistake) asWritten() safe.Text {
	if m.entry.Form == facts.FormTable {
		return "`" + safe.Key(m.entry.Key) + " = '" + safe.Word(m.value) + "'`"
	}
	return "`" + safe.Key(m.entry.Key) + " " + safe.Setting(m.key, m.value) + "`"
}

// shownText matches the options whose text a report may show.
var shownText = text.Pattern(`(fields?|columns|dateformat|timezone|mode|type|codec|class|provider|operation|table\.name)$`)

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
