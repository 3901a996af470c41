//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/storage/storagetest"
	"hudidoctor/internal/testutil/fixture"
)

const quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

func TestAuditJobSurvivesAWorker(t *testing.T) {
	jar := pluginJar(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	server := startS3(t)
	master := startSparkProcess(t, "spark-class", "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1",
		"--port", "0", "--webui-port", "0")
	roots := mixedLake(t, server)
	address := master.await(t, `Starting Spark master at (spark://\S+)`)
	var workers [2]*sparkProcess
	// Only the job's fs.s3a settings lead to the tables on S3.
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	for i := range workers {
		workers[i] = startSparkProcess(t, "spark-class", "org.apache.spark.deploy.worker.Worker",
			"--host", "127.0.0.1", "--webui-port", "0", "--cores", "1", "--memory", "1g", "--work-dir", t.TempDir(), address)
	}
	audit := func(history string) []string {
		return append([]string{
			"--format", "json", "--parallel", "1", "--fail-on", "warning", "--as-of", "2040-01-01T00:00:00Z", "--skip", "small-files",
			"--history", history,
		}, roots...)
	}
	gate, history := startTimelineGate(t, server.Endpoint), filepath.Join(t.TempDir(), "history.db")
	// The plugin is named too: executors must be able to load it, and it must log nothing in a job without Hudi.
	driver := startSparkProcess(t, "spark-submit", slices.Concat([]string{
		"--master", address, "--executor-memory", "512m", "--driver-java-options", quickJVM,
		"--conf", "spark.executor.extraJavaOptions=" + quickJVM,
		"--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.ui.enabled=false", "--conf", "spark.plugins=hudidoctor.DoctorPlugin",
		"--conf", "spark.hadoop.fs.s3a.endpoint=" + gate.URL, "--conf", "spark.hadoop.fs.s3a.secret.key=" + storagetest.SecretKey,
		"--class", "hudidoctor.AuditJob", jar,
	}, audit(history))...)
	t.Setenv("AWS_SECRET_ACCESS_KEY", storagetest.SecretKey)
	alone, _, _ := command(t, append([]string{"audit", "--s3-endpoint", server.Endpoint}, audit("none")...)...)

	// A worker reads one table at a time, so when two tables are held, each worker is in the middle of one.
	driver.until(t, "both workers to be busy", func() bool { return gate.held() == len(workers) })
	workers[0].kill()
	gate.open()
	driver.until(t, "the audit to end", driver.hasExited)

	retried := regexp.MustCompile(`Finished task \d+\.1 `).MatchString(driver.log())
	if code := driver.cmd.ProcessState.ExitCode(); code != 3 || !retried || strings.Contains(driver.log(), "hudidoctor: ") {
		t.Errorf("want exit code 3, a task that ran again and no word from the plugin; got %d and %v", code, retried)
	}
	if strings.Contains(driver.log(), storagetest.SecretKey) {
		t.Error("the driver's log holds the secret key")
	}
	want := auditedTables(t, alone)
	if diff := cmp.Diff(want, auditedTables(t, driver.stdout.String())); diff != "" {
		t.Errorf("one machine (-) and the cluster (+) differ:\n%s", diff)
	}
	for _, status := range []string{"healthy", "critical", "error"} {
		if !slices.ContainsFunc(want, func(table map[string]any) bool { return table["status"] == status }) {
			t.Errorf("no table is %s, so the comparison shows too little", status)
		}
	}
	checkOneClusterRun(t, history, len(want))
}

// mixedLake returns the roots of a lake: the test tables on disk, a folder that holds none, and small tables on S3, which come last.
func mixedLake(t *testing.T, server *s3Server) []string {
	t.Helper()
	disk, _ := filepath.Glob(fixture.Root("testdata", "tables", "*_v?.zip"))
	root := t.TempDir()
	for _, zip := range disk {
		table := fixture.Unzip(t, zip)
		if err := os.Rename(table, filepath.Join(root, filepath.Base(table))); err != nil {
			t.Fatal(err)
		}
	}
	server.CreateBucket(t, "lake")
	for _, name := range []string{"bootstrap_v6", "bootstrap_v9", "log_only_v6", "log_only_v9", "no_meta_fields_v9", "mixed_key_encoding_v6"} {
		server.Upload(t, filepath.Join(root, name), "lake", name)
	}
	return []string{root, t.TempDir(), "s3://lake"}
}

// auditedTables returns the tables of an audit's JSON, less the id of the run.
func auditedTables(t *testing.T, text string) []map[string]any {
	t.Helper()
	var audit struct{ Tables []map[string]any }
	if err := json.Unmarshal([]byte(text), &audit); err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	for _, table := range audit.Tables {
		delete(table, "job_id")
	}
	return audit.Tables
}

func checkOneClusterRun(t *testing.T, history string, tables int) {
	t.Helper()
	stdout, _, err := command(t, "history", "--history", history, "--format", "json")
	var runs struct{ JobExecutions []execution.Job }
	if err != nil || json.Unmarshal([]byte(stdout), &runs) != nil || len(runs.JobExecutions) != 1 {
		t.Fatalf("%v\n%.2000s", err, stdout)
	}
	run := runs.JobExecutions[0]
	if run.State != execution.Committed || run.LauncherType != execution.Cluster || len(run.Tasks) != tables {
		t.Fatalf("the run is %s, from %s, with %d of %d tables", run.State, run.LauncherType, len(run.Tasks), tables)
	}
	for _, task := range run.Tasks {
		if task.State == execution.Failed {
			continue
		}
		if stdout, _, err := command(t, "history", "--history", history, "--report", task.TaskID,
			"--format", "json"); !strings.Contains(stdout, task.Properties[execution.PropertyPath]) {
			t.Errorf("the report on %s is not in the history: %v", task.Table.Name, err)
		}
	}
}

// timelineGate is a way to S3 that holds back the reading of tables, but not the search for them, until it is opened.
type timelineGate struct {
	*httptest.Server
	open   func()
	tables sync.Map
}

func startTimelineGate(t *testing.T, endpoint string) *timelineGate {
	t.Helper()
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	opened, forward := make(chan struct{}), httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	g := &timelineGate{open: sync.OnceFunc(func() { close(opened) })}
	g.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if table, file, _ := strings.Cut(r.URL.Path, "/.hoodie/"); strings.HasSuffix(file, "commit") {
			g.tables.Store(table, true)
			<-opened
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		g.open()
		g.Close()
	})
	return g
}

