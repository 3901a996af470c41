//go:build integration

package integration

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// startBusyWriter returns a table that real Hudi keeps writing until the test ends.
func startBusyWriter(t *testing.T, release string) string {
	t.Helper()
	python, table := fixture.Tool(t, "python"), filepath.Join(t.TempDir(), "busy")
	tools := filepath.Join(python, "..", "..", "..")
	cmd := exec.Command(python, "-B", fixture.Root("scripts", "fixtures", "busy.py"), release, tools, table)
	cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("the writer failed: %v", err)
		}
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if lines.Text() == "loaded" {
			return table
		}
	}
	t.Fatal("the writer ended before it had loaded the table")
	return ""
}

func TestReportsAreConsistentWhileHudiWrites(t *testing.T) {
	const reports, compactions = 200, 6
	ways := [][]string{{"--validate-metadata", "--sample-keys", "--archive"}, {"--listing", "metadata"}}
	for _, release := range []string{"0.15.0", "1.2.0"} {
		t.Run(release, func(t *testing.T) {
			table, seen := startBusyWriter(t, release), map[string]bool{}
			for n, deadline := 0, time.Now().Add(5*time.Minute); (n < reports || len(seen) < compactions) && !t.Failed(); n++ {
				if time.Now().After(deadline) {
					t.Fatalf("only %d compactions in %d reports", len(seen), n)
				}
				// The writer's clock is simulated, so ages are kept out of it.
				r := normalizedReport(t, table, append(ways[n%len(ways)], "--as-of", "2026-01-01T00:00:00Z")...)
				if r.Status != report.StatusHealthy || r.DataInfo.Live.FileGroups != 3 || r.DataInfo.Live.BaseFiles != 3 {
					t.Fatalf("report %d is %s: %+v\n%+v", n, r.Status, r.Findings, r.Collection)
				}
				for _, a := range r.MetaInfo.Actions {
					if a.Kind == "compaction" && a.State == report.StateCompleted {
						seen[a.Instant] = true
					}
				}
			}
		})
	}
}
