package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/service"
	"hudidoctor/internal/service/metastore"
	"hudidoctor/internal/service/pages"
)

// job has its triggers by kind for programs, and in words for the page.
type job struct {
	pages.Job
	Kinds []history.TriggerKind `json:"triggers"`
}

func jobOf(j service.Job) job {
	shown := job{Kinds: append([]history.TriggerKind{}, j.Triggers...), Job: pages.Job{
		Name: j.Name, Group: j.Group, Description: j.Description, File: j.File, Schedule: j.Schedule, Timezone: j.Timezone,
		Triggers: j.Conditions, State: string(j.State), Queued: j.Queued, Error: j.Error,
	}}
	if !j.Next.IsZero() {
		shown.Next = &j.Next
	}
	if j.Last != nil {
		shown.RunError = j.Last.Error
	}
	return shown
}

// listJobs adds what the history knows, since a standby sees no run, and the leader sees a request only at its next
// step. With an error it still returns every job.
func (a *routes) listJobs(ctx context.Context) ([]job, error) {
	queue, err := a.History.Queue(ctx) // first, since a trigger stays there until its run has ended
	queuedByJob := map[string]int{}
	for _, t := range queue {
		queuedByJob[t.Job]++
	}
	jobs := []job{}
	for _, j := range a.Service.Jobs() {
		var runs []execution.Job
		if err == nil && j.Name != "" {
			runs, err = a.History.Runs(ctx, history.Query{JobName: j.Name, Limit: 1})
		}
		switch idle := j.State == service.Waiting || j.State == service.Done; {
		case !idle || queuedByJob[j.Name] == 0:
		case len(runs) > 0 && runs[0].State == execution.Running:
			j.State = service.Running
		default:
			j.State, j.Queued = service.Queued, queuedByJob[j.Name]
		}
		jobs = append(jobs, jobOf(j))
		if len(runs) > 0 {
			jobs[len(jobs)-1].LastRun = &runs[0]
		}
	}
	return jobs, err
}

func (a *routes) jobs(w http.ResponseWriter, r *http.Request) error {
	jobs, err := a.listJobs(r.Context())
	if err != nil {
		a.logFailure(r, err) // the jobs are still worth showing when the history is down
	}
	if !wantsPage(r) {
		return writeJSON(w, http.StatusOK, map[string]any{"jobs": jobs})
	}
	rows := make([]pages.Job, len(jobs))
	for i, j := range jobs {
		rows[i] = j.Job
		if j.State == string(service.Running) || j.State == string(service.Queued) {
			w.Header().Set("Refresh", "3")
		}
	}
	return writePage(w, http.StatusOK, func(out io.Writer) error {
		return pages.Jobs(out, a.site("jobs"), rows, brokerSentence(a.Service.Status().Broker))
	})
}

func brokerSentence(b *metastore.State) string {
	if b == nil || !b.Connected {
		return ""
	}
	return fmt.Sprintf("Connected to the metastore's broker at %s: %s stored and %s since the start.",
		b.Broker, human.Plural(b.Stored, "event"), human.Plural(b.Firings, "firing"))
}

// asProblem turns the service's refusals into problems, and returns any other error unchanged.
func asProblem(err error) error {
	for refusal, status := range map[error]int{
		service.ErrNoJob: http.StatusNotFound, service.ErrNotRunnable: http.StatusConflict,
		service.ErrBadKey: http.StatusUnauthorized, service.ErrBadCallback: http.StatusBadRequest, service.ErrNoTable: http.StatusNotFound,
	} {
		if errors.Is(err, refusal) {
			return problemf(status, "%v", err)
		}
	}
	return err
}

var queued = map[string]string{"status": "queued"}

func (a *routes) start(w http.ResponseWriter, r *http.Request) error {
	if err := a.Service.Start(r.Context(), r.PathValue("name")); err != nil {
		return asProblem(err)
	}
	if wantsPage(r) {
		http.Redirect(w, r, "/jobs", http.StatusSeeOther)
		return nil
	}
	return writeJSON(w, http.StatusAccepted, queued)
}

func (a *routes) callback(w http.ResponseWriter, r *http.Request) error {
	body := io.LimitReader(r.Body, maxCallbackBytes)
	err := a.Service.Callback(r.Header.Get("HUDI-CALLBACK-KEY"), body)
	if !errors.Is(err, service.ErrBadKey) {
		_, _ = io.Copy(io.Discard, body) // a writer reads the answer only when it has sent everything
	}
	if err != nil {
		return asProblem(err)
	}
	return writeJSON(w, http.StatusAccepted, queued)
}
