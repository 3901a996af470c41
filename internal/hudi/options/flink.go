package options

import (
	"slices"
	"strconv"
	"strings"
)

// twin is an option of Hudi's Flink sink, and the one that does the same on Spark. The pairs are those of
// FlinkWriteClients.getHoodieClientConfig and HiveSyncContext.
type twin struct {
	flink, spark string // the latter in a spelling that every release reads
	form         form
}

// form is how Flink's value differs from Spark's.
type form int

const (
	same      form = iota
	megabytes      // where Spark takes bytes
	lowerCase      // where Spark takes capitals
	capitals       // where Spark takes lower case
)

const (
	clusteringPlan = "clustering.plan.strategy."
	write          = "hoodie.datasource.write."
	hiveSync       = "hoodie.datasource.hive_sync."
)

var twins = []twin{
	{"table.type", write + "table.type", same},
	{"write.operation", write + "operation", same},
	{"precombine.field", write + "precombine.field", same},
	{"write.precombine.field", write + "precombine.field", same},
	{"ordering.fields", write + "precombine.field", same},
	{"payload.class", write + "payload.class", same},
	{"write.payload.class", write + "payload.class", same},
	{"write.precombine", "hoodie.combine.before.insert", same},
	{"index.type", "hoodie.index.type", same},
	{"cdc.enabled", "hoodie.table.cdc.enabled", same},
	{"cdc.supplemental.logging.mode", "hoodie.table.cdc.supplemental.logging.mode", same},
	{"metadata.enabled", "hoodie.metadata.enable", same},
	{"metadata.compaction.delta_commits", "hoodie.metadata.compact.max.delta.commits", same},
	{"write.parquet.max.file.size", "hoodie.parquet.max.file.size", megabytes},
	{"write.parquet.block.size", "hoodie.parquet.block.size", megabytes},
	{"write.parquet.page.size", "hoodie.parquet.page.size", megabytes},
	{"write.log.max.size", "hoodie.logfile.max.size", megabytes},
	{"write.log_block.size", "hoodie.logfile.data.block.max.size", megabytes},
	{"write.merge.max_memory", "hoodie.memory.merge.max.size", megabytes},
	{"compaction.max_memory", "hoodie.memory.compaction.max.size", megabytes},
	{"compaction.schedule.enabled", "hoodie.compact.inline", same},
	{"compaction.async.enabled", "hoodie.compact.inline", same},
	{"compaction.trigger.strategy", "hoodie.compact.inline.trigger.strategy", lowerCase},
	{"compaction.delta_commits", "hoodie.compact.inline.max.delta.commits", same},
	{"compaction.delta_seconds", "hoodie.compact.inline.max.delta.seconds", same},
	{"compaction.target_io", "hoodie.compaction.target.io", same},
	{"clean.async.enabled", "hoodie.clean.async", same},
	{"clean.policy", "hoodie.cleaner.policy", same},
	{"clean.retain_commits", "hoodie.cleaner.commits.retained", same},
	{"clean.retain_hours", "hoodie.cleaner.hours.retained", same},
	{"clean.retain_file_versions", "hoodie.cleaner.fileversions.retained", same},
	{"archive.max_commits", "hoodie.keep.max.commits", same},
	{"archive.min_commits", "hoodie.keep.min.commits", same},
	{"clustering.schedule.enabled", "hoodie.clustering.inline", same},
	{"clustering.async.enabled", "hoodie.clustering.inline", same},
	{"clustering.delta_commits", "hoodie.clustering.inline.max.commits", same},
	{"clustering.plan.partition.filter.mode", "hoodie.clustering.plan.partition.filter.mode", same},
	{clusteringPlan + "cluster.begin.partition", "hoodie." + clusteringPlan + "cluster.begin.partition", same},
	{clusteringPlan + "cluster.end.partition", "hoodie." + clusteringPlan + "cluster.end.partition", same},
	{clusteringPlan + "daybased.lookback.partitions", "hoodie." + clusteringPlan + "daybased.lookback.partitions", same},
	{clusteringPlan + "daybased.skipfromlatest.partitions", "hoodie." + clusteringPlan + "daybased.skipfromlatest.partitions", same},
	{clusteringPlan + "max.num.groups", "hoodie." + clusteringPlan + "max.num.groups", same},
	{clusteringPlan + "partition.regex.pattern", "hoodie." + clusteringPlan + "partition.regex.pattern", same},
	{clusteringPlan + "partition.selected", "hoodie." + clusteringPlan + "partition.selected", same},
	{clusteringPlan + "small.file.limit", "hoodie." + clusteringPlan + "small.file.limit", megabytes},
	{clusteringPlan + "sort.columns", "hoodie." + clusteringPlan + "sort.columns", same},
	{clusteringPlan + "target.file.max.bytes", "hoodie." + clusteringPlan + "target.file.max.bytes", same},
	{"hive_sync.enabled", hiveSync + "enable", same},
	{"hive_sync.enable", hiveSync + "enable", same},
	{"hive_sync.db", hiveSync + "database", same},
	{"hive_sync.table", hiveSync + "table", same},
	{"hive_sync.mode", hiveSync + "mode", capitals},
	{"hive_sync.jdbc_url", hiveSync + "jdbcurl", same},
	{"hive_sync.metastore.uris", hiveSync + "metastore.uris", same},
	{"hive_sync.username", hiveSync + "username", same},
	{"hive_sync.password", hiveSync + "password", same},
	{"hive_sync.use_jdbc", hiveSync + "use_jdbc", same},
	{"hive_sync.partition_fields", hiveSync + "partition_fields", same},
	{"hive_sync.partition_extractor_class", hiveSync + "partition_extractor_class", same},
	{"hive_sync.auto_create_db", hiveSync + "auto_create_database", same},
	{"hive_sync.ignore_exceptions", hiveSync + "ignore_exceptions", same},
	{"hive_sync.skip_ro_suffix", hiveSync + "skip_ro_suffix", same},
	{"hive_sync.support_timestamp", hiveSync + "support_timestamp", same},
	{"hive_sync.table_properties", hiveSync + "table_properties", same},
	{"hive_sync.serde_properties", hiveSync + "serde_properties", same},
	{"hive_sync.table.strategy", hiveSync + "table.strategy", same},
	{"read.start-commit", "hoodie.datasource.read.begin.instanttime", same},
	{"read.end-commit", "hoodie.datasource.read.end.instanttime", same},
	{"read.data.skipping.enabled", "hoodie.enable.data.skipping", same},
}

