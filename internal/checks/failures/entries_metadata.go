package failures

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const (
	deltaCommitLimit = "hoodie.metadata.max.deltacommits.when_pending"

	rebuildMetadata = "Stop the other writers, and write once with `hoodie.metadata.enable=false`, which deletes the metadata table. " +
		"Then turn it on again: the next write builds it from the files on storage. Until then, readers can set the same option."
	rebuildWarning = "This deletes .hoodie/metadata, which holds no rows. Indexes that were made with CREATE INDEX have to be made again."
)

var _ = catalogue(Area{"Metadata table", facts.DoingWrite}, []Entry{
	{
		ID: "metadata-file-damaged",
		Signs: []Sign{
			{Class: "CorruptedLogFileException"}, {Class: "CorruptHFileException"}, {Class: "ZipException", Frame: ".hfile."},
			{Class: "IndexOutOfBoundsException", Frame: ".hfile."}, {Class: "EOFException", Frame: ".hfile."},
			{Text: "Failed to initialize HFile scanner"}, {Text: "Unable to read next record from HFile"}, {Text: "Invalid HFile"},
			{Text: "Problem reading HFile Trailer"}, {Class: "ChecksumException"},
		},
		Confirm: func(s *Scene) bool {
			return s.inMetadata() && !s.storeFailed() && s.Failure.Kind != facts.FailureMissingFile
		},
		Cause:   "A file of the metadata table is damaged. That table only indexes the data files, and can be built again from them.",
		Cure:    rebuildMetadata,
		Warning: rebuildWarning,
		Explain: explainRebuild,
		Case:    "metadata_hfile_damaged metadata_log_damaged",
	},
	{
		ID: "metadata-files-gone",
		Signs: []Sign{
			{Text: "Number of file slices for partition {word} should be"}, {Text: "No file slices found for partition: {word}"},
			{Text: "FileGroup count for MDT partition {word} should be"}, {Text: "metadata file slice"},
			{Text: "Record index should have at least one file group"},
		},
		Cause: "hoodie.properties says that the metadata table has an index[[ `{word}`]], but that index has no files. A rule of the " +
			"bucket or a partial copy has left them out, or the writer that built it died.",
		Cure:    rebuildMetadata,
		Warning: rebuildWarning,
		Explain: explainRebuild,
		Causes:  []string{"metadata-out-of-sync"},
		Case:    "metadata_files_gone",
	},
	{
		ID:    "metadata-file-cleaned",
		Signs: []Sign{{Kind: facts.FailureMissingFile}},
		Confirm: func(s *Scene) bool {
			return s.inMetadata() && !s.Through("ActiveTimeline") && !s.Through("HoodieTableConfig")
		},
		Cause: "A file of the metadata table was deleted after the job had listed it, as that table's own cleaner " +
			"does after a few commits.",
		Cure: "Run it again. A reader that stays open for long should `refresh table` before each query, or read with " +
			"`hoodie.metadata.enable=false`.",
		Explain: func(s *Scene) {
			if s.lostFiles() {
				s.instead("Run it again, after `refresh table`. Do not read without the metadata table: that hides the loss of data files.")
			}
			if file := s.File(); file != nil && file.Live {
				s.Cause, s.Cure, s.Warning = "The metadata table has lost a file that it needs.", rebuildMetadata, rebuildWarning
				explainRebuild(s)
			}
		},
		Composed: thrownAt(hudiException+"HoodieMetadataException: Failed to retrieve list of partition from metadata\n"+
			"Caused by: java.io.FileNotFoundException: /t/.hoodie/metadata/files/files-0000-0_0-1-1_20260101000000000.hfile",
			"metadata.HoodieBackedTableMetadata.openReaders"),
	},
	{
		ID:    "metadata-delta-commits",
		Signs: []Sign{{Text: "Metadata table's deltacommits exceeded {n}"}},
		Cause: "The metadata table is not compacted past a pending instant[[, which here is {instant},]] and has " +
			"now gathered more delta " +
			"commits than Hudi allows[[ ({n})]].",
		Cure: "Raise the limit, so that writes can start. Then have the pending instant finished or rolled back, as a clean does for a " +
			"dead write. The metadata table then compacts by itself.",
		Options: []safe.Text{deltaCommitLimit + "={n2}"},
		Explain: explainDeltaCommits,
		Causes:  []string{"metadata-compaction-stalled", "stale-pending-write"},
		Case:    "metadata_delta_commits",
	},
	{
		ID: "metadata-out-of-step",
		Signs: []Sign{
			{Text: "Metadata record for …is inconsistent"}, {Text: "is earlier than the latest compaction"},
			{Text: "since there is no base file in MDT"}, {Text: "Failed to rollback deltacommit at"},
			{Text: "Failed to get the bloom filter for"},
		},
		Cause:   "The metadata table no longer agrees with the table's timeline, and cannot be brought back in step.",
		Cure:    "Have the metadata table built again.",
		Explain: func(s *Scene) { s.Steps = rebuildSteps(s) },
		Causes:  []string{"metadata-out-of-sync", "multi-writer-without-lock"},
		Composed: thrownAt(hudiException+"HoodieMetadataException: Commit being rolled back 20260101000000000 is earlier than the latest "+
			"compaction 20260102000000000. There are 3 deltacommits after this compaction",
			"metadata.HoodieBackedTableMetadataWriter.update"),
	},
	{
		ID: "metadata-unreadable",
		Signs: []Sign{
			{Class: "HoodieMetadataException", Text: "Failed to retrieve …from metadata"},
			{Text: "Error fetching partition paths from metadata table"},
		},
		General: true,
		Confirm: func(s *Scene) bool { return !s.storeFailed() },
		Cause:   "The list of the table's files could not be read from the metadata table, though the data files need not be at fault.",
		Cure:    "Read with `hoodie.metadata.enable=false`, which lists storage. If that works, have the metadata table built again.",
		Warning: hidesLossWarning,
		Explain: func(s *Scene) {
			s.Guess = true
			if s.lostFiles() || s.Table.Cure().HasStrayFiles() {
				s.Steps = rebuildSteps(s)
			} else {
				s.Otherwise = rebuildSteps(s)
			}
		},
		Causes: []string{"metadata-out-of-sync"},
		Composed: thrownAt(hudiException+"HoodieMetadataException: Failed to retrieve list of partition from metadata\n"+
			"Caused by: java.lang.NullPointerException", "metadata.HoodieBackedTableMetadata.getRecordByKey"),
	},
	{
		ID: "record-index-duplicate-key",
		Signs: []Sign{
			{Text: "Duplicate recordKey …found while writing to HFile"},
			{Class: "HoodieDuplicateKeyException", Frame: "HoodieAvroHFileWriter"},
		},
		Cause: "The record index holds each key once for the whole table, and the table has a key in two rows, " +
			"as it may in two partitions. So the index cannot be built.",
		Cure:    "Go back to an index that takes a key to be unique only within its partition.",
		Options: []safe.Text{"hoodie.metadata.record.index.enable=false", "hoodie.index.type=SIMPLE"},
		Warning: "A row whose partition changes is then added to the new partition, and stays in the old one. If the table had a " +
			"global index before, name that one instead.",
		Explain: explainDuplicateInIndex,
		Case:    "record_index_duplicate_key",
	},
	{
		ID:      "index-build-needs-lock",
		Signs:   []Sign{{Class: "HoodieIndexException", Text: "Need to set …and configure lock provider class"}},
		Cause:   "An index is built beside the writers, so Hudi starts on it only under a lock, and the job has none.",
		Cure:    "Give the job that builds the index, and every writer, the same lock.",
		Explain: func(s *Scene) { s.Steps = s.Table.Cure().ShareLock()[:1] },
		Composed: thrownAt(hudiException+"HoodieIndexException: Need to set hoodie.write.concurrency.mode as "+
			"OPTIMISTIC_CONCURRENCY_CONTROL and configure lock provider class", "table.action.index.ScheduleIndexActionExecutor.execute"),
	},
})

