package logs

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// signs are what one frame tells of the work that was being done.
type signs uint32

const (
	ofRuntime signs = 1 << iota // the JDK's or Scala's
	ofLibrary
	ofHudi
	ofStorage

	inTask
	onDriver
	inStream
	inStreamer
	inStatement // any SQL
	inCommand   // one of Hudi's own
	inRowCommand
	inRead
	inSave      // a DataFrame's, in any format
	inWriter    // Spark's data source
	inWrite     // a call that writes rows
	writingRows // in a task, or inside a write or a service
	inSync
	inMetadata

	inCompaction
	inClustering
	inClean
	inArchive
	inRollback
	inSavepoint
	inOtherService

	starting
	maybeBegun
	begun
	committed
	refreshing // Spark's caches, as a statement does once its write has returned

	inService = inCompaction | inClustering | inClean | inArchive | inRollback | inSavepoint | inOtherService
	// telling are the signs for which a frame is kept, however deep it lies.
	telling = ^(ofRuntime | ofLibrary | ofStorage)
)

// signWords are matched anywhere in a frame. The first are for any frame, and the others for Hudi's only.
var (
	signWords = map[signs][]string{
		ofStorage:   storageWords,
		refreshing:  {"CatalogImpl.refreshTable(", "CacheManager.recacheByPlan("},
		inTask:      {"executor.Executor$TaskRunner.run(", "scheduler.Task.run("},
		onDriver:    {"DAGScheduler.abortStage(", "DAGScheduler.runJob("},
		inStream:    {"MicroBatchExecution.runBatch(", "StreamExecution$$anon$1.run(", "flink.runtime.taskmanager.Task.run(", "(query.py:"},
		inStatement: {"SparkSession.sql(", "SparkSQLDriver.run(", "SparkExecuteStatementOperation.run", "Impl.executeSql(", "sql(session.py:"},
		inSave: {
			"SaveIntoDataSourceCommand.run(", "DataFrameWriter.save(", "DataFrameWriter.saveAsTable(", "DataFrameWriter.insertInto(",
			"save(readwriter.py:",
		},
		inRead: {
			"DataFrameReader.load(", "load(readwriter.py:", "FileScanRDD$$anon$1.hasNext(", "FileScanRDD$$anon$1.nextIterator(",
			"FileSourceScanExec.inputRDD(", "FileSourceScanLike.selectedPartitions(", "HadoopRDD.compute(", "HadoopRDD.getPartitions(",
			"PageSourceFactory.", "PageSource.getNextPage(", "HiveSplitLoaderTask.", "FetchOperator.getNextRow(",
		},
	}
	hudiSignWords = map[signs][]string{
		inStream:     {"HoodieStreamingSink", "hudi.sink.", "HoodieStreamSource"},
		inStreamer:   {".StreamSync.", ".DeltaSync.", "HoodieStreamer", "HoodieDeltaStreamer"},
		inCommand:    {".hudi.command.", ".hudi.catalog.", "HoodieCatalogTable", ".hudi.analysis.Resolve", "hudi.table.catalog."},
		inRowCommand: {"InsertIntoHoodieTable", "MergeIntoHoodieTable", "UpdateHoodieTable", "DeleteHoodieTable", "HoodieTableAsSelect"},
		inRead: {
			"Relation.", "RelationV1.", "RelationV2.", "RelationFactory.", "FileIndex.", "HoodieMergeOnReadRDD", "HoodieBootstrapRDD",
			"FileFormat.", "InputFormat", "hudi.hadoop.realtime.", "hudi.source.", "hudi.table.format.", "HoodieStreamSource", "hudi.cdc.",
			"HoodieROTablePathFilter", "plugin.hudi.", "hudi.RecordMergingFileIterator", "hudi.LogFileIterator", "hudi.SkipMergeIterator",
		},
		inWriter: {"HoodieSparkSqlWriter"},
		inWrite: {
			"HoodieSparkSqlWriter", "Client.upsert", "Client.insert", "Client.bulkInsert", "Client.delete(", "Client.deletePrepped",
			"Client.deletePartitions", "Client.commit(", "Client.commitStats", "Client.startCommit", ".writeToSink",
			"hudi.sink.StreamWrite", "hudi.sink.append.", "hudi.sink.bucket.", "hudi.sink.bulk.", "hudi.sink.common.",
			"hudi.sink.partitioner.", "hudi.sink.transform.", "hudi.sink.bootstrap.",
		},
		writingRows: {
			"CreateHandle", "MergeHandle", "AppendHandle", "WriteHandle", ".action.commit.", ".action.deltacommit.", "hudi.execution.",
			"HoodieCreateRecordUtils", "hudi.keygen.", "hudi.index.", "WriteClient.", "BulkInsertDataInternalWriter",
		},
		inSync: {
			"SyncTool.", "SyncUtilHelpers.", ".metaSync(", "MetaSync(", ".syncMeta(", ".syncHive(", ".doSyncHive(", "SyncClient.", ".hive.ddl.",
		},
		inMetadata: {"TableMetadataWriter", "MetadataWriteClient", ".writeTableMetadata(", ".initializeMetadataTable(", ".initMetadataTable("},
		inCompaction: {
			".action.compact.", "Client.compact(", "Client.logCompact(", "Client.commitCompaction(", "Client.inlineCompaction(",
			"Compactor.", "hudi.sink.compact.", "AsyncCompactService", "RunCompactionProcedure",
		},
		inClustering: {
			".action.cluster.Cluster", ".action.cluster.Spark", "ExecutionStrategy.", "ClusteringPlanStrategy.", "Client.cluster(",
			"Client.completeClustering(", "Client.inlineClustering(", "hudi.sink.clustering.", "HoodieClusteringJob", "AsyncClusteringService",
			"RunClusteringProcedure",
		},
		inClean:        {".action.clean.", "Client.clean(", "AsyncCleanerService", "HoodieCleaner.", "hudi.sink.CleanFunction"},
		inArchive:      {"TimelineArchiver", "HoodieTimelineArchiveLog", "Client.archive(", "AsyncArchiveService"},
		inRollback:     {".action.rollback.", ".action.restore.", "Client.rollback", "Client.restoreTo"},
		inSavepoint:    {".action.savepoint.", "Client.savepoint(", "Client.deleteSavepoint("},
		inOtherService: {".action.index.", "HoodieIndexer."},
		starting:       {"Client.startCommit", "StreamSync.startCommit", "DeltaSync.startCommit", ".readFromSource(", ".startInstant("},
		maybeBegun:     {"HoodieCreateRecordUtils", "ropDuplicates(", "Duplicates(", "BulkInsertCommitActionExecutor.", ".bulkInsertAsRow("},
		begun: {
			".doWriteOperation(", ".doDeleteOperation(", ".doDeletePartitionsOperation(", "Client.upsert", "Client.insert", "Client.bulkInsert",
			"Client.delete(", "Client.deletePrepped", "Client.deletePartitions", "Client.commit(", "Client.commitStats",
			".commitAndPerformPostOperations(", "BulkInsertCommitActionExecutor.doExecute(", ".commitInstant(", ".doCommit(",
		},
		committed: {
			"Client.postCommit(", ".mayBeCleanAndArchive(", ".runTableServicesInline(", ".autoCleanOnCommit(", ".autoArchiveOnCommit(",
			"Client.emitCommitMetrics(", "hudi.callback.impl.", "hudi.callback.client.", "CommitCallbackFactory.", "CommitCallback.call(",
		},
	}
)

