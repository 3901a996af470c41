package checks

import (
	"hudidoctor/internal/privacy/safe"
)

// partitionName names a partition in a sentence.
func partitionName(name string) safe.Text {
	if name == "" {
		return "the table's only partition"
	}
	return "partition " + safe.Partition(name)
}

// inAll follows a sentence about the first of n things.
func inAll[N int | int64](n N, things safe.Text) safe.Text {
	if n <= 1 {
		return ""
	}
	return " There are " + safe.Count(n) + " such " + things + "."
}
