package history

import (
	"context"
	"time"

	"hudidoctor/internal/history/execution"
)

// DefaultRetentionDays is how long runs are kept unless the user says otherwise.
const DefaultRetentionDays = 400

// Prune removes the runs that began more than so many days ago, each in a transaction of its own so that other writers
// get their turn. 0 keeps all. What the next run is compared with stays for the default time at least.
func (s *Store) Prune(ctx context.Context, days int) error {
	if days == 0 {
		return nil
	}
	ago := func(days int) string { return stamp(time.Now().AddDate(0, 0, -min(days, 100*365)).UnixMilli()) }
	remove := func(query string, arg string) error {
		return s.write(ctx, func(db session) error {
			_, err := db.ExecContext(ctx, query, arg)
			return err
		})
	}
	old, err := column(ctx, s.db, `SELECT job_id FROM gobblin_job_executions WHERE start_time < ? AND state <> ?`, ago(days), execution.Running)
	for i := 0; err == nil && i < len(old); i++ {
		err = remove(`DELETE FROM gobblin_job_executions WHERE job_id = ?`, old[i])
	}
	if err == nil && len(old) > 0 {
		err = remove(`DELETE FROM doctor_standings WHERE start_time < ?`, ago(max(days, DefaultRetentionDays)))
	}
	return s.failure("prune", err)
}