func signsOf(frame string) (all signs) {
	add := func(table map[signs][]string) {
		for sign, words := range table {
			if contains(frame, words) {
				all |= sign
			}
		}
	}
	add(signWords)
	switch {
	case hasPrefix(frame, runtimePackages):
		all |= ofRuntime
	case hasPrefix(frame, libraryPackages):
		all |= ofLibrary
	case strings.Contains(frame, ".call(") && strings.Contains(frame, "Callback"): // the job's own, unless it is called as a client starts
		all |= committed
	}
	if all&ofLibrary != 0 && contains(frame, []string{".hudi.", "Hoodie"}) && !hasPrefix(frame, shadedPackages) {
		all |= ofHudi
		add(hudiSignWords)
	}
	return all
}

// shadedPackages hold the libraries that Hudi's bundles carry.
var shadedPackages = []string{"org.apache.hudi.org.", "org.apache.hudi.com.", "org.apache.hudi.io.javalin."}

// classSigns stand in for the frames that a short paste has lost, by a part of an exception's class.
var classSigns = map[string]signs{
	"HoodieUpsertException": writingRows, "HoodieInsertException": writingRows, "HoodieAppendException": writingRows,
	"HoodieKeyException": writingRows, "HoodieKeyGeneratorException": writingRows, "HoodieDuplicateKeyException": writingRows,
	"MissingSchemaFieldException": writingRows, "SchemaBackwardsCompatibilityException": writingRows,
	"HoodieCommitException": writingRows, "HoodieWriteConflictException": writingRows | begun, "HoodieLockException": writingRows,
	"HoodieMetaSyncException": inSync, "HoodieHiveSyncException": inSync, "HoodieGlueSyncException": inSync,
	"HoodieCompactionException": inCompaction, "HoodieClusteringException": inClustering, "HoodieRollbackException": inRollback,
	"HoodieRestoreException": inRollback, "HoodieSavepointException": inSavepoint,
	"StreamingQueryException": inStream, "HoodieIngestionException": inStreamer,
	"HoodieAnalysisException": inCommand, "AnalysisException": inStatement,
	"FlinkException": inStream, "JobException": inStream, "TrinoException": inRead, "PrestoException": inRead,
}

