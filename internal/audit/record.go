package audit

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
)

// Tasks are written to the history in batches of maxPending, or after maxWait. A transaction for each would cost more than
// its report.
const (
	maxPending = 64
	maxWait    = time.Second
)

// recorder turns outcomes into a Result and into the history's tasks.
type recorder struct {
	*Result
	auditor *Auditor
	started time.Time
	inputs  string
	series  history.SeriesKey
	pending []history.Task
	metrics execution.Metrics

	historyErr error // the first; nothing is added after it
	unsaved    int
}

func (a *Auditor) begin(ctx context.Context, p *Plan) *recorder {
	r := &recorder{Result: &Result{Job: p.job.Name, plan: p}, auditor: a, started: time.Now(), inputs: p.inputs()}
	job := execution.Job{JobName: r.Job, StartTime: r.started.UnixMilli(), LauncherType: execution.Local}
	r.JobID = history.JobID(r.Job, job.StartTime)
	if a.History == nil {
		return r
	}
	job.Properties = p.properties()
	if a.Cluster != nil {
		job.LauncherType = execution.Cluster
	}
	series := a.series(p)
	r.series = series.Key()
	r.run, r.historyErr = a.History.Begin(ctx, series, job)
	if r.run != nil {
		r.JobID, r.run.Batch = r.run.ID, p.serviceRun.Batch
	}
	return r
}

func (r *recorder) takeAll(ctx context.Context, targets []target, outcomes <-chan outcome) {
	tick := time.NewTicker(maxWait)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			r.flush(ctx, len(targets))
			r.auditor.progress(Progress{Tables: len(targets), Done: len(r.Tables)}) // so that a slow table does not look like a hang
		case o, more := <-outcomes:
			if more {
				r.take(ctx, o, targets[o.Index])
				r.auditor.progress(Progress{Tables: len(targets), Done: len(r.Tables)})
			}
			if !more || len(r.pending) == maxPending {
				r.flush(ctx, len(targets))
			}
			if !more {
				return
			}
		}
	}
}

func (r *recorder) take(ctx context.Context, o outcome, at target) {
	t := o.Table
	t.Job, t.JobID, t.Inputs = r.Job, r.JobID, r.inputs
	var before ranking.TableState
	var watermark int64
	if store := r.auditor.History; store != nil {
		var err error
		before, watermark, err = store.LastState(ctx, r.series, t.Path)
		r.historyErr, r.notCompared = cmp.Or(r.historyErr, err), r.notCompared || err != nil && r.auditor.Baseline == nil
	}
	if baseline := r.auditor.Baseline; baseline != nil {
		before = baseline.State(r.Job, t.Path)
	}
	r.plan.applyMutes(&t, at, r.started)
	t.Compare(before, o.Gaps)
	r.Tables, r.pending = append(r.Tables, t), append(r.pending, newTask(t, o, watermark))

	r.metrics.Add(execution.GroupTables, string(t.Status), 1)
	r.metrics.Add(execution.GroupFindings, "new_or_worse", int64(ranking.Count(t.Findings, ranking.Finding.NewOrWorse)))
	r.metrics.Add(execution.GroupFindings, "resolved", int64(ranking.Count(t.Resolved, ranking.Finding.Actionable)))
	if o.SaveError != "" {
		r.unsaved, o.Warnings = r.unsaved+1, append(o.Warnings, o.SaveError)
	}
	if log := r.auditor.Log; log != nil {
		for _, warning := range o.Warnings {
			log(t.Path + ": " + warning)
		}
		for _, path := range o.Saved {
			log(path)
		}
	}
}

func newTask(t ranking.Table, o outcome, lastWatermark int64) history.Task {
	task := history.Task{TableState: t.State(), Report: o.Report, Task: execution.Task{
		StartTime: o.Start, EndTime: o.End, State: execution.Successful, FailureException: t.Error,
		LowWatermark: lastWatermark, HighWatermark: o.Watermark,
		Table:      execution.Table{Namespace: t.Database, Name: t.Name, Type: "SNAPSHOT_APPEND"},
		Properties: map[string]string{execution.PropertyPath: t.Path, execution.PropertyStatus: string(t.Status)},
	}}
	if t.Status == ranking.StatusError {
		task.State = execution.Failed
	}
	var all, newOrWorse []string
	for _, f := range t.Findings {
		all = append(all, f.ID)
		if f.NewOrWorse() {
			newOrWorse = append(newOrWorse, f.ID)
		}
		task.Metrics.Add(execution.GroupFindings, string(f.Severity), 1)
	}
	for key, ids := range map[string][]string{
		execution.PropertyFindings: all, execution.PropertyNewOrWorse: newOrWorse, execution.PropertyResolved: t.Resolved.IDs(),
	} {
		if len(ids) > 0 {
			task.Properties[key] = strings.Join(ids, ",")
		}
	}
	if t.Files != nil && t.Bytes != nil {
		task.Metrics.Add("live", "files", *t.Files)
		task.Metrics.Add("live", "bytes", *t.Bytes)
	}
	if t.Rows != nil {
		task.Metrics.Add("live", "rows", t.Rows.Count)
	}
	return task
}

func (r *recorder) flush(ctx context.Context, launched int) {
	if r.run != nil && r.historyErr == nil && len(r.pending) > 0 {
		r.historyErr = r.run.Add(ctx, launched, r.pending)
	}
	r.pending = nil
}

func (r *recorder) finish(ctx context.Context) *Result {
	ranking.Sort(r.Tables)
	if r.run != nil {
		if publish := r.plan.serviceRun.Publish; publish != nil && r.historyErr == nil {
			r.historyErr = publish(ctx, r.Result)
		}
		state := execution.Successful
		if r.historyErr != nil {
			state = execution.Failed
		} else if r.Interrupted {
			state = execution.Cancelled
		}
		r.historyErr = cmp.Or(r.historyErr, r.run.Finish(ctx, state, r.metrics))
		if r.historyErr != nil {
			r.run = nil
		}
	}
	r.Err = r.historyErr
	if r.Err == nil && r.unsaved > 0 {
		r.Err = errors.New(human.Plural(r.unsaved, "report") + " could not be saved, as said above")
	}
	return r.Result
}
