package service

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/service/cron"
	"hudidoctor/internal/service/metastore"
	"hudidoctor/internal/settings"
)

const (
	keySchedule    = "job.schedule"
	keyTimezone    = "job.timezone"
	keyRunOnce     = "job.runonce"
	keyCallback    = "trigger.callback"
	keyMinInterval = "trigger.min.interval"
	// keyCallbackKey is the writer's own setting, so that the same line serves in both places.
	keyCallbackKey = "hoodie.write.commit.callback.http.api.key"

	defaultCallbackKey = "hudi_write_commit_http_callback"
	defaultMinInterval = 5 * time.Minute
)

// job is one good version of a job file. It does not change once it is in a jobSet.
type job struct {
	*jobfile.Job
	plan     *audit.Plan
	revision int   // it stays while the job's values do
	broken   error // why the file's present version is not used

	schedule    *cron.Schedule // nil if it has none
	zone        *time.Location
	once        bool
	minInterval time.Duration
	rule        *metastore.Rule // nil if it waits for no dataset
	callback    *callbackTarget // nil if it takes none
}

func newJob(file *jobfile.Job) (*job, error) {
	plan, err := audit.NewPlan(file)
	if err != nil {
		return nil, err
	}
	return withTriggers(file, plan)
}

// CheckTriggers returns the first mistake in the keys that say when a job runs.
func CheckTriggers(file *jobfile.Job, plan *audit.Plan) error {
	_, err := withTriggers(file, plan)
	return err
}

func withTriggers(file *jobfile.Job, plan *audit.Plan) (j *job, err error) {
	j = &job{Job: file, plan: plan, minInterval: defaultMinInterval}
	values := file.Values
	if j.zone, err = cron.Zone(values[keyTimezone].Text); err != nil {
		return nil, values[keyTimezone].Error(err)
	}
	if v := values[keySchedule]; v.Text != "" {
		if j.schedule, err = cron.Parse(v.Text); err != nil {
			return nil, v.Error(err)
		}
		if _, ever := j.schedule.Next(time.Unix(0, 0).In(j.zone)); !ever {
			return nil, v.Error(errors.New("there is no such day, so the job would never run"))
		}
	}
	if v := values[keyMinInterval]; v.Text != "" {
		if j.minInterval, err = human.ParseDuration(v.Text); err != nil {
			return nil, v.Error(err)
		}
	}
	if j.rule, err = metastore.ParseRule(file, j.zone); err != nil {
		return nil, err
	}
	j.once, _ = settings.ParseBool(values[keyRunOnce].Text) // package jobfile has checked the switches
	if on, _ := settings.ParseBool(values[keyCallback].Text); on {
		switch key := file.Writer[keyCallbackKey]; key {
		case "":
			return nil, values[keyCallback].Error(fmt.Errorf("it needs %s, set to the same secret as in the writer", keyCallbackKey))
		case defaultCallbackKey:
			return nil, values[keyCallback].Error(fmt.Errorf("%s is Hudi's default, which everyone knows: choose a secret", keyCallbackKey))
		default:
			j.callback = &callbackTarget{sha256.Sum256([]byte(key)), j.plan.Coverage()}
		}
	}
	return j, nil
}

// runsAtLoad reports whether nothing else would ever start the job.
func (j *job) runsAtLoad() bool { return j.schedule == nil && j.rule == nil && j.callback == nil }

// scheduleKey stays the same for as long as the job fires at the same times.
func (j *job) scheduleKey() string {
	if j.schedule == nil {
		return ""
	}
	return j.Values[keySchedule].Text + " in " + j.zone.String()
}

// next returns the first firing after a time, or the zero time.
func (j *job) next(after time.Time) (at time.Time) {
	if j.schedule != nil {
		at, _ = j.schedule.Next(after.In(j.zone))
	}
	return at
}
