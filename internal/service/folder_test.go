package service

import (
	"os"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/audit/history"
)

// settle is how long a changed file takes to be loaded, at most.
const settle = 3 * time.Second

func TestReload(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.write("jobs/sales/sales.properties", "job.schedule=10 * * * * ?")
		r.job("sales/orders")
		r.job("unscheduled")
		p := r.start()
		time.Sleep(15 * time.Second)

		r.write("jobs/sales/sales.properties", "job.schedule=20 * * * * ?")
		r.job("unscheduled", "# only a comment is new")
		r.job("added")
		time.Sleep(10 * time.Second)
		r.expect("orders", "00:00:10 schedule", "00:00:20 schedule")
		r.expect("added", "00:00:17 load")
		r.expect("unscheduled", "00:00:00 load")

		r.job("unscheduled", "audit.exclude=staging")
		r.job("added", "job.disabled=true")
		must(t, os.RemoveAll(r.path("jobs/sales")))
		time.Sleep(time.Minute)
		r.expect("unscheduled", "00:00:00 load", "00:00:27 load")
		same(t, "the jobs", p.states(), []string{"added disabled", "unscheduled done"})

		t.Log("a job that comes back has missed nothing")
		r.job("sales/orders", "job.schedule=20 * * * * ?")
		must(t, os.Remove(r.path("jobs/unscheduled.job")))
		time.Sleep(settle)
		r.expect("orders", "00:00:10 schedule", "00:00:20 schedule")
		same(t, "the catalog", p.tables(), nil)
	})
}

func TestAFileThatIsBeingReplacedIsNotRemoved(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job("lake")
		p := r.start()
		time.Sleep(5 * time.Second)
		must(t, os.Remove(r.path("jobs/lake.job")))
		time.Sleep(time.Second)
		r.job("lake")
		time.Sleep(settle)
		r.expect("lake", "00:00:00 load")
		same(t, "the unloads", p.logged("job unloaded"), 0)
	})
}

func TestTheLastGoodVersionRuns(t *testing.T) {
	const schedule = "job.schedule=*/10 * * * * ?"
	for name, c := range map[string]struct {
		file, text string
		states     []string
	}{
		"a bad schedule":       {"sales/lake.job", "job.name=lake\naudit.roots=/x\njob.schedule=0 0 0 * * *", []string{"lake waiting!"}},
		"an empty file":        {"sales/lake.job", "", []string{"lake waiting!"}},
		"an inherited file":    {"sales/sales.properties", `key=\uZZZZ`, []string{" broken!", "lake waiting!"}},
		"the top file":         {"all.properties", "job.history.retention.days=many", []string{" broken!", "lake waiting!"}},
		"a second of the name": {"sales/other.job", "job.name=lake\naudit.roots=/x", []string{"lake waiting", "lake broken!"}},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.job("sales/lake", schedule)
				p := r.start()
				before, absent := os.ReadFile(r.path("jobs/" + c.file))
				r.write("jobs/"+c.file, c.text)
				time.Sleep(10 * time.Second)
				r.expect("lake", "00:00:10 schedule")
				same(t, "the jobs", p.states(), c.states)
				same(t, "the catalog", p.tables(), []string{"orders"})
				same(t, "the complaints", p.logged("job file is broken"), 1)

				r.write("jobs/"+c.file, string(before))
				if absent != nil {
					must(t, os.Remove(r.path("jobs/"+c.file)))
				}
				time.Sleep(settle)
				same(t, "the jobs after the repair", p.states(), []string{"lake waiting"})
			})
		})
	}
}

func TestAJobThatIsBrokenAtTheStartLosesNothing(t *testing.T) {
	for name, text := range map[string]string{"its name is known": "job.name=lake", "its name is not": `\uZZZZ`} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.job("lake", "job.runonce=true")
				r.start().stop()
				r.write("jobs/lake.job", text)
				must(t, r.store.Enqueue(t.Context(), history.Trigger{Job: "lake", Kind: history.ByHand}))
				p := r.start()
				time.Sleep(5 * time.Second)
				same(t, "the catalog", p.tables(), []string{"orders"})
				r.job("lake", "job.runonce=true")
				time.Sleep(settle)
				r.expect("lake", "00:00:00 load", "00:00:07 manual")
			})
		})
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		for lines, want := range map[string]string{
			"job.schedule=0 0 25 * * ?":  "job.schedule: the hour is 0 to 23",
			"job.schedule=0 0 0 30 2 ?":  "job.schedule: there is no such day",
			"job.timezone=Mars/Olympus":  `job.timezone: "Mars/Olympus" is not a time zone`,
			"trigger.min.interval=5":     "trigger.min.interval: it is not a length of time",
			"trigger.datasets=db.orders": "trigger.datasets: it needs trigger.stomp.url",
			"trigger.callback=true":      "trigger.callback: it needs " + keyCallbackKey,
			"trigger.callback=true\n" + keyCallbackKey + "=" + defaultCallbackKey: "trigger.callback: " + keyCallbackKey + " is Hudi's default",
		} {
			r.job("lake", lines)
			folder, err := OpenFolder(r.path("jobs"))
			must(t, err)
			jobs := New(Options{Folder: folder}).Jobs()
			if len(jobs) != 1 || jobs[0].State != Broken || !strings.Contains(jobs[0].Error, "lake.job, line 3: "+want) {
				t.Errorf("%s gives %+v", lines, jobs)
			}
		}
	})
}
