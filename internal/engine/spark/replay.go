package spark

import (
	"maps"
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

type stageKey struct{ id, attempt int }

// replay folds events into an application, as org.apache.spark.status.AppStatusListener does.
type replay struct {
	*builder
	events   int
	badLines map[safe.Text]int

	stages     map[stageKey]*facts.SparkStage
	samples    map[stageKey]*samples
	jobs       map[int]*facts.SparkJob
	executions map[int]*facts.SQLExecution
	executors  map[string]*facts.SparkExecutor
	// waiting counts the running jobs that list a stage. One that is still pending when the last ends was skipped.
	waiting map[stageKey]int
	listed  map[int][]stageKey

	// The rest saves memory in a log of very many stages.
	texts   map[facts.StageText]facts.StageText
	options []map[string]string // of recent writes
	busiest []*facts.SparkStage // the short stages that still have their quantiles
}

func newReplay() *replay {
	return &replay{
		builder: newBuilder(), badLines: map[safe.Text]int{},
		stages: map[stageKey]*facts.SparkStage{}, samples: map[stageKey]*samples{}, jobs: map[int]*facts.SparkJob{},
		executions: map[int]*facts.SQLExecution{}, executors: map[string]*facts.SparkExecutor{},
		waiting: map[stageKey]int{}, listed: map[int][]stageKey{}, texts: map[facts.StageText]facts.StageText{},
	}
}

func (r *replay) stage(key stageKey) *facts.SparkStage {
	if r.stages[key] == nil {
		r.stages[key] = &facts.SparkStage{
			Stage: report.Stage{StageID: key.id, AttemptID: key.attempt}, Status: facts.SparkActive, Site: facts.CallSite{Hidden: true},
		}
	}
	return r.stages[key]
}

func (r *replay) executor(id string) *facts.SparkExecutor {
	if r.executors[id] == nil {
		r.executors[id] = &facts.SparkExecutor{Executor: report.Executor{ID: id}}
	}
	return r.executors[id]
}

func (r *replay) startJob(job facts.SparkJob, rootExecution int, stages []stageInfo) {
	// Hudi's row writer runs a second execution inside the write's.
	if own, root := r.executions[job.ExecutionID], r.executions[rootExecution]; root.IsWrite() && !own.IsWrite() {
		job.ExecutionID = rootExecution
	}
	r.jobs[job.JobID] = &job
	for _, stage := range stages {
		key := stageKey{stage.StageID, stage.AttemptID}
		if r.stages[key] == nil && key.id >= 0 {
			pending := stage.SparkStage
			pending.Site, r.stages[key] = r.callSite(stage.stack), &pending
			pending.StageText = r.shareText(pending.StageText)
		}
		r.waiting[key]++
		r.listed[job.JobID] = append(r.listed[job.JobID], key)
	}
}

func (r *replay) endJob(id int, end time.Time, succeeded bool, reason string) {
	job := r.jobs[id]
	if job == nil {
		return
	}
	job.Status, job.CompletionTime = facts.SparkSucceeded, end
	if !succeeded {
		job.Status = facts.SparkFailed
		r.fail(facts.OriginJob, stageKey{id: id}, end, reason)
	}
	for _, key := range r.listed[id] {
		r.waiting[key]--
		if r.waiting[key] > 0 {
			continue
		}
		delete(r.waiting, key)
		if stage := r.stages[key]; stage != nil && stage.Status == facts.SparkPending {
			stage.Status = facts.SparkSkipped
		}
	}
	delete(r.listed, id)
}

func (r *replay) submitStage(submitted stageInfo) {
	stage := r.stage(stageKey{submitted.StageID, submitted.AttemptID})
	stage.Status, stage.SubmissionTime, stage.NumTasks = facts.SparkActive, submitted.SubmissionTime, submitted.NumTasks
	stage.Description, stage.LabelPhase = submitted.Description, submitted.LabelPhase
	stage.Site, stage.StageText = r.callSite(submitted.stack), r.shareText(submitted.StageText)
}

func (r *replay) completeStage(key stageKey, start, end time.Time, failed bool, reason string) {
	stage := r.stage(key)
	stage.SubmissionTime, stage.CompletionTime = start, end
	switch {
	case failed:
		stage.Status = facts.SparkFailed
		r.fail(facts.OriginStage, key, end, reason)
	case start.IsZero():
		stage.Status = facts.SparkSkipped
	default:
		stage.Status = facts.SparkComplete
	}
	stage.TaskSummary = r.samples[key].summary()
	delete(r.samples, key)
	r.dropQuantiles(stage)
}

// dropQuantiles takes them from a short stage as soon as it is far from being among stagesThatMatter.
func (r *replay) dropQuantiles(ended *facts.SparkStage) {
	const kept = 500 // many more than matter, since a task that ends late still adds to its stage
	if ended.TaskSummary == nil || ended.Wall() >= time.Minute {
		return
	}
	r.busiest = append(r.busiest, ended)
	if len(r.busiest) < 2*kept {
		return
	}
	slices.SortStableFunc(r.busiest, byMostRunTime)
	for _, stage := range r.busiest[kept:] {
		stage.TaskSummary = nil
	}
	r.busiest = r.busiest[:kept]
}

func (r *replay) shareText(text facts.StageText) facts.StageText {
	if known, ok := r.texts[text]; ok {
		return known
	}
	if len(r.texts) < 10_000 {
		r.texts[text] = text
	}
	return text
}

// startExecution shares the options with an earlier write, since a stream repeats them for each batch.
func (r *replay) startExecution(x *facts.SQLExecution) {
	const remembered = 32
	if at := slices.IndexFunc(r.options, func(earlier map[string]string) bool { return maps.Equal(earlier, x.Options) }); at >= 0 {
		x.Options = r.options[at]
	} else if len(x.Options) > 0 {
		r.options = append(r.options[max(0, len(r.options)-remembered):], x.Options)
	}
	r.executions[x.ID] = x
}

func (r *replay) endTask(t *task) {
	stage, executor := r.stage(t.stage), r.executor(t.executor)
	for i, value := range t.metrics {
		*stageMetric[i].in(stage) += value
	}
	if stage.FirstTaskLaunchedTime.IsZero() || t.launch.Before(stage.FirstTaskLaunchedTime) {
		stage.FirstTaskLaunchedTime = t.launch
	}
	if t.speculative {
		stage.NumSpeculativeTasks++
	}
	executor.TotalGCTime += t.metrics[gcTime]
	executor.PeakHeapMemory = max(executor.PeakHeapMemory, t.peakHeap)
	if t.outcome != "Resubmitted" && !t.launch.IsZero() && t.finish.After(t.launch) {
		executor.TotalDuration += t.finish.Sub(t.launch).Milliseconds()
	}
	switch t.outcome {
	case "Success":
		stage.NumCompleteTasks++
		executor.CompletedTasks++
		if stage.Status == facts.SparkActive {
			if r.samples[t.stage] == nil {
				r.samples[t.stage] = new(samples)
			}
			r.samples[t.stage].add(t)
		}
	case "TaskKilled", "TaskCommitDenied":
		stage.NumKilledTasks++
	default:
		stage.NumFailedTasks++
		executor.FailedTasks++
		if t.failure != "" {
			r.failTask(t.stage, t.executor, t.finish, t.failure)
		}
	}
}

func (r *replay) endExecution(id int, end time.Time, outcomeKnown bool, reason string) {
	x := r.executions[id]
	if x == nil {
		return
	}
	x.End = end
	switch {
	case !outcomeKnown:
		x.Status = facts.SparkUnknown
	case reason == "":
		x.Status = facts.SparkSucceeded
	default:
		x.Status = facts.SparkFailed
		r.fail(facts.OriginExecution, stageKey{id: id}, end, reason)
	}
}

func (r *replay) finish() *facts.Engine {
	for key, running := range r.samples {
		r.stages[key].TaskSummary = running.summary()
	}
	e := r.engine
	e.Stages = slices.AppendSeq(make([]*facts.SparkStage, 0, len(r.stages)), maps.Values(r.stages))
	e.Jobs, e.Executions, e.Executors = values(r.jobs), values(r.executions), values(r.executors)
	r.stages, r.jobs, r.executions = nil, nil, nil
	r.build()
	matters := map[*facts.SparkStage]bool{}
	for _, stage := range stagesThatMatter(e.Stages) {
		matters[stage] = true
	}
	for _, stage := range e.Stages {
		if !matters[stage] {
			stage.TaskSummary = nil
		}
	}
	return e
}

func values[K comparable, V any](m map[K]*V) []V {
	list := make([]V, 0, len(m))
	for _, v := range m {
		list = append(list, *v)
	}
	return list
}
