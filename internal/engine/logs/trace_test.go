package logs

import (
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/facts"
)

func classes(f facts.Failure) (names []string) {
	for _, e := range f.Chain {
		names = append(names, e.Class[strings.LastIndexByte(e.Class, '.')+1:])
	}
	return names
}

const py4jTrace = `py4j.protocol.Py4JJavaError: An error occurred while calling o104.save.
: org.apache.hudi.exception.HoodieUpsertException: Failed to upsert for commit time 20260102030405678
	at org.apache.hudi.client.SparkRDDWriteClient.upsert(SparkRDDWriteClient.java:206)
	Suppressed: java.io.IOException: while closing
		at a.b.Closer.close(Closer.java:1)
	Caused by: java.lang.OutOfMemoryError: not this one
		... 3 more
Caused by: org.apache.spark.SparkException: Job aborted due to stage failure: Task 0 in stage 5.0 failed 4 times, most recent failure: ` +
	`Lost task 0.3 in stage 5.0 (TID 9) (h executor 1): org.apache.hudi.exception.HoodieException: operation has failed
	at org.apache.hudi.io.Handle.write(Handle.java:2)
Caused by: org.apache.parquet.io.InvalidRecordException: Parquet/Avro schema mismatch: Avro field 'note' not found
== SQL(line 1, position 1) ==
select 'hidden'
	at java.base/java.util.Objects.check(Objects.java:3) ~[?:?]

Driver stacktrace:
	at org.apache.spark.scheduler.DAGScheduler.abortStage(DAGScheduler.scala:4)
	... 52 more
Caused by: org.apache.hudi.exception.HoodieException: operation has failed
	at org.apache.hudi.io.Handle.write(Handle.java:2)
Caused by: org.apache.parquet.io.InvalidRecordException: Parquet/Avro schema mismatch: Avro field 'note' not found
	at java.base/java.util.Objects.check(Objects.java:3) ~[?:?]
`

var py4jChain = []string{"HoodieUpsertException", "SparkException", "HoodieException", "InvalidRecordException"}

func TestParse(t *testing.T) {
	repeat := strings.Index(py4jTrace, "\t... 52 more")
	for _, text := range []string{py4jTrace, py4jTrace[:repeat], strings.ReplaceAll(py4jTrace, "\n", "\r\n")} {
		f := Parse(text)
		if !slices.Equal(classes(f), py4jChain) || f.Kind != facts.FailureSchema || !f.InWrite {
			t.Fatalf("%+v", f)
		}
		for i, top := range []string{
			"SparkRDDWriteClient.java:206)", "DAGScheduler.scala:4)", "Handle.java:2)", "java.util.Objects.check(Objects.java:3)",
		} {
			if frames := f.Chain[i].Frames; len(frames) != 1 || !strings.HasSuffix(frames[0], top) {
				t.Errorf("link %d has frames %v", i, frames)
			}
		}
		if got := f.Chain[3].Message; got != "Parquet/Avro schema mismatch: Avro field 'note' not found" {
			t.Errorf("message %q", got)
		}
	}
}

func TestLongChainKeepsItsRoot(t *testing.T) {
	f := Parse("a.TopException\n" + strings.Repeat("Caused by: a.MiddleException: "+strings.Repeat("x", 9999)+"\n", 500) +
		"Caused by: a.RootError")
	if got := classes(f); len(got) != maxLinks || got[0] != "TopException" || got[maxLinks-1] != "RootError" ||
		len(f.Chain[1].Message) > maxMessage+3 {
		t.Error(got)
	}
}

