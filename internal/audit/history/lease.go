package history

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// serviceTables hold what hudi-doctor serve must remember across restarts. doctor_lease has one row.
var serviceTables = []string{
	`CREATE TABLE IF NOT EXISTS doctor_lease (
		id INT NOT NULL PRIMARY KEY, token VARCHAR(32) NOT NULL, holder VARCHAR(128) NOT NULL, beat BIGINT NOT NULL,
		millis BIGINT NOT NULL) {options}`,
	`INSERT INTO doctor_lease SELECT 1, '', '', 0, 0 FROM (SELECT 1 AS n) one WHERE NOT EXISTS (SELECT 1 FROM doctor_lease)`,
	`CREATE TABLE IF NOT EXISTS doctor_queue (
		id {serial}, job_name VARCHAR(128) NOT NULL, kind VARCHAR(16) NOT NULL, trigger_key CHAR(32) NOT NULL, table_path TEXT NOT NULL,
		cause TEXT NOT NULL) {options}`,
	`CREATE INDEX queue_by_key ON doctor_queue (trigger_key)`,
	`CREATE TABLE IF NOT EXISTS doctor_firings (
		job_name VARCHAR(128) NOT NULL PRIMARY KEY, schedule TEXT NOT NULL, since {time} NOT NULL, done INT NOT NULL) {options}`,
}

// ErrLeaseLost is the error of every write under a lease that another process has taken.
var ErrLeaseLost = errors.New("another serve has taken the lease")

// Lease is the right to run jobs and write the catalog. Each write through its Store renews it, in the same
// transaction, or fails with ErrDeposed. So nothing that the holder writes comes after a successor's first read.
type Lease struct {
	Store  *Store
	unlock func()
}

// Candidate waits for the lease. It compares no clocks: the lease has run out when the candidate itself has seen it
// unchanged for as long as the holder asked. The holder also has a lock that ends with its process, so after a crash
// there is no need to wait.
type Candidate struct {
	Store *Store
	// Name identifies the holder to users. Term is how long others wait for a renewal.
	Name string
	Term time.Duration

	seen   leaseRow
	seenAt time.Time
}

type leaseRow struct {
	token, holder string
	beat, millis  int64
}

// Holder returns who had the lease at the last TryAcquire.
func (c *Candidate) Holder() string { return c.seen.holder }

// TryAcquire takes the lease if it is free, and otherwise returns nil.
func (c *Candidate) TryAcquire(ctx context.Context) (*Lease, error) {
	var row leaseRow
	const query = `SELECT token, holder, beat, millis FROM doctor_lease`
	if err := c.Store.db.QueryRowContext(ctx, query).Scan(&row.token, &row.holder, &row.beat, &row.millis); err != nil {
		return nil, c.Store.failure("read", err)
	}
	runOut := row == c.seen && time.Since(c.seenAt).Milliseconds() >= row.millis
	if row != c.seen {
		c.seen, c.seenAt = row, time.Now()
	}
	if row.token != "" {
		unlock, err := c.Store.tryLock(ctx, row.token)
		if unlock != nil {
			unlock()
		} else if !runOut {
			return nil, c.Store.failure("read", err)
		}
	}
	lease, err := c.take(ctx, row)
	return lease, c.Store.failure("write to", err)
}

func (c *Candidate) take(ctx context.Context, from leaseRow) (*Lease, error) {
	fenced := *c.Store
	fenced.leaseToken = rand.Text()
	unlock, err := c.Store.tryLock(ctx, fenced.leaseToken)
	if unlock == nil {
		return nil, err
	}
	err = c.Store.write(ctx, func(db session) error {
		return changeLease(ctx, db, `token = ?, holder = ?, millis = ? WHERE token = ? AND beat = ?`,
			fenced.leaseToken, clip(c.Name, maxName), c.Term.Milliseconds(), from.token, from.beat)
	})
	if err == nil {
		return &Lease{&fenced, unlock}, nil
	}
	unlock()
	if errors.Is(err, ErrLeaseLost) {
		return nil, nil // the holder has woken up, or another candidate came first
	}
	return nil, err
}

func changeLease(ctx context.Context, db session, rest string, args ...any) error {
	result, err := db.ExecContext(ctx, `UPDATE doctor_lease SET beat = beat + 1, `+rest, args...)
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err == nil && changed == 0 {
		return ErrLeaseLost
	}
	return err
}

// fenced makes a transaction begin by renewing the store's lease, if it has one. That locks the lease's row to its end.
func (s *Store) fenced(ctx context.Context, do func(session) error) func(session) error {
	if s.leaseToken == "" {
		return do
	}
	return func(db session) error {
		if err := changeLease(ctx, db, `id = 1 WHERE token = ?`, s.leaseToken); err != nil {
			return err
		}
		return do(db)
	}
}

// Renew extends the lease by its term.
func (l *Lease) Renew(ctx context.Context) error {
	return l.Store.failure("write to", l.Store.write(ctx, func(session) error { return nil }))
}

// Release frees the lease. If the write fails, releasing the lock frees it as well.
func (l *Lease) Release(ctx context.Context) {
	defer l.unlock()
	_ = l.Store.write(ctx, func(db session) error { return changeLease(ctx, db, `token = '', holder = ''`) })
}
