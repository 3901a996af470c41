package pages

import (
	_ "embed" // for the pages' templates
	"io"
	"net/url"
	"slices"
	"time"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/format/human"
)

var (
	//go:embed web/jobs.html
	jobsSource string
	//go:embed web/runs.html
	runsSource string

	jobsPage, runsPage = servicePage(jobsSource), servicePage(runsSource)
)

// Job is a job of the service, for its page and as JSON.
type Job struct {
	Name        string     `json:"name"`
	Group       string     `json:"group"`
	Description string     `json:"description"`
	File        string     `json:"file"`
	Schedule    string     `json:"schedule"`
	Timezone    string     `json:"timezone"`
	Triggers    []string   `json:"-"`
	State       string     `json:"state"`
	Next        *time.Time `json:"next_firing"`
	Queued      int        `json:"queued"`
	// Error is why the job's file is broken, and RunError what went wrong in its last run.
	Error    string         `json:"error"`
	RunError string         `json:"run_error"`
	LastRun  *execution.Job `json:"last_run"`
}

type jobRow struct {
	Job
	Run       *runRow
	StartLink string // empty if it cannot be run
}

// Jobs writes the jobs, failing ones first. broker is a sentence on the metastore's broker, if there is one.
func Jobs(w io.Writer, site Site, jobs []Job, broker string) error {
	var failing, others []jobRow
	for _, job := range jobs {
		row := jobRow{Job: job}
		if job.LastRun != nil {
			row.Run = new(runRowOf(*job.LastRun))
		}
		if job.State != "broken" && job.State != "disabled" {
			row.StartLink = "/jobs/" + url.PathEscape(job.Name) + "/run"
		}
		if job.Error+job.RunError != "" {
			failing = append(failing, row)
		} else {
			others = append(others, row)
		}
	}
	return jobsPage().Write(w, struct {
		Site
		Heading, Broker string
		Failing, Rows   []jobRow
	}{site, human.Plural(len(jobs), "job"), broker, failing, slices.Concat(failing, others)})
}
