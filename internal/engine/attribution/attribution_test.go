package attribution

import "testing"

// Whole applications, recorded from real Spark and Flink, are attributed in the tests of their readers.

func TestSpellingsOfOnePath(t *testing.T) {
	for _, same := range [][2]string{{"s3a://b/t/", "s3://b/t"}, {"file:/a%20b", "/a b"}, {"S3N://b//t", "s3://b/t"}} {
		if normalPath(same[0]) != normalPath(same[1]) {
			t.Errorf("%v differ", same)
		}
	}
}