func TestKinds(t *testing.T) {
	const hudi = "org.apache.hudi.exception."
	for want, texts := range map[facts.FailureKind][]string{
		facts.FailureHeap: {hudi + "HoodieIOException: x\nCaused by: java.lang.OutOfMemoryError: Java heap space"},
		facts.FailureContainer: {"Job aborted: ExecutorLostFailure (executor 3 exited caused by one of the running tasks) Reason: " +
			"Container killed by YARN for exceeding memory limits."},
		facts.FailurePreempted:    {"ExecutorLostFailure (executor 3 exited unrelated to the running tasks) Reason: gone"},
		facts.FailureTableVersion: {hudi + "HoodieException: Unknown versionCode:8"},
		facts.FailureMissingClass: {"java.lang.NoSuchMethodError: 'void a.B.c()'"},
		facts.FailureConflict: {
			hudi + "HoodieWriteConflictException: x\nCaused by: java.util.ConcurrentModificationException: " +
				"Cannot resolve conflicts for overlapping writes",
			hudi + "HoodieSchemaEvolutionConflictException: Detected incompatible concurrent schema evolution.",
		},
		facts.FailureSchema: {
			hudi + "HoodieAvroSchemaException: Fixed type size change is not currently supported", hudi + "HoodieNullSchemaTypeException: x",
			hudi + "HoodieException: Failed to reconcile incoming batch schema with the table's one.",
		},
		facts.FailureRecordKey: {hudi + "HoodieKeyException: Record key field 'id' does not exist in the input record"},
		facts.FailureConfig: {hudi +
			"HoodieKeyGeneratorException: Enabling hoodie.combine.before.insert is not supported with auto generation of record keys"},
		facts.FailureLock:        {hudi + "HoodieLockException: Unable to acquire lock, lock object null"},
		facts.FailureMissingFile: {"java.io.FileNotFoundException: No such file or directory: s3a://b/t/f.parquet"},
		facts.FailureFetch: {"FetchFailed(BlockManagerId(1), shuffleId=0, message=\n" +
			"org.apache.spark.shuffle.FetchFailedException: x\nCaused by: java.io.FileNotFoundException: shuffle_0.index"},
		facts.FailureThrottling: {
			"com.amazonaws.services.s3.model.AmazonS3Exception: Slow Down (Service: Amazon S3; Status Code: 503)",
			`org.apache.hadoop.fs.azurebfs.contracts.exceptions.AbfsRestOperationException: Operation failed: "Busy", 429, PUT`,
		},
		facts.FailureConnectionPool: {"com.amazonaws.SdkClientException: Unable to execute HTTP request: " +
			"Timeout waiting for connection from pool"},
		facts.FailureAccess: {"software.amazon.awssdk.services.s3.model.S3Exception: null (Service: S3, Status Code: 403)"},
		facts.FailureStorage: {"java.net.SocketTimeoutException: Read timed out\n" +
			"\tat org.apache.hadoop.fs.s3a.S3AInputStream.read(S3AInputStream.java:1)"},
		facts.FailureJobCode: {
			hudi + "HoodieKeyGeneratorException: Unable to parse input partition field :x\n" +
				"Caused by: java.lang.IllegalArgumentException: Invalid format: \"x\"",
			"java.lang.NumberFormatException: x\n\tat java.lang.Long.parseLong(Long.java:1)\n\tat com.acme.Job.run(Job.java:2)",
			"org.apache.spark.SparkNumberFormatException: The value 'Java heap space' cannot be cast",
			"org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n  File \"/a/job.py\", line 3, in f\n" +
				"    row['x']\nKeyError: 'x'\n",
		},
		facts.FailureOther: {
			"", "com.amazonaws.services.glue.model.AWSGlueException: busy (Service: AWSGlue; Status Code: 503)",
			"java.lang.NullPointerException\n\tat org.apache.hudi.X.y(X.java:1)",
		},
	} {
		for _, text := range texts {
			if got := Parse(text).Kind; got != want {
				t.Errorf("%q is %q, want %q", text, got, want)
			}
		}
	}
}

func TestExecutorLoss(t *testing.T) {
	for _, c := range []struct {
		reason string
		kind   facts.FailureKind
		code   int
	}{
		{"Command exited with code 52", facts.FailureHeap, 52},
		{"Container from a bad node: c on host: idle-3. Exit status: 137. Killed by external signal", facts.FailureKilled, 137},
		{
			"The executor with id 1 exited with exit code 137(SIGKILL, possible container OOM).\ntermination reason: OOMKilled",
			facts.FailureContainer, 137,
		},
		{
			"Container marked as failed: c on host: h. Exit status: -100. Diagnostics: Container released on a *lost* node",
			facts.FailurePreempted, -100,
		},
		{"Executor decommission: worker lost. Exit code is 137", facts.FailurePreempted, 137},
		{"(executor 0 exited unrelated to the running tasks) Reason: Command exited with code 50", facts.FailureExecutorLost, 50},
		{"Executor killed by driver.", facts.FailureReleased, 0},
		{"Command exited with code 0", facts.FailureReleased, 0},
		{"Executor heartbeat timed out after 130000 ms", facts.FailureExecutorLost, 0},
	} {
		if kind, code := ExecutorLoss(c.reason); kind != c.kind || code != c.code {
			t.Errorf("%q is %q with %d", c.reason, kind, code)
		}
	}
}

func TestFullSetKeepsRareAndNewFailures(t *testing.T) {
	var s Set
	s.Add(facts.Failure{Origin: facts.OriginTask, Kind: facts.FailureHeap, Count: 1, Chain: []facts.Exception{{}}})
	for id := range 3 * maxDistinct {
		s.Add(facts.Failure{Origin: facts.OriginTask, Kind: facts.FailureFetch, ID: id, Count: 1, Chain: []facts.Exception{{}}})
	}
	list := s.List()
	if _, capped := s.Gap(); !capped || len(list) != maxDistinct || list[0].Kind != facts.FailureHeap ||
		list[maxDistinct-1].ID != 3*maxDistinct-1 {
		t.Errorf("%d failures from %+v", len(list), list[0])
	}
}

func TestAMetastoreExceptionIsACause(t *testing.T) {
	f := Parse("org.apache.hudi.hive.HoodieHiveSyncException: add partition failed\n\tat a.b.C.d(C.java:1)\n" +
		"Caused by: MetaException(message:Invalid partition key & values)\n\tat a.b.E.f(E.java:2)\n")
	if root := f.Root(); len(f.Chain) != 2 || root.Class != "MetaException" || root.Message != "Invalid partition key & values" ||
		len(root.Frames) != 1 {
		t.Errorf("the chain is %+v", f.Chain)
	}
}

func TestAJobsScriptIsToldFromPySparksOfTheSameName(t *testing.T) {
	var p python
	for _, path := range []string{"/opt/spark/python/lib/pyspark.zip/pyspark/worker.py", "/app/worker.py", "worker.py", "/app/job.py"} {
		p.add(`  File "`+path+`", line 7, in process`, frames{})
	}
	const want = "process(./job.py:7) process(./worker.py:7) process(./worker.py:7) process(worker.py:7)"
	if got := strings.Join(p.frames, " "); got != want {
		t.Errorf("the frames are %s", got)
	}
}
