package check

import (
	"strings"

	"hudidoctor/internal/privacy/safe"
)

// PartitionName names a partition in a sentence.
func PartitionName(name string) safe.Text {
	if name == "" {
		return "the table's only partition"
	}
	return "partition " + safe.Partition(name)
}

// InAll follows a sentence about the first of n things.
func InAll[N int | int64](n N, things safe.Text) safe.Text {
	if n <= 1 {
		return ""
	}
	return " There are " + safe.Count(n) + " such " + things + "."
}

// IndexFamily gives the record index's several names as one.
func IndexFamily(index string) string {
	index = strings.ToUpper(index)
	if strings.Contains(index, "RECORD") {
		return "RECORD"
	}
	return index
}
