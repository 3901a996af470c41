package failures_test

import (
	"testing"

	"hudidoctor/internal/checks/failures"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
)

// Hudi wraps whatever goes wrong under it in the words for a damaged or missing file.
func TestAStoreThatGaveOutIsNotTakenForADamagedFile(t *testing.T) {
	const (
		hudi  = "org.apache.hudi.exception."
		frame = "\n\tat org.apache.hudi.metadata.HoodieBackedTableMetadata.getRecordByKey(A.java:1)\nCaused by: "
	)
	for _, wrapper := range []string{
		hudi + "HoodieMetadataException: Failed to retrieve list of partition from metadata",
		hudi + "HoodieIOException: Failed to initialize HFile scanner for /t/.hoodie/metadata/files/f.hfile",
		hudi + "HoodieIOException: Could not read commit details from /t/.hoodie/20260101000000000.commit",
		hudi + "HoodieRollbackException: Error rolling back using marker files written for [==>20260101000000000__commit__INFLIGHT]",
		"java.io.IOException: unable to read commit metadata",
	} {
		for root, want := range map[string]string{
			"org.apache.http.conn.ConnectionPoolTimeoutException: Timeout waiting for connection from pool": "connection-pool",
			"com.amazonaws.services.s3.model.AmazonS3Exception: Please reduce your request rate.":           "throttled",
			"java.nio.file.AccessDeniedException: s3a://b/t":                                                "access-denied",
			"java.lang.OutOfMemoryError: Java heap space":                                                   "heap",
		} {
			f := logs.Parse(wrapper + frame + root)
			if got := idOf(failures.Match(&facts.Table{}, &f)); got != want {
				t.Errorf("%s, caused by %s, matches %s", wrapper, root, got)
			}
		}
	}
}
