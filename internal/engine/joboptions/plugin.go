package joboptions

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
)

// FromWriteConfig returns the writer whose write config the plugin saw. Hudi has filled that in, so its entries are only
// the options that differ from every default, and that Hudi does not work out itself.
func FromWriteConfig(config map[string]string) facts.Writer {
	w := FromMap(config, facts.FromPlugin)
	w.Set = slices.DeleteFunc(w.Set, func(e facts.Entry) bool { return !setByUser(e) })
	return w
}

func setByUser(e facts.Entry) bool {
	if e.Value == "" || slices.Contains(derivedKeys, e.Key) {
		return false
	}
	declared := options.Hudi.Find(e.Key)
	if declared == nil {
		return !known.Key.Has(e.Key) // one that Hudi has without declaring it is for its own use
	}
	return !slices.ContainsFunc(declared, func(o options.Option) bool {
		isDefault := o.HasDefault && strings.EqualFold(o.Default, e.Value) || o.SparkDefault == e.Value
		return o.Class == "HoodieTableConfig" || o.Has(options.Undeclared) || isDefault || slices.Contains(derivedKeys, o.Key)
	})
}

// derivedKeys are the options that Hudi sets from others, from the table, from the rows or from the engine.
var derivedKeys = []string{
	"hoodie.base.path", "hoodie.avro.schema", "hoodie.write.schema", "hoodie.internal.schema", "hoodie.auto.commit",
}
