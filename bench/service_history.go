package main

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the history's driver
)

const (
	serviceTables = 10_000
	serviceNights = 365
	// Older tasks have no properties or metrics, which are only ever looked up by a task's id.
	detailedNights = 14
)

func serviceTable(home string, n int) string {
	return filepath.Join(home, "lake", fmt.Sprint("db", n/tablesPerDatabase), fmt.Sprint("t", n))
}

// buildService makes a lake, has serve audit it once, and copies that run to each night of the year before. The first
// table has data, and the others are empty.
func (l *lab) buildService(ctx context.Context, home string) error {
	roots := "\naudit.roots=" + filepath.ToSlash(filepath.Join(home, "lake"))
	files := map[string]string{
		filepath.Join(home, "jobs", "lake.job"): "job.name=lake\njob.schedule=0 0 0 1 1 ? 2099" + roots,
		filepath.Join(home, "jobs", "commits.job"): "job.name=commits\ntrigger.callback=true\nhoodie.write.commit.callback.http.api.key=" +
			callbackKey + roots,
	}
	for n := 1; n < serviceTables; n++ {
		database, name := fmt.Sprint("db", n/tablesPerDatabase), fmt.Sprint("t", n)
		files[filepath.Join(serviceTable(home, n), ".hoodie", "hoodie.properties")] = fmt.Sprintf(
			"hoodie.database.name=%s\nhoodie.table.name=%s\nhoodie.table.type=COPY_ON_WRITE\nhoodie.table.version=6\nhoodie.table.checksum=%d\n",
			database, name, crc32.ChecksumIEEE([]byte(database+"."+name)))
	}
	files[filepath.Join(home, "jobs", "all.properties")] = "job.history.retention.days=0"
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return err
		}
	}
	if _, err := usual.build(serviceTable(home, 0)); err != nil {
		return err
	}
	s, err := l.startService(ctx, home)
	if err != nil {
		return err
	}
	if _, _, err = s.ask(ctx, http.MethodPost, "/jobs/lake/run", "", ""); err == nil {
		err = s.await(ctx, "/jobs", "jobs.1.last_run.state", "COMMITTED")
	}
	s.stop()
	if err != nil {
		return err
	}
	return addYear(ctx, filepath.Join(home, "history.db"))
}

// nightlyCopies copy the one run, of which the tables in temp are a copy, to {days} days before it.
var nightlyCopies = []string{
	`INSERT INTO gobblin_job_executions SELECT job_name, {job}, {start}, {end}, duration, state, launched_tasks, completed_tasks,
		launcher_type, tracking_url, created_ts, last_modified_ts FROM temp.job_executions`,
	`INSERT INTO gobblin_task_executions SELECT {task}, {job}, {start}, {end}, duration, state, failure_exception,
		low_watermark, high_watermark,
		table_namespace, table_name, table_type, created_ts, last_modified_ts FROM temp.task_executions`,
	`INSERT INTO doctor_reports SELECT {task}, table_key, standing, NULL FROM temp.reports`,
	`INSERT INTO gobblin_job_metrics SELECT NULL, metric_group, metric_name, metric_type, metric_value, {job}, created_ts,
		last_modified_ts FROM temp.job_metrics`,
	`INSERT INTO gobblin_job_properties SELECT NULL, property_key, property_value, {job}, created_ts,
		last_modified_ts FROM temp.job_properties`,
	`INSERT INTO gobblin_task_metrics SELECT NULL, metric_group, metric_name, metric_type, metric_value, {task}, created_ts, last_modified_ts
		FROM temp.task_metrics WHERE {detailed}`,
	`INSERT INTO gobblin_task_properties SELECT NULL, property_key, property_value, {task}, created_ts,
		last_modified_ts FROM temp.task_properties WHERE {detailed}`,
	`INSERT INTO doctor_trends SELECT table_key, (slot + 400 - {days}) % 400, {start}, status, critical, warning, live_files,
		live_bytes FROM temp.trends WHERE slot >= 0`,
}

func addYear(ctx context.Context, file string) error {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	var began int64
	if err := db.QueryRowContext(ctx, `SELECT substr(job_id, length('job_lake_') + 1) FROM gobblin_job_executions`).Scan(&began); err != nil {
		return err
	}
	script := []string{`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000`,
		`CREATE TEMP TABLE reports AS SELECT task_id, table_key, standing FROM doctor_reports;
		CREATE TEMP TABLE trends AS SELECT * FROM doctor_trends`}
	for _, name := range []string{"job_executions", "job_metrics", "job_properties", "task_executions", "task_metrics", "task_properties"} {
		script = append(script, `CREATE TEMP TABLE `+name+` AS SELECT * FROM gobblin_`+name)
	}
	script = append(script, `BEGIN`)
	for days := serviceNights - 1; days > 0; days-- {
		id := func(column string) string {
			return fmt.Sprintf(`replace(%s, '_%d', '_%d')`, column, began, began-int64(days)*24*3600*1000)
		}
		earlier := func(column string) string {
			return fmt.Sprintf(`strftime('%%Y-%%m-%%d %%H:%%M:%%f', %s, '-%d days')`, column, days)
		}
		script = append(script, strings.NewReplacer(
			"{job}", id("job_id"), "{task}", id("task_id"), "{start}", earlier("start_time"), "{end}", earlier("end_time"),
			"{days}", fmt.Sprint(days), "{detailed}", fmt.Sprint(days < detailedNights),
		).Replace(strings.Join(nightlyCopies, ";")))
	}
	for _, statement := range append(script, `COMMIT`) {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
