package logs

import (
	"strings"
	"testing"
)

func TestExceptionsThatAreLoggedAsOneLine(t *testing.T) {
	const remote = "org.apache.hadoop.ipc.RemoteException(org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException): failed"
	for line, want := range map[string]struct {
		class string
		ended bool
	}{
		"ERROR utilities.HoodieCompactor: java.lang.IllegalStateException: No request": {".IllegalStateException", true},
		"ERROR util.Utils: java.lang.IllegalStateException: No request":                {".IllegalStateException", false},
		"WARN DataStreamer: " + remote:                                                 {".AlreadyBeingCreatedException", false},
	} {
		found := scan(t, "20/07/29 21:25:48 "+line+"\n")
		if len(found) != 1 || !strings.HasSuffix(found[0].Root().Class, want.class) || found[0].Ended != want.ended {
			t.Errorf("%s gives %+v", line, found)
		}
	}
}
