package checks

import (
	"strings"

	"hudidoctor/internal/facts"
)

// All is every check: those of integrity, then of the timeline and the table services, of the layout, and of the engine.
// Findings of equal weight keep this order. It is set in init, since a check's chain of causes refers back to it.
var All []*Check

func init() {
	All = []*Check{
		&tablePropertiesDamaged, &tableVersionMismatch, &corruptInstantFile, &missingDataFile, &invalidDataFile,
		&orphanFiles, &metadataOutOfSync, &multiWriterWithoutLock, &duplicateBucketID, &duplicateKeyRisk,
		&keyEncodingDrift, &schemaIncompatibleChange, &ignoredWriteErrors, &checkpointStuck,

		&stalePendingWrite, &staleLock, &rollbackLoop, &ingestionStalled, &compactionStuck, &compactionNeverScheduled,
		&clusteringStuck, &metadataCompactionStalled, &archivalStalled, &cleanerBehind, &replacedFilesNotCleaned,
		&retentionTooShort, &slowClean,

		&logFileBuildup, &smallFiles, &oversizedFiles, &tooManyPartitions, &bucketLayoutMismatch, &writeAmplification,
		&taskSkew, &indexMismatch, &recordIndexNotUsed,

		&writeFailed, &executorMemoryPressure, &storageThrottling, &parallelismTooLow, &speculationEnabled,
		&flinkCheckpointsFailing, &flinkBackPressure,
	}
	for _, c := range All {
		for _, text := range []*string{&c.Signal, &c.Quiet, &c.Remedy} {
			*text = strings.Join(strings.Fields(*text), " ") // they are wrapped in the source
		}
	}
}

// Limits returns the thresholds that apply to single files, for the listing.
func (j *Judge) Limits(w facts.Writer) facts.Limits {
	logs := j.limits[logFileBuildup.ID]
	return facts.Limits{
		SmallSlice: smallSlice(j.limits[smallFiles.ID], w), LargeBase: largeBase(j.limits[oversizedFiles.ID], w),
		ManyLogs: manyLogs(logs, w), LogBytes: logs.int64("log_size"), OutweighBytes: logs.int64("outweigh_size"),
		PassedOver: logs.int("passed_over"),
	}
}
