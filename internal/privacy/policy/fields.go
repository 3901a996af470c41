package policy

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/hudi"
)

// allow gives a rule to the fields in a text, which are separated by white space.
func allow(rules avro.Rules, rule avro.Rule, fields string) {
	for name := range strings.FieldsSeq(fields) {
		rules[name] = &rule
	}
}

// timelineRules is the allow-list of the fields of every timeline payload, JSON or Avro, by the names in Hudi's
// hudi-common/src/main/avro and HoodieWriteStat. partition and path differ between a table and its metadata table.
func (m *masker) timelineRules(partition, path func(string) string) avro.Rules {
	r := avro.Rules{}
	allow(r, avro.Rule{}, `hoodieCommitMetadata hoodieCleanMetadata hoodieCompactionMetadata hoodieRollbackMetadata
		hoodieSavePointMetadata hoodieCompactionPlan hoodieCleanerPlan hoodieReplaceCommitMetadata
		hoodieRequestedReplaceMetadata HoodieInflightReplaceMetadata hoodieIndexCommitMetadata hoodieWriteStat runtimeStats
		earliestInstantToRetain clusteringPlan inputGroups slices strategy operations indexPartitionInfos restoreInstantInfo
		instantsRollback instantToRollback RollbackRequests`)
	allow(r, avro.Rule{Text: digits}, `version compacted numWrites numDeletes numUpdateWrites numUpdates numInserts
		totalWriteBytes totalWriteErrors fileSizeInBytes totalLogRecords totalLogFiles totalLogBlocks totalLogFilesCompacted
		totalLogSizeCompacted totalLogReadTimeMs totalUpdatedRecordsCompacted totalCorruptLogBlock totalRollbackBlocks logVersion
		logOffset totalScanTime totalCreateTime totalUpsertTime timeTakenInMillis totalFilesDeleted isPartitionDeleted
		isBootstrapBaseFile numOutputFileGroups preserveHoodieMetadata savepointedAt`)
	allow(r, avro.Rule{Text: instant}, `commitTime stateTransitionTime prevCommit startCleanTime earliestCommitToRetain
		lastCompletedCommitTimestamp timestamp baseInstantTime indexUptoInstant startRestoreTime instantsToRollback
		savepointToRestoreTimestamp startRollbackTime commitsRollback latestBaseInstant`)
	allow(r, avro.Rule{Key: instant}, `hoodieRestoreMetadata`)
	allow(r, avro.Rule{Text: constant}, `operationType policy actionState state`)
	allow(r, avro.Rule{Key: constant}, `metrics`)
	allow(r, avro.Rule{Text: action}, `action actionType`)
	allow(r, avro.Rule{Text: m.classesOrNone}, `strategyClassName compactorClassName`)
	allow(r, avro.Rule{Entries: m.config}, `strategyParams`)
	allow(r, avro.Rule{Entries: m.bundledExtras}, `extraMetadata`)

	allow(r, avro.Rule{Text: partition}, `partitionPath partitionsToBeDeleted missingSchedulePartitions`)
	allow(r, avro.Rule{Key: partition}, `partitionToWriteStats partitionToCompactionWriteStats partitionMetadata
		bootstrapPartitionMetadata filePathsToBeDeletedPerPartition`)
	allow(r, avro.Rule{Key: partition, Text: m.fileID}, `partitionToReplaceFileIds`)
	allow(r, avro.Rule{Key: partition, Text: path}, `filesToBeDeletedPerPartition`)
	allow(r, avro.Rule{Text: m.fileID}, `fileId`)
	allow(r, avro.Rule{Text: path}, `path tempPath baseFile prevBaseFile logFiles filePath dataFilePath deltaFilePaths
		bootstrapFilePath deletePathPatterns successDeleteFiles failedDeleteFiles filesToBeDeleted savepointDataFile`)
	allow(r, avro.Rule{Key: path}, `cdcStats rollbackLogFiles logFilesFromFailedCommit logBlocksToBeDeleted`)
	allow(r, avro.Rule{Text: m.index}, `metadataPartitionPath`)
	allow(r, avro.Rule{Text: m.name}, `savepointedBy`)

	allow(r, avro.Rule{Blank: true}, `minEventTime maxEventTime comments`)
	return r
}

