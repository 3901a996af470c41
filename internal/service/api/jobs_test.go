package api

import (
	"errors"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
)

func TestJobsNameTheirTriggers(t *testing.T) {
	r := newRig(t)
	t.Setenv("SCHEDULE", "0 0 3 1 1 ? 2099")
	r.write("jobs/once.job", "job.name=once", "audit.roots=../lake", "job.runonce=true", "job.schedule=${env:SCHEDULE}")
	r.write("jobs/plain.job", "job.name=plain", "audit.roots=../lake")
	r.write("jobs/off.job", "job.name=off", "job.disabled=true")
	p := r.start(Options{})
	for _, triggers := range []string{`["schedule","callback"]`, `["schedule"]`, `["load"]`, `[]`} {
		p.expect(200, `"triggers":`+triggers, "GET /jobs")
	}
	for _, words := range []string{
		"<p>commit callback</p>", "<code>&lt;masked&gt;</code><p>only the first time</p>", "<p>when it is loaded</p>",
	} {
		p.expect(200, words, "GET /jobs", "Accept", "text/html")
	}
}

// Whoever has asked for a run polls until the job is waiting again, so it must not be waiting before that run.
func TestAJobIsBusyFromTheRequestOn(t *testing.T) {
	r := newRig(t)
	store, err := history.Open(t.Context(), history.Source{URL: r.path("history.db")})
	must(t, err)
	defer store.Close()
	lease, err := (&history.Candidate{Store: store, Name: "a leader that is busy", Term: time.Hour}).TryAcquire(t.Context())
	must(t, err)
	defer lease.Release(t.Context())

	standby := r.start(Options{})
	standby.expect(200, `"state":"waiting"`, "GET /jobs")
	standby.expect(202, "queued", "POST /jobs/lake/run")
	standby.expect(200, `"state":"queued"`, "GET /jobs")
	run, err := lease.Store.Begin(t.Context(), history.Series{Job: "lake"}, execution.Job{StartTime: time.Now().UnixMilli()})
	must(t, err)
	standby.expect(200, `"state":"running"`, "GET /jobs")

	run.Batch.Triggers, err = store.Queue(t.Context())
	must(t, errors.Join(err, run.Finish(t.Context(), execution.Successful, nil)))
	standby.expect(200, `"state":"waiting"`, "GET /jobs")
}
