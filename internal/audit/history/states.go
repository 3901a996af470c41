package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
)

// Commit makes a successful run the one that the next of its series is compared with, for each table that no later task has
// been committed for.
func (r *Run) Commit(ctx context.Context) error {
	series := string(r.series.Key())
	return r.store.failure("write to", r.store.write(ctx, func(db session) error {
		for _, table := range []string{"gobblin_job_executions", "gobblin_task_executions"} {
			if _, err := db.ExecContext(ctx, `UPDATE `+table+` SET state = ?, last_modified_ts = ? WHERE job_id = ? AND state = ?`,
				execution.Committed, now(), r.ID, execution.Successful); err != nil {
				return err
			}
		}
		for _, path := range r.Forget {
			if _, err := db.ExecContext(ctx, `DELETE FROM doctor_standings WHERE table_key = ? AND job_name = ?`, digest(path), series); err != nil {
				return err
			}
		}
		_, err := db.ExecContext(ctx, `REPLACE INTO doctor_standings (table_key, job_name, task_id, start_time, watermark, standing)
			SELECT r.table_key, ?, t.task_id, t.start_time, CASE t.high_watermark WHEN 0 THEN t.low_watermark ELSE t.high_watermark END, r.standing
			FROM gobblin_task_executions t JOIN doctor_reports r ON r.task_id = t.task_id
			LEFT JOIN doctor_standings s ON s.table_key = r.table_key AND s.job_name = ?
			WHERE t.job_id = ? AND (s.start_time IS NULL OR s.start_time <= t.start_time OR s.start_time > ?)`, series, series, r.ID, now())
		return err
	}))
}

// LastState returns what a series last committed for a table, with the table's newest instant then. Both are zero if
// nothing was.
func (s *Store) LastState(ctx context.Context, of SeriesKey, path string) (state ranking.TableState, watermark int64, err error) {
	var text []byte
	err = s.db.QueryRowContext(ctx, `SELECT standing, watermark FROM doctor_standings WHERE table_key = ? AND job_name = ?`,
		digest(path), string(of)).Scan(&text, &watermark)
	if errors.Is(err, sql.ErrNoRows) {
		return state, 0, nil
	} else if err == nil {
		err = json.Unmarshal(text, &state)
	}
	return state, watermark, s.failure("read", err)
}

// Paths returns the paths that a series has a state for, each with whether it is known to be a table.
func (s *Store) Paths(ctx context.Context, of SeriesKey) (map[string]bool, error) {
	paths := map[string]bool{}
	err := each(ctx, s.db, `SELECT standing FROM doctor_standings WHERE job_name = ?`, []any{string(of)}, func(rows *sql.Rows) error {
		var text sql.RawBytes
		var state ranking.TableState
		err := rows.Scan(&text)
		if err == nil {
			err = json.Unmarshal(text, &state)
		}
		paths[state.Path] = state.IsTable()
		return err
	})
	return paths, s.failure("read", err)
}
