package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/hudi/locate"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

type sqliteEngine struct {
	db   *sql.DB
	path string
}

func openSQLite(ctx context.Context, path string, from Source) (*Store, error) {
	s := &Store{place: path}
	if at, err := drivers.Parse(path); err == nil && at.IsLocal() && !from.Existing {
		if locate.InTable(ctx, drivers.New(storage.Options{}), at) {
			return nil, s.failure("open", errors.New("it is inside a table, of which only the report folder is ever written: name another"))
		}
	}
	path, err := prepareFile(path, from.Existing)
	if err != nil {
		return nil, s.failure("open", err)
	}
	// A transaction takes the write lock at its start, so that it waits for another writer instead of failing midway.
	options := "?_txlock=immediate&_pragma=busy_timeout(15000)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"
	options += "&_pragma=secure_delete(1)" // or pruned runs, and the unmasked paths of the queue, stay in the file's free space
	if !from.Existing {                    // the file keeps this mode, and a reader must not give it to a file that is no history
		options += "&_pragma=journal_mode(WAL)"
	}
	s.db, err = sql.Open("sqlite", fileURI(path)+options)
	s.engine = sqliteEngine{s.db, path}
	return s, s.failure("open", err)
}

// prepareFile makes the file, for its owner alone, and returns the one path that every process knows it by.
func prepareFile(path string, existing bool) (string, error) {
	path, err := shell.Expand(path)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(path); {
	case err == nil && !info.Mode().IsRegular():
		return "", errors.New("it is not a file: name one, such as history.db")
	case errors.Is(err, fs.ErrNotExist) && existing:
		return "", ErrNoHistory
	case err != nil:
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
			_ = f.Close() // nothing was written
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// tryLock holds a transaction open on an empty database beside the history. SQLite's locks work alike on every system,
// and between the connections of one process too.
func (e sqliteEngine) tryLock(ctx context.Context, name string) (func(), error) {
	path := fmt.Sprint(e.path, "-run-", digest(name))
	db, err := sql.Open("sqlite", fileURI(path)+"?_txlock=exclusive&_pragma=journal_mode(OFF)")
	if err != nil {
		return nil, err
	}
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		_ = db.Close()
		if e.transient(err) {
			return nil, nil
		}
		return nil, err
	}
	return func() {
		_ = tx.Rollback()
		_ = db.Close()
		_ = os.Remove(path) // if it stays, it is empty and harmless
	}, nil
}

func (e sqliteEngine) changeSchema(ctx context.Context, change func(session) error) error {
	return transact(ctx, e.db, change)
}

func (sqliteEngine) dialect() *strings.Replacer {
	return strings.NewReplacer("{serial}", "INTEGER PRIMARY KEY", "{time}", "TEXT", "{blob}", "BLOB", "{options}", "",
		"{unless known}", "ON CONFLICT DO NOTHING",
		"CREATE INDEX ", "CREATE INDEX IF NOT EXISTS ", "CREATE UNIQUE INDEX ", "CREATE UNIQUE INDEX IF NOT EXISTS ")
}

func (sqliteEngine) hasTable(ctx context.Context, s session, name string) (bool, error) {
	found, err := column(ctx, s, `SELECT name FROM sqlite_master WHERE name = ?`, name)
	return len(found) > 0, err
}

func (sqliteEngine) transient(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY
}

// sqliteHint explains "disk I/O error", which is all that SQLite says if there is no room for the index of its log.
func sqliteHint(err error) string {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlite3.SQLITE_IOERR {
		return "; the disk may be full"
	}
	return ""
}
