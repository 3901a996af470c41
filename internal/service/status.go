package service

import (
	"cmp"
	"slices"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/service/metastore"
)

// Status is how the service is doing. Like Job it holds no secret.
type Status struct {
	Leader      bool
	LeaseHolder string
	// Error is why the history cannot be used. A job folder that cannot be read is a broken Job instead.
	Error  string
	Broker *metastore.State // nil without one, and on a standby
}

// JobState is what a job is doing. A standby sees no job as Queued or Running.
type JobState string

// The states.
const (
	Waiting  JobState = "waiting"
	Queued   JobState = "queued"
	Running  JobState = "running"
	Done     JobState = "done" // nothing but a request will start it again
	Disabled JobState = "disabled"
	Broken   JobState = "broken" // and there is no good version
)

// Job is a job, or a file or folder that should hold one.
type Job struct {
	Name, Group, Description string
	File                     string
	Schedule, Timezone       string
	Triggers                 []history.TriggerKind // what starts it, beside a request
	Conditions               []string              // what the schedule does not say, in words
	State                    JobState
	Next                     time.Time // zero if the schedule has no more
	Queued                   int       // the triggers that wait
	// Error is why the file is broken. Unless State is Broken, its last good version runs.
	Error string
	Last  *LastRun
	Stats Stats
}

// LastRun is a job's latest run in this process.
type LastRun struct {
	Start   time.Time
	Seconds float64
	Error   string
}

// Stats counts a job's runs in this process.
type Stats struct {
	Succeeded, Failed int64
	Seconds           float64
	LastSuccess       time.Time
}

// Status returns the current status.
func (s *Service) Status() Status {
	status := s.tracker.status()
	if listener := s.listener.Load(); listener != nil {
		status.Broker = new(listener.State())
	}
	return status
}

// Jobs returns the jobs, sorted by name.
func (s *Service) Jobs() []Job {
	set, now := s.options.Folder.current.Load(), time.Now()
	all := slices.Clone(set.idle)
	for _, j := range set.jobs {
		all = append(all, j.describe(s.tracker.activity(j.Name), now))
	}
	slices.SortFunc(all, func(a, b Job) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File)) })
	return all
}

func (j *job) describe(a activity, now time.Time) Job {
	shown := j.SafeToShow()
	d := Job{
		Name: j.Name, Group: shown["job.group"], File: j.File, Schedule: shown[keySchedule], Timezone: shown[keyTimezone],
		State: Waiting, Queued: a.queued, Last: a.last, Stats: a.stats, Description: j.plan.Description(),
	}
	if j.broken != nil {
		d.Error = j.broken.Error()
	}
	if j.schedule != nil {
		d.Triggers, d.Schedule = append(d.Triggers, history.BySchedule), cmp.Or(d.Schedule, "<masked>")
	}
	if j.runsAtLoad() {
		d.Triggers, d.Conditions = append(d.Triggers, history.ByLoad), append(d.Conditions, "when it is loaded")
	}
	if j.callback != nil {
		d.Triggers, d.Conditions = append(d.Triggers, history.ByCallback), append(d.Conditions, "commit callback")
	}
	if j.rule != nil {
		d.Triggers, d.Conditions = append(d.Triggers, history.ByEvent), append(d.Conditions, j.rule.String())
	}
	if j.once {
		d.Conditions = append(d.Conditions, "only the first time")
	}
	if !a.done {
		d.Next = j.next(now)
	}
	switch {
	case a.handling > 0:
		d.State = Running
	case a.queued > 0:
		d.State = Queued
	case a.done, j.callback == nil && j.rule == nil && d.Next.IsZero() && (j.schedule != nil || a.last != nil):
		d.State = Done
	}
	return d
}
