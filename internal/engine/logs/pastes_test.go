package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/facts"
)

// stack prints frames, innermost first. A leading dot stands for Hudi's package.
func stack(frames ...string) string {
	var text strings.Builder
	for _, f := range frames {
		if strings.HasPrefix(f, ".") {
			f = "org.apache.hudi" + f
		}
		fmt.Fprintf(&text, "\tat %s(Source.java:1)\n", f)
	}
	return text.String()
}

const (
	writer  = ".HoodieSparkSqlWriterInternal.writeInternal"
	commit  = ".client.BaseHoodieWriteClient.commitStats"
	upsert  = ".client.SparkRDDWriteClient.upsert"
	runTask = "org.apache.spark.executor.Executor$TaskRunner.run"
)

var conflict = "org.apache.hudi.exception.HoodieWriteConflictException: overlap\n" +
	stack(".client.Strategy.resolveConflict", commit, writer) +
	"Caused by: java.util.ConcurrentModificationException: Cannot resolve conflicts\n" + stack(".client.Strategy.check") + "\t... 2 more\n"

func TestPastes(t *testing.T) {
	prefixed := func(prefix string) string { return eachLine(conflict, func(l string) string { return prefix + l }) }
	flat := strings.Join(strings.Fields(conflict), " ")
	traceback := "Traceback (most recent call last):\n  File \"/job.py\", line 1, in <module>\n    save()\n"
	py4j := "py4j.protocol.Py4JJavaError: An error occurred while calling o1.save.\n: " + conflict
	const stamp = "2026-01-02T03:04:05.000Z"
	for name, paste := range map[string]string{
		"a fence":             "It fails:\n```java\n" + conflict + "```\nAny idea?\n",
		"a fence on its line": "```" + strings.TrimSpace(conflict) + "```",
		"backticks":           "`" + strings.TrimSpace(conflict) + "`",
		"a quotation":         prefixed("> "),
		"no indentation":      strings.ReplaceAll(conflict, "\t", ""),
		"all indented":        prefixed("    "),
		"hard spaces":         strings.ReplaceAll(conflict, "\t", "\u00a0\u00a0"),
		"double spacing":      strings.ReplaceAll(conflict, "\n", "\n\n"),
		"one line":            flat,
		"one line of a log":   "26/01/02 03:04:05 ERROR Job: failed " + flat,
		"wrapped mail":        strings.ReplaceAll(conflict, "\tat ", "at\n"),
		"escapes":             strings.Trim(quote(conflict), `"`),
		"escapes twice":       strings.Trim(quote(strings.Trim(quote(conflict), `"`)), `"`),
		"rsyslog":             "Jan  2 03:04:05 host job[1]: " + strings.NewReplacer("\n", "#012", "\t", "#011").Replace(conflict),
		"rsyslog by line":     strings.ReplaceAll(prefixed("Jan  2 03:04:05 host job[1]: "), "\t", "#011"),
		"Compose":             prefixed("spark-1  | "),
		"kubectl --prefix":    prefixed("[pod/driver/spark] " + stamp + " "),
		"containerd":          prefixed(stamp + " stderr F "),
		"aws logs tail":       prefixed("2026-01-02T03:04:05.000000+00:00 jr_1-driver "),
		"Airflow's pod":       prefixed("[2026-01-02, 03:04:05 UTC] {pod_manager.py:418} INFO - [base] "),
		"Livy":                prefixed("26/01/02 03:04:05 INFO LineBufferedStream: stdout: "),
		"an unknown relay":    prefixed("2026-01-02 03:04:05 INFO [step-3] - "),
		"colour":              eachLine(conflict, func(l string) string { return "\x1b[0;31m" + strings.TrimSuffix(l, "\n") + "\x1b[0m\n" }),
		"another thread":      strings.Replace(conflict, "Caused by", "26/01/02 03:04:05 INFO A: fine\nCaused by", 1),
		"a cut":               strings.Replace(conflict, "Caused by", "[snip]\nCaused by", 1),
		"no date":             "12345 [main] ERROR org.apache.hudi.X [] - failed\n" + conflict,
		"after a warning":     "26/01/02 03:04:05 WARN Config: Embedded timeline server is disabled\n" + conflict,
		"Flink's page":        "2026-01-02 03:04:05\n" + conflict,
		"Flink's log":         "2026-01-02 03:04:05,000 INFO  ExecutionGraph [] - write (1/1) switched from RUNNING to FAILED on h.\n" + conflict,
		"Flink's history": `{"root-exception":` + quote(conflict) + `,"timestamp":1767323045000,"exceptionHistory":{"entries":[` +
			`{"stacktrace":` + quote(conflict) + `,"timestamp":1767323045000}]}}`,
		"EMR's JSON": eachLine(py4j, func(l string) string {
			return `{"message":` + quote(strings.TrimSuffix(l, "\n")) + `,"time":"` + stamp + "\"}\n"
		}),
		"CloudWatch's reply": "{\n  \"events\": [\n" + eachLine(conflict, func(l string) string {
			return "    {\n      \"timestamp\": 1767323045000,\n      \"message\": " + quote(l) + "\n    },\n"
		}) + "    {}\n  ]\n}\n",
		"JSON in Docker's": `{"log":` + quote(`{"level":"ERROR","message":"x","stack_trace":`+quote(conflict)+"}\n") + `,"time":"` + stamp + `"}`,
		"a piece of JSON":  `    "Failure Reason": ` + quote(traceback+py4j) + ",\n",
		"Glue": `2026-01-02 03:04:05,000 ERROR [main] Listener: [Glue Exception Analysis] {"Event":"GlueETLJobExceptionEvent",` +
			`"Failure Reason":` + quote(traceback+py4j) + `,"Stack Trace":[{"Declaring Class":"deco"}]}`,
		"Glue's launcher":  "26/01/02 03:04:05 ERROR ProcessLauncher: Error from Python:" + traceback + py4j,
		"Py4J on one line": strings.Join(strings.Fields(py4j), " "),
		"a notebook": "Py4JJavaError      Traceback (most recent call last)\nCell In[3], line 1\n----> 1 df.write.save(p)\n\n" +
			"File /opt/py4j/protocol.py:326, in get_return_value(answer)\n--> 326     raise Py4JJavaError(\n\n" +
			strings.TrimPrefix(py4j, "py4j.protocol."),
		"raised again": traceback + "RuntimeError: load failed: " + strings.TrimPrefix(py4j, "py4j.protocol.Py4JJavaError: "),
	} {
		got := scan(t, paste)
		if len(got) != 1 || !slices.Equal(classes(got[0]), []string{"HoodieWriteConflictException", "ConcurrentModificationException"}) {
			t.Errorf("%s: %+v", name, got)
		} else if f := got[0]; !f.Ended || f.Count != 1 || f.Reached != facts.BeforeCommit || len(f.Chain[0].Frames) != 3 ||
			len(f.Root().Frames) != 3 || f.Chain[0].Message != "overlap" || f.Root().Message != "Cannot resolve conflicts" {
			t.Errorf("%s: %+v", name, f)
		}
	}
}