var servicePhases = []struct {
	sign  signs
	phase facts.WritePhase
}{
	{inCompaction, facts.PhaseCompaction}, {inClustering, facts.PhaseClustering}, {inClean, facts.PhaseClean},
	{inArchive, facts.PhaseArchive}, {inRollback, facts.PhaseRollback}, {inSavepoint, facts.PhaseSavepoint},
}

// walk goes from the outermost call to the innermost. It stops at the metadata table's writer, whose commits and services are
// not the table's. service has the signs of the outermost table service.
func walk(links []*link) (seen, service signs) {
	for _, l := range links {
		for _, f := range slices.Backward(l.frames) {
			next := f.signs
			if seen&inMetadata != 0 {
				next &= ofHudi | inTask | onDriver
			}
			if seen&begun == 0 && next&ofHudi == 0 {
				next &^= committed
			}
			if service == 0 && next&inMetadata == 0 {
				service = next & inService
			} else if service != 0 { // a service commits too
				next &^= inWrite | begun | starting | committed
			}
			seen |= next
		}
	}
	for _, l := range links {
		if seen&(inWrite|writingRows|inSync|inService|inMetadata) != 0 {
			break
		}
		seen |= classSigns[l.class[strings.LastIndexByte(l.class, '.')+1:]]
		service = seen & inService
	}
	return seen, service
}

