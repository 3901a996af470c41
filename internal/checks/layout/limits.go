// Package layout checks the sizes and numbers of a table's files and partitions, and whether its index suits it.
package layout

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
)

// FileLimits picks the thresholds that apply to single files from those of all checks, which are by id.
func FileLimits(limits map[string]check.Limits, w facts.Writer) facts.Limits {
	logs := limits[logFileBuildup.ID]
	return facts.Limits{
		SmallSlice: smallSlice(limits[smallFiles.ID], w), LargeBase: largeBase(limits[oversizedFiles.ID], w),
		ManyLogs: manyLogs(logs, w), LogBytes: logs.Int64("log_size"), OutweighBytes: logs.Int64("outweigh_size"),
		PassedOver: logs.Int("passed_over"),
	}
}
