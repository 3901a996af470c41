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

// Series is the runs that are compared with each other: those of one job, for one audience. A change that was reported to
// one audience is still new to another.
type Series struct {
	Job string
	// Roots tell apart the jobs of command lines, which share a name. A job file's job has none.
	Roots []string
	// Audience is any text that identifies who sees the changes. Only its digest is stored.
	Audience string
	// Alerts says that new findings raise an alert, so the first run must not inherit the findings of an unrelated series.
	Alerts bool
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

// Key identifies the series to Store.LastState and Store.Paths.
func (s Series) Key() SeriesKey { return SeriesKey(digest(s.jobKey() + s.Audience)) }

// SeriesKey identifies a Series.
type SeriesKey string

// register notes a run of the series. The first run starts from a copy of the nearest series' table states, so that a new
// root, level or webhook does not make every finding new.
func (s Series) register(ctx context.Context, db session) error {
	key := string(s.Key())
	known, err := column(ctx, db, `SELECT series_key FROM doctor_series WHERE series_key = ?`, key)
	if err != nil {
		return err
	}
	if len(known) > 0 {
		_, err := db.ExecContext(ctx, `UPDATE doctor_series SET used = ? WHERE series_key = ?`, now(), key)
		return err
	}
	nearest, err := s.predecessors(ctx, db)
	var states [][]any
	for i := 0; err == nil && len(states) == 0 && i < len(nearest); i++ {
		states, err = s.inherit(ctx, db, nearest[i].key)
	}
	if err != nil {
		return err
	}
	if err := replaceRows(ctx, db, "doctor_standings (table_key, job_name, task_id, start_time, watermark, standing)", states); err != nil {
		return err
	}
	return replaceRows(ctx, db, "doctor_series (series_key, job_name, roots, reader, used)",
		[][]any{{key, s.Job, strings.Join(s.roots(), " "), digest(s.Audience), now()}})
}

// closeness ranks the other series of the same job name, the nearest first.
type closeness int

const (
	sameAudience     closeness = iota // with a root in common
	migratedRecently                  // migrated from schema 5 within a month, so a monthly job may not have run since
	sameRoots
	migratedLongAgo
	unrelated
)

type predecessor struct {
	key       string
	closeness closeness
	shared    int // roots
	used      int64
}

// predecessors returns the series that this one may start from, the nearest first.
func (s Series) predecessors(ctx context.Context, db session) (found []predecessor, err error) {
	own := s.roots()
	const query = `SELECT series_key, roots, reader, used FROM doctor_series WHERE job_name = ?`
	err = each(ctx, db, query, []any{s.Job}, func(rows *sql.Rows) error {
		f := predecessor{closeness: unrelated}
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
			f.closeness = migratedRecently
		case f.key == s.Job:
			f.closeness = migratedLongAgo
		case f.shared > 0 && reader == digest(s.Audience):
			f.closeness = sameAudience
		case roots == strings.Join(own, " "):
			f.closeness = sameRoots
		}
		if f.closeness != unrelated || !s.Alerts {
			found = append(found, f)
		}
		return nil
	})
	slices.SortFunc(found, func(a, b predecessor) int {
		return cmp.Or(cmp.Compare(a.closeness, b.closeness), cmp.Compare(b.shared, a.shared), cmp.Compare(b.used, a.used))
	})
	return found, err
}

// inherit returns another series' states of this job's tables, as rows of this series.
func (s Series) inherit(ctx context.Context, db session, from string) (states [][]any, err error) {
	key := string(s.Key())
	const query = `SELECT table_key, task_id, start_time, watermark, standing FROM doctor_standings WHERE job_name = ?`
	err = each(ctx, db, query, []any{from}, func(rows *sql.Rows) error {
		var table, task, state string
		var start, watermark int64
		err := rows.Scan(&table, &task, millis{&start}, &watermark, &state)
		if s.Covers == nil || s.Covers(gjson.Get(state, "path").Str) {
			states = append(states, []any{table, key, task, stamp(start), watermark, state})
		}
		return err
	})
	return states, err
}
