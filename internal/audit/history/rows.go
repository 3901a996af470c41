package history

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/audit/history/execution"
)

const (
	stampColumns = ", created_ts, last_modified_ts)"
	insertJobs   = "gobblin_job_executions (job_name, job_id, start_time, duration, state, launched_tasks, " +
		"completed_tasks, launcher_type, tracking_url" + stampColumns
	insertTasks = "gobblin_task_executions (task_id, job_id, start_time, end_time, duration, state, failure_exception, " +
		"low_watermark, high_watermark, table_namespace, table_name, table_type" + stampColumns
	insertReports = "doctor_reports (task_id, table_key, standing, report_gzip)"

	maxName = 128
	maxKey  = 191

	rowsAtOnce = 16
)

// rows gathers what a transaction inserts, so that a distant server is asked once for many rows.
type rows struct {
	now    string
	order  []string // of the targets, so that a parent comes before its children
	values map[string][][]any
}

func newRows() *rows { return &rows{now: now(), values: map[string][][]any{}} }

// add takes a target, which is a table with its columns, and a value for each column but the stamps.
func (r *rows) add(target string, values ...any) {
	if strings.HasSuffix(target, stampColumns) {
		values = append(values, r.now, r.now)
	}
	if r.values[target] == nil {
		r.order = append(r.order, target)
	}
	r.values[target] = append(r.values[target], values)
}

func (r *rows) addMetrics(owner, id string, metrics execution.Metrics) {
	target := "gobblin_" + owner + "_metrics (" + owner + "_id, metric_group, metric_name, metric_type, metric_value" + stampColumns
	for _, m := range metrics {
		r.add(target, id, m.Group, m.Name, m.Type, strconv.FormatInt(m.Value, 10))
	}
}

func (r *rows) addProperties(owner, id string, properties map[string]string) {
	target := "gobblin_" + owner + "_properties (" + owner + "_id, property_key, property_value" + stampColumns
	fitted := map[string]string{}
	for key, value := range properties {
		fitted[strings.TrimRight(clip(key, maxKey), " ")] = clip(value, 1<<20) // MySQL ignores spaces at the end of a key
	}
	for _, key := range slices.Sorted(maps.Keys(fitted)) {
		r.add(target, id, key, fitted[key])
	}
}

func (r *rows) insert(ctx context.Context, db session) error {
	for _, target := range r.order {
		most := rowsAtOnce
		if target == insertReports {
			most = 1 // several could pass MySQL's max_allowed_packet
		}
		if err := writeRows(ctx, db, "INSERT INTO "+target, r.values[target], most); err != nil {
			return err
		}
	}
	return nil
}

func replaceRows(ctx context.Context, db session, target string, values [][]any) error {
	return writeRows(ctx, db, "REPLACE INTO "+target, values, rowsAtOnce)
}

// writeRows completes a statement with the values of at most so many rows, until all are written.
func writeRows(ctx context.Context, db session, statement string, values [][]any, most int) error {
	for chunk := range slices.Chunk(values, most) {
		rows := strings.Repeat(","+placeholders(len(chunk[0])), len(chunk))[1:]
		if _, err := db.ExecContext(ctx, statement+" VALUES "+rows, slices.Concat(chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// placeholders returns (?,?,?) for 3.
func placeholders(n int) string { return "(?" + strings.Repeat(",?", n-1) + ")" }

// clip makes a text fit a column of so many characters.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	runes := []rune(text)
	return string(runes[:min(len(runes), limit)])
}
