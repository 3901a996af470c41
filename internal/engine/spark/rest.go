package spark

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// API answers GETs of the paths below Spark's /api/v1. A *restclient.Client is one.
type API interface {
	Get(ctx context.Context, path string) (gjson.Result, error)
	Each(ctx context.Context, path string, visit func(gjson.Result)) error
}

// ReadURL reads an application from a live UI, a History Server or YARN's proxy. The address may be that of any of
// their pages. app is "ID" or "ID/ATTEMPT", and is needed only when neither the address nor the server settles it.
func ReadURL(ctx context.Context, address, app string, options restclient.Options) (*facts.Engine, error) {
	base, err := restclient.ParseURL(address)
	if err != nil {
		return nil, err
	}
	root, appInURL := splitPage(base.Path)
	base.Path, base.RawPath = root+"/api/v1", ""
	client, err := restclient.New(base, options)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return ReadAPI(ctx, client, cmp.Or(strings.TrimSpace(app), appInURL))
}

var (
	applicationPage = regexp.MustCompile(`^(.*?)/(?:api/v1/applications|history)/([^/]*\d[^/]*)(/\d+)?(?:/.*)?$`)
	yarnPage        = regexp.MustCompile(`^(.*?)/cluster/app/(application_\d+_\d+)`)
	tabPage         = regexp.MustCompile(`/(?:api/v1(?:/.*)?|(?:jobs|stages|storage|environment|executors|SQL|StreamingQuery|` +
		`streaming)(?:/(?:job|stage|pool|rdd|execution|threadDump|statistics|batch))?/*)$`)
)

// splitPage finds the UI's root in the path of one of its pages.
func splitPage(path string) (root, app string) {
	if m := applicationPage.FindStringSubmatch(path); m != nil {
		return m[1], m[2] + m[3]
	}
	if m := yarnPage.FindStringSubmatch(path); m != nil {
		return m[1] + "/proxy/" + m[2], ""
	}
	return strings.TrimRight(tabPage.ReplaceAllString(path, ""), "/"), ""
}

// ReadAPI reads an application. It fails only without the application or its stages: any other loss is a gap.
func ReadAPI(ctx context.Context, api API, app string) (*facts.Engine, error) {
	r := &restReader{builder: newBuilder(), api: api, reasons: map[stageKey]string{}}
	if err := r.readApplication(ctx, app); err != nil {
		return nil, err
	}
	// Jobs come first, so that on a live UI every stage that they name is in the next reply unless it was evicted.
	jobsErr := api.Each(ctx, r.app+"/jobs", r.addJob)
	if err := api.Each(ctx, r.app+"/stages", r.addStage); err != nil {
		return nil, safe.Errorf("reading the stages: %w", err)
	}
	r.optional("the jobs", jobsErr)
	env, err := api.Get(ctx, r.app+"/environment")
	r.optional("the environment", err)
	r.env = readEnvironment(env.Get("sparkProperties"), env.Get("hadoopProperties"), env.Get("classpathEntries"))
	r.optional("the executors", api.Each(ctx, r.app+"/allexecutors", r.addExecutor))
	r.optional("the SQL executions", r.readExecutions(ctx))
	r.readTasks(ctx)
	r.addFailures()
	r.build()
	r.noteEviction()
	return r.engine, nil
}

type restReader struct {
	*builder
	api     API
	app     string              // the application's path
	reasons map[stageKey]string // of failed stages
}

func (r *restReader) optional(what safe.Text, err error) {
	if err != nil {
		r.gap(facts.GapUnread, what+" could not be read: "+safe.ErrorText(err))
	}
}

func (r *restReader) readApplication(ctx context.Context, wanted string) error {
	id, attemptID, _ := strings.Cut(wanted, "/")
	app, err := r.findApplication(ctx, id)
	if err != nil {
		return err
	}
	var attempt gjson.Result
	for _, a := range app.Get("attempts").Array() {
		asked := attemptID == "" || cmp.Or(a.Get("attemptId").Str, "0") == attemptID
		if asked && (!attempt.Exists() || date(a.Get("startTime")).After(date(attempt.Get("startTime")))) {
			attempt = a
		}
	}
	if !attempt.Exists() {
		return safe.NewError("the application has no such attempt; give its id alone for the last one")
	}
	a := &r.engine.Application
	a.ApplicationText = facts.ApplicationText{
		ID: own(app.Get("id")), Name: own(app.Get("name")), AttemptID: own(attempt.Get("attemptId")), User: own(attempt.Get("sparkUser")),
	}
	a.Version, a.Start = engineVersion(attempt.Get("appSparkVersion").Str), date(attempt.Get("startTime"))
	if attempt.Get("completed").Bool() {
		a.End = date(attempt.Get("endTime"))
	} else {
		r.gap(facts.GapInProgress, "the application has not ended")
	}
	r.app = "applications/" + url.PathEscape(a.ID)
	if a.AttemptID != "" {
		r.app += "/" + url.PathEscape(a.AttemptID)
	}
	return nil
}

