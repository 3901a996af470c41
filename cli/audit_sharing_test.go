package cli_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAManualAuditDoesNotSilenceTheNightlyRun(t *testing.T) {
	gate := []string{"--fail-on", "warning", "--only-new"}
	for name, runs := range map[string]func(lake, jobs string) (nightly, byHand []string){
		"one table":         func(lake, _ string) (_, _ []string) { return []string{lake}, []string{lake + "/a"} },
		"one table, gated":  func(lake, _ string) (_, _ []string) { return []string{lake}, append([]string{lake + "/a"}, gate...) },
		"the same root":     func(lake, _ string) (_, _ []string) { return []string{lake}, []string{lake} },
		"the same job file": func(_, jobs string) (_, _ []string) { return []string{"--jobs", jobs}, []string{"--jobs", jobs} },
		"another level": func(lake, _ string) (_, _ []string) {
			return []string{lake}, []string{lake, "--fail-on", "critical", "--only-new"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			lake := newLake(t, "a=failed_delta_commit_v6")
			nightly, byHand := runs(lake, filepath.Dir(write(t, filepath.Join(t.TempDir(), "n.job"), "job.name=n\naudit.roots="+lake)))
			expectAudit(t, 0, "a healthy", slices.Concat(nightly, gate, []string{whileRunning})...)
			contains(t, "the run by hand", run(t, slices.Concat([]string{"audit", onceStale}, byHand)...).stdout, "stale-pending-write")
			nightly = slices.Concat(nightly, gate, []string{onceStale})
			expectAudit(t, 3, "a warning new:stale-pending-write", nightly...)
			expectAudit(t, 0, "a warning same:stale-pending-write", nightly...)
		})
	}
}

func TestANewRootAlarmsOnlyOfItsOwnTables(t *testing.T) {
	lake := newLake(t, "a=failed_delta_commit_v6", "b=failed_delta_commit_v6")
	gate := []string{onceStale, "--fail-on", "warning", "--only-new", lake + "/a"}
	expectAudit(t, 3, "a warning new:stale-pending-write", gate...)
	expectAudit(t, 0, "b warning new:stale-pending-write", lake+"/b", onceStale)
	expectAudit(t, 3, "b warning new:stale-pending-write, a warning same:stale-pending-write", append(gate, lake+"/b")...)
}

func TestAnAuditPrunesOnlyItsOwnJob(t *testing.T) {
	lake, jobs := newLake(t, "a=unpartitioned_v6"), t.TempDir()
	write(t, filepath.Join(jobs, "top.properties"), "job.history.retention.days=0")
	write(t, filepath.Join(jobs, "keep.job"), "job.name=keep\naudit.roots="+lake)
	succeed(t, "audit", "--jobs", jobs)
	succeed(t, "audit", lake, "--retention-days", "0")
	db, err := sql.Open("sqlite", filepath.Join(os.Getenv("XDG_STATE_HOME"), "hudi-doctor", "history.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), `UPDATE gobblin_job_executions SET start_time = '2020-01-01 00:00:00.000'`); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args []string
		runs int
	}{
		{[]string{lake}, 3}, {[]string{lake + "/a", "--retention-days", "1"}, 4}, {[]string{"--jobs", jobs}, 5},
		{[]string{lake, "--retention-days", "30"}, 5}, {[]string{"--jobs", jobs, "--retention-days", "30"}, 5},
	} {
		succeed(t, append([]string{"audit"}, step.args...)...)
		if got := len(pastRuns(t)); got != step.runs {
			t.Errorf("%q leaves %d runs, want %d", step.args, got, step.runs)
		}
	}
}
