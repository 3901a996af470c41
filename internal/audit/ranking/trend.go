package ranking

import (
	"time"

	"hudidoctor/reporter/report"
)

// Point is one run in the trend of a table.
type Point struct {
	Time   time.Time     `json:"time"`
	Status report.Status `json:"status"`
	// Critical and Warning count the open findings that are not muted.
	Critical int `json:"critical"`
	Warning  int `json:"warning"`
	// The live base and log files, and their size. Null if they were not listed.
	Files *int64 `json:"files"`
	Bytes *int64 `json:"bytes"`
	// That a snapshot query gives. Null if unknown.
	Rows *report.Rows `json:"rows"`
}
