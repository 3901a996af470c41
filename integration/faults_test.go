//go:build integration

package integration

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// s3Fault answers a request in place of the server.
type s3Fault struct {
	name    string
	passing bool // it happens once, so a retry must hide it
	answer  func(w http.ResponseWriter, r *http.Request, server http.Handler)
}

func s3Error(status int, code string) func(http.ResponseWriter, *http.Request, http.Handler) {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	}
}

const faultTimeout = 3 * time.Second

var s3Faults = []s3Fault{
	{"error", false, s3Error(http.StatusForbidden, "AccessDenied")},
	{"throttle", true, s3Error(http.StatusServiceUnavailable, "SlowDown")},
	{"vanished file", false, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("list-type") || r.Method == http.MethodPut {
			server.ServeHTTP(w, r)
		} else {
			s3Error(http.StatusNotFound, "NoSuchKey")(w, r, server)
		}
	}},
	{"short read", true, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Body = io.NopCloser(io.LimitReader(r.Body, r.ContentLength/2))
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		if r.Method == http.MethodGet {
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
			_ = http.NewResponseController(w).Flush()
		}
		panic(http.ErrAbortHandler)
	}},
	{"empty reply", true, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet {
			server.ServeHTTP(w, r)
		}
	}},
	{"hang", false, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-r.Context().Done():
		case <-time.After(faultTimeout): // what is saved after the timeout must get through in the end
			server.ServeHTTP(w, r)
		}
	}},
}

// requestName is the same from run to run, whatever the report is called and wherever it is saved.
func requestName(r *http.Request) string {
	if name := r.URL.Path + r.URL.Query().Get("prefix"); strings.Contains(name, "saved/") {
		return r.Method + " saved " + path.Ext(name)
	}
	return r.Method + " " + r.URL.Path + "?" + r.URL.RawQuery + " " + r.Header.Get("Range")
}

// TestEachS3RequestFailsInTurn puts a proxy before the server, which fails one request of a report in one way.
func TestEachS3RequestFailsInTurn(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	server := startS3(t)
	server.CreateBucket(t, "lake")
	table := server.Upload(t, fixture.Table(t, "duplicate_keys_v6"), "lake", "table")
	target, _ := url.Parse(server.Endpoint)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	through := func(proxy http.HandlerFunc, folder string, flags ...string) (r report.Report, err error) {
		front := httptest.NewServer(proxy)
		defer front.Close()
		stdout, _, err := command(t, append([]string{"report", table, "--format", "json", "--sample-keys", "--validate-metadata", skipAges,
			"--as-of", "2026-01-01T00:00:00Z", "--s3-endpoint", front.URL, "--out", "s3://lake/saved/" + folder}, flags...)...)
		if err == nil {
			err = json.Unmarshal([]byte(stdout), &r)
		}
		return r, err
	}
	var seen sync.Map
	whole, err := through(func(w http.ResponseWriter, r *http.Request) {
		seen.Store(requestName(r), true)
		forward.ServeHTTP(w, r)
	}, "whole")
	if err != nil || !whole.Complete || len(alarmIDs(whole)) == 0 {
		t.Fatalf("without a fault: %v, %+v", err, whole.Collection)
	}

	var runs errgroup.Group
	runs.SetLimit(12)
	n := 0
	for name := range seen.Range {
		for _, fault := range s3Faults {
			n++
			folder := fmt.Sprint(n)
			runs.Go(func() error {
				var flags []string
				if fault.name == "hang" {
					flags = []string{"--timeout", faultTimeout.String()}
				}
				var once sync.Once
				got, err := through(func(w http.ResponseWriter, r *http.Request) {
					strikes := requestName(r) == name
					if strikes && fault.passing {
						strikes = false
						once.Do(func() { strikes = true })
					}
					if strikes {
						fault.answer(w, r, forward)
					} else {
						forward.ServeHTTP(w, r)
					}
				}, folder, flags...)
				if fault.passing && (err != nil || !got.Complete) {
					t.Errorf("%s at %s was not retried: %v %+v", fault.name, name, err, got.Collection.Problems)
				} else if err == nil {
					expectNoFalseResult(t, fmt.Sprint(fault.name, " at ", name), got, whole)
				}
				return nil
			})
		}
	}
	_ = runs.Wait()
	if saved := expectWholeFiles(t, server, "lake", "saved/"); n < 100 || saved < n {
		t.Errorf("only %d runs saved only %d files", n, saved)
	}
}

func alarmIDs(r report.Report) (ids []string) {
	for _, f := range r.Findings {
		if f.Severity != report.SeverityInfo {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

func expectNoFalseResult(t *testing.T, when string, got, whole report.Report) {
	t.Helper()
	for _, id := range alarmIDs(got) {
		if !slices.Contains(alarmIDs(whole), id) {
			t.Errorf("%s: a false %s", when, id)
		}
	}
	if got.Status == report.StatusHealthy {
		t.Errorf("%s: falsely healthy", when)
	}
	if got.Complete && (!slices.Equal(alarmIDs(got), alarmIDs(whole)) || got.DataInfo.Live != whole.DataInfo.Live) {
		t.Errorf("%s: complete, with %v and %+v", when, alarmIDs(got), got.DataInfo.Live)
	}
}

// expectWholeFiles reads every saved file to its end, and returns how many there are.
func expectWholeFiles(t *testing.T, server *s3Server, bucket, prefix string) (count int) {
	t.Helper()
	for pages := s3.NewListObjectsV2Paginator(server.API, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, listed := range page.Contents {
			object, err := server.API.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: listed.Key})
			if err != nil {
				t.Fatal(err)
			}
			data, _ := io.ReadAll(object.Body)
			_ = object.Body.Close()
			_, zipErr := zip.NewReader(bytes.NewReader(data), int64(len(data)))
			count++
			if zipErr != nil && !json.Valid(data) && !bytes.Contains(data, []byte("</html>")) {
				t.Errorf("%s is not whole", aws.ToString(listed.Key))
			}
		}
	}
	return count
}
