package masking

import (
	"slices"

	"hudidoctor/internal/facts"
)

// Carried masks the facts that travel in a bundle. Reasons, notes and the shapes of keys hold no names.
func (b *Bundler) Carried(raw facts.Carried) facts.Carried {
	m, c := b.m, *mapStrings(&raw, b.m.text)
	c.Location, c.Writer.Config = m.location(raw.Location), m.config(raw.Writer.Config)
	c.AsOf = c.AsOf.UTC() // the zone would say where the owner is
	clear(c.Damage)
	for path, reason := range raw.Damage {
		c.Damage[m.path(path)] = reason
	}
	c.Peaks = facts.Peaks{Bytes: m.partition(raw.Peaks.Bytes), Files: m.partition(raw.Peaks.Files)}
	for i := range c.Problems {
		c.Problems[i].Path = m.path(c.Problems[i].Path)
	}
	if v := c.Validation; v != nil {
		for _, paths := range [][]string{v.OnlyIndexed.Paths, v.OnlyStored.Paths, v.OtherSize.Paths} {
			for i := range paths {
				paths[i] = m.path(paths[i])
			}
			slices.Sort(paths)
		}
	}
	if c.Keys != nil {
		for f := range c.Keys.NamedFiles() {
			f.Partition, f.Name, f.FileID = m.partition(f.Partition), m.fileName(f.Partition, f.Name), m.fileID(f.FileID)
		}
	}
	return c
}

// ForBundleWithStandIns masks a writer's config that is given beside such a bundle, whose report masks no names.
func (p *Policy) ForBundleWithStandIns(config map[string]string) map[string]string {
	if len(config) == 0 || p.Settings.KeepNames {
		return config
	}
	return (&masker{names: p.Names()}).config(config)
}