// rebuildSteps are the long way, which also serves a writer that cannot do without its indexes for one write.
func rebuildSteps(s *Scene) check.Steps {
	if !s.hasTable() {
		return check.Steps{remedy.Advice("Report again with the table, which gives the steps to build the metadata table again.")}
	}
	return s.Table.Cure().RebuildMetadata()
}

func explainRebuild(s *Scene) {
	switch {
	case s.lostFiles() || s.Table.Cure().HasStrayFiles() || s.onFlink() || s.hasRecordIndex():
		s.Steps = rebuildSteps(s)
	case !s.listedStorage():
		s.Warning += " " + hidesLossWarning + " Report with a listing of the table's files first."
	}
}

func explainDeltaCommits(s *Scene) {
	limit := s.number(1000, deltaCommitLimit)
	if s.Table.Metadata != nil {
		limit = max(limit, int64(len(s.Table.Metadata.Uncompacted()))-500)
	}
	s.setNumber("n2", limit+1000)
	blockers := measure.Where(s.Table.Timeline.Pending(), func(a *facts.Action) bool { return a.Time != s.Failure.Instant })
	if len(blockers) > 0 {
		s.setAction("instant", blockers[0])
	}
}

func explainDuplicateInIndex(s *Scene) {
	const global = "hoodie.metadata.global.record.level.index.enable"
	if s.hasTable() {
		s.Otherwise = check.Steps{s.Table.Cure().ListDuplicates("If keys should be unique in the table, see which are not.")}
	}
	if s.hasRecordIndex() { // so its rows have relied on a global index
		s.Cause = "A key came twice to a file of the metadata table, whose record index holds each key once. An insert or a bulk insert " +
			"lets a key through twice."
		s.instead("Keep the index, and write with upsert or make the batch's keys unique.")
		s.Guess = true
		return
	}
	if s.Value(global) != "" {
		s.Options = append([]safe.Text{global + "=false"}, s.Options...)
	}
	switch indexOff := s.Options[:len(s.Options)-1]; {
	case s.Table.Writer.Known() && check.IndexFamily(s.indexType()) != "RECORD":
		s.Cure, s.Options, s.Warning = "Turn the record index off. The writer does not look keys up in it.", indexOff, ""
	case !s.Table.Writer.Known() || s.Table.Bucketed() || s.Table.Flink():
		s.instead("Turn the record index off, and write with the index that the table had before.", indexOff...)
	}
}
