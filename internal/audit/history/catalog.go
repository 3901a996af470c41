package history

import (
	"context"
	"database/sql"
	"errors"
)

// catalogTables hold what package catalog keeps. name_key is the digest of a table's name in the catalog. The row of a
// deleted table stays, so that followers learn of the deletion.
var catalogTables = []string{
	`CREATE TABLE IF NOT EXISTS doctor_catalog_head (
		id INT NOT NULL PRIMARY KEY, catalog_id VARCHAR(32) NOT NULL, revision BIGINT NOT NULL) {options}`,
	`REPLACE INTO doctor_catalog_head VALUES (1, '', 0)`,
	`CREATE TABLE IF NOT EXISTS doctor_catalog (
		name_key CHAR(32) NOT NULL PRIMARY KEY, revision BIGINT NOT NULL, entry MEDIUMTEXT NOT NULL) {options}`,
	`CREATE INDEX catalog_by_revision ON doctor_catalog (revision)`,
	trendsTable,
}

// CatalogHead says how far the catalog has been written. The zero value is a catalog that never was.
type CatalogHead struct {
	ID       string
	Revision int64 // counts the writes
}

// CatalogWrite is one step of the catalog, which is stored whole or not at all.
type CatalogWrite struct {
	// Rows replace the rows of their names, in this order.
	Rows []CatalogRow
	// Points add to the trends of their tables, and the tables at the paths in Gone lose theirs.
	Points []Point
	Gone   []string
}

// CatalogRow is what the catalog keeps under a name.
type CatalogRow struct{ Name, Entry string }

// ErrCatalogMoved is for a write that did not start from the newest revision.
var ErrCatalogMoved = errors.New("another process has changed the catalog")

// WriteCatalog takes the catalog from one head to the next.
func (s *Store) WriteCatalog(ctx context.Context, from, to CatalogHead, w CatalogWrite) error {
	var rows [][]any
	for _, row := range w.Rows {
		rows = append(rows, []any{digest(row.Name), to.Revision, row.Entry})
	}
	return s.failure("write to", s.write(ctx, func(db session) error {
		const update = `UPDATE doctor_catalog_head SET catalog_id = ?, revision = ? WHERE id = 1 AND catalog_id = ? AND revision = ?`
		result, err := db.ExecContext(ctx, update, to.ID, to.Revision, from.ID, from.Revision)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); err != nil || n == 0 {
			return errors.Join(err, ErrCatalogMoved)
		}
		if err := replaceRows(ctx, db, "doctor_catalog (name_key, revision, entry)", rows); err != nil {
			return err
		}
		return writeTrends(ctx, db, w.Points, w.Gone)
	}))
}

// ReadCatalog returns the entries that were written after a head. If that head is not one of this catalog's, as after a
// restore from a backup, it returns them all, and says so.
func (s *Store) ReadCatalog(ctx context.Context, after CatalogHead) (head CatalogHead, entries []string, all bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT catalog_id, revision FROM doctor_catalog_head WHERE id = 1`).Scan(&head.ID, &head.Revision)
	if err != nil || head == after {
		return head, nil, false, s.failure("read", err)
	}
	all = head.ID != after.ID || head.Revision < after.Revision
	if all {
		after.Revision = 0
	}
	// One statement sees one moment, which may be later than that of the head.
	err = each(ctx, s.db, `SELECT revision, entry FROM doctor_catalog WHERE revision > ?`, []any{after.Revision}, func(rows *sql.Rows) error {
		var revision int64
		var entry string
		err := rows.Scan(&revision, &entry)
		head.Revision, entries = max(head.Revision, revision), append(entries, entry)
		return err
	})
	return head, entries, all, s.failure("read", err)
}

// TaskRef says which task read a table, and when it began.
type TaskRef struct {
	TaskID    string
	StartTime int64
}

// TaskRefs returns a run's tasks for the given masked paths.
func (s *Store) TaskRefs(ctx context.Context, jobID string, paths []string) (map[string]TaskRef, error) {
	byKey, found := make(map[string]string, len(paths)), make(map[string]TaskRef, len(paths))
	for _, path := range paths {
		byKey[digest(path)] = path
	}
	const query = `SELECT r.table_key, t.task_id, t.start_time FROM gobblin_task_executions t
		JOIN doctor_reports r ON r.task_id = t.task_id WHERE t.job_id = ?`
	err := each(ctx, s.db, query, []any{jobID}, func(rows *sql.Rows) error {
		var key string
		var ref TaskRef
		err := rows.Scan(&key, &ref.TaskID, millis{&ref.StartTime})
		if path, ok := byKey[key]; ok {
			found[path] = ref
		}
		return err
	})
	return found, s.failure("read", err)
}
