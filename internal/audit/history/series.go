package history

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// seriesTables list the series. doctor_standings.job_name holds a series_key, which up to schema 5 was the job's name.
var seriesTables = []string{
	`CREATE TABLE IF NOT EXISTS doctor_series (
		series_key VARCHAR(128) NOT NULL PRIMARY KEY, job_name VARCHAR(128) NOT NULL, roots MEDIUMTEXT NOT NULL, reader CHAR(32) NOT NULL,
		used {time} NOT NULL) {options}`,
	`CREATE INDEX standings_by_series ON doctor_standings (job_name)`,
	`INSERT INTO doctor_series SELECT DISTINCT job_name, job_name, '', '', CURRENT_TIMESTAMP FROM doctor_standings
		WHERE job_name NOT IN (SELECT series_key FROM doctor_series)`,
}

// Series is the runs that are compared with each other: those of one job, for one reader. So what a run has told one
// reader is still news to another.
type Series struct {
	Job string
	// Roots tell apart the jobs of command lines, which share a name. A job file's job has none.
	Roots []string
	// Reader is any text that says who is told. Only its digest is stored.
	Reader string
	// Alarm says that news sets off an alarm, so that the first run must not take another job's findings for told.
	Alarm bool
	// Covers reports whether a masked path may be one of the job's. Nil covers all.
	Covers func(path string) bool
	// Retention is that of the job's runs.
	Retention Retention
}

// roots returns a short digest of each root, in a fixed order.
func (s Series) roots() []string {
	digests := make([]string, len(s.Roots))
	for i, root := range s.Roots {
		digests[i] = digest(root)[:12]
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

func (s Series) jobKey() string { return digest(s.Job + "\n" + strings.Join(s.roots(), " ")) }

// Key identifies the series to Store.Standing and Store.Paths.
func (s Series) Key() SeriesKey { return SeriesKey(digest(s.jobKey() + s.Reader)) }

// SeriesKey identifies a Series.
type SeriesKey string

// join notes a run of the series. The first starts from a copy of the nearest series' standings, so that a new root,
// level or webhook does not make every finding new.
func (s Series) join(ctx context.Context, db session) error {
	key := string(s.Key())
	known, err := column(ctx, db, `SELECT series_key FROM doctor_series WHERE series_key = ?`, key)
	if err != nil {
		return err
	}
	if len(known) > 0 {
		_, err := db.ExecContext(ctx, `UPDATE doctor_series SET used = ? WHERE series_key = ?`, now(), key)
		return err
	}
	nearest, err := s.forerunners(ctx, db)
	var standings [][]any
	for i := 0; err == nil && len(standings) == 0 && i < len(nearest); i++ {
		standings, err = s.inherit(ctx, db, nearest[i].key)
	}
	if err != nil {
		return err
	}
	if err := replaceRows(ctx, db, "doctor_standings (table_key, job_name, task_id, start_time, watermark, standing)", standings); err != nil {
		return err
	}
	return replaceRows(ctx, db, "doctor_series (series_key, job_name, roots, reader, used)",
		[][]any{{key, s.Job, strings.Join(s.roots(), " "), digest(s.Reader), now()}})
}

// kinship is how near another series of the same name is, the nearest first.
type kinship int

const (
	sameReader  kinship = iota // with a root in common
	justUpdated                // what schema 5 kept, while a monthly job may yet make its first run since
	sameRoots
	longUpdated
	unrelated
)

type forerunner struct {
	key     string
	kinship kinship
	shared  int // roots
	used    int64
}

// forerunners returns the series that this one may start from, the nearest first.
func (s Series) forerunners(ctx context.Context, db session) (found []forerunner, err error) {
	own := s.roots()
	const query = `SELECT series_key, roots, reader, used FROM doctor_series WHERE job_name = ?`
	err = each(ctx, db, query, []any{s.Job}, func(rows *sql.Rows) error {
		f := forerunner{kinship: unrelated}
		var roots, reader string
		if err := rows.Scan(&f.key, &roots, &reader, millis{&f.used}); err != nil {
			return err
		}
		for root := range strings.FieldsSeq(roots) {
			if _, shared := slices.BinarySearch(own, root); shared {
				f.shared++
			}
		}
		switch {
		case f.key == s.Job && time.Since(time.UnixMilli(f.used)) < 32*24*time.Hour:
			f.kinship = justUpdated
		case f.key == s.Job:
			f.kinship = longUpdated
		case f.shared > 0 && reader == digest(s.Reader):
			f.kinship = sameReader
		case roots == strings.Join(own, " "):
			f.kinship = sameRoots
		}
		if f.kinship != unrelated || !s.Alarm {
			found = append(found, f)
		}
		return nil
	})
	slices.SortFunc(found, func(a, b forerunner) int {
		return cmp.Or(cmp.Compare(a.kinship, b.kinship), cmp.Compare(b.shared, a.shared), cmp.Compare(b.used, a.used))
	})
	return found, err
}

// inherit returns another series' standings of this job's tables, as rows of this series.
func (s Series) inherit(ctx context.Context, db session, from string) (standings [][]any, err error) {
	key := string(s.Key())
	const query = `SELECT table_key, task_id, start_time, watermark, standing FROM doctor_standings WHERE job_name = ?`
	err = each(ctx, db, query, []any{from}, func(rows *sql.Rows) error {
		var table, task, standing string
		var start, watermark int64
		err := rows.Scan(&table, &task, millis{&start}, &watermark, &standing)
		if s.Covers == nil || s.Covers(gjson.Get(standing, "path").Str) {
			standings = append(standings, []any{table, key, task, stamp(start), watermark, standing})
		}
		return err
	})
	return standings, err
}
