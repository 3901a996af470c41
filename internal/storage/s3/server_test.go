package s3

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
	"hudidoctor/internal/storage/storagetest"
)

const bucket = "private-lake"

// server is gofakes3 behind a function that can inject faults.
type server struct {
	*httptest.Server
	fake http.Handler

	mu       sync.Mutex
	fault    fault
	requests []*http.Request
}

// fault may answer a request, the nth since it was set, in the store's place. If it returns false the store answers.
type fault func(n int, w http.ResponseWriter, r *http.Request) bool

func serve(t *testing.T, files storagetest.Files) *server {
	s := newServer(t, files)
	s.Start()
	// A host name, unlike an address, is not given path style by the SDK itself.
	storagetest.IsolateAWS(t, strings.Replace(s.URL, "127.0.0.1", "localhost", 1))
	return s
}

func newServer(t *testing.T, files storagetest.Files) *server {
	objects := s3mem.New()
	must(t, objects.CreateBucket(bucket))
	for key, data := range files {
		meta := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
		_, err := objects.PutObject(bucket, key, meta, bytes.NewReader(data), int64(len(data)), nil)
		must(t, err)
	}
	s := &server{fake: gofakes3.New(objects).Server()}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Clone(r.Context()))
		n, fault := len(s.requests), s.fault
		s.mu.Unlock()
		if fault == nil || !fault(n, w, r) {
			s.fake.ServeHTTP(w, r)
		}
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func (s *server) inject(f fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault, s.requests = f, nil
}

// seen returns the requests since the last inject.
func (s *server) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// answer returns the store's own reply, for a fault to tamper with.
func (s *server) answer(r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.fake.ServeHTTP(reply, r)
	return reply
}

// refuse answers as S3 does, with a message full of names.
func refuse(w http.ResponseWriter, r *http.Request, status int, code string) bool {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s on %s</Message></Error>", code, storagetest.AccessKey, bucket)
	return true
}

func connect(t *testing.T, cfg Config) *Client { return connectWithin(t, cfg, time.Minute) }

func connectWithin(t *testing.T, cfg Config, silence time.Duration) *Client {
	t.Helper()
	c, err := newClient(t.Context(), cfg,
		objectstore.Timeouts{Connect: time.Minute, Silence: silence, Backoff: 200 * time.Microsecond, Outage: time.Hour})
	must(t, err)
	return c
}

func must(t testing.TB, err error) {
	t.Helper()
	if e, ok := err.(*storage.Error); ok { //nolint:errorlint // Only to print more.
		t.Fatalf("%v (%v)", e, e.Err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// wantReason checks an error's cause and text, and that it names nothing.
func wantReason(t *testing.T, err, cause error, text string) {
	t.Helper()
	e := storagetest.WantError(t, err, cause, bucket, storagetest.AccessKey, "127.0.0.1", "localhost")
	if !strings.Contains((e.Reason + ": " + e.Hint).Unmasked(), text) {
		t.Errorf("got %q with the hint %q (%v), want %q", e.Reason, e.Hint, e.Err, text)
	}
}
