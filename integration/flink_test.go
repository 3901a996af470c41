//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"io"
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
	"testing"
	"time"

	"hudidoctor/internal/engine/attribution"
	"hudidoctor/internal/engine/flink"
	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/testutil/fixture"
)

// startFlink runs scripts/engines/HudiLikeJobs.java until the test ends, and returns the cluster's address.
func startFlink(t *testing.T) string {
	t.Helper()
	// Flink loads the job's classes by name, so they have to be on the class path.
	scratch := t.TempDir()
	classPath := filepath.Join(fixture.Tool(t, "flink"), "lib", "*") + string(os.PathListSeparator) + scratch
	source := fixture.Root("scripts", "engines", "HudiLikeJobs.java")
	if out, err := exec.CommandContext(t.Context(), "javac", "-proc:none", "-cp", classPath, "-d", scratch,
		source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	address, _ := startJVM(t, regexp.MustCompile(`^REST (\S+)`), nil,
		"java", "-XX:TieredStopAtLevel=1", "-Xmx1g", "-Djava.io.tmpdir="+scratch, "-cp", classPath, "HudiLikeJobs")
	return address
}

// recordFlink passes requests on, and with HUDI_DOCTOR_RECORD set saves the last reply to each in testdata/flink.
func recordFlink(t *testing.T, address string) (proxy string, save func(version string)) {
	t.Helper()
	target, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	replies := map[string]json.RawMessage{}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ModifyResponse = func(reply *http.Response) error {
		body, err := io.ReadAll(reply.Body)
		reply.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		if reply.StatusCode == http.StatusOK {
			replies[reply.Request.URL.Path] = body
		}
		return err
	}
	server := httptest.NewServer(forward)
	t.Cleanup(server.Close)
	return server.URL, func(version string) {
		if os.Getenv("HUDI_DOCTOR_RECORD") == "" {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		data, err := json.MarshalIndent(replies, "", " ")
		if err == nil {
			err = os.WriteFile(fixture.Root("testdata", "flink", version+".json"), append(data, '\n'), 0o644)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestFlinkJobs(t *testing.T) {
	address, save := recordFlink(t, startFlink(t))
	read := func(table string) *facts.Engine {
		e, err := flink.ReadURL(t.Context(), address, "ingest-"+table, restclient.Options{FirstTimeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		return attribution.Join(e, attribution.Table{Name: table})
	}
	sick := func(job *facts.FlinkJob) bool {
		heldBack := slices.ContainsFunc(job.Vertices, func(v facts.FlinkVertex) bool {
			return v.FeedsWriter && v.Pressure != nil && v.Pressure.BackPressured > 0.5
		})
		busyWriter := slices.ContainsFunc(job.Vertices, func(v facts.FlinkVertex) bool {
			return slices.Contains(v.Roles, facts.RoleWrite) && v.Owner == facts.OwnerThisTable && v.Pressure != nil && v.Pressure.Busy > 0.5
		})
		return heldBack && busyWriter && job.Checkpoints != nil && len(job.Checkpoints.History) > 4
	}
	orders := read("orders")
	for deadline := time.Now().Add(3 * time.Minute); !sick(orders.Flink); orders = read("orders") {
		if time.Now().After(deadline) || orders.Flink.State == "FAILED" {
			t.Fatalf("no back pressure on a busy writer, or no checkpoints: %+v\n%+v", orders.Failures, orders.Flink)
		}
		time.Sleep(500 * time.Millisecond)
	}
	for _, c := range orders.Flink.Checkpoints.History[1:4] {
		if c.Status != "FAILED" || !strings.Contains(c.Message, "expired") {
			t.Errorf("checkpoint %+v, want one that expired", c)
		}
	}
	if f := orders.Failures; orders.Flink.Restarts < 1 || len(f) != 1 || f[0].Kind != facts.FailureInstantTimeout {
		t.Errorf("%d restarts after %+v, want an instant timeout", orders.Flink.Restarts, f)
	}
	if payments := read("payments"); !payments.Flink.CheckpointingOff || payments.Flink.Bounded || len(payments.Gaps) > 0 {
		t.Errorf("%+v with gaps %v, want a stream without checkpoints", payments.Flink, payments.Gaps)
	}
	_, err := flink.ReadURL(t.Context(), address, "", restclient.Options{})
	if err == nil || !strings.Contains(err.Error(), orders.Application.ID) {
		t.Errorf("with two jobs and no choice: %v", err)
	}
	save(orders.Application.Version)

	// Spark wrote these tables. The jobs only name them.
	lake := fixture.Unzip(t, fixture.Root("testdata", "spark", "two_tables_1.2.0.zip"))
	for table, want := range map[string]string{"orders": "checkpoints failed", "payments": "checkpointing off"} {
		stdout, _, err := command(t, "report", filepath.Join(lake, table), "--no-save", "--format", "json",
			"--flink", address, "--flink-job", "ingest-"+table)
		if err != nil || !strings.Contains(stdout, want) || strings.Contains(stdout, "CNRY") {
			t.Errorf("the report on %s lacks %q, or holds a planted value: %v\n%s", table, want, err, stdout)
		}
	}
}
