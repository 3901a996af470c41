// Package flink reads a job from Flink's REST API.
//
// Numbers are read leniently, since Flink sends a double that it does not have as the string "NaN". The text of every
// error is safe to print: it may list job ids, but no name, host or secret.
package flink

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	hexID   = regexp.MustCompile(`^[0-9a-f]{32}$`)
	jobPage = regexp.MustCompile(`/jobs?/(?:[a-z]+/)?([0-9a-f]{32})`)
	apiPath = regexp.MustCompile(`(?:/v1)?(?:/jobs(?:/.*)?|/overview|/index\.html)?/*$`)
	version = regexp.MustCompile(`^\d{1,3}\.\d{1,3}(?:\.\d{1,3})?`)

	states = []string{
		"INITIALIZING", "CREATED", "SCHEDULED", "DEPLOYING", "RUNNING", "FAILING", "FAILED", "CANCELLING", "CANCELING",
		"CANCELED", "FINISHED", "RESTARTING", "SUSPENDED", "RECONCILING", "IN_PROGRESS", "COMPLETED",
	}
)

// ReadURL reads one job. The address may be that of a page of the dashboard. job is an id or a name, and is needed only
// when neither the address nor the cluster settles it. Any loss but that of the job's own description is a gap.
func ReadURL(ctx context.Context, address, job string, options restclient.Options) (*facts.Engine, error) {
	base, err := restclient.ParseURL(address)
	if err != nil {
		return nil, err
	}
	job = strings.TrimSpace(job)
	if m := jobPage.FindStringSubmatch(base.Path + base.Fragment); m != nil {
		job = cmp.Or(job, m[1])
	}
	base.Path, base.RawPath = apiPath.ReplaceAllString(base.Path, ""), ""
	client, err := restclient.New(base, options)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	id, err := chooseJob(ctx, client, job)
	if err != nil {
		return nil, err
	}
	r := &reader{client: client, job: "jobs/" + id, engine: &facts.Engine{
		Kind: facts.EngineFlink, Flink: &facts.FlinkJob{}, HudiJars: []facts.HudiJar{}, Executors: []facts.SparkExecutor{},
	}}
	r.engine.Application.ID = id
	if err := r.readJob(ctx); err != nil {
		return nil, safe.Errorf("reading the job: %w", err)
	}
	r.readConfig(ctx)
	r.readCheckpoints(ctx)
	r.readFailures(ctx)
	return r.engine, nil
}

func chooseJob(ctx context.Context, client *restclient.Client, wanted string) (string, error) {
	overview, err := client.Get(ctx, "jobs/overview")
	if restclient.NotFound(err) || err == nil && !overview.Get("jobs").IsArray() {
		return "", safe.NewError("there is no Flink REST API at that address; give the dashboard's (port 8081)")
	} else if err != nil {
		return "", err
	}
	jobs := slices.DeleteFunc(overview.Get("jobs").Array(), func(j gjson.Result) bool { return !hexID.MatchString(j.Get("jid").Str) })
	slices.SortStableFunc(jobs, func(a, b gjson.Result) int { return cmp.Compare(b.Get("start-time").Int(), a.Get("start-time").Int()) })
	var choices []safe.Text
	for _, j := range jobs {
		id := j.Get("jid").Str
		if wanted == "" && len(jobs) == 1 || wanted != "" && (strings.EqualFold(wanted, id) || wanted == j.Get("name").Str) {
			return id, nil
		}
		choices = append(choices, safe.ID(id)+" ("+safe.Word(state(j.Get("state")))+")")
	}
	if len(jobs) == 0 {
		return "", safe.NewError("the cluster has no job")
	}
	if len(choices) > 10 {
		choices = append(choices[:10], "...")
	}
	problem := safe.Sprintf("there are %d jobs", len(jobs))
	if wanted != "" {
		problem = "no job there has that id or name"
	}
	return "", safe.Errorf("%s; choose with --flink-job: %s", problem, safe.Join(choices, ", "))
}

type reader struct {
	client *restclient.Client
	job    string // its path
	engine *facts.Engine
}

// optional gets something that a release or a History Server may lack.
func (r *reader) optional(ctx context.Context, what safe.Text, path string) gjson.Result {
	reply, err := r.client.Get(ctx, path)
	if !restclient.NotFound(err) {
		r.noteLoss(what, err)
	}
	return reply
}

func (r *reader) noteLoss(what safe.Text, err error) {
	if err == nil {
		return
	}
	gap := facts.EngineGap{Kind: facts.GapUnread, Reason: what + " could not be read: " + safe.ErrorText(err)}
	if !slices.Contains(r.engine.Gaps, gap) {
		r.engine.Gaps = append(r.engine.Gaps, gap)
	}
}

