//go:build integration

package integration

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// startJVM runs a command until it prints a line that matches, and returns the match's group. stop closes its input, and
// kills it if asked to.
func startJVM(t *testing.T, ready *regexp.Regexp, env []string, args ...string) (group string, stop func(kill bool)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 10*time.Minute)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.Concat(os.Environ(), env, []string{
		"SPARK_HOME=" + fixture.Tool(t, "spark"), "SPARK_LOCAL_IP=127.0.0.1", "AWS_EC2_METADATA_DISABLED=true",
	})
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var once sync.Once
	stop = func(kill bool) {
		once.Do(func() {
			defer cancel()
			_ = in.Close()
			if kill {
				cancel()
			}
			if err := cmd.Wait(); err != nil && !kill {
				t.Errorf("%s: %v", args[0], err)
			}
		})
	}
	t.Cleanup(func() { stop(true) })
	var printed strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); printed.WriteString(lines.Text() + "\n") {
		if m := ready.FindStringSubmatch(lines.Text()); m != nil {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return m[1], stop
		}
	}
	t.Fatalf("%s did not start:\n%s", args[0], &printed)
	return "", nil
}

// startHistoryServer serves a folder of event logs until the test ends, and returns once it lists an application.
func startHistoryServer(t *testing.T, events string) string {
	t.Helper()
	port, _ := startJVM(t, regexp.MustCompile(`started service .*HistoryServer.* on port (\d+)`),
		[]string{"SPARK_HISTORY_OPTS=-XX:TieredStopAtLevel=1 -Dspark.history.ui.port=0 -Dspark.history.fs.logDirectory=" + events},
		filepath.Join(fixture.Tool(t, "spark"), "bin", "spark-class"), "org.apache.spark.deploy.history.HistoryServer")
	address := "http://127.0.0.1:" + port
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var applications []any
		if reply, err := http.Get(address + "/api/v1/applications"); err == nil {
			_ = json.NewDecoder(reply.Body).Decode(&applications) // it answers HTML while it starts
			_ = reply.Body.Close()
		}
		if len(applications) > 0 {
			return address
		}
	}
	t.Fatal("the History Server lists no application")
	return ""
}

func download(t *testing.T, address, file string) {
	t.Helper()
	reply, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil {
		err = os.WriteFile(file, body, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// sparkTotals is what every way of reading one application must agree on.
type sparkTotals struct {
	Name, Application, HudiVersion, Index string
	Phases                                []report.Phase
	Commits                               []report.CommitWork
	Owners                                []report.OwnerWork
	Stages                                map[string]int
	Alarms                                []string
}

func sparkTotalsOf(t *testing.T, table string, flags ...string) sparkTotals {
	t.Helper()
	stdout, _, err := command(t, append([]string{"report", table, "--no-save", "--format", "json"}, flags...)...)
	var r report.Report
	if err == nil {
		err = json.Unmarshal([]byte(stdout), &r)
	}
	if err != nil || !r.Complete || r.EngineInfo == nil {
		t.Fatalf("%v: error %v, problems %v", flags, err, r.Collection.Problems)
	}
	if strings.Contains(stdout, "CNRY") {
		t.Errorf("%v: the report holds a planted value", flags)
	}
	e := r.EngineInfo
	totals := sparkTotals{
		Name: r.Name, Application: e.Application.ID, HudiVersion: r.Table.HudiVersion.Value,
		Index:  r.MetaInfo.Configs.Hoodie["hoodie.index.type"],
		Phases: e.Phases, Commits: e.Commits, Owners: e.Owners, Stages: map[string]int{},
	}
	for _, stage := range e.Runtime {
		totals.Stages[stage.Status]++
	}
	for _, f := range r.Findings {
		if f.Severity != report.SeverityInfo {
			totals.Alarms = append(totals.Alarms, f.ID+" "+string(f.Severity)+" "+f.Subject)
		}
	}
	return totals
}

func TestSparkGivesTheSameTotalsEveryWay(t *testing.T) {
	const release = "0.15.0"
	dir := t.TempDir()
	table, events := filepath.Join(dir, "orders"), filepath.Join(dir, "events")
	if err := os.Mkdir(events, 0o755); err != nil {
		t.Fatal(err)
	}
	ui, stop := startJVM(t, regexp.MustCompile(`^UI (\S+)`), nil,
		fixture.Tool(t, "python"), fixture.Root("scripts", "engines", "live_app.py"),
		fixture.HudiJar(t, "hudi-spark3.5-bundle_2.12", release), dir)
	live := sparkTotalsOf(t, table, "--spark", ui)
	stop(false)
	if stdout, _, err := command(t, "report", table, "--no-save", "--spark", ui); err != nil || !strings.Contains(stdout, "cannot connect") {
		t.Errorf("once the application has ended: %v\n%s", err, stdout)
	}

	pending, _ := filepath.Glob(filepath.Join(table, ".hoodie", "*.commit.requested"))
	if len(pending) != 3 {
		t.Fatalf("the table has the requests %v, want three", pending)
	}
	failed, _, _ := strings.Cut(filepath.Base(pending[2]), ".")
	looksUp := slices.ContainsFunc(live.Phases, func(p report.Phase) bool { return p.Phase == "index lookup" && p.ExecutorRunMS > 0 })
	if !looksUp || len(live.Commits) != 3 || live.Commits[1].BytesWritten == nil || live.Stages["FAILED"] != 1 || live.Index != "BLOOM" ||
		!strings.HasPrefix(live.Name, "orders_"+release+"_orders-load_local-") ||
		!slices.Equal(live.Alarms, []string{"write-failed critical " + failed}) {
		t.Errorf("the running application gives %+v", live)
	}

	history, downloads := startHistoryServer(t, events), t.TempDir()
	download(t, history+"/api/v1/applications/"+live.Application+"/logs", filepath.Join(downloads, "logs.zip"))
	s3 := startS3(t)
	s3.CreateBucket(t, "logs")
	for way, flags := range map[string][]string{
		"its event log":       {"--event-log", events},
		"its event log on S3": {"--event-log", s3.Upload(t, events, "logs", "spark/events"), "--s3-endpoint", s3.Endpoint},
		"the History Server":  {"--spark", history},
		"its download, on S3": {"--event-log", s3.Upload(t, downloads, "logs", "downloads") + "/logs.zip", "--s3-endpoint", s3.Endpoint},
	} {
		if got := sparkTotalsOf(t, table, flags...); !reflect.DeepEqual(got, live) {
			t.Errorf("%s gives\n%+v\nand the running application gave\n%+v", way, got, live)
		}
	}
}
