package service

import (
	"database/sql"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// exec runs SQL directly, without the store.
func (r *rig) exec(statement string) {
	db, err := sql.Open("sqlite", r.path("history.db"))
	must(r.t, err)
	defer db.Close()
	_, err = db.ExecContext(r.t.Context(), statement)
	must(r.t, err)
}

// webhook counts the posts of every job with this line.
func (r *rig) webhook() (line string, posts *atomic.Int32) {
	usual, counter := http.DefaultTransport, &countingTransport{}
	http.DefaultTransport = counter
	r.t.Cleanup(func() { http.DefaultTransport = usual })
	return "notify.webhook.url=http://127.0.0.1/hook", &counter.posts
}

type countingTransport struct{ posts atomic.Int32 }

func (c *countingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	c.posts.Add(1)
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestAStandbyTakesOver(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", "job.schedule=*/10 * * * * ?")
		first := r.start(func(o *Options) { o.Lease = 4 * time.Second })
		second := r.start(func(o *Options) { o.Name = "second" })
		time.Sleep(14 * time.Second)
		same(t, "the standby", second.Status(), Status{LeaseHolder: "first"})
		same(t, "the standby's catalog", second.tables(), []string{"orders"})
		must(t, second.Start(t.Context(), "lake"))
		time.Sleep(2 * time.Second)
		same(t, "the standby's runs", second.logged("run started"), 0)

		first.stop()
		time.Sleep(5 * time.Second)
		same(t, "the successor", second.Status(), Status{Leader: true, LeaseHolder: "second"})
		r.expect("lake", "00:00:10 schedule", "00:00:15 manual", "00:00:20 schedule")
	})
}

func TestAStopLetsRunsFinish(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", "job.schedule=5 0 0 * * ?")
		p := r.start()
		p.slowRuns(30 * time.Second)
		time.Sleep(6 * time.Second)
		p.stop()
		r.expect("lake", "00:00:35 schedule")

		p = r.start(func(o *Options) { o.StopTimeout = 10 * time.Second })
		p.slowRuns(20 * time.Second)
		must(t, p.Start(t.Context(), "lake"))
		time.Sleep(time.Second)
		p.stop()
		same(t, "the catalog", p.tables(), []string{"orders"})
		time.Sleep(time.Second)
		r.start()
		r.expect("lake", "00:00:35 schedule", "00:00:55 manual CANCELLED", "00:00:56 manual")
	})
}

func TestARunThatCannotBeRecordedRunsAgain(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		hook, posts := r.webhook()
		r.job("lake", hook, "audit.tables=${lake}/lost")
		r.exec(`CREATE TRIGGER full BEFORE INSERT ON doctor_reports BEGIN SELECT RAISE(ABORT, 'the disk is full'); END`)
		p := r.start()
		time.Sleep(10 * time.Second)
		if last := p.Jobs()[0].Last; !strings.Contains(last.Error, "the disk is full") || posts.Load() != 0 {
			t.Errorf("the last run is %+v, after %d posts", last, posts.Load())
		}
		r.exec(`DROP TRIGGER full`)
		time.Sleep(30 * time.Second)
		r.expect("lake", "00:00:00 load FAILED", "00:00:05 load FAILED", "00:00:15 load")
		same(t, "the posts", posts.Load(), 1)
	})
}

func TestTheServiceOutlivesAnOutageOfTheHistory(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", "job.schedule=10,20 * * * * ?")
		r.job("commits", callbackLines...)
		p := r.start(func(o *Options) { o.Lease = 4 * time.Second })
		r.exec(`ALTER TABLE doctor_lease RENAME TO away`)
		r.exec(`ALTER TABLE doctor_queue RENAME TO gone`)
		must(t, p.commit(r.path("lake/orders")))
		time.Sleep(30 * time.Second)
		if status := p.Status(); status.Leader || !strings.Contains(status.Error, "no such table") || p.logged("cannot be used") > 6 {
			t.Errorf("the status is %+v, after %d complaints", status, p.logged("cannot be used"))
		}
		r.exec(`ALTER TABLE away RENAME TO doctor_lease`)
		r.exec(`ALTER TABLE gone RENAME TO doctor_queue`)
		time.Sleep(10 * time.Second)
		same(t, "the status", p.Status(), Status{Leader: true, LeaseHolder: "first"})
		same(t, "the runs", []int{len(r.history("lake")), len(r.history("commits"))}, []int{1, 1})
	})
}
