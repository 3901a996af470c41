package api

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/service"
	"hudidoctor/internal/service/catalog"
)

const (
	callbackKey = "FAKE-callback-key"
	plantedWord = "FAKE-planted-password"
)

// rig is a real service on a lake of small tables, with one job that runs only when it is asked to.
type rig struct {
	t   *testing.T
	dir string
}

func newRig(t *testing.T, jobLines ...string) *rig {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("XDG_STATE_HOME", dir)
	r := &rig{t, dir}
	r.write("jobs/lake.job", append([]string{
		"job.name=lake", "audit.roots=" + filepath.ToSlash(r.path("lake")), "trigger.callback=true", "job.schedule=0 0 3 1 1 ? 2099",
		"hoodie.write.commit.callback.http.api.key=" + callbackKey, "hoodie.datasource.hive_sync.password=" + plantedWord,
	}, jobLines...)...)
	r.table("orders", "sales", "orders")
	r.table("people", "", "people")
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r *rig) write(name string, lines ...string) {
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	must(r.t, os.WriteFile(r.path(name), []byte(strings.Join(lines, "\n")), 0o600))
}

func (r *rig) table(folder, database, name string) {
	r.write("lake/"+folder+"/.hoodie/hoodie.properties", "hoodie.database.name="+database, "hoodie.table.name="+name,
		"hoodie.table.type=COPY_ON_WRITE", "hoodie.table.version=6",
		fmt.Sprint("hoodie.table.checksum=", crc32.ChecksumIEEE([]byte(database+"."+name))),
		"hoodie.jdbc.password="+plantedWord)
}

// process is one service with its server.
type process struct {
	*Server
	Sources
	t      *testing.T
	client *http.Client
	stop   func()
}

func (r *rig) start(o Options, adjust ...func(*Server)) *process {
	t := r.t
	o.Address = "127.0.0.1:0"
	server, err := Listen(o)
	must(t, err)
	for _, change := range adjust {
		change(server)
	}
	folder, err := service.OpenFolder(r.path("jobs"))
	must(t, err)
	store, err := history.Open(t.Context(), history.Source{URL: r.path("history.db")})
	must(t, err)
	tables, err := catalog.Open(t.Context(), store)
	must(t, err)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	s := service.New(service.Options{
		Folder: folder, History: store, Catalog: tables, Log: log, Name: "test", Lease: time.Minute, StopTimeout: time.Minute, MaxRuns: 2,
	})
	p := &process{Server: server, Sources: Sources{s, tables, store, log}, t: t, client: &http.Client{
		Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	running.Go(func() {
		if err := server.Serve(ctx, p.Sources); err != nil {
			t.Error(err)
		}
	})
	p.stop = func() {
		cancel()
		running.Wait()
		_ = store.Close()
	}
	t.Cleanup(p.stop)
	return p
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask takes "METHOD PATH", and headers as names and values in turn.
func (p *process) ask(line, body string, headers ...string) reply {
	p.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.URL()+path, strings.NewReader(body))
	must(p.t, err)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
		if headers[0] == "Host" {
			request.Host = headers[1]
		}
	}
	response, err := p.client.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

// expect checks a status, and a piece of the body.
func (p *process) expect(status int, piece, line string, headers ...string) reply {
	p.t.Helper()
	r := p.ask(line, "", headers...)
	if r.status != status || !strings.Contains(r.body, piece) {
		p.t.Errorf("%.200s %q: %d, want %d and %q in:\n%s", line, headers, r.status, status, piece, r.body[max(len(r.body)-6000, 0):])
	}
	return r
}

func get[T any](p *process, path string) (value T) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.expect(http.StatusOK, "", "GET "+path).body), &value))
	return value
}

func (p *process) until(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("gave up waiting for ", what)
		}
	}
}

// run runs the job to its end.
func (p *process) run() {
	p.t.Helper()
	ended := func() int64 { return p.Service.Jobs()[0].Stats.Succeeded }
	before := ended()
	must(p.t, p.Service.Start(p.t.Context(), "lake"))
	p.until("the run", func() bool { return ended() > before })
}