func (r *restReader) findApplication(ctx context.Context, id string) (gjson.Result, error) {
	if id != "" {
		app, err := r.api.Get(ctx, "applications/"+url.PathEscape(id))
		if app.Get("id").Str != "" || err != nil && !restclient.NotFound(err) {
			return app, err
		}
	}
	var app gjson.Result
	var ids []string
	err := r.api.Each(ctx, "applications?limit=1000", func(a gjson.Result) {
		if a.Get("id").Str != "" && a.Get("attempts").IsArray() {
			app, ids = a, append(ids, own(a.Get("id")))
		}
	})
	switch {
	case restclient.NotFound(err):
		return app, safe.NewError("there is no Spark REST API at that address; " +
			"give the UI (port 4040), the History Server (18080) or YARN's /proxy/APPLICATION_ID")
	case err != nil:
		return app, err
	case len(ids) == 0:
		return app, safe.NewError("the server lists no Spark application; a History Server shows one only after it has scanned its log")
	case len(ids) > 1 || id != "" && id != ids[0]:
		return app, errChoose(ids, len(ids), id)
	}
	return app, nil
}

// date reads "2026-01-02T03:04:05.678GMT". An attempt that is running ends in 1969.
func date(value gjson.Result) time.Time {
	t, err := time.Parse("2006-01-02T15:04:05.000", strings.TrimSuffix(value.Str, "GMT"))
	if err != nil || t.Unix() <= 0 {
		return time.Time{}
	}
	return t
}

// status returns one of the known words, never the server's own text.
func status(value gjson.Result, known ...string) string {
	for _, word := range known {
		if value.Str == word {
			return word
		}
	}
	return facts.SparkUnknown
}

func (r *restReader) addJob(j gjson.Result) {
	r.engine.Jobs = append(r.engine.Jobs, facts.SparkJob{
		JobID: number(j.Get("jobId")), Status: status(j.Get("status"), facts.SparkRunning, facts.SparkSucceeded, facts.SparkFailed),
		SubmissionTime: date(j.Get("submissionTime")), CompletionTime: date(j.Get("completionTime")),
		StageIDs: numbers(j.Get("stageIds")), ExecutionID: -1,
	})
}

func (r *restReader) addStage(reply gjson.Result) {
	s := reply.Map()
	stage := facts.SparkStage{
		Stage: report.Stage{
			StageID: number(s["stageId"]), AttemptID: int(s["attemptId"].Int()),
			SubmissionTime: date(s["submissionTime"]), FirstTaskLaunchedTime: date(s["firstTaskLaunchedTime"]),
			CompletionTime: date(s["completionTime"]),
			NumTasks:       s["numTasks"].Int(), NumCompleteTasks: s["numCompleteTasks"].Int(),
			NumFailedTasks: s["numFailedTasks"].Int(), NumKilledTasks: s["numKilledTasks"].Int(),
			NumSpeculativeTasks: s["speculationSummary"].Get("numTasks").Int(), // from Spark 3.3
		},
		Status: status(s["status"], facts.SparkPending, facts.SparkActive, facts.SparkComplete, facts.SparkSkipped, facts.SparkFailed),
		Site:   r.callSite(s["details"].Raw), StageText: facts.StageText{Name: stageName(s["name"].Str)},
	}
	if stage.StageID < 0 {
		r.gap(facts.GapDamaged, "the list of stages holds something that is not a stage")
		return
	}
	for _, metric := range stageMetric {
		*metric.in(&stage) = s[metric.name].Int()
	}
	readLabel(&stage, s["description"].Str)
	if stage.Status == facts.SparkFailed {
		r.reasons[stageKey{stage.StageID, stage.AttemptID}] = own(s["failureReason"])
	}
	r.engine.Stages = append(r.engine.Stages, &stage)
}

func (r *restReader) addExecutor(reply gjson.Result) {
	x := reply.Map()
	host := x["hostPort"].Str
	if colon := strings.LastIndexByte(host, ':'); colon >= 0 {
		host = host[:colon]
	}
	executor := facts.SparkExecutor{Executor: report.Executor{
		TotalCores: x["totalCores"].Int(), MaxMemory: x["maxMemory"].Int(), PeakHeapMemory: x["peakMemoryMetrics"].Get("JVMHeapMemory").Int(),
		CompletedTasks: x["completedTasks"].Int(), FailedTasks: x["failedTasks"].Int(),
		TotalDuration: x["totalDuration"].Int(), TotalGCTime: x["totalGCTime"].Int(), AddTime: date(x["addTime"]),
		ID: own(x["id"]), Host: strings.Clone(host),
	}}
	if removed := date(x["removeTime"]); !removed.IsZero() {
		removeExecutor(&executor, removed, x["removeReason"].Str)
	}
	r.engine.Executors = append(r.engine.Executors, executor)
}

// noteEviction infers what no reply says: ids start at 0, and a job's stages outlive it unless they were dropped.
func (r *restReader) noteEviction() {
	e := r.engine
	jobs, stages := 0, map[int]bool{}
	if n := len(e.Jobs); n > 0 {
		jobs = e.Jobs[n-1].JobID + 1 - n
	}
	for _, job := range e.Jobs {
		for _, id := range job.StageIDs {
			stages[id] = true
		}
	}
	for i := range e.Stages {
		delete(stages, e.Stages[i].StageID)
	}
	if jobs > 0 || len(stages) > 0 {
		r.gap(facts.GapEvicted, safe.Sprintf("Spark no longer holds at least %d jobs and %d stages; "+
			"read the event log, or raise spark.ui.retainedJobs and spark.ui.retainedStages", max(jobs, 0), len(stages)))
	}
}
