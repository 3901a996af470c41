package joboptions

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
)

var (
	// mention matches what may be one of Hudi's keys, and not a package or a path such as .hoodie/hoodie.properties.
	mention   = text.Pattern(`(?i)(^|[^\w./]|spark\.)hoodie\.[a-z_]+(\.[a-z]|\s*=)`)
	dottedKey = text.Pattern(`^\s*[A-Za-z_][\w-]*(\.[\w*/-]+)+\s*$`)
)

func nameOf(key string) string { return facts.Entry{Key: key}.Name() }

// isHudiKey reports whether a key is meant for Hudi: it starts with hoodie., Hudi's Flink connector has it, or it is for time travel.
func isHudiKey(key string) bool {
	name := nameOf(key)
	return strings.HasPrefix(name, "hoodie.") || isFlinkKey(name) || name == timeTravelKey
}

func isFlinkKey(name string) bool {
	return !strings.HasPrefix(name, "hoodie.") && strings.Contains(name, ".") && !strings.HasPrefix(name, "spark.") &&
		slices.ContainsFunc(options.Hudi.Find(name), func(o options.Option) bool { return o.Engine == options.Flink })
}

// isEngineKey reports whether a key is for Spark or Flink themselves.
func isEngineKey(key string) bool {
	name := nameOf(key)
	return strings.HasPrefix(name, "spark.") || !strings.HasPrefix(name, "hoodie.") && strings.Contains(name, ".") &&
		slices.ContainsFunc(options.Engines.Find(name), func(o options.Option) bool { return o.Engine == options.Flink })
}

// isWord reports whether a key with no dot is one that Hudi reads in that form.
func isWord(key string, form facts.Form) bool {
	return key == "path" || key == "connector" || form == facts.FormTable && options.IsSlipInSQL(key) ||
		!strings.Contains(key, ".") && facts.Entry{Key: key, Form: form}.Name() != key
}

const (
	timeTravelKey = "as.of.instant"
	tableNameKey  = "hoodie.table.name"
	recordKey     = "hoodie.datasource.write.recordkey.field"
	partitionKey  = "hoodie.datasource.write.partitionpath.field"
)

// onlyNames reports whether an option only names a place, an account or a table, so that no check assumes its default.
func onlyNames(name string) bool {
	return !strings.HasPrefix(name, "hoodie.") && !isFlinkKey(name) || namingKey().MatchString(name)
}

var namingKey = text.Pattern(`(table\.name|database(\.name)?|` +
	`hive_sync\.(table|db|username|password|jdbc_?url|metastore\.uris)|base\.path)$`)

// flinkRetention has the keys of Hudi's that Flink's options for keeping history become.
var flinkRetention = map[string]string{
	"clean.policy":               facts.CleanPolicy.Key,
	"clean.retain_commits":       facts.CommitsRetained.Key,
	"clean.retain_hours":         facts.HoursRetained.Key,
	"clean.retain_file_versions": facts.VersionsRetained.Key,
	"archive.max_commits":        facts.KeepMaxCommits.Key,
	"archive.min_commits":        "hoodie.keep.min.commits",
}

// flinkOthers has the same for the other options that checks compare a table with (FlinkWriteClients).
var flinkOthers = map[string]string{
	"index.type":                        facts.IndexType.Key,
	"metadata.enabled":                  facts.MetadataEnabled.Key,
	"metadata.compaction.delta_commits": facts.MetadataCompact.Key,
	"compaction.trigger.strategy":       facts.CompactionTrigger.Key,
	"compaction.delta_commits":          facts.CompactionCommits.Key,
	"compaction.delta_seconds":          facts.CompactionSeconds.Key,
}

// oldestSpelling returns the key that an option had before it was renamed. A constant stands for the key of whichever
// release the job runs, and every release reads that one.
func oldestSpelling(key string) string {
	for _, o := range options.Hudi.Find(key) {
		for _, older := range o.Older {
			wasOwn := slices.ContainsFunc(options.Hudi.Find(older), func(old options.Option) bool { return old.Key == older && old.Last < o.First })
			if o.Key == key && wasOwn {
				return older
			}
		}
	}
	return key
}

// isDeclared reports whether Spark or Flink declares a key.
func isDeclared(key string) bool { return isEngineKey(key) && options.Engines.Find(key) != nil }
