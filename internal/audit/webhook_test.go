package audit

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hudidoctor/internal/audit/ranking"
)

func TestWebhookTriesAgainOnlyIfThatCanHelp(t *testing.T) {
	const broken = 0
	result := &Result{
		Job: "a", JobID: "job_a_1", Tables: slices.Repeat([]ranking.Table{{Path: "/t", Status: ranking.StatusError}}, maxPosted+7),
	}
	for want, statuses := range map[string][]int{
		"":                                {503, broken, 429, 408, 204},
		"it answered 500":                 {500, 500, 500, 500, 500},
		"connection was refused or broke": {broken, broken, broken, broken, broken},
		"it answered 404":                 {502, 404},
		"it answered 307":                 {307},
	} {
		var posts atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var body struct {
				Text    string
				Tables  []any
				LeftOut int `json:"tables_left_out"`
			}
			if err := json.NewDecoder(r.Body).Decode(&body); err != nil || len(body.Tables) != maxPosted || body.LeftOut != 7 ||
				!strings.HasSuffix(body.Text, "and 87 more tables") || r.Header.Get("Idempotency-Key") != "job_a_1" {
				t.Errorf("%v: %s", err, body.Text)
			}
			status := statuses[min(int(posts.Add(1)), len(statuses))-1]
			if status == broken {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Connection", "close") // or the transport itself may send it again
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}))
		err := webhook{url: server.URL + "/hunter2", pause: time.Millisecond}.post(t.Context(), result)
		server.Close()
		if int(posts.Load()) != len(statuses) || (err == nil) != (want == "") ||
			err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%v: %d posts, %v", statuses, posts.Load(), err)
		}
	}
}

func TestWebhookWaitsAsAskedUntilInterrupted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(200*time.Millisecond, cancel).Stop()
	if err := (webhook{url: server.URL}).post(ctx, &Result{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
