//go:build integration

package integration

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/testutil/fixture"
)

func TestServeTakesHudisCallbacks(t *testing.T) {
	const key = "CNRYcallback51c2"
	eachRelease(t, func(t *testing.T, release string) {
		// The writer works in the test's artifact folder.
		lake := filepath.Join(t.ArtifactDir(), "lake")
		serve := startServe(t, jobFolder(t, "commits.job", "job.name=commits\naudit.roots="+lake+"\naudit.exclude=excluded\n"+
			"trigger.callback=true\ntrigger.min.interval=1s\nhoodie.write.commit.callback.http.api.key="+key))
		writer := runPluginJob(t, release, fixture.Tool(t, "python"), fixture.Root("integration", "plugin", "http_callback.py"),
			fixture.Tool(t, "spark"),
			fixture.HudiJar(t, sparkBundle, release), fixture.HudiJar(t, "hudi-java-client", release), serve.URL+"/callback", key)
		var requested []string
		for _, timeline := range []string{".hoodie", ".hoodie/timeline"} {
			found, _ := filepath.Glob(filepath.Join(lake, "orders", timeline, "[0-9]*.commit.requested"))
			requested = append(requested, found...)
		}
		if writer.exitCode != 0 || len(requested) != 2 {
			t.Fatalf("the writer exited with %d, after the commits %q", writer.exitCode, requested)
		}
		newest, _, _ := strings.Cut(filepath.Base(requested[1]), ".")

		var runs []execution.Job
		serve.until(t, "a run that has seen the last commit", func() bool {
			runs = serve.runs(t, "commits")
			return len(runs) > 0 && runs[0].State == execution.Committed && fmt.Sprint(runs[0].Tasks[0].HighWatermark) == newest
		})
		for _, run := range runs {
			if len(run.Tasks) != 1 || run.Tasks[0].Table.Name != "orders" || run.Properties[history.PropertyKinds] != "callback" {
				t.Errorf("a run is not a callback's report on orders alone: %+v", run)
			}
		}
		if refused := strings.Count(serve.log(), "callback refused"); refused != 2 {
			t.Errorf("%d callbacks were refused, want that with Hudi's own key and that of the excluded table", refused)
		}
		if strings.Contains(fmt.Sprint(runs)+serve.log(), key) {
			t.Error("the history or the log has the callback's key")
		}
	})
}

// slowUI is a fake Spark UI. While it is on, each report that asks it has to wait.
type slowUI struct {
	URL     string
	on      atomic.Bool
	waiting atomic.Int32
}

func startSlowUI(t *testing.T) *slowUI {
	s := &slowUI{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.waiting.Add(1)
		defer s.waiting.Add(-1)
		for s.on.Load() && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// catch starts a run through a process, and returns when some leader is in the middle of it.
func (s *slowUI) catch(t *testing.T, through *serveProcess) {
	t.Helper()
	through.until(t, "the end of the last run's requests", func() bool { return s.waiting.Load() == 0 })
	s.on.Store(true)
	reply, err := http.Post(through.URL+"/jobs/lake/run", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if text, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusAccepted {
		t.Fatalf("%s: %s", reply.Status, text)
	}
	through.until(t, "a run", func() bool { return s.waiting.Load() > 0 })
}

func TestServeSurvivesItsLeader(t *testing.T) {
	source := startMariaDB(t).Fresh(t).Source
	t.Run("MariaDB", func(t *testing.T) { testLeaders(t, source) })
	t.Run("SQLite", func(t *testing.T) { testLeaders(t, history.Source{URL: filepath.Join(t.TempDir(), "history.db")}) })
}

// testLeaders ends a leader in the middle of a run in each way. Each request gets exactly one successful run.
func testLeaders(t *testing.T, source history.Source) {
	spark := startSlowUI(t)
	jobs := jobFolder(t,
		"lake.properties", fmt.Sprintf("job.history.store.url=%s\njob.history.store.user=%s\njob.history.store.password=%s",
			source.URL, source.User, source.Password),
		"lake.job", "job.name=lake\njob.schedule=0 0 0 1 1 ? 2199\naudit.tables="+fixture.Table(t, "cow_v6")+
			"\nhoodie.write.diagnostic.reporter.spark.url="+spark.URL)
	var want []execution.State
	expect := func(p *serveProcess, more ...execution.State) {
		t.Helper()
		want = append(want, more...)
		p.until(t, fmt.Sprint("the runs ", want), func() bool {
			var got []execution.State
			for _, run := range slices.Backward(p.runs(t, "lake")) {
				got = append(got, run.State)
			}
			return slices.Equal(got, want)
		})
	}
	start := func(role string, flags ...string) *serveProcess {
		t.Helper()
		p := startServe(t, jobs, flags...)
		p.await(t, role)
		return p
	}

	t.Log("killed: the standby need not wait for the lease")
	first := start("leading", "--lease", "1h")
	second := start("standing by", "--lease", "1h")
	spark.catch(t, second)
	first.kill()
	spark.on.Store(false)
	expect(second, execution.Failed, execution.Committed)

	t.Log("told to stop: the run finishes")
	third := start("standing by", "--lease", "1h", "--stop-timeout", "0s")
	spark.catch(t, second)
	second.signal(t, syscall.SIGTERM)
	second.await(t, "waiting for runs to finish")
	spark.on.Store(false)
	<-second.exited
	if !second.cmd.ProcessState.Success() {
		t.Errorf("a stop ended with %v", second.cmd.ProcessState)
	}
	expect(third, execution.Committed)

	t.Log("told to stop, and out of time: the next leader runs it again")
	spark.catch(t, third)
	third.signal(t, os.Interrupt)
	<-third.exited
	fourth := start("leading", "--lease", "3s")
	expect(fourth, execution.Cancelled, execution.Running)

	t.Log("frozen: it wakes up deposed, and its run is not recorded")
	fifth := start("standing by", "--lease", "1h")
	for deadline := time.Now(); !fifth.logged("leading"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) { // at first, and again if it froze inside a transaction, which holds up every writer
			fourth.signal(t, syscall.SIGCONT)
			time.Sleep(100 * time.Millisecond)
			fourth.signal(t, syscall.SIGSTOP)
			deadline = time.Now().Add(10 * time.Second)
		}
	}
	spark.on.Store(false)
	expect(fifth, execution.Committed)
	fourth.signal(t, syscall.SIGCONT)
	fourth.await(t, "standing by")
	fifth.kill()
	want[len(want)-2] = execution.Failed
	expect(fourth)

	var catalog struct {
		Databases []struct {
			NumTables int `json:"num_tables"`
		}
	}
	fourth.get(t, "/catalog", &catalog)
	if len(catalog.Databases) != 1 || catalog.Databases[0].NumTables != 1 {
		t.Errorf("the catalog is %+v", catalog)
	}
	if source.Password != "" && strings.Contains(first.log()+fourth.log(), source.Password) {
		t.Error("a log has the history's password")
	}
}
