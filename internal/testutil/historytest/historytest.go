// Package historytest is the one test suite of the history, which SQLite and MySQL must both pass. To add a case, call
// register from the init function of a file here.
package historytest

import (
	"database/sql"
	"maps"
	"slices"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/reporter/report"
)

// Database is an empty database, for one case alone.
type Database struct {
	Source history.Source
	// SQL bypasses the store, to set things up and to check them independently.
	SQL *sql.DB
}

var cases = map[string]func(*testing.T, Database){}

func register(name string, test func(*testing.T, Database)) { cases[name] = test }

// Run runs each case on a fresh database.
func Run(t *testing.T, fresh func(*testing.T) Database) {
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) { cases[name](t, fresh(t)) })
	}
}

// open opens the history until the test ends. Each call stands for another process.
func (d Database) open(t *testing.T) *history.Store {
	t.Helper()
	store, err := history.Open(t.Context(), d.Source)
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func (d Database) exec(t *testing.T, statement string, args ...any) {
	t.Helper()
	_, err := d.SQL.ExecContext(t.Context(), statement, args...)
	must(t, err)
}

// count takes a table, with a WHERE if need be.
func (d Database) count(t *testing.T, from string) (rows int) {
	t.Helper()
	must(t, d.SQL.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM `+from).Scan(&rows))
	return rows
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// task returns a task on the table /lake/DATABASE/NAME, with a warning for each id.
func task(database, name string, at time.Time, ids ...string) history.Task {
	path := "/lake/" + database + "/" + name
	t := history.Task{TableState: ranking.TableState{Path: path, Status: report.StatusHealthy}, Task: execution.Task{
		StartTime: at.UnixMilli(), EndTime: at.UnixMilli() + 5, State: execution.Successful,
		Table:      execution.Table{Namespace: database, Name: name, Type: "SNAPSHOT_APPEND"},
		Properties: map[string]string{execution.PropertyPath: path},
	}}
	for _, id := range ids {
		t.TableState.Status = report.StatusWarning
		t.TableState.Open = append(t.TableState.Open, ranking.Finding{ID: id, Severity: report.SeverityWarning})
	}
	return t
}

// begin starts a run with its tasks.
func begin(t *testing.T, store *history.Store, job string, at time.Time, tasks ...history.Task) *history.Run {
	t.Helper()
	run, err := store.Begin(t.Context(), history.Series{Job: job}, execution.Job{StartTime: at.UnixMilli(), LauncherType: execution.Local})
	must(t, err)
	must(t, run.Add(t.Context(), len(tasks), tasks))
	return run
}

// record commits a whole run, and returns its id.
func record(t *testing.T, store *history.Store, job string, at time.Time, tasks ...history.Task) string {
	t.Helper()
	run := begin(t, store, job, at, tasks...)
	must(t, run.Finish(t.Context(), execution.Successful, nil))
	must(t, run.Commit(t.Context()))
	return run.ID
}

func runs(t *testing.T, store *history.Store, q history.Query) []execution.Job {
	t.Helper()
	found, err := store.Runs(t.Context(), q)
	must(t, err)
	return found
}
