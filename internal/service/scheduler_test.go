package service

import (
	"errors"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
)

func TestSchedules(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("quartz", "job.schedule=10/20 * * * * ?")
		r.job("crontab", "job.schedule=31 5 * * *", "job.timezone=Asia/Kolkata")
		r.job("unscheduled")
		r.job("past", "job.schedule=0 0 0 1 1 ? 1999")
		r.job("off", "job.disabled=true")
		p := r.start()
		time.Sleep(65 * time.Second)
		r.expect("quartz", "00:00:10 schedule", "00:00:30 schedule", "00:00:50 schedule")
		r.expect("crontab", "00:01:00 schedule")
		r.expect("unscheduled", "00:00:00 load")
		r.expect("past")
		r.expect("off")
		same(t, "the jobs", p.states(), []string{"crontab waiting", "off disabled", "past done", "quartz waiting", "unscheduled done"})
		same(t, "the next firing", p.Jobs()[0].Next.Format(time.RFC3339), "2000-01-02T05:31:00+05:30")
		same(t, "the count of runs", p.Jobs()[3].Stats.Succeeded, 3)
		same(t, "the catalog", p.tables(), []string{"orders"})

		if off, absent := p.Start(t.Context(), "off"), p.Start(t.Context(), "absent"); !errors.Is(off, ErrNotRunnable) ||
			!errors.Is(absent, ErrNoJob) {
			t.Errorf("starting a disabled job gives %v, and an unknown one %v", off, absent)
		}
	})
}

func TestRestarts(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("hourly", "job.schedule=0 0 * * * ?")
		r.job("weekly", "job.schedule=0 0 0 ? * MON")
		r.job("changed", "job.schedule=0 0 * * * ?")
		r.job("unscheduled")
		r.job("once", "job.runonce=true")
		r.job("first", "job.runonce=true", "job.schedule=*/5 * * * * ?")
		p := r.start()
		time.Sleep(20 * time.Second)
		p.stop()

		time.Sleep(3*time.Hour + 10*time.Minute)
		r.job("changed", "job.schedule=0 30 * * * ?")
		r.job("new", "job.schedule=0 0 * * * ?")
		r.start().stop()
		time.Sleep(time.Minute)
		p = r.start()
		time.Sleep(10 * time.Second)
		r.expect("hourly", "03:10:20 schedule")
		r.expect("weekly")
		r.expect("changed")
		r.expect("new")
		r.expect("unscheduled", "00:00:00 load", "03:10:20 load", "03:11:20 load")
		r.expect("once", "00:00:00 load")
		r.expect("first", "00:00:05 schedule")

		must(t, p.Start(t.Context(), "once"))
		r.job("first", "job.runonce=true", "job.schedule=40/5 * * * * ?")
		time.Sleep(20 * time.Second)
		r.expect("once", "00:00:00 load", "03:11:30 manual")
		r.expect("first", "00:00:05 schedule", "03:11:40 schedule")
	})
}

func TestClockChanges(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("nightly", "job.schedule=0 30 2 * * ?", "job.timezone=Europe/Berlin")
		// watch has a service up for a few seconds around a time in UTC, and counts the runs in that time.
		watch := func(month time.Month, day, hour int) int {
			time.Sleep(time.Until(time.Date(2000, month, day, hour, 29, 58, 0, time.UTC)))
			p := r.start()
			defer p.stop()
			before := len(r.history("nightly"))
			time.Sleep(4 * time.Second)
			return len(r.history("nightly")) - before
		}
		same(t, "the runs in spring", []int{watch(3, 25, 1), watch(3, 26, 0), watch(3, 26, 1), watch(3, 27, 0)}, []int{1, 0, 0, 1})
		same(t, "the runs in autumn", []int{watch(10, 28, 0), watch(10, 29, 0), watch(10, 29, 1), watch(10, 30, 1)}, []int{1, 0, 1, 1})
	})
}

func TestAFiringTimeFromAWrongClockIsDropped(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", "job.schedule=5 * * * * ?")
		wrong := history.Firing{Schedule: "5 * * * * ? in UTC", Since: time.Now().AddDate(30, 0, 0).UnixMilli()}
		must(t, r.store.Fire(t.Context(), map[string]history.Firing{"lake": wrong}, nil))
		r.start()
		time.Sleep(10 * time.Second)
		r.expect("lake", "00:00:05 schedule")
	})
}

// A slow run is recorded as beginning when its delay is over.
func TestRunsOfAJobNeverOverlap(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", "job.schedule=*/10 0 0 * * ?")
		p := r.start()
		p.slowRuns(35 * time.Second)
		time.Sleep(32 * time.Second)
		must(t, p.Start(t.Context(), "lake"))
		time.Sleep(time.Second)
		same(t, "the jobs", p.states(), []string{"lake running"})
		time.Sleep(2 * time.Minute)
		r.expect("lake", "00:00:45 schedule", "00:01:20 manual,schedule", "00:01:55 schedule")
	})
}

func TestJobsTakeTurns(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		for _, name := range []string{"a", "b", "c"} {
			r.job(name, "job.schedule=1-59 * * * * ?")
		}
		p := r.start(func(o *Options) { o.MaxRuns = 1 })
		p.slowRuns(10 * time.Second)
		time.Sleep(35 * time.Second)
		r.expect("a", "00:00:11 schedule")
		r.expect("b", "00:00:21 schedule")
		r.expect("c", "00:00:31 schedule")
		same(t, "the jobs", p.states(), []string{"a running", "b queued", "c queued"})
	})
}

func TestEventsAreMerged(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake", "job.schedule=@yearly", "trigger.min.interval=1 min")
		r.start()
		for _, cause := range []string{"a", "b", "c", "d"} {
			must(t, r.store.Enqueue(t.Context(), history.Trigger{Job: "lake", Cause: cause}, history.Trigger{Job: "gone", Cause: cause}))
			time.Sleep(10 * time.Second)
		}
		time.Sleep(time.Minute)
		r.expect("lake", "00:00:03 event", "00:01:03 event")
		same(t, "the second run's causes", r.history("lake")[1].Properties[history.PropertyCauses], "b\nc\nd")
		queue, err := r.store.Queue(t.Context())
		must(t, err)
		same(t, "the queue", queue, nil)
	})
}

func TestOldRunsAreRemoved(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.write("jobs/all.properties", "lake=../lake", "job.history.retention.days=2")
		r.job("lake")
		for range 4 {
			r.start().stop()
			time.Sleep(25 * time.Hour)
		}
		r.expect("lake", "02:00:00 load", "03:00:00 load")
	})
}