// describe sets what a failure's stacks say of the work that threw.
func describe(f *facts.Failure, links []*link) {
	seen, service := walk(links)
	has := func(s signs) bool { return seen&s != 0 }
	says := func(words ...string) bool {
		return slices.ContainsFunc(f.Chain, func(e facts.Exception) bool { return contains(e.Class, words) || contains(e.Message, words) })
	}
	named := says("for commit time ", "commits the instant ", "Config conflict(", " failed and rolled-back", rowErrors)
	if says("when hive syncing") { // a job's own exception may only quote it
		seen |= inSync
	}
	// A save that never reached Hudi's writer is Hudi's if the trace speaks of it, or shows no Java that could say otherwise.
	saves := has(inSave) && !has(inRead) && (has(ofHudi) || says("hudi", "Hoodie", "hoodie.") || isPython(links[0].class)) ||
		links[0].class == py4jClass && says(".save.")
	// A reader uses the key generator and the index too.
	handles := has(writingRows) && (!has(inRead) || hasRowWriter(links))
	// A command such as CREATE TABLE or CREATE INDEX checks its options with the writer's code, and writes no rows.
	defines := has(inCommand) && !has(inRowCommand|inSave|inTask|onDriver)
	writes := has(inWrite) || (saves || (named || handles) && !defines) && service == 0
	f.InStatement, f.InStream = has(inStatement|inCommand), has(inStream|inStreamer)
	f.InWrite = writes || has(inRowCommand) || has(inStreamer) && service == 0
	f.InTask = has(inTask) && !has(onDriver|inWrite) && !says("Job aborted due to stage failure")
	for _, s := range servicePhases {
		if service&s.sign != 0 && f.Phase == "" {
			f.Phase = s.phase
		}
	}
	if service == 0 && has(inMetadata) {
		f.Phase = facts.PhaseMetadata
	}
	switch {
	case has(inSync):
		f.Doing = facts.DoingSync
	case service != 0 && (!writes || has(committed)):
		f.Doing = facts.DoingService
	case writes, has(inMetadata):
		f.Doing = facts.DoingWrite
	case has(inRowCommand), has(inCommand) && !has(inRead):
		f.Doing = facts.DoingStatement
	case has(inRead) && !has(inStreamer):
		f.Doing = facts.DoingRead
	case f.InStream:
		f.Doing = facts.DoingBatch
	case f.InStatement:
		f.Doing = facts.DoingStatement
	default:
		f.Doing = facts.DoingOther
	}
	if f.InWrite {
		// Such a command throws these itself when the writer returns false.
		f.Reached = reached(seen, saves || has(inRowCommand) && !says("table failed", "command failed"))
	}
}

func hasRowWriter(links []*link) bool {
	return slices.ContainsFunc(links, func(l *link) bool {
		return slices.ContainsFunc(l.frames, func(f placedFrame) bool {
			return f.signs&writingRows != 0 && !contains(f.text, []string{"hudi.keygen.", "hudi.index."})
		})
	})
}

// reached is given calls if the stack is that of a save or a statement, which goes on to call the writer.
func reached(seen signs, calls bool) facts.WriteStep {
	has := func(s signs) bool { return seen&s != 0 }
	switch {
	case has(committed | inSync), has(refreshing) && !has(inWriter):
		return facts.AfterCommit
	case has(starting):
		return facts.BeforeInstant
	case has(begun):
		return facts.BeforeCommit
	case has(maybeBegun), has(inTask) && !has(inWriter):
		return ""
	case has(inWriter), calls && has(ofHudi) && !has(writingRows):
		return facts.BeforeInstant
	}
	return ""
}

// Describe sets what the stacks say of a failure that was stored without it.
func Describe(f *facts.Failure) {
	links := make([]*link, len(f.Chain))
	for i, e := range f.Chain {
		links[i] = &link{class: e.Class}
		for _, text := range e.Frames {
			links[i].frames = append(links[i].frames, placedFrame{frame: newFrame(text)})
		}
	}
	describe(f, links)
}

// InHudi reports whether Hudi's code, or one of its exceptions, is anywhere in a failure.
func InHudi(f *facts.Failure) bool {
	ours := func(text string) bool { return contains(text, []string{".hudi.", "/hudi/", "Hoodie"}) }
	return slices.ContainsFunc(f.Chain, func(e facts.Exception) bool {
		return ours(e.Class) || ours(e.Message) || slices.ContainsFunc(e.Frames, ours)
	})
}
