package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/audit/history/execution"
)

// Search chooses runs as Gobblin's JobExecutionQuery does. With a table, Limit applies to each job separately. Tasks is
// ignored.
type Search struct {
	Query
	// Distinct chooses only the newest run of each job.
	Distinct bool
	// A run must have begun after After and ended before Before, unless they are 0.
	After, Before int64
	// SkipEmpty leaves out the committed runs that launched no task.
	SkipEmpty bool
}

// Match is a run that a Search chose.
type Match struct {
	JobID string
	tasks []any // the ids of the chosen tasks; nil for all
}

// Search returns the chosen runs, newest first, and no more than most of them.
func (s *Store) Search(ctx context.Context, q Search, most int) ([]Match, error) {
	if q.Table != "" || q.Path != "" {
		matches, err := s.searchByTable(ctx, q, most)
		return matches, s.failure("read", err)
	}
	if q.Limit > 0 {
		most = min(most, q.Limit)
	}
	query, args := q.sql()
	ids, err := column(ctx, s.db, query+` ORDER BY j.start_time DESC, j.job_id DESC LIMIT `+strconv.Itoa(most), args...)
	matches := make([]Match, len(ids))
	for i, id := range ids {
		matches[i].JobID = id
	}
	return matches, s.failure("read", err)
}

func (q Search) sql() (query string, args []any) {
	where := ` WHERE 1 = 1`
	if q.SkipEmpty {
		where += ` AND (state <> 'COMMITTED' OR launched_tasks > 0)`
	}
	query = `SELECT j.job_id FROM gobblin_job_executions j` + where
	if q.Distinct {
		query = `SELECT j.job_id FROM (SELECT job_name, MAX(start_time) newest FROM gobblin_job_executions` + where + ` GROUP BY job_name) n
			JOIN gobblin_job_executions j ON j.job_name = n.job_name AND j.start_time = n.newest` + where
	}
	add := func(wanted bool, condition, value string) {
		if wanted {
			query, args = query+` AND `+condition, append(args, value)
		}
	}
	add(q.JobName != "", `j.job_name = ?`, q.JobName)
	add(q.JobID != "", `j.job_id = ?`, q.JobID)
	add(q.After != 0, `j.start_time > ?`, stamp(q.After))
	add(q.Before != 0, `j.start_time < ?`, stamp(q.Before)) // which follows, and lets an index help
	add(q.Before != 0, `j.end_time < ?`, stamp(q.Before))
	return query, args
}

// searchByTable reads only an index of the table's tasks, since a task's id spells its job and its run.
func (s *Store) searchByTable(ctx context.Context, q Search, most int) ([]Match, error) {
	type task struct {
		id, job string
		at      int64
	}
	var tasks []task
	query, args := q.tasks()
	ids, err := column(ctx, s.db, query, args...)
	for _, id := range ids {
		run := strings.TrimPrefix(id[:max(strings.LastIndexByte(id, '_'), 0)], "task_")
		if end := strings.LastIndexByte(run, '_'); end >= 0 {
			at, _ := strconv.ParseInt(run[end+1:], 10, 64)
			tasks = append(tasks, task{id, run[:end], at})
		}
	}
	slices.SortFunc(tasks, func(a, b task) int { return cmp.Or(cmp.Compare(b.at, a.at), strings.Compare(b.job, a.job)) })

	var matches []Match
	taken := map[string]int{}
	for i := 0; err == nil && i < len(tasks); i++ {
		t := tasks[i]
		if last := len(matches) - 1; i > 0 && last >= 0 && t.at == tasks[i-1].at && matches[last].JobID == JobID(t.job, t.at) {
			matches[last].tasks = append(matches[last].tasks, t.id)
			continue
		}
		if len(matches) == most || q.Limit > 0 && taken[t.job] == q.Limit || t.at <= q.After || q.Before != 0 && t.at > q.Before {
			continue
		}
		id := JobID(t.job, t.at)
		if q.After != 0 || q.Before != 0 {
			query, args := Search{Query: Query{JobID: id}, After: q.After, Before: q.Before}.sql()
			ids, err = column(ctx, s.db, query, args...)
			if len(ids) == 0 {
				continue
			}
		}
		matches, taken[t.job] = append(matches, Match{id, []any{t.id}}), taken[t.job]+1
	}
	return matches, err
}

// Parts says what is wanted of a run's tasks.
type Parts struct{ Tasks, TaskProperties, TaskMetrics bool }

// Load reads a run in a few statements, however many tasks it has. It returns nil if the run has been pruned since.
func (s *Store) Load(ctx context.Context, m Match, want Parts) (*execution.Job, error) {
	jobs, err := s.Runs(ctx, Query{JobID: m.JobID})
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	if want.Tasks {
		jobs[0].Tasks, err = s.loadTasks(ctx, m, want)
	}
	return &jobs[0], s.failure("read", err)
}