// internalSchemaRules is the allow-list for the schemas of schema-on-read (SerDeHelper).
func (m *masker) internalSchemaRules() avro.Rules {
	r := avro.Rules{}
	allow(r, avro.Rule{}, `schemas fields max_column_id version_id id optional element_id element_optional key_id value_id value_optional`)
	allow(r, avro.Rule{Text: matching(internalType)}, `type element key value`)
	allow(r, avro.Rule{Text: m.column}, `name`)
	return r
}

// indexRules is the allow-list for .index_defs/index.json (HoodieIndexMetadata), which Hudi loads with the table.
func (m *masker) indexRules() avro.Rules {
	r := avro.Rules{}
	allow(r, avro.Rule{Key: m.index}, `indexDefinitions`)
	allow(r, avro.Rule{Text: m.index}, `indexName`)
	allow(r, avro.Rule{Text: matching(indexWord)}, `indexType indexFunction version`)
	allow(r, avro.Rule{Text: m.column}, `sourceFields`)
	allow(r, avro.Rule{Entries: func(map[string]string) map[string]string { return nil }}, `indexOptions`)
	return r
}

var (
	hudiType     = regexp.MustCompile(`^(org\.apache\.hudi|com\.uber\.hoodie)\.avro\.model\.Hoodie[A-Za-z]+$`)
	internalType = regexp.MustCompile(`^(?i:record|array|map|int|long|float|double|date|boolean|string|binary|uuid|fixed\[\d+]|` +
		`(local[-_])?time(stamp)?([-_](millis|micros))?|decimal(_bytes|_fixed)?\(\d+, ?\d+\)(\[\d+])?)$`)
	indexWord = regexp.MustCompile(`^(|V\d|files|(column|partition)_stats|bloom_filters|(record|secondary|expr)_index|identity|lower|upper|` +
		`year|month|day|hour|from_unixtime|unix_timestamp|date_(format|add|sub)|` +
		`to_(date|timestamp)|substring|[lr]?trim|length|split|regexp_(replace|extract))$`)
)

func matching(pattern *regexp.Regexp) func(string) string {
	return func(text string) string { return keepIf(pattern.MatchString(text), text) }
}

func keepIf(harmless bool, text string) string {
	if harmless || text == "" {
		return text
	}
	return masked
}

func digits(text string) string { return keepIf(len(text) <= 20 && hudi.Digits(text), text) }

// instant also keeps the "null" that stands for none.
func instant(text string) string {
	return keepIf(text == "null" || len(text) <= 26 && hudi.Digits(text), text)
}

func action(text string) string { return keepIf(hudi.Action(text).Completed() != "", text) }

// constants are Hudi's operation types, cleaning policies, states and metrics of plans.
var constants = strings.Fields(`INSERT UPSERT BULK_INSERT DELETE INSERT_OVERWRITE INSERT_OVERWRITE_TABLE DELETE_PARTITION BOOTSTRAP
	CLUSTER COMPACT LOG_COMPACT INDEX ALTER_SCHEMA BUCKET_RESCALE UNKNOWN KEEP_LATEST_COMMITS KEEP_LATEST_FILE_VERSIONS
	KEEP_LATEST_BY_HOURS REQUESTED INFLIGHT COMPLETED NIL INVALID TOTAL_LOG_FILES TOTAL_LOG_FILES_SIZE TOTAL_IO_MB
	TOTAL_IO_READ_MB TOTAL_IO_WRITE_MB`)

// constant gives UNKNOWN for any other, which Hudi still reads as an operation type.
func constant(text string) string {
	if text == "" || slices.Contains(constants, strings.TrimSuffix(text, "_PREPPED")) {
		return text
	}
	return "UNKNOWN"
}

func (m *masker) classesOrNone(text string) string {
	if text == "" {
		return ""
	}
	return m.classes(text)
}