func (r *reader) readConfig(ctx context.Context) {
	r.engine.Application.Version = version.FindString(r.optional(ctx, "the version", "config").Get("flink-version").Str)
	config := map[string]string{}
	for _, path := range []string{"jobmanager/config", r.job + "/jobmanager/config"} {
		for _, entry := range r.optional(ctx, "the configuration", path).Array() {
			config[entry.Get("key").Str] = entry.Get("value").String()
		}
	}
	for key, value := range r.optional(ctx, "the configuration", r.job+"/config").Get("execution-config.user-config").Map() {
		// A word after a dash, such as a password that starts with one, becomes a key with this mark. Without it, the key is masked.
		config[key] = strings.TrimSuffix(value.String(), "__NO_VALUE_KEY")
	}
	delete(config, "")
	r.engine.Config = config
	r.engine.Application.IsLocal = config["execution.target"] == "local"
}

func (r *reader) readCheckpoints(ctx context.Context) {
	job := r.engine.Flink
	config, err := r.client.Get(ctx, r.job+"/checkpoints/config")
	// Some releases answer 404 when checkpointing is off, and others an interval of Long.MAX_VALUE. A job that has no
	// vertices yet has no settings either.
	if restclient.NotFound(err) || err == nil && whole(config.Get("interval")) >= math.MaxInt64/2 {
		job.CheckpointingOff = len(job.Vertices) > 0 && job.State != "INITIALIZING" && job.State != "CREATED"
		return
	}
	var stats gjson.Result
	if err == nil {
		stats, err = r.client.Get(ctx, r.job+"/checkpoints")
	}
	if err != nil {
		r.noteLoss("the checkpoints", err)
		return
	}
	c := &facts.FlinkCheckpoints{
		IntervalMs: whole(config.Get("interval")), TimeoutMs: whole(config.Get("timeout")), MinPauseMs: whole(config.Get("min_pause")),
		MaxConcurrent: whole(config.Get("max_concurrent")), TolerableFailures: whole(config.Get("tolerable_failed_checkpoints")),
		Unaligned: config.Get("unaligned_checkpoints").Bool(),
		Completed: whole(stats.Get("counts.completed")), Failed: whole(stats.Get("counts.failed")),
		InProgress: whole(stats.Get("counts.in_progress")), Restored: whole(stats.Get("counts.restored")),
		LastCompleted: millis(stats.Get("latest.completed.latest_ack_timestamp")), History: []facts.FlinkCheckpoint{},
	}
	for _, h := range stats.Get("history").Array() {
		if !h.Get("is_savepoint").Bool() {
			c.History = append(c.History, facts.FlinkCheckpoint{
				ID: whole(h.Get("id")), Status: state(h.Get("status")), Triggered: millis(h.Get("trigger_timestamp")),
				DurationMs: whole(h.Get("end_to_end_duration")), StateBytes: whole(h.Get("state_size")),
				ExceptionText: facts.ExceptionText{Message: logs.Shorten(h.Get("failure_message").Str)},
			})
		}
	}
	slices.SortFunc(c.History, func(a, b facts.FlinkCheckpoint) int { return cmp.Compare(b.ID, a.ID) })
	job.Checkpoints = c
}

func (r *reader) readFailures(ctx context.Context) {
	reply := r.optional(ctx, "the exceptions", r.job+"/exceptions?maxExceptions=100")
	var set logs.Set
	add := func(trace, when gjson.Result) {
		if trace.Str != "" {
			f := logs.Parse(trace.Str)
			f.Origin, f.First, f.Last = facts.OriginFlink, millis(when), millis(when)
			set.Add(f)
		}
	}
	entries := reply.Get("exceptionHistory.entries").Array()
	for _, entry := range entries {
		add(entry.Get("stacktrace"), entry.Get("timestamp"))
	}
	if len(entries) == 0 { // before 1.13
		add(reply.Get("root-exception"), reply.Get("timestamp"))
	}
	r.engine.Failures = set.List()

	// Every failure in the history restarted the job, except a last one that ended it. The metric counts beyond the
	// history's 16, but is there only while the job runs.
	job := r.engine.Flink
	job.Restarts = int64(len(entries))
	if job.State == "FAILED" || job.State == "FAILING" {
		job.Restarts = max(job.Restarts-1, 0)
	}
	job.Restarts = max(job.Restarts, whole(r.optional(ctx, "the restart count", r.job+"/metrics?get=numRestarts").Get("0.value")))
	if reply.Get("exceptionHistory.truncated").Bool() || job.Restarts > int64(len(entries)) {
		r.engine.Gaps = append(r.engine.Gaps, facts.EngineGap{Kind: facts.GapEvicted, Reason: "Flink holds only the job's newest exceptions"})
	}
}

// state returns one of Flink's known words, never the server's own text.
func state(value gjson.Result) string {
	if i := slices.Index(states, value.Str); i >= 0 {
		return states[i]
	}
	return "UNKNOWN"
}

// decimal is 0 for what Flink does not know: NaN, infinity or -1.
func decimal(value gjson.Result) float64 {
	if f := value.Float(); f > 0 && !math.IsInf(f, 0) {
		return f
	}
	return 0
}

func whole(value gjson.Result) int64 {
	if f := decimal(value); f < math.MaxInt64 {
		return int64(f)
	}
	return math.MaxInt64
}

func millis(value gjson.Result) time.Time {
	const year9999 = 253402300799000
	if ms := whole(value); ms > 0 && ms < year9999 {
		return time.UnixMilli(ms).UTC()
	}
	return time.Time{}
}
