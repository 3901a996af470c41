package s3

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore"
	"hudidoctor/internal/storage/storagetest"
)

func under(dir string, files storagetest.Files) storagetest.Files {
	moved := storagetest.Files{}
	for path, data := range files {
		moved[storage.Join(dir, path)] = data
	}
	return moved
}

func TestStore(t *testing.T) {
	for name, c := range map[string]struct {
		dir         string
		concurrency int
		fault       fault
	}{
		"in a folder":                {dir: "db/t"},
		"one at a time, at the root": {concurrency: 1},
		"without StartAfter": {dir: "t", fault: func(_ int, w http.ResponseWriter, r *http.Request) bool {
			return r.URL.Query().Has("start-after") && refuse(w, r, http.StatusNotImplemented, "NotImplemented")
		}},
		"with folders that can be read": {dir: "t", fault: func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			return r.Method == http.MethodGet && r.URL.Path == "/"+bucket+"/t/a/b"
		}},
		"without ranged reads": {dir: "t", fault: func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			r.Header.Del("Range")
			return false
		}},
	} {
		t.Run(name, func(t *testing.T) {
			storagetest.TestStore(t, func(t *testing.T, files storagetest.Files) storage.Store {
				files = under(c.dir, files)
				if c.dir != "" {
					files[c.dir+"0/beside"], files[c.dir+".beside"] = nil, nil
				}
				serve(t, files).inject(c.fault)
				return connect(t, Config{Concurrency: c.concurrency}).Store(bucket, c.dir)
			})
		})
	}
}