func (t twin) toSpark(value string) string {
	switch n, err := strconv.ParseInt(value, 10, 40); {
	case t.form == megabytes && err == nil:
		return strconv.FormatInt(n<<20, 10)
	case t.form == lowerCase:
		return strings.ToUpper(value)
	case t.form == capitals:
		return strings.ToLower(value)
	}
	return value
}

func (t twin) toFlink(value string) string {
	if n, err := strconv.ParseInt(value, 10, 64); t.form == megabytes && err == nil {
		return strconv.FormatInt(n>>20, 10)
	}
	return value
}

// flinkTwin finds a pair by any spelling of Spark's key.
func flinkTwin(key string) (twin, bool) {
	spellings := []string{key}
	for _, o := range Hudi.Find(key) {
		spellings = append(spellings, o.Spellings()...)
	}
	at := slices.IndexFunc(twins, func(t twin) bool { return slices.Contains(spellings, t.spark) })
	if at < 0 {
		return twin{}, false
	}
	return twins[at], true
}

// ForSpark translates an option of Hudi's Flink sink into the one that does the same on Spark, with its value.
func ForSpark(flinkKey, flinkValue string) (key, value string, ok bool) {
	at := slices.IndexFunc(twins, func(t twin) bool { return t.flink == flinkKey })
	if at < 0 {
		return "", "", false
	}
	return twins[at].spark, twins[at].toSpark(flinkValue), true
}

// ForFlink is the reverse of ForSpark.
func ForFlink(sparkKey, sparkValue string) (key, value string, ok bool) {
	t, ok := flinkTwin(sparkKey)
	return t.flink, t.toFlink(sparkValue), ok
}
