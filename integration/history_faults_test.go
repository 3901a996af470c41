//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/testutil/fixture"
)

func recordedRuns(t *testing.T, flags ...string) []execution.Job {
	t.Helper()
	var out struct{ JobExecutions []execution.Job }
	stdout, _, err := command(t, append([]string{"history", "--format", "json", "--limit", "0"}, flags...)...)
	if err != nil || json.Unmarshal([]byte(stdout), &out) != nil {
		t.Fatal(stdout, err)
	}
	return out.JobExecutions
}

const nightlyTables = 3

// nightly is a job folder that names a history, and the runs that said they had finished.
type nightly struct {
	binary, jobs string
	finished     sync.Map // by job id
}

func newNightly(t *testing.T, to history.Source) *nightly {
	t.Helper()
	n := &nightly{binary: doctorBinary(t), jobs: t.TempDir()}
	var tables []string
	for _, name := range [nightlyTables]string{"unpartitioned_v6", "duplicate_buckets_v6", "duplicate_keys_v6"} {
		tables = append(tables, fixture.Table(t, name))
	}
	t.Setenv("HISTORY_PASSWORD", to.Password)
	for name, text := range map[string]string{
		"all.properties": "job.history.store.url=" + to.URL + "\njob.history.store.user=" + to.User +
			"\njob.history.store.password=${env:HISTORY_PASSWORD}",
		"nightly.job": "job.name=nightly\naudit.tables=" + strings.Join(tables, ","),
	} {
		if err := os.WriteFile(filepath.Join(n.jobs, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return n
}

// audit runs the job in a process whose files cannot grow past so many blocks, and kills it if it lasts too long.
func (n *nightly) audit(t *testing.T, blocks string, lasts time.Duration) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	cmd := exec.Command("sh", "-c", `ulimit -f "$0" && exec "$@"`, blocks, n.binary, "audit", "--jobs", n.jobs, "--format", "json")
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Start(); err != nil {
		return "", err.Error(), 1
	}
	defer time.AfterFunc(lasts, func() { _ = cmd.Process.Kill() }).Stop()
	if cmd.Wait() == nil {
		n.finished.Store(rankedTables(t, out.String())[0].JobID, true)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// check finds every finished run whole, and no other that is half written. It returns how many have failed.
func (n *nightly) check(t *testing.T) (failed int) {
	t.Helper()
	runs := recordedRuns(t, "--jobs", n.jobs)
	// A server takes a moment to see that a client is gone.
	for deadline := time.Now().Add(time.Minute); strings.Contains(fmt.Sprint(runs), string(execution.Running)) &&
		time.Now().Before(deadline); {
		runs = recordedRuns(t, "--jobs", n.jobs)
	}
	for _, run := range runs {
		if run.State == execution.Committed {
			n.finished.Delete(run.JobID)
		}
		if run.State == execution.Failed {
			failed++
		}
		if run.State == execution.Running || len(run.Tasks) != run.CompletedTasks ||
			run.State != execution.Failed && len(run.Tasks) != nightlyTables {
			t.Errorf("%+v", run)
		}
		for _, task := range run.Tasks[:min(len(run.Tasks), 1)] {
			if _, _, err := command(t, "history", "--jobs", n.jobs, "--report", task.TaskID); err != nil {
				t.Errorf("%s: %v", task.TaskID, err)
			}
		}
	}
	for id := range n.finished.Range {
		t.Errorf("%s finished, and is lost", id)
	}
	if stdout, stderr, code := n.audit(t, "unlimited", time.Hour); code != 0 || strings.Contains(stdout, `"change": "new"`) {
		t.Errorf("the next run: exit %d\n%s%s", code, stdout, stderr)
	}
	return failed
}

// killAtRandom runs audits two at a time, from the making of the schema on. Kills go on until one has cut a run off.
func killAtRandom(t *testing.T, to history.Source) {
	n, random := newNightly(t, to), rand.New(rand.NewPCG(1, 2))
	took := 200 * time.Millisecond
	for round := range 20 {
		for range 8 {
			var both sync.WaitGroup
			lasts := time.Duration(random.Int64N(int64(took)))
			both.Go(func() { n.audit(t, "unlimited", lasts) })
			start := time.Now()
			if _, stderr, code := n.audit(t, "unlimited", time.Hour); code != 0 {
				t.Errorf("beside a run that was killed after %s: exit %d: %s", lasts, code, stderr)
			}
			took = time.Since(start)
			both.Wait()
		}
		if n.check(t) > 0 && round > 0 || t.Failed() {
			return
		}
	}
	t.Error("no kill fell within a run")
}

func TestKillsLoseNoFinishedRun(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { killAtRandom(t, history.Source{URL: filepath.Join(t.TempDir(), "h.db")}) })
	t.Run("MariaDB", func(t *testing.T) {
		source := startMariaDB(t).Fresh(t).Source
		killAtRandom(t, source)
		source.Password = "FAKE-wrong"
		if _, stderr, code := newNightly(t, source).audit(t, "unlimited", time.Hour); code != 1 ||
			!strings.Contains(stderr, "Access denied") || strings.Contains(stderr, "FAKE") {
			t.Errorf("exit %d: %s", code, stderr)
		}
	})
}

// A limit on the size of files stands for a full disk: it grows, so that each write in turn is the first to fail.
func TestFullDiskLosesNoFinishedRun(t *testing.T) {
	n := newNightly(t, history.Source{URL: filepath.Join(t.TempDir(), "h.db")})
	n.audit(t, "unlimited", time.Hour)
	ranked := 0
	for blocks, finished := 0, false; !finished; blocks += 32 {
		stdout, stderr, code := n.audit(t, fmt.Sprint(blocks), time.Hour)
		finished = code == 0
		if !finished && (code != 1 || !strings.Contains(stderr, "the history") || !strings.Contains(stderr, "full")) || blocks > 10_000 {
			t.Fatalf("%d blocks: exit %d: %s", blocks, code, stderr)
		}
		if !finished && stdout != "" && len(rankedTables(t, stdout)) == nightlyTables {
			ranked++
		}
	}
	if failed := n.check(t); failed == 0 || ranked == 0 {
		t.Errorf("%d runs failed midway, and %d of those that failed still printed their ranking", failed, ranked)
	}
}