func TestPieces(t *testing.T) {
	const python = "Traceback (most recent call last):\n  File \"/opt/pyspark/sql/session.py\", line 1, in sql\n    x()\n"
	_, headless, _ := strings.Cut(conflict, "\n")
	for piece, want := range map[string]struct {
		root  string
		doing facts.FailedWork
	}{
		headless:              {"ConcurrentModificationException", facts.DoingWrite},
		stack(upsert, writer): {"", facts.DoingWrite},
		"26/01/02 03:04:05 ERROR HoodieSparkSqlWriter$: UPSERT failed with errors":             {"", facts.DoingWrite},
		"Query 20260102_030405_00001_abcde failed: Error opening Hive split":                   {"TrinoException", facts.DoingRead},
		"Error in query: Table not found":                                                      {"AnalysisException", facts.DoingStatement},
		"Caused by: org.apache.hudi.hive.HoodieHiveSyncException: no":                          {"HoodieHiveSyncException", facts.DoingSync},
		"An error occurred while calling o1.save. Failed to upsert for commit time 2026010203": {"Py4JJavaError", facts.DoingWrite},
		python + "pyspark.errors.exceptions.captured.AnalysisException: [X] no such column":    {"AnalysisException", facts.DoingStatement},
		"py4j.Py4JException: An exception was raised by the Python Proxy. Return Message: " + python +
			"py4j.protocol.Py4JJavaError: An error occurred while calling o1.save.\n: " + conflict + "\n" +
			stack("py4j.Protocol.getReturnValue"): {"ConcurrentModificationException", facts.DoingWrite},
	} {
		got := scan(t, piece)
		if len(got) != 1 || !got[0].Ended || got[0].Doing != want.doing || classes(got[0])[len(got[0].Chain)-1] != want.root {
			t.Errorf("%q gave %+v", piece, got)
		}
	}
	dump := strings.Repeat("26/01/02 03:04:05 INFO A: fine\n", 9) + "\"main\" #1\n   java.lang.Thread.State: RUNNABLE\n" +
		stack(upsert, writer)
	if got := scan(t, dump); len(got) > 0 {
		t.Errorf("a dump of threads gave %+v", got)
	}
}

