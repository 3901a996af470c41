package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/cli"
	"hudidoctor/internal/testutil/cases"
	"hudidoctor/internal/testutil/fixture"
)

// serve runs the service on the first release's history until the test ends, and returns its URL.
func serve(t *testing.T) string {
	t.Helper()
	jobs := t.TempDir()
	root := "job.history.retention.days=36500\njob.history.store.url=" + filepath.ToSlash(unpackHistory(t, firstRelease))
	must(t, os.WriteFile(filepath.Join(jobs, "root.properties"), []byte(root), 0o600))
	must(t, os.WriteFile(filepath.Join(jobs, "nightly.job"), []byte("job.name=nightly\njob.runonce=true\naudit.tables=gone"), 0o600))
	ctx, stop := context.WithCancel(t.Context())
	logs, stderr := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		stderr.CloseWithError(cli.Run(ctx,
			[]string{"serve", "--jobs", jobs, "--listen", "127.0.0.1:0", "--log-format", "json"}, io.Discard, stderr))
	}()
	t.Cleanup(func() { stop(); <-stopped })
	var line struct{ URL string }
	for decoder := json.NewDecoder(logs); line.URL == ""; {
		must(t, decoder.Decode(&line))
	}
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	url := strings.TrimSuffix(line.URL, "/")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, body := ask(t, http.MethodGet, url+"/healthz"); strings.Contains(string(body), "leader") {
			return url
		}
	}
	t.Fatal("the service never came to lead")
	return ""
}

func ask(t *testing.T, method, url string) (answer, []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	return answer{reply.StatusCode, reply.Header.Get("Content-Type")}, body
}

type answer struct {
	status      int
	contentType string
}

// TestRoutes asks for each route that the manual lists, and records the keys or the metrics of each answer.
func TestRoutes(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	url := serve(t)
	example := strings.NewReplacer("=DB.T", "=default.shipments", "=DB", "=default",
		"=V&", "=0&", "NAME", "nightly", "QUERY", "idType=JOB_NAME&id.string=nightly")
	refusals := map[string]bool{"POST /callback": true, "POST /catalog_objects/bundle?object_name=DB.T": true} // no key, and no table
	var routes, keys []string
	listed := regexp.MustCompile("(?m)^\\| `((GET|POST) (/[^`]*))`").FindAllStringSubmatch(string(read(t, fixture.Root("docs", "api.md"))), -1)
	slices.SortStableFunc(listed, func(a, b []string) int { return strings.Compare(a[2], b[2]) }) // a POST may start a run
	for _, m := range listed {
		reply, body := ask(t, m[2], url+example.Replace(m[3]))
		if reply.status >= 300 && !refusals[m[1]] || strings.Contains(string(body), "no such route") ||
			reply.status == http.StatusMethodNotAllowed {
			t.Errorf("%s: %d: %.200s", m[1], reply.status, body)
		}
		routes = append(routes, m[1])
		if strings.HasPrefix(reply.contentType, "application/json") {
			keys = append(keys, keysOf(t, m[1], body, ".report")...)
		}
		for _, metric := range regexp.MustCompile(`(?m)^# TYPE (hudi_doctor_.*)`).FindAllSubmatch(body, -1) {
			keys = append(keys, m[1]+" gives "+string(metric[1]))
		}
	}
	onlyGrows(t, "routes.txt", append(routes, keys...))
}

// keysOf names the values of a JSON text, leaving out what is below the given paths.
func keysOf(t *testing.T, what string, text []byte, without ...string) (keys []string) {
	t.Helper()
	index := regexp.MustCompile(`\[\d+]`)
	for path := range leaves(t, text) {
		for _, start := range without {
			if strings.HasPrefix(path, start+".") {
				path = start
			}
		}
		keys = append(keys, fmt.Sprint(what, " gives ", index.ReplaceAllString(path, "[]")))
	}
	return keys
}

func TestKeysOfTheOtherCommands(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	table, history := fixture.Table(t, "duplicate_keys_v6"), filepath.Join(t.TempDir(), "history.db")
	versions := filepath.Join(cases.Unpack(t, "versions", "cow_bloom-1.2.0"), "table")
	var actions []struct{ Instant string }
	if err := json.Unmarshal(run(t, "timeline", versions, "--format", "json"), &actions); err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, args := range [][]string{
		{"timeline", table},
		{"checks"},
		{"diff", filepath.Join(firstRelease, "report.json"), filepath.Join(firstRelease, "report.json")},
		{"audit", table, "--sample-keys", "--history", history},
		{"explain", versions, "--key", "é003"},
		{"explain", versions, "--instant", actions[0].Instant},
	} {
		keys = append(keys, keysOf(t, args[0], run(t, append(args, "--format", "json")...))...)
	}
	onlyGrows(t, "output-keys.txt", keys)
}
