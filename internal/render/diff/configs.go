package diff

import (
	"cmp"
	"maps"
	"slices"

	"hudidoctor/reporter/report"
)

// Config is a config whose value changed. Old or New is null where that report does not have the key.
type Config struct {
	Key string  `json:"key"`
	Old *string `json:"old"`
	New *string `json:"new"`
	// Inferred is true if either value was worked out from the table, not read from a config.
	Inferred bool `json:"inferred"`
}

// perRun are the keys that differ between any two runs of one job, and those that follow from other keys.
var perRun = []string{
	"hoodie.table.checksum",
	"spark.app.id", "spark.app.attempt.id", "spark.app.startTime", "spark.app.submitTime",
	"spark.app.initial.jar.urls", "spark.app.initial.file.urls", "spark.app.initial.archive.urls",
	"spark.driver.host", "spark.driver.port", "spark.driver.bindAddress", "spark.driver.appUIAddress",
	"spark.kubernetes.driver.pod.name", "spark.kubernetes.executor.podNamePrefix",
	"spark.repl.class.outputDir", "spark.repl.class.uri", "spark.ui.proxyBase", "spark.yarn.app.id", "spark.yarn.app.container.log.dir",
}

func configs(before, after *report.Report) []Config {
	changes := []Config{}
	if a, b := before.Table.HudiVersion, after.Table.HudiVersion; a.Source == report.SourceGiven && b.Source == a.Source &&
		a.Value != b.Value {
		changes = append(changes, Config{Key: "Hudi version", Old: &a.Value, New: &b.Value})
	}
	a, b := before.MetaInfo, after.MetaInfo
	if a == nil || b == nil {
		return changes
	}
	for _, c := range changed(a.Configs.Hoodie, b.Configs.Hoodie) {
		if c.Old != nil && c.New != nil || knowsWriter(a) == knowsWriter(b) {
			changes = append(changes, c)
		}
	}
	if len(a.Configs.Engine) > 0 && len(b.Configs.Engine) > 0 {
		changes = append(changes, changed(a.Configs.Engine, b.Configs.Engine)...)
	}
	for _, c := range changed(observed(a), observed(b)) {
		if c.Old != nil && c.New != nil && !slices.ContainsFunc(changes, func(seen Config) bool { return seen.Key == c.Key }) {
			c.Inferred = true
			changes = append(changes, c)
		}
	}
	slices.SortStableFunc(changes, func(x, y Config) int { return cmp.Compare(x.Key, y.Key) })
	return changes
}

func changed(before, after map[string]string) []Config {
	value := func(config map[string]string, key string) *string {
		if v, ok := config[key]; ok {
			return &v
		}
		return nil
	}
	var changes []Config
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		c := Config{Key: key, Old: value(before, key), New: value(after, key)}
		if (c.Old == nil || c.New == nil || *c.Old != *c.New) && !slices.Contains(perRun, key) {
			changes = append(changes, c)
		}
	}
	return changes
}

// observed returns the writer options that are not merely assumed.
func observed(m *report.MetaInfo) map[string]string {
	values := map[string]string{}
	for _, s := range m.WriterSettings {
		if s.Source != report.SourceAssumed {
			values[s.Key] = s.Value
		}
	}
	return values
}

func knowsWriter(m *report.MetaInfo) bool {
	return slices.ContainsFunc(m.WriterSettings, func(s report.WriterSetting) bool { return s.Source == report.SourceGiven })
}
