package failures

import (
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

const s3Exception = "com.amazonaws.services.s3.model.AmazonS3Exception: "

var _ = catalogue(Area{"Storage", facts.DoingWrite}, []Entry{
	{
		ID:      "throttled",
		Signs:   []Sign{{Kind: facts.FailureThrottling}},
		Cause:   "The object store turned requests away, because too many came at once for one prefix.",
		Cure:    "Make fewer requests: list from the metadata table, batch the markers, and retry what is refused.",
		Explain: func(s *Scene) { s.Steps = throttlingRemedy(s.Table, false) },
		Causes:  []string{"storage-throttling"},
		Composed: thrownAt(s3Exception+"Please reduce your request rate. (Service: Amazon S3; Status Code: 503; Error Code: SlowDown)",
			"table.marker.DirectWriteMarkers.create"),
	},
	{
		ID:      "connection-pool",
		Signs:   []Sign{{Kind: facts.FailureConnectionPool}},
		Cause:   "Every connection in the pool of the store's client was in use. The file that was being opened is not at fault.",
		Cure:    "Raise `fs.s3a.connection.maximum`, or `fs.s3.maxConnections` on EMRFS.",
		Explain: explainPool,
		Causes:  []string{"storage-throttling"},
		Composed: thrownAt(hudiException+"HoodieMetadataException: Failed to retrieve list of partition from metadata\n"+
			"Caused by: org.apache.http.conn.ConnectionPoolTimeoutException: Timeout waiting for connection from pool",
			"metadata.HoodieBackedTableMetadata.getRecordByKey"),
	},
	{
		ID: "credentials-expired",
		Signs: []Sign{
			{Text: "Error Code: ExpiredToken"}, {Text: "The provided token has expired"},
			{Text: "The security token included in the request is expired"},
		},
		Cause:  "The job was given temporary credentials, and ran for longer than they last.",
		Cure:   "Give it a role whose credentials the client renews, such as an instance profile or a web identity, and no fixed token.",
		Outage: true,
		Composed: thrownAt(s3Exception+"The provided token has expired. (Status Code: 400; Error Code: ExpiredToken)",
			"io.HoodieCreateHandle.close"),
	},
	{
		ID: "credentials-missing",
		Signs: []Sign{
			{Class: "NoAuthWithAWSException", Kind: facts.FailureAccess},
			{Text: "Unable to load AWS credentials"}, {Text: "Unable to load credentials from"},
			{Text: "Error Code: InvalidAccessKeyId"}, {Text: "Error Code: SignatureDoesNotMatch"},
		},
		Cause: "The store's client found no credentials, or the store does not know those that it found.",
		Cure: "Give the driver and the executors alike a role or keys. For a store other than AWS, also set `fs.s3a.endpoint`, " +
			"or the keys go to AWS.",
		Outage: true,
		Composed: thrownAt("org.apache.hadoop.fs.s3a.auth.NoAuthWithAWSException: No AWS Credentials provided",
			"common.table.HoodieTableMetaClient.<init>"),
	},
	{
		ID: "kerberos-expired",
		Signs: []Sign{
			{Text: "Failed to find any Kerberos tgt"}, {Text: "Client cannot authenticate via"},
			{Text: "HDFS_DELEGATION_TOKEN…can't be found in cache"}, {Text: "HDFS_DELEGATION_TOKEN…is expired"},
		},
		Cause: "The job has no Kerberos ticket, or has outlived its ticket or its token for HDFS.",
		Cure: "Submit it with a keytab, so that it renews them: `--principal` and `--keytab` for Spark, " +
			"`security.kerberos.login.keytab` for Flink.",
		Outage: true,
		Composed: thrownAt("org.apache.hadoop.security.AccessControlException: Client cannot authenticate via:[TOKEN, KERBEROS]",
			"common.table.HoodieTableMetaClient.<init>"),
	},
	{
		ID:    "access-denied",
		Signs: []Sign{{Kind: facts.FailureAccess}},
		Cause: "The store refused the job's identity.",
		Cure: "Allow a writer to list, read, write and delete everything under the table's path, .hoodie included. " +
			"If the bucket is encrypted with a key of its own, allow the use of that key too.",
		Explain: explainAccess,
		Composed: thrownAt("org.apache.hadoop.security.AccessControlException: Permission denied: user=zqv, access=WRITE, inode=zqv",
			"common.table.timeline.HoodieActiveTimeline.createNewInstant"),
	},
	{
		ID: "hdfs-lease",
		Signs: []Sign{
			{With: "AlreadyBeingCreatedException"}, {With: "RecoveryInProgressException"}, {Text: "lease recovery is in progress"},
			{Text: "because another recovery is in progress"}, {With: "LeaseExpiredException"}, {Text: "does not have any open files"},
		},
		Cause: "Two clients of HDFS had the same file open: a task and its own retry or speculative copy, or two writers of the table.",
		Cure: "Wait a minute before the next run, so that the lease has passed. Keep `spark.speculation` off, and give several writers " +
			"one lock.",
		Causes: []string{"speculation-enabled", "multi-writer-without-lock", "executor-memory-pressure"},
		Composed: thrownAt(hudiException+"HoodieUpsertException: Error upserting bucketType UPDATE for partition :2\nCaused by: "+
			"org.apache.hadoop.ipc.RemoteException(org.apache.hadoop.hdfs.protocol.RecoveryInProgressException): Failed to APPEND_FILE zqv",
			"common.table.log.HoodieLogFormatWriter.getOutputStream"),
	},
	{
		ID:      "hdfs-file-left-open",
		Signs:   []Sign{{Text: "Cannot obtain block length for"}, {Class: "CannotObtainBlockLengthException"}},
		Cause:   "A writer died with a file open[[, {file}]], so HDFS does not know how long its last block is.",
		Cure:    "Close the file with `hdfs debug recoverLease -path` and its path, and run the job again.",
		Explain: func(s *Scene) { s.Says("} of {file}") },
		Warning: "First make sure that the writer has ended. If it is alive, this takes the file from it and fails its write.",
		Composed: thrownAt("org.apache.hadoop.hdfs.CannotObtainBlockLengthException: Cannot obtain block length for LocatedBlock{zqv}",
			"common.table.log.HoodieLogFileReader.hasNext"),
	},
	{
		ID:    "hdfs-block-missing",
		Signs: []Sign{{Class: "BlockMissingException", Text: "Could not obtain block"}},
		Cause: "No data node that the job can reach has a block of the file[[ {file}]].",
		Cure: "Run `hdfs fsck` on the table's path. If it is healthy, open the data nodes' ports to the job. If not, bring the missing " +
			"nodes back, or restore the file.",
		Explain: func(s *Scene) { s.Says(" file={file}") },
		Composed: thrownAt("org.apache.hadoop.hdfs.BlockMissingException: Could not obtain block: zqv file=/t/p/zqv",
			"common.util.ParquetUtils.readMetadata"),
	},
	{
		ID: "hdfs-quota",
		Signs: []Sign{
			{With: "QuotaExceededException"}, {Text: "The DiskSpace quota of"}, {Text: "The NameSpace quota"},
			{With: "MaxDirectoryItemsExceededException"},
		},
		Cause:  "A folder on the table's path has reached its limit in HDFS, of bytes or of files.",
		Cure:   "Have the limit raised; `hdfs dfs -count -q` shows it. Even a clean has to write a file before it can delete any.",
		Causes: []string{"cleaner-behind", "archival-stalled"},
		Outage: true,
		Composed: thrownAt("org.apache.hadoop.hdfs.protocol.DSQuotaExceededException: The DiskSpace quota of /zqv is exceeded",
			"io.HoodieCreateHandle.close"),
	},
	{
		ID: "hdfs-unavailable",
		Signs: []Sign{
			{Text: "Name node is in safe mode"}, {Text: "could only be replicated to"}, {Text: "could only be written to"},
			{Text: "Failed to replace a bad datanode"}, {Text: "All datanodes …are bad"},
			{Text: "the last block …does not have enough number of replicas"},
		},
		Cause: "HDFS could not take the write: it is in safe mode, or too few of its data nodes are alive, reachable and have room.",
		Cure:  "See what `hdfs dfsadmin -report` says, and mend that. Nothing in the job is at fault.",
		Composed: thrownAt("org.apache.hadoop.ipc.RemoteException: File /zqv could only be written to 0 of the 1 minReplication nodes.",
			"io.HoodieCreateHandle.close"),
	},
	{
		ID:       "disk-full",
		Signs:    []Sign{{Kind: facts.FailureDiskFull}},
		Cause:    "A local disk of a worker is full.",
		Cure:     "Give the workers more local disk, or point Spark's local folders at a larger volume.",
		Explain:  explainFullDisk,
		Composed: thrownAt("java.io.IOException: No space left on device", "common.util.collection.BitCaskDiskMap.put"),
	},
})

func explainPool(s *Scene) {
	key := safe.Text("fs.s3a.connection.maximum")
	if s.Says("emr.hadoop.fs") || s.Through("emr.hadoop.fs") {
		key = "fs.s3.maxConnections"
	}
	s.Cure = "Raise `" + key + "` to {n} in the job's Hadoop configuration, well above the tasks that one process runs."
	s.setNumber("n", max(1000, 2*s.number(0, string(key), "spark.hadoop."+string(key))))

	if s.Through("hudi.metadata.") {
		s.Cause += " A reader of the metadata table holds a connection for each of its log files."
		s.Causes = append([]string{"metadata-compaction-stalled"}, s.Causes...)
	}
}

func explainAccess(s *Scene) {
	switch {
	case s.Says("access=WRITE"), s.Says("s3:PutObject"):
		s.Cause = "The store refused to let the job's identity write."
	case s.Says("s3:DeleteObject"):
		s.Cause = "The store refused to let the job's identity delete, which a writer does for its markers, cleans and rollbacks."
	case s.Says("kms:"):
		s.Cause = "The job's identity may not use the key with which the bucket is encrypted."
	}
	if s.Failure.Doing == facts.DoingRead {
		s.Cure = "Allow a reader to list and read everything under the table's path, .hoodie included, and to use the bucket's key."
	}
}

func explainFullDisk(s *Scene) {
	switch {
	case s.Through("DiskMap"), s.Through("ExternalSpillableMap"):
		s.Cause = "A merge spilled to a worker's local disk, and filled it."
		s.Cure = "Point `" + spillPath + "` at a larger local volume."
	case s.Through("fs.s3a."):
		s.Cause = "S3A buffers each upload on a worker's local disk, and filled it."
		s.Cure = "Point `fs.s3a.buffer.dir` at a larger local volume."
	case s.onFlink():
		s.Cure = "Give the task managers more local disk, or point `io.tmp.dirs` at a larger volume."
	}
}
