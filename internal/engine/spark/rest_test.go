package spark

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
)

func TestSplitPage(t *testing.T) {
	for path, want := range map[string][2]string{
		"":                                      {},
		"/jobs/":                                {},
		"/api/v1/applications":                  {},
		"/proxy/application_1_2/stages/stage/":  {"/proxy/application_1_2"},
		"/cluster/app/application_1_2":          {"/proxy/application_1_2"},
		"/gateway/history/app-1/2/jobs/":        {"/gateway", "app-1/2"},
		"/history/":                             {"/history"},
		"/api/v1/applications/local-1/stages/3": {"", "local-1"},
	} {
		if root, app := splitPage(path); [2]string{root, app} != want {
			t.Errorf("%q gave %q and %q", path, root, app)
		}
	}
}

func TestBehindYARN(t *testing.T) {
	const prefix = "/proxy/application_17_0001"
	ui := http.StripPrefix(prefix, replies(recorded(t, "zstd")))
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("checked_application_17_0001"); err != nil {
			fmt.Fprint(w, "<html>WARNING: The following page may not be safe!")
			return
		}
		ui.ServeHTTP(w, r)
	}))
	if e := must(ReadURL(t.Context(), address+prefix+"/jobs/?id=1", "", restclient.Options{}))(t); len(e.Stages) == 0 {
		t.Error("no stages")
	}
}

// history answers the given paths below /api/v1/applications, and 404 to the rest.
func history(t *testing.T, bodies map[string]string) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body := bodies[strings.TrimPrefix(r.URL.Path, "/api/v1/applications")]; body {
		case "":
			http.Error(w, "no such app", http.StatusNotFound)
		case "500":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			fmt.Fprint(w, body)
		}
	}))
}

func TestChoosingAnAttemptAndPartialViews(t *testing.T) {
	const app = `{"id":"a1","name":"secret name","attempts":[{"attemptId":"1","startTime":"2026-01-02T03:04:05.678GMT","completed":true},
		{"attemptId":"2","startTime":"2026-01-02T04:04:05.678GMT","completed":true}]}`
	address := history(t, map[string]string{
		"": "[" + app + `,{"id":"b2","attempts":[]}]`, "/a1": app, "/a1/1/stages": "500",
		"/a1/2/stages": `[{"stageId":9,"status":"COMPLETE"}]`, "/a1/2/jobs": `[{"jobId":4,"stageIds":[8,9]}]`,
		"/a1/2/environment": "500", "/a1/2/allexecutors": "[]",
	})
	e := must(ReadURL(t.Context(), address, "a1", restclient.Options{}))(t)
	wantGaps(t, e, facts.GapUnread, facts.GapEvicted)
	if e.Application.AttemptID != "2" || !strings.Contains(string(e.Gaps[1].Reason), "4 jobs and 1 stages") {
		t.Errorf("attempt %q, gaps %v", e.Application.AttemptID, e.Gaps)
	}
	for asked, want := range map[string]string{
		"":     "there are 2 applications; choose with --app: a1, b2",
		"c3":   "no application there has that id; choose with --app: a1, b2",
		"a1/1": "reading the stages: the server answered 500 Internal Server Error",
		"a1/7": "the application has no such attempt; give its id alone for the last one",
	} {
		if _, err := ReadURL(t.Context(), address, asked, restclient.Options{}); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v, want %s", asked, err, want)
		}
	}
	if _, err := ReadURL(t.Context(), history(t, nil), "", restclient.Options{}); !strings.Contains(fmt.Sprint(err), "no Spark REST API") {
		t.Errorf("another kind of server: %v", err)
	}
}

func TestQuantilesOnlyForStagesThatMatter(t *testing.T) {
	var asked atomic.Int64
	ui := replies(recorded(t, "two_tables_0.15.0"))
	e := must(ReadURL(t.Context(), serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "taskSummary") {
			asked.Add(1)
		}
		ui(w, r)
	})), "", restclient.Options{}))(t)
	if with := slices.DeleteFunc(e.Stages, func(s *facts.SparkStage) bool { return s.TaskSummary == nil }); len(with) != 10 ||
		asked.Load() != 10 {
		t.Errorf("%d stages have quantiles after %d requests", len(with), asked.Load())
	}
}
