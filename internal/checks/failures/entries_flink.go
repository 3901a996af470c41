package failures

import (
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = catalogue(Area{"Flink", facts.DoingWrite}, []Entry{
	{
		ID:    "flink-instant-timeout",
		Signs: []Sign{{Text: "while waiting for instant"}},
		Cause: "A write task waited in vain for the coordinator to start the next instant, which it does only when a checkpoint has " +
			"completed and its commit is through. So a checkpoint or a commit before this had failed or hung.",
		Cure:    "Find the first failure in the JobManager's log, and allow checkpoints more time.",
		Explain: func(s *Scene) { s.Steps = checkpointRemedy(s.Table) },
		Causes:  []string{"flink-checkpoints-failing"},
		Composed: thrownAt(hudiException+"HoodieException: Timeout(601000ms) while waiting for instant initialize",
			"sink.utils.TimeWait.waitFor"),
	},
	{
		ID:      "flink-checkpoint-expired",
		Signs:   []Sign{{Text: "Checkpoint expired before completing"}, {Text: "Exceeded checkpoint tolerable failure threshold"}},
		General: true,
		Cause: "Checkpoints did not complete in time. Hudi's sink writes out all that it has buffered in each " +
			"one, and commits after it.",
		Cure:    "Allow checkpoints more time, and move compaction out of the job.",
		Explain: func(s *Scene) { s.Steps, s.Guess = checkpointRemedy(s.Table), !s.Says("expired") },
		Causes:  []string{"flink-checkpoints-failing"},
		Composed: "org.apache.flink.util.FlinkRuntimeException: Exceeded checkpoint tolerable failure threshold.\n" +
			"\tat org.apache.flink.runtime.checkpoint.CheckpointFailureManager.checkFailureAgainstCounter(Unknown Source)",
	},
	{
		ID:    "flink-unexpected-event",
		Signs: []Sign{{Text: "Receive an unexpected event for instant {instant} from task"}},
		Cause: "A write task reported files of the instant {instant}, which is not the coordinator's. That happens after some tasks " +
			"restart and the coordinator does not, or when two jobs write the table under one client id.",
		Cure: "Restart the whole job from its last checkpoint, and have it always fail over as a whole. " +
			"Give each job that writes the table a `write.client.id` of its own.",
		Options: []safe.Text{"jobmanager.execution.failover-strategy=full"},
		In:      remedy.InFlinkConf,
		Composed: thrownAt("java.lang.IllegalStateException: Receive an unexpected event for instant 20260101000000000 from task 2",
			"sink.StreamWriteOperatorCoordinator.handleWriteMetaEvent"),
	},
	{
		ID:    "flink-instants-out-of-order",
		Signs: []Sign{{Text: "Instant [{instant}] should have newer timestamp than instant [{instant2}]"}},
		Cause: "The coordinator met the instant {instant} after the later one {instant2}. A second job writes the table, " +
			"or the job has restarted with another clock or time zone.",
		Cure:   "Leave the table to one job, and run every JobManager in the same time zone.",
		Causes: []string{"multi-writer-without-lock"},
		Composed: thrownAt("java.lang.IllegalArgumentException: Instant [20260101000000000] should have newer timestamp than instant "+
			"[20260102000000000]", "util.StreamerUtil.medianInstantTime"),
	},
	{
		ID:    "flink-rows-refused",
		Signs: []Sign{{Text: "Commit instant [{instant}] failed"}},
		Cause: "The coordinator did not commit the instant {instant}, most often because some of its rows could not be written.",
		Cure: "Report again with the TaskManagers' logs, which have each row's own exception. Do not set `write.ignore.failed`: " +
			"it drops those rows for good.",
		General: true,
		Composed: thrownAt(hudiException+"HoodieException: Commit instant [20260101000000000] failed!",
			"sink.StreamWriteOperatorCoordinator.doCommit"),
	},
	{
		ID: "flink-write-buffer",
		Signs: []Sign{
			{Text: "should be at least greater than …plus merge reader memory"}, {Text: "Buffer is too small to hold a single record"},
		},
		Cause: "`write.task.max.size` leaves a write task too little room for rows, once `write.merge.max_memory` and 100 MB for a " +
			"reader have been taken from it.",
		Cure:    "Raise it, in MB, and give each slot that much heap.",
		Options: []safe.Text{"write.task.max.size={n}"},
		Explain: func(s *Scene) {
			s.setNumber("n", max(1024, s.number(100, "write.merge.max_memory")+924, 2*s.number(0, "write.task.max.size")))
		},
		Composed: thrownAt("java.lang.IllegalStateException: 'write.task.max.size' should be at least greater than "+
			"'write.merge.max_memory' "+
			"plus merge reader memory(constant 100MB now)", "sink.StreamWriteFunction.open"),
	},
	{
		ID:      "flink-closed-class-loader",
		Signs:   []Sign{{Text: "Trying to access closed classloader"}},
		Cause:   "Hadoop's cached configuration still points at the class loader of a job that has ended, and Flink guards against that.",
		Cure:    "Put Hudi's bundle into Flink's lib folder and not into the job's jar. Until then, turn the guard off.",
		Options: []safe.Text{"classloader.check-leaked-classloader=false"},
		In:      remedy.InFlinkConf,
		Composed: thrownAt("java.lang.IllegalStateException: Trying to access closed classloader. Please check if you store classloaders "+
			"directly or indirectly in static fields.", "sink.StreamWriteFunction.open"),
	},
	{
		ID: "flink-class-loaded-twice",
		Signs: []Sign{
			{Class: "ClassCastException", Text: "HoodieWrapperFileSystem cannot be cast to …HoodieWrapperFileSystem"},
			{Class: "ClassCastException", Text: "ChildFirstClassLoader", Frame: "org.apache.hudi."},
		},
		Cause: "One of Hudi's classes was loaded twice, by two jobs of a session cluster or by the cluster and the job, " +
			"and Hadoop's cache handed one's object to the other.",
		Cure: "Keep Hudi's bundle in Flink's lib folder alone, take it out of the job's jar and of `-j`, and restart the cluster.",
		Composed: thrownAt("java.lang.ClassCastException: org.apache.hudi.common.fs.HoodieWrapperFileSystem cannot be cast to "+
			"org.apache.hudi.common.fs.HoodieWrapperFileSystem", "io.storage.HoodieBaseParquetWriter.<init>"),
	},
	{
		ID: "flink-state-does-not-fit",
		Signs: []Sign{
			{Text: "Cannot map checkpoint/savepoint state for operator"},
			{Class: "StateMigrationException", With: "org.apache.hudi."},
			{Class: "StateMigrationException", Frame: "org.apache.hudi."},
		},
		Cause: "The saved state is that of another graph or another release. Hudi's sink has other operators when its index, " +
			"operation or `index.bootstrap.enabled` changes.",
		Cure: "Start the job with the options and the release that made the savepoint. To change them, start without the state and " +
			"with `index.bootstrap.enabled=true`, or updates become second rows.",
		Warning: noStateWarning,
		Composed: "java.lang.IllegalStateException: Failed to rollback to checkpoint/savepoint zqv. Cannot map " +
			"checkpoint/savepoint state " +
			"for operator zqv to the new program\n\tat " +
			"org.apache.flink.runtime.checkpoint.Checkpoints.loadAndValidateCheckpoint(Unknown Source)",
	},
	{
		ID: "flink-bootstrap-memory",
		Signs: []Sign{
			{Kind: facts.FailureHeap, Frame: "sink.bootstrap.BootstrapOperator"}, {Kind: facts.FailureHeap, Frame: "BucketAssignFunction"},
		},
		Confirm:  func(s *Scene) bool { return heapWasFull(s.Failure) },
		Cause:    "The index, which has an entry for each key of the table, did not fit the heap of the task managers.",
		Cure:     "Keep the state on disk.",
		Options:  []safe.Text{"state.backend=rocksdb"},
		In:       remedy.InFlinkConf,
		Causes:   ofMemory,
		Warning:  "Change it across a savepoint, which any backend can read. Without its state the job loses its index, and doubles rows.",
		Composed: thrownAt("java.lang.OutOfMemoryError: Java heap space", "sink.bootstrap.BootstrapOperator.loadRecords"),
	},
	{
		ID:    "flink-task-manager-lost",
		Signs: []Sign{{Text: "Heartbeat of TaskManager with id …timed out"}, {Text: "TaskManager with id …is no longer reachable"}},
		Cause: "A task manager stopped answering, most often because it was short of memory or was killed for it.",
		Cure: "See in its own log and the cluster's why it went. For memory, raise `" + flinkMemory + "`, or give it fewer slots: " +
			"each writer buffers up to `write.task.max.size`.",
		Explain: func(s *Scene) { s.Guess = true },
		Causes:  ofMemory,
		Composed: "java.util.concurrent.TimeoutException: Heartbeat of TaskManager with id zqv timed out.\n" +
			"\tat org.apache.flink.runtime.jobmaster.JobMaster$TaskManagerHeartbeatListener.notifyHeartbeatTimeout(Unknown Source)",
	},
})
