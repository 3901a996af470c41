package policy

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// Carried masks the facts that travel in a bundle.
func (b *Bundler) Carried(raw facts.Carried) facts.Carried {
	c := *classified(b.m, &raw)
	c.Writer.Set = b.m.entries(raw.Writer.Set)
	c.AsOf = c.AsOf.UTC() // the zone would say where the owner is
	if v := c.Validation; v != nil {
		for _, paths := range [][]string{v.OnlyIndexed.Paths, v.OnlyStored.Paths, v.OtherSize.Paths} {
			slices.Sort(paths)
		}
	}
	return c
}

// Text masks a reason that the bundle's manifest gives.
func (b *Bundler) Text(text safe.Text) string { return b.m.text(text) }

// ForBundleWithStandIns masks a writer's config that is given beside such a bundle, whose report masks no names.
func (p *Policy) ForBundleWithStandIns(w facts.Writer) facts.Writer {
	if len(w.Config)+len(w.Set) == 0 || p.Settings.KeepNames {
		return w
	}
	m := &masker{names: p.Names()}
	w.Config, w.Set = m.config(w.Config), m.entries(w.Set)
	return w
}
