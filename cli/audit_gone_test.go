package cli_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAuditReportsADroppedTableOnce(t *testing.T) {
	lake := newLake(t, "a=cow_v6", "db/b=cow_v6", "db/c=cow_v6")
	b, baseline := filepath.Join(lake, "db", "b"), filepath.Join(t.TempDir(), "audit.json")
	expectGone := func(want []string, args ...string) {
		t.Helper()
		var out struct{ Gone []string }
		o := run(t, append([]string{"audit", "--format", "json"}, args...)...)
		if err := json.Unmarshal([]byte(o.stdout), &out); err != nil || out.Gone == nil || !slices.Equal(out.Gone, want) {
			t.Errorf("%q: gone %q, want %q: %v", args, out.Gone, want, err)
		}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(baseline, []byte(succeed(t, "audit", lake, "--format", "json").stdout), 0o600))
	must(os.RemoveAll(b))

	expectGone(nil, filepath.Join(lake, "a"))
	expectGone(nil, lake, "--exclude", "db")
	must(os.Rename(lake, lake+".unmounted"))
	expectGone(nil, lake)
	must(os.Rename(lake+".unmounted", lake))

	for format, want := range map[string]string{"text": "1 table gone", "html": "1 table gone", "csv": b + ",,,,gone,"} {
		out := succeed(t, "audit", lake, "--history", "none", "--baseline", baseline, "--format", format).stdout
		if !strings.Contains(out, b) || !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			t.Errorf("%s has no %q:\n%s", format, want, out)
		}
	}

	posts := make(chan string, 3)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
		if r.URL.Path == "/refuses" {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer hook.Close()
	expectGone([]string{b}, lake, "--webhook", hook.URL+"/refuses")
	expectGone([]string{b}, lake, "--webhook", hook.URL)
	expectGone(nil, lake, "--webhook", hook.URL)
	if len(posts) != 2 || !strings.Contains(<-posts, "`: gone") {
		t.Error("the webhook was not told of the table until it took the message")
	}
}

func TestAuditReportsEachOutage(t *testing.T) {
	for _, anonymize := range []string{"--anonymize=false", "--anonymize"} {
		lake := newLake(t, "a=cow_v6")
		for range 2 {
			succeed(t, "audit", lake, anonymize)
			if err := os.Rename(lake, lake+".unmounted"); err != nil {
				t.Fatal(err)
			}
			if o := run(t, "audit", lake, anonymize, "--format", "json"); !strings.Contains(o.stdout, `"previous_status": ""`) {
				t.Errorf("%s: the outage is no news:\n%s", anonymize, o.stdout)
			}
			if err := os.Rename(lake+".unmounted", lake); err != nil {
				t.Fatal(err)
			}
		}
		contains(t, "the ranking", run(t, "audit", filepath.Join(lake, "absent"), anonymize).stdout, "Nothing was read")
	}
}

func TestAuditKnowsAnUnreadableTableFromAFolder(t *testing.T) {
	for _, useBaseline := range []bool{false, true} {
		lake := newLake(t, "a=cow_v6", "b=unpartitioned_v6")
		b, plain := filepath.Join(lake, "b"), filepath.Dir(write(t, filepath.Join(lake, "plain", "x"), ""))
		last := write(t, filepath.Join(t.TempDir(), "last.json"), `{"tables": []}`)
		audit := func(roots ...string) (out struct {
			Gone   []string
			Tables []audited
		}) {
			args := append([]string{"audit", "--format", "json", whileRunning}, roots...)
			if useBaseline {
				args = append(args, "--baseline", last)
			}
			text := run(t, args...).stdout
			write(t, last, text)
			if json.Unmarshal([]byte(text), &out) != nil {
				t.Fatal(text)
			}
			return out
		}
		name := audit(b).Tables[0].Name
		if err := os.RemoveAll(b); err != nil {
			t.Fatal(err)
		}
		if lost := audit(b, plain).Tables; lost[0].Status != "error" || lost[0].Name != name || lost[1].Name != "" {
			t.Errorf("want an unreadable %s, and a folder: %+v", name, lost)
		}
		if task := pastRuns(t, "--table", name)[0].Tasks[0]; task.FailureException == "" {
			t.Errorf("the table's history leaves out its failure: %+v", task)
		}
		if gone := audit(lake).Gone; !slices.Equal(gone, []string{b}) {
			t.Errorf("baseline %t: gone are %q", useBaseline, gone)
		}
	}
}
