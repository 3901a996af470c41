package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
)

// Run is a run that is being recorded. Its methods are for one goroutine.
type Run struct {
	// ID is job_NAME_MILLISECONDS.
	ID string
	// Batch leaves the queue in the transaction that records the run's success.
	Batch Batch
	// Forget is the paths whose states Commit removes.
	Forget []string

	store  *Store
	job    execution.Job
	series Series
	tasks  int
	unlock func()
}

// Task is what is kept of one table. Its ids are made when it is added.
type Task struct {
	execution.Task
	TableState ranking.TableState
	Report     Packed
}

// JobID returns the id of a run that began at the given time.
func JobID(name string, millis int64) string { return fmt.Sprintf("job_%s_%d", name, millis) }

// Begin records the start of a series' run, from the job's start time, launcher and properties. Finish must follow.
func (s *Store) Begin(ctx context.Context, of Series, job execution.Job) (*Run, error) {
	job.JobName = of.Job
	r := &Run{store: s, job: job, series: of}
	for at := job.StartTime; r.unlock == nil; at++ { // two runs of a job can begin in one millisecond
		r.ID = JobID(job.JobName, at)
		unlock, err := s.tryLock(ctx, r.ID)
		if err == nil && unlock != nil {
			if err = s.write(ctx, func(db session) error { return r.insert(ctx, db) }); err == nil {
				r.unlock = unlock
			} else {
				unlock()
			}
		}
		if err != nil && !errors.Is(err, errTaken) {
			return nil, s.failure("write to", err)
		}
	}
	return r, nil
}

var errTaken = errors.New("the id is taken")

func (r *Run) insert(ctx context.Context, db session) error {
	if same, err := column(ctx, db, `SELECT job_id FROM gobblin_job_executions WHERE job_id = ?`, r.ID); err != nil {
		return err
	} else if len(same) > 0 {
		return errTaken
	}
	rows := newRows()
	rows.add(insertJobs, r.job.JobName, r.ID, stamp(r.job.StartTime), -1, execution.Running, 0, 0, r.job.LauncherType,
		clip(r.job.TrackingURL, 512))
	if err := r.addProperties(ctx, db, rows); err != nil {
		return err
	}
	rows.add(insertRetentions, r.ID, r.series.jobKey(), r.series.Retention.days())
	if err := r.series.register(ctx, db); err != nil {
		return err
	}
	return rows.insert(ctx, db)
}

// Add records tasks, all of them or none. launched is how many the run has in all.
func (r *Run) Add(ctx context.Context, launched int, tasks []Task) error {
	rows := newRows()
	var sections []section
	for i, t := range tasks {
		id := fmt.Sprintf("task_%s_%d", strings.TrimPrefix(r.ID, "job_"), r.tasks+i)
		rows.add(insertTasks, id, r.ID, stamp(t.StartTime), stamp(t.EndTime), t.EndTime-t.StartTime, t.State, clip(t.FailureException, 8000),
			t.LowWatermark, t.HighWatermark, clip(t.Table.Namespace, maxName), clip(t.Table.Name, maxName), t.Table.Type)
		state, err := json.Marshal(t.TableState)
		if err != nil {
			return err
		}
		rows.add(insertReports, id, digest(t.Properties[execution.PropertyPath]), string(state), t.Report.stored.Rest)
		for _, section := range t.Report.stored.Sections {
			rows.add(insertSectionUses, id, section.At, section.Key)
			sections = append(sections, section)
		}
		rows.addProperties("task", id, t.Properties)
		rows.addMetrics("task", id, t.Metrics)
	}
	err := r.store.write(ctx, func(db session) error {
		const update = `UPDATE gobblin_job_executions SET launched_tasks = ?, completed_tasks = ?, last_modified_ts = ?
			WHERE job_id = ?`
		if _, err := db.ExecContext(ctx, update, launched, r.tasks+len(tasks), now(), r.ID); err != nil {
			return err
		}
		if err := r.store.addSections(ctx, db, sections); err != nil {
			return err
		}
		return rows.insert(ctx, db)
	})
	if err == nil {
		r.tasks += len(tasks)
	}
	return r.store.failure("write to", err)
}

// Finish records how the run ended: Successful, Failed or Cancelled. If it cannot, the run counts as crashed.
func (r *Run) Finish(ctx context.Context, state execution.State, metrics execution.Metrics) error {
	defer r.unlock()
	rows, end := newRows(), max(time.Now().UnixMilli(), r.job.StartTime)
	rows.addMetrics("job", r.ID, metrics)
	return r.store.failure("write to", r.store.write(ctx, func(db session) error {
		const update = `UPDATE gobblin_job_executions SET state = ?, end_time = ?, duration = ?, last_modified_ts = ?
			WHERE job_id = ?`
		if _, err := db.ExecContext(ctx, update, state, stamp(end), end-r.job.StartTime, now(), r.ID); err != nil {
			return err
		}
		if err := rows.insert(ctx, db); err != nil || state != execution.Successful {
			return err
		}
		return r.Batch.record(ctx, db, r.job.JobName)
	}))
}

// failCrashed marks each run that says it is running, and whose lock nobody holds. One that cannot be marked now, as on
// a full disk, must not keep the others from being read.
func (s *Store) failCrashed(ctx context.Context) error {
	running, err := column(ctx, s.db, `SELECT job_id FROM gobblin_job_executions WHERE state = ?`, execution.Running)
	for _, id := range running {
		if unlock, _ := s.tryLock(ctx, id); unlock != nil {
			const update = `UPDATE gobblin_job_executions SET state = ?, end_time = last_modified_ts, last_modified_ts = ?
			WHERE job_id = ? AND state = ?`
			_, _ = s.db.ExecContext(ctx, update, execution.Failed, now(), id, execution.Running)
			unlock()
		}
	}
	return err
}

// FailCrashed marks the runs that have been cut off since the history was opened.
func (s *Store) FailCrashed(ctx context.Context) error { return s.failure("read", s.failCrashed(ctx)) }
