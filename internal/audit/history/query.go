package history

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"hudidoctor/internal/audit/history/execution"
)

// Query chooses runs. A field that is left empty chooses all.
type Query struct {
	JobName, JobID string
	// Table is a name, or database.name, and Path is a masked path. A task that has either is chosen, with its run.
	Table, Path string
	// Limit is how many of the newest runs are wanted.
	Limit int
	// Tasks asks for each run's tasks: with Table or Path, only those chosen.
	Tasks bool
}

// tasks returns the ids of the tasks that the query chooses by their table, as SQL.
func (q Query) tasks() (query string, args []any) {
	const from = `SELECT task_id FROM gobblin_task_executions WHERE table_name = ?`
	var parts []string
	if q.Path != "" {
		parts, args = append(parts, `SELECT task_id FROM doctor_reports WHERE table_key = ?`), append(args, digest(q.Path))
	}
	if q.Table != "" {
		parts, args = append(parts, from), append(args, clip(q.Table, maxName))
	}
	if database, name, ok := strings.Cut(q.Table, "."); ok {
		parts, args = append(parts, from+` AND table_namespace = ?`), append(args, clip(name, maxName), clip(database, maxName))
	}
	return strings.Join(parts, " UNION "), args
}

// Runs returns the runs that a query chooses, newest first.
func (s *Store) Runs(ctx context.Context, q Query) ([]execution.Job, error) {
	jobs, err := s.jobs(ctx, q)
	for i := 0; err == nil && i < len(jobs); i++ {
		job := &jobs[i]
		job.Properties, job.Metrics, err = s.details(ctx, job.JobID)
	}
	if err == nil && q.Tasks {
		err = s.addTasks(ctx, q, jobs)
	}
	return jobs, s.failure("read", err)
}

func (s *Store) jobs(ctx context.Context, q Query) ([]execution.Job, error) {
	query := `SELECT job_name, job_id, start_time, end_time, duration, state, launched_tasks, completed_tasks, launcher_type, tracking_url
		FROM gobblin_job_executions WHERE 1 = 1`
	tasks, args := q.tasks()
	if tasks != "" {
		query += ` AND job_id IN (SELECT t.job_id FROM (` + tasks + `) chosen JOIN gobblin_task_executions t ON t.task_id = chosen.task_id)`
	}
	if q.JobName != "" {
		query, args = query+` AND job_name = ?`, append(args, q.JobName)
	}
	if q.JobID != "" {
		query, args = query+` AND job_id = ?`, append(args, q.JobID)
	}
	query += ` ORDER BY start_time DESC, job_id DESC`
	if q.Limit > 0 {
		query += ` LIMIT ` + strconv.Itoa(q.Limit)
	}
	jobs := []execution.Job{}
	err := each(ctx, s.db, query, args, func(rows *sql.Rows) error {
		var j execution.Job
		err := rows.Scan(&j.JobName, &j.JobID, millis{&j.StartTime}, millis{&j.EndTime}, &j.Duration, &j.State,
			&j.LaunchedTasks, &j.CompletedTasks, &j.LauncherType, &j.TrackingURL)
		jobs = append(jobs, j)
		return err
	})
	return jobs, err
}

// details returns the properties and metrics of a run.
func (s *Store) details(ctx context.Context, id string) (map[string]string, execution.Metrics, error) {
	metrics := execution.Metrics{}
	properties, err := s.properties(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	const query = `SELECT metric_group, metric_name, metric_type, metric_value FROM gobblin_job_metrics WHERE job_id = ? ORDER BY metric_id`
	err = each(ctx, s.db, query, []any{id}, func(rows *sql.Rows) error {
		var m execution.Metric
		err := rows.Scan(&m.Group, &m.Name, &m.Type, &m.Value)
		metrics = append(metrics, m)
		return err
	})
	return properties, metrics, err
}