func TestWhatWasBeingDone(t *testing.T) {
	const (
		clean    = ".table.action.clean.CleanActionExecutor.execute"
		compact  = ".client.BaseHoodieWriteClient.compact"
		metadata = ".metadata.HoodieBackedTableMetadataWriter.update"
		streamer = ".utilities.streamer.StreamSync.syncOnce"
	)
	for _, c := range []struct {
		frames  []string
		doing   facts.FailedWork
		phase   facts.WritePhase
		reached facts.WriteStep
	}{
		{[]string{".HoodieWriterUtils$.validateTableConfig", writer}, facts.DoingWrite, "", facts.BeforeInstant},
		{[]string{upsert, writer}, facts.DoingWrite, "", facts.BeforeCommit},
		{[]string{".client.X.rollbackFailedWrites", ".client.TableServiceClient.rollback", ".client.BaseHoodieWriteClient.startCommit", writer},
			facts.DoingWrite, facts.PhaseRollback, facts.BeforeInstant},
		{[]string{clean, ".client.BaseHoodieWriteClient.mayBeCleanAndArchive", commit, writer}, facts.DoingService, facts.PhaseClean,
			facts.AfterCommit},
		{[]string{"com.acme.NotifyCallback.call", commit, writer}, facts.DoingWrite, "", facts.AfterCommit},
		{[]string{".hive.HiveSyncTool.syncHoodieTable", writer}, facts.DoingSync, "", facts.AfterCommit},
		{[]string{".hive.HiveSyncTool.main"}, facts.DoingSync, "", ""},
		{[]string{".hive.transaction.lock.HiveMetastoreBasedLockProvider.tryLock", commit, writer}, facts.DoingWrite, "", facts.BeforeCommit},
		{[]string{clean, ".client.BaseHoodieWriteClient.mayBeCleanAndArchive", commit, metadata, commit, writer},
			facts.DoingWrite, facts.PhaseMetadata, facts.BeforeCommit},
		{[]string{commit, compact}, facts.DoingService, facts.PhaseCompaction, ""},
		{[]string{".keygen.KeyGenUtils.parse", ".HoodieMergeOnReadRDD.compute", runTask}, facts.DoingRead, "", ""},
		{[]string{"org.apache.spark.sql.hudi.command.AlterHoodieTableCommand.run"}, facts.DoingStatement, "", ""},
		{[]string{"org.apache.spark.sql.hudi.command.MergeIntoHoodieTableCommand.run"}, facts.DoingStatement, "", facts.BeforeInstant},
		{[]string{".IncrementalRelation.buildScan", ".utilities.streamer.StreamSync.readFromSource", streamer},
			facts.DoingBatch, "", facts.BeforeInstant},
		{[]string{"com.acme.Job.main"}, facts.DoingOther, "", ""},
	} {
		f := Parse("java.lang.IllegalStateException: x\n" + strings.Repeat(stack("scala.Option.map"), 30) + stack(c.frames...))
		if f.Doing != c.doing || f.Phase != c.phase || f.Reached != c.reached {
			t.Errorf("%v: a %s in the phase %q, %q", c.frames, f.Doing, f.Phase, f.Reached)
		}
	}
}

