package service

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/service/catalog"
)

// rig is a job folder, a lake and a history on disk, under synctest's clock. That starts at midnight UTC on 1 January
// 2000, and moves only when all else waits for it.
type rig struct {
	t      *testing.T
	dir    string
	store  *history.Store // the test's own
	writes int
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		r := &rig{t: t, dir: dir}
		r.store = r.open()
		r.write("jobs/all.properties", "job.timezone=UTC", "lake="+filepath.ToSlash(r.path("lake")))
		r.table("orders")
		test(t, r)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s at %s (-want +got):\n%s", what, time.Now().UTC().Format(time.TimeOnly), diff)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r *rig) open() *history.Store {
	store, err := history.Open(r.t.Context(), history.Source{URL: r.path("history.db")})
	must(r.t, err)
	r.t.Cleanup(func() { _ = store.Close() })
	return store
}

// write gives each file a time of its own, since the disk's clock does not keep up with the test's.
func (r *rig) write(name string, lines ...string) {
	r.writes++
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	must(r.t, os.WriteFile(r.path(name), []byte(strings.Join(lines, "\n")), 0o600))
	must(r.t, os.Chtimes(r.path(name), time.Time{}, time.Unix(int64(r.writes), 0)))
}

// job writes a job on the whole lake.
func (r *rig) job(file string, lines ...string) {
	r.write("jobs/"+file+".job", append([]string{"job.name=" + filepath.Base(file), "audit.roots=${lake}"}, lines...)...)
}

func (r *rig) table(name string) {
	r.write("lake/"+name+"/.hoodie/hoodie.properties", "hoodie.table.name="+filepath.Base(name),
		"hoodie.table.type=COPY_ON_WRITE", "hoodie.table.version=6",
		fmt.Sprint("hoodie.table.checksum=", crc32.ChecksumIEEE([]byte("."+filepath.Base(name)))))
}

// history returns a job's runs, oldest first.
func (r *rig) history(job string) []execution.Job {
	runs, err := r.store.Runs(r.t.Context(), history.Query{JobName: job, Tasks: true})
	must(r.t, err)
	slices.Reverse(runs)
	return runs
}

// expect compares a job's runs, each as its time, its triggers, its tables if it was on callbacks alone, and its state
// unless that is COMMITTED.
func (r *rig) expect(job string, want ...string) {
	r.t.Helper()
	var got []string
	for _, run := range r.history(job) {
		var words []string
		kinds := run.Properties[history.PropertyKinds]
		for _, task := range run.Tasks {
			if kinds == "callback" {
				words = append(words, task.Table.Name)
			}
		}
		slices.Sort(words)
		if run.State != execution.Committed {
			words = append(words, string(run.State))
		}
		got = append(got, strings.Join(append([]string{time.UnixMilli(run.StartTime).UTC().Format(time.TimeOnly), kinds}, words...), " "))
	}
	same(r.t, "the runs of "+job, got, want)
}

// process is one serve.
type process struct {
	*Service
	*recorder
	t    *testing.T
	stop func()
}

func (r *rig) start(changes ...func(*Options)) *process {
	folder, err := OpenFolder(r.path("jobs"))
	must(r.t, err)
	p := &process{recorder: &recorder{delays: map[string]time.Duration{}}, t: r.t}
	o := Options{
		Folder: folder, History: r.open(), Log: slog.New(p.recorder), Name: "first", Lease: time.Hour, StopTimeout: time.Minute, MaxRuns: 8,
	}
	o.Catalog, err = catalog.Open(r.t.Context(), o.History)
	must(r.t, err)
	for _, change := range changes {
		change(&o)
	}
	p.Service = New(o)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx) })
	p.stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(p.stop)
	time.Sleep(time.Second / 4) // so that what the test does falls between the service's ticks
	return p
}

// states returns each job's name and state, with a ! if its file is broken.
func (p *process) states() (states []string) {
	for _, j := range p.Jobs() {
		states = append(states, j.Name+" "+string(j.State))
		if j.Error != "" {
			states[len(states)-1] += "!"
		}
	}
	return states
}

func (p *process) tables() (names []string) {
	for _, entry := range p.options.Catalog.Snapshot().ByName() {
		names = append(names, entry.Name)
	}
	return names
}

// recorder keeps the log. It can also hold up whoever logs a message, which is how a test makes a run slow.
type recorder struct {
	slog.Handler
	mu     sync.Mutex
	lines  []string
	delays map[string]time.Duration
}

func (*recorder) Enabled(context.Context, slog.Level) bool { return true }

func (r *recorder) WithAttrs([]slog.Attr) slog.Handler { return r }

func (r *recorder) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	for attr := range record.Attrs {
		line += " " + attr.String()
	}
	r.mu.Lock()
	r.lines = append(r.lines, line)
	delay := r.delays[record.Message]
	r.mu.Unlock()
	time.Sleep(delay)
	return nil
}

func (r *recorder) slowRuns(d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delays["run started"] = d
}

func (r *recorder) logged(component string) (times int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(strings.Join(r.lines, "\n"), component)
}