func TestMarkersAndOddKeys(t *testing.T) {
	serve(t, storagetest.Files{"t/": nil, "t/p/": nil, "t/p/file": {1}, "t/bare/": nil, "t/p//doubled": {1, 2}, "t/./dot": {1, 2, 3}})
	store := connect(t, Config{}).Store(bucket, "t")
	if diff := cmp.Diff(map[string]int64{"p/file": 1, "p//doubled": 2, "./dot": 3}, storagetest.Sizes(t, store, "")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if folder, err := store.List(t.Context(), "bare"); err != nil || len(folder.Files)+len(folder.Folders) > 0 {
		t.Errorf("a folder with only its marker is %+v, %v", folder, err)
	}
}

func TestRequestsAreCountedPerStore(t *testing.T) {
	serve(t, storagetest.Files{"t/file": {1}}).inject(func(n int, w http.ResponseWriter, r *http.Request) bool {
		return n == 1 && refuse(w, r, http.StatusInternalServerError, "InternalError")
	})
	client := connect(t, Config{})
	store, other := client.Store(bucket, "t"), client.Store(bucket, "t")
	storagetest.Sizes(t, store, "")
	_, err := storage.ReadFile(t.Context(), store, "file", 1)
	must(t, err)
	_, err = other.Stat(t.Context(), "file")
	must(t, err)
	if got := store.Requests(); !maps.Equal(got, map[string]int64{"list": 2, "get": 1, "head": 0}) || other.Requests()["head"] != 1 {
		t.Errorf("got %v and %v", got, other.Requests())
	}
}

// statAtOnce makes many calls at once, on two stores.
func statAtOnce(t *testing.T, client *Client, calls int) {
	stores := []*objectstore.Store{client.Store(bucket, "t"), client.Store(bucket, "t")}
	var wg sync.WaitGroup
	for i := range calls {
		wg.Go(func() {
			if _, err := stores[i%2].Stat(t.Context(), "file"); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func TestStoresShareOneCap(t *testing.T) {
	var inFlight atomic.Int32
	serve(t, storagetest.Files{"t/file": nil}).inject(func(int, http.ResponseWriter, *http.Request) bool {
		if n := inFlight.Add(1); n > 3 {
			t.Errorf("%d requests in flight", n)
		}
		time.Sleep(2 * time.Millisecond)
		inFlight.Add(-1)
		return false
	})
	statAtOnce(t, connect(t, Config{Concurrency: 3}), 40)
}

func TestSteadyThrottlingIsRetriedUntilItEnds(t *testing.T) {
	// Far more retries than the SDK's own quota allows. No call is refused often enough to give up.
	serve(t, storagetest.Files{"t/file": nil}).inject(func(_ int, w http.ResponseWriter, r *http.Request) bool {
		var attempt int
		_, _ = fmt.Sscanf(r.Header.Get("Amz-Sdk-Request"), "attempt=%d", &attempt)
		return attempt < 7 && refuse(w, r, http.StatusServiceUnavailable, "SlowDown")
	})
	statAtOnce(t, connect(t, Config{}), 60)
}

// breakOff sends the first half of the store's reply, and then stalls or hangs up.
func (s *server) breakOff(w http.ResponseWriter, r *http.Request, stall bool) bool {
	reply := s.answer(r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
	if stall {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	return true
}

func TestRequestsThatHangOrBreakAreRetried(t *testing.T) {
	data := storagetest.Noise(100_000)
	s := serve(t, storagetest.Files{"t/file": data})
	store := connectWithin(t, Config{}, 150*time.Millisecond).Store(bucket, "t")
	for name, f := range map[string]fault{
		"no reply": func(n int, _ http.ResponseWriter, r *http.Request) bool {
			if n == 1 {
				<-r.Context().Done()
			}
			return n == 1
		},
		"stalls midway": func(n int, w http.ResponseWriter, r *http.Request) bool { return n == 1 && s.breakOff(w, r, true) },
		"ends midway":   func(n int, w http.ResponseWriter, r *http.Request) bool { return n < 5 && s.breakOff(w, r, false) },
		"an error with status 200": func(n int, w http.ResponseWriter, r *http.Request) bool {
			return n == 1 && r.URL.Query().Has("list-type") && refuse(w, r, http.StatusOK, "InternalError")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s.inject(f)
			if sizes := storagetest.Sizes(t, store, ""); sizes["file"] != 100_000 {
				t.Errorf("listed %v", sizes)
			}
			s.inject(f)
			got, err := storage.ReadFile(t.Context(), store, "file", 1<<20)
			must(t, err)
			s.inject(f)
			part := make([]byte, 50_000)
			_, err = store.ReadAt(t.Context(), "file", part, 7)
			must(t, err)
			if !bytes.Equal(got, data) || !bytes.Equal(part, data[7:50_007]) {
				t.Error("read other bytes")
			}
		})
	}
}

func TestASlowReaderIsNotAStall(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": storagetest.Noise(1 << 20)})
	r, _, err := connectWithin(t, Config{}, 250*time.Millisecond).Store(bucket, "t").Open(t.Context(), "file")
	must(t, err)
	defer r.Close()
	s.inject(nil)
	time.Sleep(400 * time.Millisecond)
	if n, err := io.Copy(io.Discard, r); n != 1<<20 || err != nil || len(s.seen()) > 0 {
		t.Errorf("%d bytes with %d more requests, %v", n, len(s.seen()), err)
	}
}

func TestAStreamNeverJoinsTwoVersions(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": []byte("old old old")})
	d := connect(t, Config{}).Destination(bucket, "t")
	s.inject(func(n int, w http.ResponseWriter, r *http.Request) bool { return n == 1 && s.breakOff(w, r, false) })
	r, _, err := d.Store().Open(t.Context(), "file")
	must(t, err)
	defer r.Close()
	_, err = d.Put(t.Context(), "file", storagetest.Writing([]byte("new new new")))
	must(t, err)
	_, err = io.ReadAll(r)
	wantReason(t, err, nil, "replaced while it was read")
}

func TestAStreamThatKeepsEndingEarlyIsAnError(t *testing.T) {
	s := serve(t, storagetest.Files{"t/file": []byte("content")})
	s.inject(func(_ int, w http.ResponseWriter, r *http.Request) bool { return s.breakOff(w, r, false) })
	r, _, err := connect(t, Config{}).Store(bucket, "t").Open(t.Context(), "file")
	must(t, err)
	defer r.Close()
	_, err = io.ReadAll(r)
	wantReason(t, err, io.ErrUnexpectedEOF, "breaking off")
}

func TestAHungCallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	serve(t, nil).inject(func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	_, err := connect(t, Config{}).Store(bucket, "t").List(ctx, "")
	wantReason(t, err, context.Canceled, "interrupted")
}
