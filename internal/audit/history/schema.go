package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const stamps = `created_ts {time} NOT NULL, last_modified_ts {time} NOT NULL`

// migrations[n] takes the schema from version n to n+1. A released one never changes, and each statement can be run twice.
var migrations = [][]string{
	// The tables of Gobblin's V1_0_3 schema. Times have milliseconds, and do not end in 2038.
	{
		`CREATE TABLE IF NOT EXISTS gobblin_job_executions (
			job_name VARCHAR(128) NOT NULL, job_id VARCHAR(128) NOT NULL PRIMARY KEY, start_time {time} NOT NULL, end_time {time},
			duration BIGINT NOT NULL, state VARCHAR(16) NOT NULL, launched_tasks INT NOT NULL, completed_tasks INT NOT NULL,
			launcher_type VARCHAR(16) NOT NULL, tracking_url VARCHAR(512) NOT NULL, ` + stamps + `) {options}`,
		`CREATE INDEX jobs_by_name ON gobblin_job_executions (job_name, start_time)`,
		`CREATE INDEX jobs_by_time ON gobblin_job_executions (start_time)`,
		`CREATE INDEX jobs_by_state ON gobblin_job_executions (state)`,
		`CREATE TABLE IF NOT EXISTS gobblin_task_executions (
			task_id VARCHAR(128) NOT NULL PRIMARY KEY, job_id VARCHAR(128) NOT NULL, start_time {time} NOT NULL, end_time {time},
			duration BIGINT NOT NULL, state VARCHAR(16) NOT NULL, failure_exception TEXT NOT NULL,
			low_watermark BIGINT NOT NULL, high_watermark BIGINT NOT NULL,
			table_namespace VARCHAR(128) NOT NULL, table_name VARCHAR(128) NOT NULL, table_type VARCHAR(16) NOT NULL, ` + stamps + `,
			FOREIGN KEY (job_id) REFERENCES gobblin_job_executions (job_id) ON DELETE CASCADE) {options}`,
		`CREATE INDEX tasks_by_job ON gobblin_task_executions (job_id)`,
		`CREATE INDEX tasks_by_table ON gobblin_task_executions (table_name, table_namespace, task_id)`,
		metricsTable("job"), metricsTable("task"), propertiesTable("job"), propertiesTable("task"),
	},
	// What Gobblin has no place for. table_key is the digest of the masked path, and standing is a ranking.TableState as
	// JSON. A row of doctor_standings outlives its task.
	{
		`CREATE TABLE IF NOT EXISTS doctor_reports (
			task_id VARCHAR(128) NOT NULL PRIMARY KEY, table_key CHAR(32) NOT NULL, standing MEDIUMTEXT NOT NULL, report_gzip {blob},
			FOREIGN KEY (task_id) REFERENCES gobblin_task_executions (task_id) ON DELETE CASCADE) {options}`,
		`CREATE INDEX reports_by_table ON doctor_reports (table_key, task_id)`,
		`CREATE TABLE IF NOT EXISTS doctor_standings (
			table_key CHAR(32) NOT NULL, job_name VARCHAR(128) NOT NULL, task_id VARCHAR(128) NOT NULL, start_time {time} NOT NULL,
			watermark BIGINT NOT NULL, standing MEDIUMTEXT NOT NULL, PRIMARY KEY (table_key, job_name)) {options}`,
	},
	serviceTables,
	catalogTables,
	eventTables,
	slices.Concat(seriesTables, retentionTables, sectionTables, []string{trendRowsTable}),
}

func metricsTable(owner string) string {
	return ownedTable(owner, "metrics", `metric_id {serial}, metric_group VARCHAR(128) NOT NULL, metric_name VARCHAR(128) NOT NULL,
		metric_type VARCHAR(16) NOT NULL, metric_value VARCHAR(256) NOT NULL`, "metric_group, metric_name, metric_type")
}

func propertiesTable(owner string) string {
	return ownedTable(owner, "properties", `property_id {serial}, property_key VARCHAR(191) NOT NULL, property_value MEDIUMTEXT NOT NULL`,
		"property_key")
}

func ownedTable(owner, kind, columns, unique string) string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS gobblin_%[1]s_%[2]s (%[3]s, %[1]s_id VARCHAR(128) NOT NULL, %[5]s, UNIQUE (%[1]s_id, %[4]s),
		FOREIGN KEY (%[1]s_id) REFERENCES gobblin_%[1]s_executions (%[1]s_id) ON DELETE CASCADE) {options}`, owner, kind, columns, unique, stamps)
}

// migrate writes nothing if the schema is up to date, so an account that can only read can list runs.
func (s *Store) migrate(ctx context.Context, existing bool) error {
	if version, err := s.version(ctx, s.db); err != nil || version == len(migrations) {
		return err
	} else if version == 0 && existing {
		return ErrNoHistory
	}
	return s.changeSchema(ctx, func(db session) error {
		version, err := s.version(ctx, db)
		if err != nil {
			return err
		}
		statements := []string{`CREATE TABLE IF NOT EXISTS doctor_schema (version INT NOT NULL PRIMARY KEY) {options}`}
		for ; version < len(migrations); version++ {
			statements = append(append(statements, migrations[version]...), fmt.Sprintf(`INSERT INTO doctor_schema VALUES (%d)`, version+1))
		}
		for _, statement := range statements {
			if _, err := db.ExecContext(ctx, s.dialect().Replace(statement)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) version(ctx context.Context, db session) (version int, err error) {
	// In this order, a migration that is going on elsewhere cannot look like Gobblin's own tables.
	gobblins, err := s.hasTable(ctx, db, "gobblin_job_executions")
	if err != nil {
		return 0, err
	}
	ours, err := s.hasTable(ctx, db, "doctor_schema")
	switch {
	case err == nil && gobblins && !ours:
		return 0, errors.New("it holds the history of Gobblin itself, whose runs would be pruned: name a database of its own")
	case err != nil || !ours:
		return 0, err
	}
	if err := db.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM doctor_schema`).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("its schema has version %d, and this release knows up to %d: upgrade hudi-doctor", version, len(migrations))
	}
	return version, nil
}
