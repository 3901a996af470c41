package history

import (
	"context"
	"database/sql"
)

// Firing is how far a job's schedule has come.
type Firing struct {
	Schedule string
	// Since is the time, in milliseconds, up to which every firing has been queued.
	Since int64
	// Done says that a job that runs once has run.
	Done bool
}

// Firings returns the progress of each job's schedule.
func (s *Store) Firings(ctx context.Context) (map[string]Firing, error) {
	firings := map[string]Firing{}
	err := each(ctx, s.db, `SELECT job_name, schedule, since, done FROM doctor_firings`, nil, func(rows *sql.Rows) error {
		var job string
		var f Firing
		err := rows.Scan(&job, &f.Schedule, millis{&f.Since}, &f.Done)
		firings[job] = f
		return err
	})
	return firings, s.failure("read", err)
}

// Fire moves schedules on and queues their triggers in one transaction, so that no firing is lost or repeated. A job
// whose Firing is the zero value is forgotten.
func (s *Store) Fire(ctx context.Context, firings map[string]Firing, triggers []Trigger) error {
	return s.failure("write to", s.write(ctx, func(db session) (err error) {
		for job, f := range firings {
			if f == (Firing{}) {
				_, err = db.ExecContext(ctx, `DELETE FROM doctor_firings WHERE job_name = ?`, job)
			} else {
				_, err = db.ExecContext(ctx, `REPLACE INTO doctor_firings VALUES (?, ?, ?, ?)`, job, f.Schedule, stamp(f.Since), f.Done)
			}
			if err != nil {
				return err
			}
		}
		for _, t := range triggers {
			if err := enqueue(ctx, db, t); err != nil {
				return err
			}
		}
		return nil
	}))
}