func TestFramesThatAreKept(t *testing.T) {
	f := Parse("a.OuterException\n" + stack(".Top.a") + strings.Repeat(stack("scala.Option.map", ".Deep.b"), 5000) + stack(writer) +
		"\tSuppressed: a.CloseException: c\n\t" + stack("a.Closer.close") + "Caused by: a.InnerException\n" + stack("a.Own.c") + "\t... 3 more")
	outer := f.Chain[0].Frames
	if len(outer) != maxFrames || !strings.Contains(outer[0], "Top.a") || !strings.Contains(outer[maxFrames-1], writer) {
		t.Errorf("the outer frames are %v", outer)
	}
	if inner := f.Root().Frames; len(inner) != 3 || !strings.Contains(inner[1], "Deep.b") || !strings.Contains(inner[2], writer) {
		t.Errorf("the inner frames are %v", inner)
	}
	if len(f.Suppressed) != 1 || f.Suppressed[0].Class != "a.CloseException" || len(f.Suppressed[0].Frames) != 1 {
		t.Errorf("it suppressed %+v", f.Suppressed)
	}
}

func TestErrorsAfterWhichHudiGoesOn(t *testing.T) {
	thrown := "\norg.apache.hudi.exception.HoodieRemoteException: Server Error\n" + stack(".io.HoodieMergeHandle.init")
	for record, ended := range map[string]bool{
		"PriorityBasedFileSystemView: Got error running preferred function. Trying secondary": false,
		"RequestHandler: Got runtime exception servicing request partition=north":             false,
		"RequestHandler: Got runtime exception servicing request markerdirpath=a":             true,
		"Metrics: Failed to send metrics: ":                                                   false,
		"Main: The write failed":                                                              true,
	} {
		if got := scan(t, "26/01/02 03:04:05 ERROR "+record+thrown); len(got) != 1 || got[0].Ended != ended {
			t.Errorf("%s: %+v", record, got)
		}
	}
}

func TestWorkThatOnlyLooksLikeAWrite(t *testing.T) {
	const command = "org.apache.spark.sql.hudi.command."
	for piece, want := range map[string]facts.FailedWork{
		"a.SomeException: Config conflict(key)\n" + stack(command+"CreateHoodieTableCommand.run"):                  facts.DoingStatement,
		"a.SomeException\n" + stack(".index.HoodieIndexUtils.validate", command+"CreateIndexCommand.run"):          facts.DoingStatement,
		"a.SomeException: Config conflict(key)\n" + stack(command+"InsertIntoHoodieTableCommand.run"):              facts.DoingWrite,
		"a.SomeException\n" + stack(".RecordMergingFileIterator.hasNext", runTask):                                 facts.DoingRead,
		"Error Category: QUERY_ERROR; AnalysisException: Found duplicate column(s)\n":                              facts.DoingStatement,
		"Error Category: QUERY_ERROR; Failed Line Number: 7; AnalysisException: Found duplicate column(s) in it\n": facts.DoingStatement,
	} {
		if got := scan(t, piece); len(got) != 1 || got[0].Doing != want {
			t.Errorf("%s: %+v", piece, got)
		}
	}
}

func TestWhetherATaskEndedItsJob(t *testing.T) {
	const at, thrown = "26/01/02 03:04:05 ", "java.io.IOException: reset\n"
	frames := stack(".io.HoodieMergeHandle.write", runTask)
	failed := at + "ERROR Executor: Exception in task 3.0 in stage 7.0 (TID 9)\n" + thrown + frames
	lost := failed + at + "WARN TaskSetManager: Lost task 3.0 in stage 7.0 (TID 9) (h executor 1): " + thrown + frames
	noise := strings.Repeat(at+"INFO A: fine\n", goesOn)
	for name, c := range map[string]struct {
		log   string
		ended bool
	}{
		"an executor's log": {failed + noise, true},
		"a paste":           {lost, true},
		"its job went on":   {lost + noise, false},
		"it was finished":   {lost + at + "INFO TaskSetManager: Finished task 3.1 in stage 7.0 (TID 10)\n", false},
		"its job aborted":   {lost + at + "ERROR TaskSetManager: Task 3 in stage 7.0 failed 4 times; aborting job\n" + noise, true},
	} {
		if got := scan(t, c.log); len(got) != 1 || got[0].Ended != c.ended || got[0].Count != 1 || !got[0].InTask {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
