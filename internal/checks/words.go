package checks

import (
	"hudidoctor/internal/human"
	"hudidoctor/internal/mark"
)

// partitionName names a partition in a sentence.
func partitionName(name string) string {
	if name == "" {
		return "the table's only partition"
	}
	return "partition " + mark.Partition(name)
}

// inAll follows a sentence about the first of n things.
func inAll[N int | int64](n N, things string) string {
	if n <= 1 {
		return ""
	}
	return " There are " + human.Count(n) + " such " + things + "."
}
