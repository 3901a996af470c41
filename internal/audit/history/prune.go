package history

import (
	"context"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/audit/history/execution"
)

// DefaultRetentionDays is how long runs are kept unless the user says otherwise.
const DefaultRetentionDays = 400

// retentionTables say how long each run is kept. One of schema 5 has no row, and stays, until its job has run again.
var retentionTables = []string{
	`CREATE TABLE IF NOT EXISTS doctor_retentions (
		job_id VARCHAR(128) NOT NULL PRIMARY KEY, job_key CHAR(32) NOT NULL, days INT NOT NULL,
		FOREIGN KEY (job_id) REFERENCES gobblin_job_executions (job_id) ON DELETE CASCADE) {options}`,
	`CREATE INDEX retentions_by_job ON doctor_retentions (job_key, days)`,
}

const insertRetentions = "doctor_retentions (job_id, job_key, days)"

// Retention is how long a job's runs are kept. The zero value is the default, which leaves earlier runs alone: an audit
// without the flag must not remove what the nightly run keeps.
type Retention struct {
	Given bool
	Days  int // 0 keeps all
}

func (r Retention) days() int {
	if !r.Given {
		return DefaultRetentionDays
	}
	return min(r.Days, 100*365)
}

func daysAgo(days int) string { return stamp(time.Now().AddDate(0, 0, -days).UnixMilli()) }

// Retain applies a job's retention to its earlier runs, for every audience.
func (s *Store) Retain(ctx context.Context, of Series) error {
	key, days := of.jobKey(), of.Retention.days()
	adopt := `REPLACE INTO ` + insertRetentions + ` SELECT j.job_id, ?, ? FROM gobblin_job_executions j
		LEFT JOIN doctor_retentions r ON r.job_id = j.job_id WHERE r.job_id IS NULL AND j.job_name = ?`
	args := []any{key, days, of.Job}
	if len(of.Roots) > 0 {
		adopt += ` AND j.job_id IN (SELECT job_id FROM gobblin_job_properties WHERE property_key = 'audit.roots' AND property_value = ?)`
		args = append(args, strings.Join(of.Roots, ","))
	}
	if !of.Retention.Given { // an older run is there because a longer time was asked for
		adopt, args = adopt+` AND j.start_time >= ?`, append(args, daysAgo(days))
	}
	return s.failure("prune", s.write(ctx, func(db session) error {
		if _, err := db.ExecContext(ctx, adopt, args...); err != nil || !of.Retention.Given {
			return err
		}
		_, err := db.ExecContext(ctx, `UPDATE doctor_retentions SET days = ? WHERE job_key = ? AND days <> ?`, days, key, days)
		return err
	}))
}

// Prune removes the runs that are past their own job's retention: those of the named jobs, or of all if none is named.
// Each goes in a transaction of its own, so that other writers get their turn. What a next run is compared with stays as
// long as its run, and for the default time at least.
func (s *Store) Prune(ctx context.Context, jobs ...string) error {
	remove := func(query string, args ...any) error {
		return s.write(ctx, func(db session) error {
			_, err := db.ExecContext(ctx, query, args...)
			return err
		})
	}
	old, err := s.expired(ctx, jobs)
	if err != nil || len(old) == 0 {
		return s.failure("prune", err)
	}
	for i := 0; err == nil && i < len(old); i++ {
		err = remove(`DELETE FROM gobblin_job_executions WHERE job_id = ?`, old[i])
	}
	if err == nil {
		err = remove(`DELETE FROM doctor_standings WHERE start_time < ?
			AND NOT EXISTS (SELECT 1 FROM gobblin_task_executions t WHERE t.task_id = doctor_standings.task_id)`, daysAgo(DefaultRetentionDays))
	}
	if err == nil {
		err = remove(`DELETE FROM doctor_series WHERE used < ?
			AND NOT EXISTS (SELECT 1 FROM doctor_standings s WHERE s.job_name = doctor_series.series_key)`, daysAgo(DefaultRetentionDays))
	}
	var unused []string
	if err == nil {
		unused, err = column(ctx, s.db, `SELECT section_key FROM doctor_sections WHERE `+sectionIsUnused)
	}
	for i := 0; err == nil && i < len(unused); i++ {
		err = remove(`DELETE FROM doctor_sections WHERE section_key = ? AND `+sectionIsUnused, unused[i])
	}
	return s.failure("prune", err)
}

func (s *Store) expired(ctx context.Context, jobs []string) (ids []string, err error) {
	query := `SELECT j.job_id FROM gobblin_job_executions j JOIN doctor_retentions r ON r.job_id = j.job_id
		WHERE r.days = ? AND j.start_time < ? AND j.state <> ?`
	var names []any
	for _, job := range jobs {
		names = append(names, job)
	}
	if len(names) > 0 {
		query += ` AND j.job_name IN ` + placeholders(len(names))
	}
	retentions, err := column(ctx, s.db, `SELECT DISTINCT days FROM doctor_retentions WHERE days > 0`)
	for i := 0; err == nil && i < len(retentions); i++ {
		days, _ := strconv.Atoi(retentions[i]) // the column holds numbers
		var old []string
		old, err = column(ctx, s.db, query, append([]any{days, daysAgo(days), execution.Running}, names...)...)
		ids = append(ids, old...)
	}
	return ids, err
}
