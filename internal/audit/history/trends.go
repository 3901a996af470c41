package history

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/reporter/report"
)

// A table's trend is two rings of slots, so it is as quick to read after a year of runs by the minute as after a day.
// Negative slots hold the newest runs, and the others the last run of each day.
const (
	TrendRuns = 48
	TrendDays = 400
)

const trendsTable = `CREATE TABLE IF NOT EXISTS doctor_trends (
	table_key CHAR(32) NOT NULL, slot INT NOT NULL, start_time {time} NOT NULL, status VARCHAR(16) NOT NULL,
	critical INT NOT NULL, warning INT NOT NULL, live_files BIGINT, live_bytes BIGINT, PRIMARY KEY (table_key, slot)) {options}`

// trendRowsTable has the same slots. Its start_time tells whether a row is of the point that is in the slot now.
const trendRowsTable = `CREATE TABLE IF NOT EXISTS doctor_trend_rows (
	table_key CHAR(32) NOT NULL, slot INT NOT NULL, start_time {time} NOT NULL, live_rows BIGINT NOT NULL, is_exact BOOLEAN NOT NULL,
	PRIMARY KEY (table_key, slot)) {options}`

// Point adds to the trend of the table at a masked path. Number counts the table's runs.
type Point struct {
	ranking.Point
	Path   string
	Number int64
}

func writeTrends(ctx context.Context, db session, points []Point, gone []string) error {
	for _, path := range gone {
		for _, table := range []string{"doctor_trends", "doctor_trend_rows"} {
			if _, err := db.ExecContext(ctx, `DELETE FROM `+table+` WHERE table_key = ?`, digest(path)); err != nil {
				return err
			}
		}
	}
	var rows, counts [][]any
	for _, p := range points {
		day := p.Time.Unix() / (24 * 60 * 60)
		for _, slot := range []int64{-1 - p.Number%TrendRuns, day % TrendDays} {
			rows = append(rows, []any{digest(p.Path), slot, stamp(p.Time.UnixMilli()), string(p.Status), p.Critical, p.Warning, p.Files, p.Bytes})
			if p.Rows != nil {
				counts = append(counts, []any{digest(p.Path), slot, stamp(p.Time.UnixMilli()), p.Rows.Count, p.Rows.Exact})
			}
		}
	}
	if err := replaceRows(ctx, db, "doctor_trend_rows (table_key, slot, start_time, live_rows, is_exact)", counts); err != nil {
		return err
	}
	return replaceRows(ctx, db, "doctor_trends (table_key, slot, start_time, status, critical, warning, live_files, live_bytes)", rows)
}

// Trend returns the trend of the table at a masked path, oldest first.
func (s *Store) Trend(ctx context.Context, path string) ([]ranking.Point, error) {
	points := []ranking.Point{}
	const query = `SELECT t.start_time, status, critical, warning, live_files, live_bytes, live_rows, is_exact FROM doctor_trends t
		LEFT JOIN doctor_trend_rows r ON r.table_key = t.table_key AND r.slot = t.slot AND r.start_time = t.start_time WHERE t.table_key = ?`
	err := each(ctx, s.db, query, []any{digest(path)}, func(rows *sql.Rows) error {
		var p ranking.Point
		var at int64
		var count sql.NullInt64
		var exact sql.NullBool
		err := rows.Scan(millis{&at}, &p.Status, &p.Critical, &p.Warning, &p.Files, &p.Bytes, &count, &exact)
		if count.Valid {
			p.Rows = &report.Rows{Count: count.Int64, Exact: exact.Bool}
		}
		p.Time = time.UnixMilli(at).UTC()
		points = append(points, p)
		return err
	})
	slices.SortFunc(points, func(a, b ranking.Point) int { return a.Time.Compare(b.Time) })
	return slices.CompactFunc(points, func(a, b ranking.Point) bool { return a.Time.Equal(b.Time) }), s.failure("read", err)
}
