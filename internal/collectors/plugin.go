package collectors

import (
	"cmp"
	"slices"
	"time"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/facts"
)

// maxFailureSkew is how far apart the plugin and the engine may put the end of one write.
const maxFailureSkew = 2 * time.Second

// joinFailure adds a failure that is known to be this table's. If the engine has it too, this one takes its place,
// since Spark's store keeps less of the chain.
func (p *pass) joinFailure(f facts.Failure) {
	t := p.table
	var e facts.Engine
	if t.Engine != nil {
		e = *t.Engine
	}
	f.Origin, f.Owner, f.EndedWrite = facts.OriginPlugin, facts.OwnerThisTable, true
	f = attribution.Outcome(f, attribution.Windows(t, &e))

	twin, nearest := -1, maxFailureSkew
	for i, other := range e.Failures {
		if apart := other.Last.Sub(f.Last).Abs(); other.EndedWrite && apart <= nearest {
			twin, nearest = i, apart
		}
	}
	e.Failures = slices.Clone(e.Failures)
	wantsWholeText := p.Settings.KeepMessages && !p.AfterWrite // and the plugin saved only what masking had left
	switch {
	case twin < 0:
		e.Failures = append(e.Failures, f)
		if wantsWholeText && p.Settings.Logs == "" {
			p.note("The plugin saved this failure, so its text is whole only if the plugin had keep.messages=true. " +
				"--logs reads it from the driver's log.")
		}
	case !wantsWholeText || e.Failures[twin].Root().Message == "":
		other := &e.Failures[twin]
		other.Kind, other.Chain, other.InWrite, other.Instant = f.Kind, f.Chain, f.InWrite, cmp.Or(f.Instant, other.Instant)
	}
	t.Engine = &e
}
