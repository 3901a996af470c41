//go:build integration

package integration

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/audit/history/execution"
)

// serveProcess is a running hudi-doctor serve.
type serveProcess struct {
	URL     string
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
}

// startServe runs serve on a free port of loopback until the test ends, and returns once it listens.
func startServe(t *testing.T, jobs string, flags ...string) *serveProcess {
	t.Helper()
	dir := t.TempDir()
	p := &serveProcess{logFile: filepath.Join(dir, "log")}
	log, err := os.Create(p.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p.cmd = exec.Command(doctorBinary(t), append([]string{"serve", "--jobs", jobs, "--listen", "127.0.0.1:0", "--log-format", "json"},
		flags...)...)
	p.cmd.Stderr, p.cmd.Env = log, append(os.Environ(), "XDG_STATE_HOME="+dir, "AWS_EC2_METADATA_DISABLED=true")
	p.exited = launch(t, p.cmd)
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			text := p.log()
			t.Logf("the end of the log of serve, process %d:\n%s", p.cmd.Process.Pid, text[max(len(text)-4000, 0):])
		}
	})
	p.await(t, "listening")
	p.URL = regexp.MustCompile(`"msg":"listening","url":"([^"]*?)/?"`).FindStringSubmatch(p.log())[1]
	return p
}

func (p *serveProcess) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}

func (p *serveProcess) signal(t *testing.T, signal os.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func (p *serveProcess) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

func (p *serveProcess) logged(message string) bool {
	return strings.Contains(p.log(), `"msg":"`+message+`"`)
}

func (p *serveProcess) await(t *testing.T, message string) {
	t.Helper()
	p.until(t, "the log line "+message, func() bool { return p.logged(message) })
}

// until waits for a condition, for as long as the process runs.
func (p *serveProcess) until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.After(2 * time.Minute); !done(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-deadline:
		}
		if !done() {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (p *serveProcess) get(t *testing.T, path string, into any) {
	t.Helper()
	reply, err := http.Get(p.URL + path)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if err := json.NewDecoder(reply.Body).Decode(into); err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v", path, reply.Status, err)
	}
}

// runs returns a job's runs, newest first.
func (p *serveProcess) runs(t *testing.T, job string) []execution.Job {
	t.Helper()
	var reply struct{ JobExecutions []execution.Job }
	p.get(t, "/jobExecutions/idType=JOB_NAME&id.string="+job+"&limit=100", &reply)
	return reply.JobExecutions
}

// jobFolder writes files, given as names and contents in turn.
func jobFolder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		if err := os.WriteFile(filepath.Join(dir, files[0]), []byte(files[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
