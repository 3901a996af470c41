package flink

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

const (
	// Flink answers from a cache of metrics that the first request starts to fill, so a second look finds more.
	samplePause = 400 * time.Millisecond
	sampleTries = 8
	maxSampled  = 200
	detailsTime = time.Minute
)

func (r *reader) readJob(ctx context.Context) error {
	reply, err := r.client.Get(ctx, r.job)
	if err != nil {
		return err
	}
	if !reply.Get("state").Exists() {
		return safe.NewError("the server's answer does not describe a job")
	}
	pressure, skew := r.sampleVertices(ctx, reply.Get("vertices").Array())
	if len(pressure) > 0 { // the counters are filled in by now
		if again, err := r.client.Get(ctx, r.job); err == nil && again.Get("state").Exists() {
			reply = again
		}
	}
	app, job := &r.engine.Application, r.engine.Flink
	app.Name, app.Start, app.End = reply.Get("name").Str, millis(reply.Get("start-time")), millis(reply.Get("end-time"))
	job.State, job.Now, job.RunningSince = state(reply.Get("state")), millis(reply.Get("now")), millis(reply.Get("timestamps.RUNNING"))
	job.Bounded = reply.Get("job-type").Str == "BATCH" || reply.Get("plan.type").Str == "BATCH"
	job.Vertices = []facts.FlinkVertex{}
	position := map[string]int{}
	for i, v := range reply.Get("vertices").Array() {
		id, m := v.Get("id").Str, v.Get("metrics").Map()
		vertex := facts.FlinkVertex{Status: state(v.Get("status")), Vertex: report.Vertex{
			Parallelism: whole(v.Get("parallelism")), DurationMS: whole(v.Get("duration")),
			ReadBytes: whole(m["read-bytes"]), WriteBytes: whole(m["write-bytes"]),
			ReadRecords: whole(m["read-records"]), WriteRecords: whole(m["write-records"]),
			BackPressuredMS: whole(m["accumulated-backpressured-time"]), BusyMS: whole(m["accumulated-busy-time"]),
			IdleMS: whole(m["accumulated-idle-time"]), Pressure: pressure[id],
		}}
		if records := skew[id]; len(records) > 0 {
			vertex.MedianReadRecords, vertex.MaxReadRecords = records[len(records)/2], records[len(records)-1]
		}
		readName(&vertex, v.Get("name").Str)
		job.Bounded = job.Bounded || slices.ContainsFunc(vertex.Operators, func(name string) bool { return slices.Contains(boundedOnly, name) })
		position[id], job.Vertices = i, append(job.Vertices, vertex)
		// A failover of one region restarts its vertices and leaves the job's own timestamps alone.
		if start := millis(v.Get("start-time")); job.State == "RUNNING" && start.After(job.RunningSince) {
			job.RunningSince = start
		}
	}
	for _, node := range reply.Get("plan.nodes").Array() {
		to, known := position[node.Get("id").Str]
		for _, input := range node.Get("inputs").Array() {
			if from, ok := position[input.Get("id").Str]; ok && known {
				job.Vertices[to].Inputs = append(job.Vertices[to].Inputs, from)
			}
		}
	}
	return nil
}

// sampleVertices returns, by vertex id, the back pressure of those running and the sorted records of Hudi's subtasks.
func (r *reader) sampleVertices(ctx context.Context, vertices []gjson.Result) (map[string]*facts.FlinkPressure, map[string][]int64) {
	if len(vertices) > maxSampled {
		reason := safe.Sprintf("back pressure was sampled for %d of %d vertices", maxSampled, len(vertices))
		r.engine.Gaps, vertices = append(r.engine.Gaps, facts.EngineGap{Kind: facts.GapCapped, Reason: reason}), vertices[:maxSampled]
	}
	ctx, cancel := context.WithTimeout(ctx, detailsTime)
	defer cancel()
	pressures, records := make([]*facts.FlinkPressure, len(vertices)), make([][]int64, len(vertices))
	var group errgroup.Group
	var unmeasured atomic.Bool
	group.SetLimit(restclient.Concurrency)
	giveUp := time.Now().Add(sampleTries * samplePause)
	for i, v := range vertices {
		if !hexID.MatchString(v.Get("id").Str) {
			continue
		}
		group.Go(func() (err error) {
			path := r.job + "/vertices/" + v.Get("id").Str
			if v.Get("status").Str == "RUNNING" {
				pressures[i], err = r.readPressure(ctx, path, giveUp)
				if pressures[i] == nil && err == nil {
					unmeasured.Store(true)
				}
			}
			var vertex facts.FlinkVertex
			readName(&vertex, v.Get("name").Str)
			if err == nil && len(vertex.Roles) > 0 {
				var reply gjson.Result
				reply, err = r.client.Get(ctx, path)
				for _, subtask := range reply.Get("subtasks").Array() {
					records[i] = append(records[i], whole(subtask.Get("metrics.read-records")))
				}
				slices.Sort(records[i])
			}
			if restclient.NotFound(err) {
				return nil
			}
			return err
		})
	}
	r.noteLoss("the back pressure", group.Wait())
	if unmeasured.Load() {
		r.noteLoss("the back pressure", safe.NewError("the cluster has no metrics for it yet; try again shortly"))
	}
	pressure, skew := map[string]*facts.FlinkPressure{}, map[string][]int64{}
	for i, v := range vertices {
		skew[v.Get("id").Str] = records[i]
		if pressures[i] != nil {
			pressure[v.Get("id").Str] = pressures[i]
		}
	}
	return pressure, skew
}

// readPressure is nil if Flink keeps saying "deprecated", which means that it has no metrics yet.
func (r *reader) readPressure(ctx context.Context, vertex string, giveUp time.Time) (*facts.FlinkPressure, error) {
	for {
		reply, err := r.client.Get(ctx, vertex+"/backpressure")
		if err != nil {
			return nil, err
		}
		if subtasks := reply.Get("subtasks").Array(); len(subtasks) > 0 {
			var p facts.FlinkPressure
			for _, subtask := range subtasks {
				p.BackPressured = max(p.BackPressured, min(decimal(subtask.Get("ratio")), 1))
				p.Busy = max(p.Busy, min(decimal(subtask.Get("busyRatio")), 1))
			}
			return &p, nil
		}
		if time.Now().After(giveUp) {
			return nil, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(samplePause):
		}
	}
}
