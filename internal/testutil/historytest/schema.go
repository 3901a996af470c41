package historytest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
)

func init() {
	register("a newer schema is refused", newerSchema)
	register("an older schema is migrated", olderSchema)
	register("the history of Gobblin itself is refused", gobblinSchema)
	register("a reader makes no history", readerMakesNone)
}

func (d Database) expectRefusal(t *testing.T, reason string) {
	t.Helper()
	if _, err := history.Open(t.Context(), d.Source); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want %q", err, reason)
	}
}

func newerSchema(t *testing.T, d Database) {
	record(t, d.open(t), "a", time.Now())
	d.exec(t, `UPDATE gobblin_job_executions SET state = 'RUNNING'`)
	d.exec(t, `INSERT INTO doctor_schema VALUES (999)`)
	d.expectRefusal(t, "its schema has version 999")
	if d.count(t, `gobblin_job_executions WHERE state = 'RUNNING'`) != 1 {
		t.Error("the newer history was changed")
	}
}

// olderSchema leaves in place what the later versions made, as MySQL does when a migration is cut off.
func olderSchema(t *testing.T, d Database) {
	id := record(t, d.open(t), "a", time.Now().Add(-time.Minute), task("sales", "orders", time.Now()))
	versions := d.count(t, "doctor_schema")
	d.exec(t, `DELETE FROM doctor_schema WHERE version > 1`)
	d.exec(t, `DROP TABLE doctor_standings`)

	store := d.open(t)
	record(t, store, "a", time.Now(), task("sales", "orders", time.Now()))
	if got := runs(t, store, history.Query{Table: "orders"}); len(got) != 2 || got[1].JobID != id || d.count(t, "doctor_schema") != versions {
		t.Errorf("%+v", got)
	}
}

func gobblinSchema(t *testing.T, d Database) {
	d.exec(t, `CREATE TABLE gobblin_job_executions (job_id VARCHAR(128))`)
	d.expectRefusal(t, "Gobblin itself")
}

func readerMakesNone(t *testing.T, d Database) {
	d.exec(t, `CREATE TABLE invoices (id INT)`)
	d.Source.Existing = true
	if _, err := history.Open(t.Context(), d.Source); !errors.Is(err, history.ErrNoHistory) {
		t.Errorf("someone else's database gave %v", err)
	}
}
