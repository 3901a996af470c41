package history

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"hudidoctor/internal/audit/history/execution"
)

// addTasks gives each run its tasks, or those that the query chooses by their table.
func (s *Store) addTasks(ctx context.Context, q Query, jobs []execution.Job) (err error) {
	chosen := map[string][]any{}
	if tasks, args := q.tasks(); tasks != "" {
		query := `SELECT t.job_id, t.task_id FROM (` + tasks + `) chosen JOIN gobblin_task_executions t ON t.task_id = chosen.task_id`
		err = each(ctx, s.db, query, args, func(rows *sql.Rows) error {
			var job, task string
			err := rows.Scan(&job, &task)
			chosen[job] = append(chosen[job], task)
			return err
		})
	}
	for i := 0; err == nil && i < len(jobs); i++ {
		id := jobs[i].JobID
		jobs[i].Tasks, err = s.loadTasks(ctx, Match{id, chosen[id]}, Parts{TaskProperties: true, TaskMetrics: true})
	}
	return err
}

// loadTasks takes three statements at most, however many tasks there are.
func (s *Store) loadTasks(ctx context.Context, m Match, want Parts) ([]execution.Task, error) {
	where, args := ` WHERE t.job_id = ?`, []any{m.JobID}
	if m.tasks != nil {
		where, args = ` WHERE t.task_id IN `+placeholders(len(m.tasks)), m.tasks
	}
	const query = `SELECT job_id, task_id, start_time, end_time, duration, state, failure_exception, low_watermark, high_watermark,
		table_namespace, table_name, table_type FROM gobblin_task_executions t`
	var tasks []execution.Task
	err := each(ctx, s.db, query+where, args, func(rows *sql.Rows) error {
		t := execution.Task{Properties: map[string]string{}, Metrics: execution.Metrics{}}
		err := rows.Scan(&t.JobID, &t.TaskID, millis{&t.StartTime}, millis{&t.EndTime}, &t.Duration, &t.State, &t.FailureException,
			&t.LowWatermark, &t.HighWatermark, &t.Table.Namespace, &t.Table.Name, &t.Table.Type)
		tasks = append(tasks, t)
		return err
	})
	slices.SortFunc(tasks, func(a, b execution.Task) int {
		return cmp.Or(strings.Compare(a.Table.Namespace, b.Table.Namespace), strings.Compare(a.Table.Name, b.Table.Name),
			strings.Compare(a.TaskID, b.TaskID))
	})
	byID := make(map[string]*execution.Task, len(tasks))
	for i := range tasks {
		byID[tasks[i].TaskID] = &tasks[i]
	}
	const owned = ` d JOIN gobblin_task_executions t ON t.task_id = d.task_id`
	var id, key, value string
	if err == nil && want.TaskProperties {
		const query = `SELECT d.task_id, property_key, property_value FROM gobblin_task_properties`
		err = each(ctx, s.db, query+owned+where, args, func(rows *sql.Rows) error {
			err := rows.Scan(&id, &key, &value)
			if t := byID[id]; t != nil { // a run that goes on may have more tasks by now
				t.Properties[key] = value
			}
			return err
		})
	}
	if err == nil && want.TaskMetrics {
		const query = `SELECT d.task_id, metric_group, metric_name, metric_type, metric_value FROM gobblin_task_metrics`
		err = each(ctx, s.db, query+owned+where+` ORDER BY metric_id`, args, func(rows *sql.Rows) error {
			var metric execution.Metric
			err := rows.Scan(&id, &metric.Group, &metric.Name, &metric.Type, &metric.Value)
			if t := byID[id]; t != nil {
				t.Metrics = append(t.Metrics, metric)
			}
			return err
		})
	}
	return tasks, err
}
