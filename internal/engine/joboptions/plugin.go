package joboptions

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
)

// FromWriteConfig returns the writer whose write config the plugin saw. Hudi has filled that in, so its entries are only
// the options that differ from every default, and that Hudi does not work out itself. Config keeps them all.
func FromWriteConfig(config map[string]string) facts.Writer {
	w := FromMap(config, facts.FromPlugin)
	bySQL := config["hoodie.sql.origin.keygen.class"] != "" ||
		strings.HasPrefix(config["hoodie.datasource.write.keygenerator.class"], "org.apache.spark.sql.hudi.")
	if bySQL {
		w.Engine = facts.SparkSQL
	}
	w.Set = slices.DeleteFunc(w.Set, func(e facts.Entry) bool {
		return isDefault(e) || matches(derived, e) || bySQL && matches(derivedBySQL, e)
	})
	return w
}

// isDefault reports whether an entry is a default, a property of the table, or one that Hudi keeps for its own use.
func isDefault(e facts.Entry) bool {
	return e.Value == "" || slices.ContainsFunc(options.Hudi.Find(e.Key), func(o options.Option) bool {
		return o.Class == "HoodieTableConfig" || o.Has(options.Undeclared) ||
			o.HasDefault && strings.EqualFold(o.Default, e.Value) || o.SparkDefault == e.Value
	})
}

// matches reports whether an entry's KEY=VALUE, less "hoodie.", starts with one of the patterns.
func matches(patterns []string, e facts.Entry) bool {
	pair := strings.TrimPrefix(e.Key, "hoodie.") + "=" + e.Value
	return slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasPrefix(pair, pattern) })
}

// derived has what Hudi sets from other options, from the table, from the rows or from the engine: by the options' own
// functions (withInferFunction), and in HoodieSparkSqlWriter, HoodieStreamingSink and HoodieWriteConfig.Builder.
var derived = []string{
	"base.path=", "avro.schema=", "write.schema=", "internal.", "auto.commit=", "bulkinsert.schema.ddl=", "write.application.id=",
	"bulkinsert.overwrite.operation.type=", "static.overwrite.partition.paths=", "write.partial.update.schema=", "write.table.version=",
	"compact.inline=true", "compaction.payload.class=", "payload.ordering.field=",
	"write.record.merge.mode=", "write.record.merge.strategy.id=",
	"datasource.write.payload.class=org.apache.hudi.common.model.DefaultHoodieRecordPayload", "datasource.write.row.writer.enable=",
	"datasource.hive_sync.table=", "datasource.hive_sync.database=", "datasource.hive_sync.base_file_format=",
	"datasource.hive_sync.partition_", "datasource.partition_extractor_class=", "meta.sync.decode_partition=",
	"meta.sync.metadata_file_listing=", "meta_sync.spark.version=", "metadata.spillable.map.path=", "memory.spillable.map.path=",
	"metrics.reporter.metricsname.prefix=", "metrics.lock.enable=", "write.lock.zookeeper.lock_key=", "write.lock.dynamodb.partition_key=",
	"write.lock.conflict.resolution.strategy=", "write.concurrency.early.conflict.detection.strategy=", "time.generator.",
	"clean.failed.writes.policy=LAZY", "cleaner.policy.failed.writes=LAZY", "clustering.updates.strategy=", "auto.adjust.lock.configs=",
	"write.lock.provider=org.apache.hudi.client.transaction.lock.InProcessLockProvider", "embed.timeline.server=false",
	"clustering.plan.strategy.class=org.apache.hudi.client.clustering.plan.strategy.Java",
	"clustering.plan.strategy.class=org.apache.hudi.client.clustering.plan.strategy.Flink",
	"clustering.execution.strategy.class=org.apache.hudi.client.clustering.run.strategy.Java",
	"write.markers.type=DIRECT", "filesystem.view.remote.", "storage.layout.",
	"client.init.callback.classes=", "write.commit.callback.on=", "write.commit.callback.class=", // the plugin's own
}

// derivedBySQL has what a statement of Spark SQL sets besides (ProvidesHoodieConfig, MergeIntoHoodieTableCommand).
var derivedBySQL = []string{
	"datasource.write.", "datasource.insert.dup.policy=", "combine.before.", "sql.", "spark.sql.optimized.writes.enable=",
	"datasource.hive_sync.mode=", "datasource.hive_sync.support_timestamp=", "datasource.hive_sync.enable=", "datasource.meta.sync.enable=",
	"avro.schema.validate=", "merge.allow.duplicate.on.inserts=", "write.record.merge.custom.implementation.classes=",
}
