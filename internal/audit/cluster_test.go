package audit

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/testutil/fixture"
)

func clusterPlan(t *testing.T, settings map[string]string, tables ...string) *Plan {
	t.Helper()
	p, err := NewPlan(&jobfile.Job{Name: "nightly", Tables: tables, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// runOnCluster plays the jar. schedule says which batches are run, and with finish false the driver then goes away.
func runOnCluster(t *testing.T, p *Plan, schedule func(batches []string) []string, finish bool) *Result {
	t.Helper()
	in, toDriver := io.Pipe()
	fromDriver, out := io.Pipe()
	defer toDriver.Close()
	go func() {
		var batches []string
		for lines := bufio.NewScanner(fromDriver); lines.Scan() && lines.Text() != recordSeparator; {
			batches = append(batches, strings.TrimPrefix(lines.Text(), recordSeparator))
		}
		for _, b := range schedule(batches) {
			if err := RunBatch(t.Context(), strings.NewReader(b), toDriver); err != nil {
				t.Error(err)
			}
		}
		if finish {
			_, _ = io.WriteString(toDriver, "\n")
		} else {
			_ = toDriver.Close()
		}
	}()
	ctx, cluster := NewCluster(t.Context(), in, out)
	return (&Auditor{Cluster: cluster}).Run(ctx, p)
}

func TestCluster(t *testing.T) {
	p := clusterPlan(t, map[string]string{"as.of": "2040-01-01T00:00:00Z"},
		fixture.Table(t, "log_only_v6"), fixture.Table(t, "compaction_died_v9"), filepath.Join(t.TempDir(), "absent"))

	t.Run("batches in any order, and twice, give the result of one machine", func(t *testing.T) {
		got := runOnCluster(t, p, func(batches []string) []string {
			slices.Reverse(batches)
			return slices.Repeat(batches, 2)
		}, true)
		anyRun := cmp.FilterPath(func(path cmp.Path) bool { return path.Last().String() == ".JobID" }, cmp.Ignore())
		if diff := cmp.Diff(new(Auditor).Run(t.Context(), p).Tables, got.Tables, anyRun); diff != "" || got.Interrupted {
			t.Errorf("interrupted: %v\n%s", got.Interrupted, diff)
		}
	})
	t.Run("a batch that is lost makes its table an error", func(t *testing.T) {
		got := runOnCluster(t, p, func(batches []string) []string { return batches[1:] }, true)
		lost := slices.DeleteFunc(slices.Clone(got.Tables), func(table ranking.Table) bool {
			return !strings.Contains(table.Error, "no executor")
		})
		if len(got.Tables) != 3 || len(lost) != 1 || lost[0].Status != ranking.StatusError || !strings.HasSuffix(lost[0].Path, "log_only_v6") {
			t.Errorf("%+v", got.Tables)
		}
	})
	t.Run("a driver that goes away interrupts the run", func(t *testing.T) {
		got := runOnCluster(t, p, func(batches []string) []string { return batches[:1] }, false)
		if !got.Interrupted || len(got.Tables) != 1 || got.Tables[0].Error != "" {
			t.Errorf("interrupted: %v, with %+v", got.Interrupted, got.Tables)
		}
	})
}

func TestAnAnonymizedClusterHasTheDriversStandIns(t *testing.T) {
	driver := t.TempDir()
	t.Setenv("XDG_STATE_HOME", driver)
	p := clusterPlan(t, map[string]string{"as.of": "2040-01-01T00:00:00Z", "anonymize": "true"},
		fixture.Table(t, "private_v6"), fixture.Table(t, "compaction_died_v9"), filepath.Join(t.TempDir(), "absent"))
	var batches []string
	onCluster := runOnCluster(t, p, func(all []string) []string { batches = all; return all }, true)
	alone := new(Auditor).Run(t.Context(), p)
	anyRun := cmp.FilterPath(func(path cmp.Path) bool { return path.Last().String() == ".JobID" }, cmp.Ignore())
	if diff := cmp.Diff(alone.Tables, onCluster.Tables, anyRun); diff != "" || len(alone.Tables) != 3 {
		t.Errorf("one machine (-) and the cluster (+) differ:\n%s", diff)
	}

	executor := t.TempDir()
	t.Setenv("XDG_STATE_HOME", executor)
	var out strings.Builder
	for _, b := range batches {
		if err := RunBatch(t.Context(), strings.NewReader(b), &out); err != nil {
			t.Fatal(err)
		}
	}
	for _, table := range onCluster.Tables {
		if !strings.Contains(out.String(), table.Path) || !strings.Contains(table.Path, "/name_") {
			t.Errorf("an executor with no key of its own does not give %s", table.Path)
		}
	}
	if left, _ := os.ReadDir(executor); len(left) > 0 {
		t.Errorf("the executor keeps %v", left)
	}
}

func TestClusterRefusesWhatWouldStayOnAnExecutor(t *testing.T) {
	for _, c := range []struct {
		name, value string
		accepted    bool
	}{{"output", "reports", false}, {"output", t.TempDir(), true}, {"output", "s3://lake/reports", true}} {
		if err := new(Cluster).Accepts(clusterPlan(t, map[string]string{c.name: c.value})); (err == nil) != c.accepted {
			t.Errorf("%s=%s: %v", c.name, c.value, err)
		}
	}
}
