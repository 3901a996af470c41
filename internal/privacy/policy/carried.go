package policy

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// Carried masks the facts that travel in a bundle.
func (b *Bundler) Carried(raw facts.Carried) facts.Carried {
	c := *classified(b.m, &raw)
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
func (p *Policy) ForBundleWithStandIns(config map[string]string) map[string]string {
	if len(config) == 0 || p.Settings.KeepNames {
		return config
	}
	return (&masker{names: p.Names()}).config(config)
}