func (g *timelineGate) held() (tables int) {
	for range g.tables.Range {
		tables++
	}
	return tables
}

// sparkProcess is one of Spark's programs with all that it starts, as on a machine of its own.
type sparkProcess struct {
	cmd    *exec.Cmd
	stdout bytes.Buffer
	exited chan struct{}
}

func startSparkProcess(t *testing.T, program string, args ...string) *sparkProcess {
	t.Helper()
	home, dir := fixture.Tool(t, "spark"), t.TempDir()
	log, err := os.Create(filepath.Join(dir, "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p := &sparkProcess{cmd: exec.Command(filepath.Join(home, "bin", program), args...)}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = dir, &p.stdout, log,
		&syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	p.cmd.Env = append(os.Environ(), "SPARK_HOME="+home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_SCALA_VERSION=2.12",
		"SPARK_DAEMON_JAVA_OPTS="+quickJVM, "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir="+dir)
	p.exited = launch(t, p.cmd)
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			log := p.log()
			t.Logf("the end of the log of %s %s:\n%s", program, args[0], log[max(len(log)-8000, 0):])
		}
	})
	return p
}

func (p *sparkProcess) kill() {
	if !p.hasExited() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		<-p.exited
	}
}

func (p *sparkProcess) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *sparkProcess) log() string {
	text, _ := os.ReadFile(filepath.Join(p.cmd.Dir, "stderr"))
	return string(text)
}

// until waits for a condition, for as long as the process runs.
func (p *sparkProcess) until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		over := p.hasExited() || time.Now().After(deadline)
		if done() {
			return
		} else if over {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await waits for a line of the log, and returns the pattern's group.
func (p *sparkProcess) await(t *testing.T, pattern string) string {
	t.Helper()
	line := regexp.MustCompile(pattern + `\n`)
	p.until(t, pattern, func() bool { return line.MatchString(p.log()) })
	return line.FindStringSubmatch(p.log())[1]
}
