package collectors

import (
	"cmp"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/facts"
)

// joinFailure adds a failure that the plugin saw in work on this table.
func (p *pass) joinFailure(f facts.Failure) {
	t := p.table
	e := cmp.Or(t.Engine, &facts.Engine{})
	wantsWholeText := p.Settings.KeepMessages && !p.AfterWrite // and the plugin saved only what masking had left
	var added bool
	t.Engine, added = attribution.AddFromPlugin(e, f, attribution.TableOf(t, e, p.Writer), wantsWholeText)
	if added && wantsWholeText && p.Settings.Logs == "" {
		p.note("The plugin saved this failure, so its text is whole only if the plugin had keep.messages=true. " +
			"--logs reads it from the driver's log.")
	}
}
