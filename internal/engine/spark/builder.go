package spark

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/engine/classpath"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// builder does what the two readers share, so that they give the same facts.
type builder struct {
	engine   *facts.Engine
	env      environment
	failures logs.Set
	sites    map[string]facts.CallSite
	// The tasks of a stage tend to fail with one trace, which is then parsed once.
	lastTrace   string
	lastFailure facts.Failure
	// outOfHeap holds the executors on which a task ran out of heap.
	outOfHeap map[string]bool
}

func newBuilder() *builder {
	return &builder{engine: &facts.Engine{Kind: facts.EngineSpark}, sites: map[string]facts.CallSite{}, outOfHeap: map[string]bool{}}
}

// callSite remembers its answers, since an application has few stacks and many stages.
func (b *builder) callSite(stack string) facts.CallSite {
	site, known := b.sites[stack]
	if !known {
		site = readCallSite(stack)
		if len(b.sites) < 1000 && len(stack) < 8<<10 {
			b.sites[strings.Clone(stack)] = site
		}
	}
	return site
}

func (b *builder) gap(kind facts.EngineGapKind, reason safe.Text) {
	if gap := (facts.EngineGap{Kind: kind, Reason: reason}); !slices.Contains(b.engine.Gaps, gap) {
		b.engine.Gaps = append(b.engine.Gaps, gap)
	}
}

func (b *builder) fail(origin facts.FailureOrigin, where stageKey, at time.Time, trace string) {
	if trace != b.lastTrace || b.lastFailure.Chain == nil {
		b.lastTrace, b.lastFailure = trace, logs.Parse(trace)
	}
	f := b.lastFailure
	f.Chain = slices.Clone(f.Chain)
	f.Origin, f.ID, f.Attempt, f.First, f.Last = origin, where.id, where.attempt, at, at
	b.failures.Add(f)
}

func (b *builder) failTask(stage stageKey, executor string, at time.Time, trace string) {
	b.fail(facts.OriginTask, stage, at, trace)
	if b.lastFailure.Kind == facts.FailureHeap {
		b.outOfHeap[executor] = true
	}
}

// uncaughtException is SparkExitCode.UNCAUGHT_EXCEPTION. An executor exits with it, and not with the code for memory,
// when the OutOfMemoryError is inside another exception, as Hudi's writers throw it.
const uncaughtException = 50

// build sorts what was read and fills in what follows from it.
func (b *builder) build() {
	e := b.engine
	e.Config, e.HudiJars, e.HudiVersion = b.env.config, b.env.jars, classpath.HudiVersion(b.env.jars)
	master := e.Config["spark.master"]
	e.Application.IsLocal = master == "local" || strings.HasPrefix(master, "local[")
	slices.SortFunc(e.Stages, func(a, b *facts.SparkStage) int {
		return cmp.Or(cmp.Compare(a.StageID, b.StageID), cmp.Compare(a.AttemptID, b.AttemptID))
	})
	slices.SortFunc(e.Jobs, func(a, b facts.SparkJob) int { return cmp.Compare(a.JobID, b.JobID) })
	slices.SortFunc(e.Executions, func(a, b facts.SQLExecution) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(e.Executors, func(a, b facts.SparkExecutor) int {
		return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	for i := range e.Executors {
		x := &e.Executors[i]
		x.IsDriver = strings.Trim(x.ID, "<>") == "driver"
		if x.ExitCode == uncaughtException && b.outOfHeap[x.ID] {
			x.Removal = facts.FailureHeap
		}
	}
	assignJobs(e)
	assignCores(e)

	// A stage that fails its job repeats the job's reason.
	e.Failures = slices.DeleteFunc(b.failures.List(), func(f facts.Failure) bool {
		stage := e.FindStage(f.ID, f.Attempt)
		if f.Origin != facts.OriginStage || stage == nil {
			return false
		}
		job := e.FindJob(stage.JobID)
		return job != nil && job.Status == facts.SparkFailed
	})
	if gap, ok := b.failures.Gap(); ok {
		e.Gaps = append(e.Gaps, gap)
	}
}

// assignJobs gives a stage that several jobs list to the first that was running when the stage began.
func assignJobs(e *facts.Engine) {
	for _, stage := range e.Stages {
		stage.JobID = -1
	}
	settled := make([]bool, len(e.Stages))
	for i := range e.Jobs {
		job := &e.Jobs[i]
		for _, id := range job.StageIDs {
			at := sort.Search(len(e.Stages), func(at int) bool { return e.Stages[at].StageID >= id })
			for ; at < len(e.Stages) && e.Stages[at].StageID == id; at++ {
				if stage := e.Stages[at]; !settled[at] {
					stage.JobID = job.JobID
					settled[at] = job.CompletionTime.IsZero() || !job.CompletionTime.Before(stage.SubmissionTime)
				}
			}
		}
	}
}

func assignCores(e *facts.Engine) {
	type change struct {
		at    time.Time
		cores int64
	}
	var changes []change
	for _, x := range e.Executors {
		changes = append(changes, change{x.AddTime, x.TotalCores})
		if !x.RemoveTime.IsZero() {
			changes = append(changes, change{x.RemoveTime, -x.TotalCores})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	for i := 1; i < len(changes); i++ {
		changes[i].cores += changes[i-1].cores
	}
	coresAt := func(t time.Time) int64 {
		if n := sort.Search(len(changes), func(i int) bool { return changes[i].at.After(t) }); n > 0 {
			return changes[n-1].cores
		}
		return 0
	}
	for _, stage := range e.Stages {
		if !stage.SubmissionTime.IsZero() {
			stage.Cores = max(coresAt(stage.SubmissionTime), coresAt(stage.CompletionTime))
		}
	}
}

// stagesThatMatter are the ones whose task quantiles are worth having, the most run time first.
func stagesThatMatter(stages []*facts.SparkStage) []*facts.SparkStage {
	ranked := slices.DeleteFunc(slices.Clone(stages), func(s *facts.SparkStage) bool { return s.NumCompleteTasks < 2 })
	slices.SortStableFunc(ranked, byMostRunTime)
	top := min(len(ranked), 10)
	long := slices.DeleteFunc(ranked[top:], func(s *facts.SparkStage) bool { return s.Wall() < time.Minute })
	return ranked[:top+len(long)]
}

func byMostRunTime(a, b *facts.SparkStage) int {
	return cmp.Compare(b.ExecutorRunTime, a.ExecutorRunTime)
}

func removeExecutor(x *facts.SparkExecutor, at time.Time, reason string) {
	x.RemoveTime, x.RemoveReason = at, logs.Shorten(reason)
	x.Removal, x.ExitCode = logs.ExecutorLoss(reason)
}

func numbers(list gjson.Result) []int {
	ids := []int{}
	list.ForEach(func(_, id gjson.Result) bool {
		ids = append(ids, int(id.Int()))
		return true
	})
	slices.Sort(ids)
	return ids
}

var versionNumber = regexp.MustCompile(`^\d{1,3}\.\d{1,3}(?:\.\d{1,3})?`)

// engineVersion drops a vendor's suffix, which can be any text.
func engineVersion(version string) string { return strings.Clone(versionNumber.FindString(version)) }
