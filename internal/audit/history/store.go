// Package history keeps the runs of audits in SQLite or MySQL, in the tables of Gobblin's job execution history.
//
// A run is Begin, Add for its tasks, Finish, and then Commit, each of them one durable transaction. While a run lasts,
// its process holds a lock that the system frees if the process dies. So Open can tell a crashed run from one that is
// going on elsewhere, with no clock and no heartbeat.
package history

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"hudidoctor/internal/settings"
)

// Source says where a history is.
type Source struct {
	// URL is a path, or a file:, sqlite:, jdbc:sqlite:, mysql:// or jdbc:mysql:// URL.
	URL string
	// User and Password override those in the URL.
	User, Password string
	// Existing refuses to make a history where there is none, with ErrNoHistory.
	Existing bool
}

// ErrNoHistory is for a history that has not been made yet.
var ErrNoHistory = errors.New("no audit has been recorded there")

// Store is an open history. It is safe for concurrent use, and several processes may have one history open.
type Store struct {
	db *sql.DB
	engine
	place string // for errors; it holds no secret

	leaseToken string // set in the Store of a Lease
}

// engine is what differs between the databases.
type engine interface {
	// tryLock takes a named lock that ends with the process. It returns a nil function if the lock is taken.
	tryLock(ctx context.Context, name string) (unlock func(), err error)
	// changeSchema runs change while nobody else changes the schema.
	changeSchema(ctx context.Context, change func(session) error) error
	// dialect fills in the {types} of a statement.
	dialect() *strings.Replacer
	hasTable(ctx context.Context, s session, name string) (bool, error)
	// transient reports whether a transaction that failed with err is worth trying again.
	transient(err error) bool
}

// session is a database, a connection or a transaction.
type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

var (
	mysqlURL  = regexp.MustCompile(`^(?i:(jdbc:)?(mysql|mariadb)://)`)
	sqliteURL = regexp.MustCompile(`^(?i:(jdbc:)?sqlite3?:(//)?|file:(//)?)`)
	otherURL  = regexp.MustCompile(`^(?i:jdbc:|[a-z][a-z0-9+]+://)`)
)

// Open opens a history, brings its schema up to date, and marks the runs that a crash cut off as failed.
func Open(ctx context.Context, from Source) (s *Store, err error) {
	switch url := strings.TrimSpace(from.URL); {
	case mysqlURL.MatchString(url):
		s, err = openMySQL(mysqlURL.ReplaceAllString(url, ""), from)
	case otherURL.MatchString(url) && !sqliteURL.MatchString(url):
		err = settings.Errorf("a history is a local file, or a mysql:// or jdbc:mysql:// URL")
	default:
		s, err = openSQLite(ctx, sqliteURL.ReplaceAllString(url, ""), from)
	}
	if err != nil {
		return nil, err
	}
	if err = s.retry(ctx, func() error { return s.migrate(ctx, from.Existing) }); err == nil {
		err = s.failCrashed(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, s.failure("open", err)
	}
	return s, nil
}

// Close ends the use of the store. Its runs must have finished.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) failure(verb string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s the history %s: %w%s", verb, s.place, err, sqliteHint(err))
}

const (
	attempts = 20
	pause    = 10 * time.Millisecond
)

func (s *Store) retry(ctx context.Context, do func() error) error {
	for attempt := 1; ; attempt++ {
		err := do()
		if err == nil || attempt == attempts || !s.transient(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt) * pause):
		}
	}
}

// write runs do in one transaction, and again if that lost to another writer.
func (s *Store) write(ctx context.Context, do func(session) error) error {
	return s.retry(ctx, func() error { return transact(ctx, s.db, s.fenced(ctx, do)) })
}

func transact(ctx context.Context, db *sql.DB, do func(session) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // the database rolls back in any case
		return err
	}
	return tx.Commit()
}

// each calls scan for every row of a query.
func each(ctx context.Context, s session, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := s.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the one column of a query.
func column(ctx context.Context, s session, query string, args ...any) (values []string, err error) {
	err = each(ctx, s, query, args, func(rows *sql.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	})
	return values, err
}

// digest stands for a text that may be too long for a key or unfit for a file's name.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Times are kept in UTC, in a form that both databases sort and compare.
const timeLayout = "2006-01-02 15:04:05.000"

func stamp(millis int64) string { return time.UnixMilli(millis).UTC().Format(timeLayout) }

func now() string { return stamp(time.Now().UnixMilli()) }

// millis scans a time.
type millis struct{ into *int64 }

func (m millis) Scan(value any) error {
	if value == nil {
		return nil
	}
	t, err := time.Parse(time.DateTime, fmt.Sprintf("%s", value))
	*m.into = t.UnixMilli()
	return err
}
