package history

import (
	"context"
	"math"
	"strconv"

	"hudidoctor/reporter/report"
)

// ReportBefore returns the newest report on the table at a masked path that has only instants before the given one, or
// the newest of all that has any if that is "". It returns nil if there is none, or if it cannot be read.
func (s *Store) ReportBefore(ctx context.Context, path, instant string) *report.Report {
	before, err := strconv.ParseInt(instant, 10, 64)
	if err != nil {
		before = math.MaxInt64
	}
	tasks, err := column(ctx, s.db, `SELECT t.task_id FROM doctor_reports r JOIN gobblin_task_executions t ON t.task_id = r.task_id
		WHERE r.table_key = ? AND r.report_gzip IS NOT NULL AND t.high_watermark > 0 AND t.high_watermark < ?
		ORDER BY t.start_time DESC LIMIT 1`, digest(path), before)
	if err != nil || len(tasks) == 0 {
		return nil
	}
	saved, err := s.Report(ctx, tasks[0])
	if err != nil {
		return nil
	}
	return saved.Data()
}
