package s3

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
	"hudidoctor/internal/storage/storagetest"
)

func connectWithTimeouts(t *testing.T, wait objectstore.Timeouts) *Client {
	t.Helper()
	wait.Connect, wait.Backoff = time.Minute, 2*time.Millisecond
	c, err := newClient(t.Context(), Config{Concurrency: 4}, wait)
	must(t, err)
	return c
}

func neverAnswer(_ int, _ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
	return true
}

func readOne(ctx context.Context, s storage.Store) error {
	_, err := storage.ReadFile(ctx, s, "a", 100)
	return err
}

func TestDeadStoreIsGivenUp(t *testing.T) {
	for name, dead := range map[string]fault{
		"it hangs":         neverAnswer,
		"a proxy's errors": func(_ int, w http.ResponseWriter, r *http.Request) bool { return refuse(w, r, 502, "BadGateway") },
		"only throttling":  func(_ int, w http.ResponseWriter, r *http.Request) bool { return refuse(w, r, 503, "SlowDown") },
		"it hangs up":      func(int, http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
		"headers, and no body": func(n int, w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Content-Length", "4")
			_ = http.NewResponseController(w).Flush()
			return neverAnswer(n, w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			const readers, each = 8, 100
			s := serve(t, storagetest.Files{"t/a": []byte("data")})
			wait := objectstore.Timeouts{Silence: 20 * time.Millisecond, Outage: 50 * time.Millisecond, Trial: 20 * time.Millisecond,
				Rest: time.Hour}
			store := connectWithTimeouts(t, wait).Store(bucket, "t")
			s.inject(dead)
			var reading sync.WaitGroup
			for range readers {
				reading.Go(func() {
					for range each {
						if readOne(t.Context(), store) == nil {
							t.Error("a read succeeded")
						}
					}
				})
			}
			reading.Wait()
			wantReason(t, readOne(t.Context(), store), objectstore.ErrGivenUp, "stopped answering")
			if sent := len(s.seen()); sent >= readers*each/2 {
				t.Errorf("%d requests were sent for %d files", sent, readers*each)
			}
		})
	}
}

func TestOutageSparesWhatStillWorks(t *testing.T) {
	s := serve(t, storagetest.Files{"t/a": []byte("data"), "t/c": []byte("data")})
	client := connectWithTimeouts(t, objectstore.Timeouts{Silence: time.Minute, Outage: time.Nanosecond, Trial: time.Minute, Rest: time.Hour})
	store := client.Store(bucket, "t")
	s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/"+bucket+"/t/a" && refuse(w, r, 500, "InternalError")
	})
	wantReason(t, readOne(t.Context(), store), objectstore.ErrGivenUp, "stopped answering")
	_, err := storage.ReadFile(t.Context(), store, "c", 100)
	must(t, err)
	_, err = store.List(t.Context(), "")
	must(t, err)
	_, err = client.Destination(bucket, "t").Put(t.Context(), "b", func(io.Writer) error { return nil })
	must(t, err)
	if err := readOne(t.Context(), client.Store("another", "t")); errors.Is(err, objectstore.ErrGivenUp) {
		t.Error("another bucket was given up too")
	}
}

func TestStoreThatComesBackIsUsedAgain(t *testing.T) {
	s := serve(t, storagetest.Files{"t/a": []byte("data")})
	wait := objectstore.Timeouts{Silence: time.Minute, Outage: time.Nanosecond, Trial: time.Minute, Rest: 50 * time.Millisecond}
	store := connectWithTimeouts(t, wait).Store(bucket, "t")
	s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool { return refuse(w, r, 500, "InternalError") })
	for range 3 {
		if readOne(t.Context(), store) == nil {
			t.Fatal("a read succeeded")
		}
	}
	s.inject(nil)
	time.Sleep(wait.Rest)
	must(t, readOne(t.Context(), store))
}

// The tables of an audit each have the timeout. Once one has spent it on silence, the others do not.
func TestSilenceForAWholeTimeoutIsAnOutage(t *testing.T) {
	s := serve(t, nil)
	store := connectWithTimeouts(t,
		objectstore.Timeouts{Silence: time.Hour, Outage: time.Hour, Trial: time.Millisecond, Rest: time.Hour}).Store(bucket, "t")
	s.inject(neverAnswer)
	ctx, stop := storage.WithLimit(t.Context(), time.Now(), 400*time.Millisecond)
	defer stop()
	wantReason(t, readOne(ctx, store), context.DeadlineExceeded, "ran out")
	wantReason(t, readOne(t.Context(), store), objectstore.ErrGivenUp, "stopped answering")
}
