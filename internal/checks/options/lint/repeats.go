package lint

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

// Repeats finds the entries that lose to another of the same option.
func Repeats(t check.Table) check.Result {
	return run(t, func(j job) (all []mistake) {
		type slot struct {
			key, file string
			group     int
		}
		latest := map[slot]facts.Entry{}
		for _, e := range j.Writer.Set {
			latest[slot{e.Key, e.File, e.Group}] = e
		}
		for _, e := range j.Writer.Set {
			o, found := j.option(name(e))
			if !found || e.From != facts.FromFile || isAlias(e) {
				continue
			}
			if winner := latest[slot{e.Key, e.File, e.Group}]; winner != e {
				if differ(e, winner, o) && e.Form != facts.FormSet { // a statement may stand between two SETs
					all = append(all, j.repeat(e, winner, o, "The last one counts."))
				}
			} else if winner, set := j.given(o, e); set && wins(winner, e, o) && differ(e, winner, o) {
				all = append(all, j.repeat(e, winner, o, "They are two names of one option, and "+keyText(winner.Key)+" counts, wherever it stands."))
			}
		}
		return all
	})
}

// wins reports whether Hudi tries one spelling before the other.
func wins(a, b facts.Entry, o options.Option) bool {
	return !isAlias(a) && slices.Index(o.Spellings(), name(a)) < slices.Index(o.Spellings(), name(b))
}

func differ(a, b facts.Entry, o options.Option) bool {
	first, second := bare(a.Value), bare(b.Value)
	return !a.Unknown && !b.Unknown && first != second && (o.Type == options.Text || !strings.EqualFold(first, second))
}

func (j job) repeat(loser, winner facts.Entry, o options.Option, rule safe.Text) mistake {
	m := mistake{entry: loser, kind: "set twice", remove: true, unsure: loser.Key != winner.Key && !j.releaseKnown()}
	m.says = "The job sets both " + settingText(loser.Key, bare(loser.Value)) + place(loser) + " and " +
		settingText(winner.Key, bare(winner.Value)) + place(winner) + ". " + rule
	if j.matters(o.Key) {
		m.harm = "One of the two values has no effect, and Hudi does not say so."
	}
	return m
}
