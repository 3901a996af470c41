package assemble

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

func keys(t *facts.Table) (report.SampleKeys, report.KeyProfile) {
	fields := safe.Each(t.Config.RecordKeyFields(), safe.Column)
	sample := report.SampleKeys{Fields: safe.Join(fields, ",").Sealed()}
	profile := report.KeyProfile{
		Fields: t.Config.RecordKeyFields(), Types: keyTypes(t), Composite: len(fields) > 1,
		Generator: safe.Setting("hoodie.table.keygenerator.type", t.Config.KeyGenerator()).Sealed(),
	}
	k := t.Keys
	if k == nil {
		return sample, profile
	}
	for _, key := range k.Samples {
		sample.Values = append(sample.Values, key.Text(fields).Sealed())
	}
	if len(k.Types) == len(fields) && slices.Contains(profile.Types, "unknown") {
		profile.Types = k.Types
	}
	profile.Shape, profile.Order, profile.RangeOverlap = new(string(k.Shape)), new(string(k.Order)), k.RangeOverlap
	profile.Length = new(report.KeyLength(k.Length))
	profile.Sample = &report.KeySample{Partitions: k.Partitions, Files: k.Files, Keys: k.Keys, Whole: k.Complete}
	return sample, profile
}

// keyTypes takes the key fields' types from the newest schema.
func keyTypes(t *facts.Table) []string {
	var columns []hudi.Column
	for _, a := range slices.Backward(t.Timeline.Active) {
		if a.Write != nil && columns == nil {
			columns, _ = hudi.Columns(a.Write.Schema)
		}
	}
	if columns == nil {
		columns, _ = hudi.Columns(t.Config["hoodie.table.create.schema"])
	}
	var types []string
	for _, field := range t.Config.RecordKeyFields() {
		at := slices.IndexFunc(columns, func(c hudi.Column) bool { return strings.EqualFold(strings.Join(c.Path, "."), field) })
		types = append(types, "unknown")
		if at >= 0 {
			types[len(types)-1] = columns[at].Type
		}
	}
	return types
}
