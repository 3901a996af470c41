package policy

import "strings"

// rule masks the value of one known key.
type rule func(m *masker, value string) string

// knownKeys is the keys whose values are more than numbers, booleans and class names, with what those values are.
var knownKeys = map[string]rule{}

// registerKeys registers the keys in a text, which are separated by white space and all start with prefix.
func registerKeys(r rule, prefix, keys string) {
	for key := range strings.FieldsSeq(keys) {
		knownKeys[prefix+key] = r
	}
}

func init() {
	registerKeys((*masker).name, "hoodie.", `table.name database.name datasource.write.table.name datasource.hive_sync.table
		datasource.hive_sync.database`)
	registerKeys((*masker).columns, "hoodie.", `table.recordkey.fields table.partition.fields table.precombine.field
		table.ordering.fields datasource.write.recordkey.field datasource.write.partitionpath.field
		datasource.write.precombine.field payload.ordering.field payload.event.time.field bucket.index.hash.field
		clustering.plan.strategy.sort.columns datasource.hive_sync.partition_fields metadata.index.column.stats.column.list
		bulkinsert.user.defined.partitioner.sort.columns metadata.index.bloom.filter.column.list
		datasource.write.secondarykey.column`)
	registerKeys((*masker).locations, "hoodie.", `base.path bootstrap.base.path write.lock.filesystem.path
		write.lock.zookeeper.base_path datasource.hive_sync.jdbcurl datasource.hive_sync.metastore.uris`)
	registerKeys((*masker).partitions, "hoodie.", `datasource.write.partitions.to.delete clustering.plan.strategy.partition.selected
		clustering.plan.strategy.cluster.begin.partition clustering.plan.strategy.cluster.end.partition`)
	registerKeys((*masker).indexes, "hoodie.", `table.metadata.partitions table.metadata.partitions.inflight`)
	registerKeys((*masker).schema, "hoodie.", `table.create.schema avro.schema write.schema`)
	registerKeys((*masker).checksum, "hoodie.", `table.checksum`)
	registerKeys((*masker).ownFolder, "hoodie.", `archivelog.folder timeline.path timeline.history.path`)
	registerKeys((*masker).path, "hoodie.", `table.index.defs.path`)
	registerKeys((*masker).dateFormat, "hoodie.keygen.timebased.", `input.dateformat output.dateformat`)
	registerKeys((*masker).timeZone, "hoodie.keygen.timebased.", `timezone input.timezone output.timezone`)
	registerKeys((*masker).word, "hoodie.", `table.type table.format table.base.file.format table.log.file.format
		table.timeline.timezone table.keygenerator.type table.cdc.supplemental.logging.mode table.storage.layout
		table.complex.keygenerator.encoding table.partial.update.mode meta.fields.mode record.merge.mode
		record.merge.strategy.id compaction.record.merger.strategy compaction.payload.type bootstrap.index.type
		keygen.timebased.timestamp.type keygen.timebased.timestamp.scalar.time.unit
		index.type index.bucket.engine bloom.index.filter.type storage.layout.type
		cleaner.policy clean.policy cleaner.policy.failed.writes clean.failed.writes.policy clean.trigger.strategy
		compact.inline.trigger.strategy write.concurrency.mode write.markers.type write.executor.type write.record.merge.mode
		bulkinsert.sort.mode parquet.compression.codec parquet.outputtimestamptype hfile.compression.algorithm
		orc.compression.codec base.file.format logfile.data.block.format filesystem.view.type
		filesystem.view.secondary.type common.spillable.diskmap.type write.status.storage.level
		layout.optimize.strategy layout.optimize.curve.build.method clustering.plan.partition.filter.mode
		metrics.reporter.type datasource.write.operation datasource.write.table.type datasource.write.keygenerator.type
		datasource.insert.dup.policy datasource.query.type datasource.hive_sync.mode datasource.hive_sync.base_file_format
		sql.insert.mode spark.sql.insert.into.operation write.lock.provider`)
}
