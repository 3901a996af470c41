package spark

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
)

// The bounds on what is asked stage by stage.
const (
	maxSummaries   = 200
	maxFailedLists = 50
	maxFailedTasks = 200
	detailsTime    = time.Minute
)

// readExecutions uses an endpoint that Spark has from 3.1, and only once the application has used SQL.
func (r *restReader) readExecutions(ctx context.Context) error {
	executionOf := map[int]int{}
	err := r.api.Each(ctx, r.app+"/sql?details=false&planDescription=true&length=100000", func(reply gjson.Result) {
		s := reply.Map()
		for _, list := range []string{"runningJobIds", "successJobIds", "failedJobIds"} {
			for _, job := range numbers(s[list]) {
				executionOf[job] = number(s["id"])
			}
		}
		x, relevant := readPlan(s["planDescription"].Str)
		if !relevant {
			return
		}
		x.ID, x.Start, x.Status = number(s["id"]), date(s["submissionTime"]), status(s["status"], facts.SparkRunning, facts.SparkFailed)
		if s["status"].Str == "COMPLETED" && !olderThan(r.engine.Application.Version, 3, 4) {
			x.Status = facts.SparkSucceeded
		}
		if x.Status != facts.SparkRunning {
			x.End = x.Start.Add(time.Duration(s["duration"].Int()) * time.Millisecond)
		}
		// Where the reply has no message, a failed job's reason stands in for it.
		if message := s["errorMessage"].Str; x.Status == facts.SparkFailed && (message != "" || len(numbers(s["failedJobIds"])) == 0) {
			r.fail(facts.OriginExecution, stageKey{id: x.ID}, x.End, message)
		}
		r.engine.Executions = append(r.engine.Executions, x)
	})
	for i, job := range r.engine.Jobs {
		if id, ok := executionOf[job.JobID]; ok {
			r.engine.Jobs[i].ExecutionID = id
		}
	}
	if restclient.NotFound(err) {
		return nil
	}
	return err
}

// olderThan is true for an unknown version too.
func olderThan(version string, major, minor int) bool {
	var a, b int
	fmt.Sscanf(version, "%d.%d", &a, &b) //nolint:errcheck // what does not parse stays 0
	return cmp.Or(cmp.Compare(a, major), cmp.Compare(b, minor)) < 0
}

// readTasks gets the quantiles of the stages that matter, and why tasks failed in the newest stages where any did.
func (r *restReader) readTasks(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, detailsTime)
	defer cancel()
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(restclient.Concurrency)
	ask := func(stage *facts.SparkStage, what string, use func(gjson.Result)) {
		group.Go(func() error {
			reply, err := r.api.Get(ctx, fmt.Sprintf("%s/stages/%d/%d/%s", r.app, stage.StageID, stage.AttemptID, what))
			switch {
			case restclient.NotFound(err): // evicted just now, or its tasks were
				return nil
			case err != nil:
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			use(reply)
			return nil
		})
	}

	var failing []*facts.SparkStage
	for i := range r.engine.Stages {
		if r.engine.Stages[i].NumFailedTasks > 0 {
			failing = append(failing, r.engine.Stages[i])
		}
	}
	slices.SortFunc(failing, func(a, b *facts.SparkStage) int { return cmp.Compare(b.StageID, a.StageID) })
	capped := len(failing) > maxFailedLists
	for _, stage := range failing[:min(len(failing), maxFailedLists)] {
		capped = capped || stage.NumFailedTasks > maxFailedTasks
		ask(stage, fmt.Sprintf("taskList?status=failed&length=%d", maxFailedTasks), func(tasks gjson.Result) {
			for _, t := range tasks.Array() {
				// Older servers ignore the filter.
				if message := t.Get("errorMessage").Str; message != "" && t.Get("status").Str != "KILLED" {
					end := date(t.Get("launchTime")).Add(time.Duration(t.Get("duration").Int()) * time.Millisecond)
					r.failTask(stageKey{stage.StageID, stage.AttemptID}, own(t.Get("executorId")), end, message)
				}
			}
		})
	}
	matter := stagesThatMatter(r.engine.Stages)
	for _, stage := range matter[:min(len(matter), maxSummaries)] {
		ask(stage, "taskSummary?quantiles=0,0.25,0.5,0.75,0.95,1", func(summary gjson.Result) { stage.TaskSummary = readSummary(summary) })
	}
	r.optional("the tasks of some stages", group.Wait())
	if capped || len(matter) > maxSummaries {
		r.gap(facts.GapCapped, "tasks were read only for the longest stages and the newest failures; the event log has them all")
	}
}

func readSummary(reply gjson.Result) *facts.TaskQuantiles {
	if reply.Get("executorRunTime.#").Int() != int64(len(quantiles)) {
		return nil
	}
	summary := new(facts.TaskQuantiles)
	for _, spread := range spreads {
		if values := reply.Get(spread.path).Array(); len(values) == len(quantiles) {
			*spread.in(summary) = spreadOf(func(q int) int64 { return int64(values[q].Float()) })
		}
	}
	return summary
}

// addFailures gives a failed job the reason of its last failed stage, since the API has none for jobs.
func (r *restReader) addFailures() {
	lastFailed := map[int]*facts.SparkStage{}
	for _, stage := range r.engine.Stages {
		if stage.Status != facts.SparkFailed {
			continue
		}
		key := stageKey{stage.StageID, stage.AttemptID}
		r.fail(facts.OriginStage, key, stage.CompletionTime, r.reasons[key])
		if last := lastFailed[key.id]; last == nil || last.AttemptID < key.attempt {
			lastFailed[key.id] = stage
		}
	}
	for _, job := range r.engine.Jobs {
		if job.Status != facts.SparkFailed {
			continue
		}
		reason, at := "", time.Time{}
		for _, id := range job.StageIDs {
			if stage := lastFailed[id]; stage != nil && (reason == "" || stage.CompletionTime.After(at)) {
				reason, at = r.reasons[stageKey{id, stage.AttemptID}], stage.CompletionTime
			}
		}
		r.fail(facts.OriginJob, stageKey{id: job.JobID}, job.CompletionTime, reason)
	}
}
