package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
)

const (
	burstSize    = 1000
	burstTables  = 100
	burstWriters = 16
	callbackKey  = "bench"
)

// request is one to time. Its answer must hold a text so many times.
type request struct {
	*tool
	path, accept, text string
	times              int
}

var (
	serviceRequests = []request{
		{doctor, "/healthz", "", `"leader"`, 1},
		{&tool{name: "/catalog"}, "/catalog", "", `"fqtn"`, serviceTables},
		{&tool{name: "the page of all tables"}, "/?q=db", "text/html", "1 to 100 of 10,000", 1},
		{&tool{name: "a table's page"}, "/catalog_objects?object_type=TABLE&object_name=default.events", "text/html", `id="trends"`, 1},
		{&tool{name: "a table's last 10 runs"}, "/jobExecutions/idType=TABLE&id.string=db50.t5000&limit=10", "", `"taskId"`, 10},
		{&tool{name: "a job's last 100 runs, no tasks"}, "/jobExecutions/idType=JOB_NAME&id.string=lake&limit=100&includeTaskExecutions=false",
			"", `"jobId"`, 100},
	}
	// These answers are many megabytes, and have no target.
	bulkRequests = []request{
		{&tool{name: "/metrics"}, "/metrics", "", "\nhudi_doctor_table_status", serviceTables},
		{&tool{name: "a run with its 10,000 tasks"}, "/jobExecutions/idType=JOB_NAME&id.string=lake", "", `"taskId"`, serviceTables},
	}
	callbackP99 = &tool{name: "a callback of the burst, p99"}
)

func init() {
	millisecondsOf := func(t *tool) figure { return func(r row, _ results) float64 { return 1000 * r.seconds(t) } }
	c := benchCase{name: "service-10000-tables", measure: measureService}
	for i, r := range slices.Concat(serviceRequests[1:], bulkRequests) {
		c.peers = append(c.peers, r.tool)
		if i < len(serviceRequests)-1 {
			c.targets = append(c.targets, target{r.name + ", ms", millisecondsOf(r.tool), atMost(200)})
		}
	}
	c.peers = append(c.peers, callbackP99)
	c.targets = append(c.targets, target{callbackP99.name + ", ms", millisecondsOf(callbackP99), atMost(50)})
	register(c)
}

// measureService times requests from the client's side. The row of hudi-doctor itself is /healthz, which does no work.
func measureService(ctx context.Context, l *lab, c benchCase) (r row, err error) {
	if err := doctor.prepare(ctx, l); err != nil {
		return r, err
	}
	home, _, err := l.ensure(&table{name: "service", write: func(home string) (totals, error) { return totals{}, l.buildService(ctx, home) }})
	if err != nil {
		return r, err
	}
	s, err := l.startService(ctx, home)
	if err != nil {
		return r, err
	}
	defer s.stop()
	log.Print("measuring ", c.name)
	r.tools = map[*tool]measurement{}
	for _, q := range slices.Concat(serviceRequests, bulkRequests) {
		samples := make([]measurement, l.runs)
		for i := range samples {
			body, took, err := s.ask(ctx, http.MethodGet, q.path, q.accept, "")
			if n := strings.Count(body, q.text); err == nil && n != q.times {
				err = fmt.Errorf("%s has %q %d times, and should have it %d times", q.path, q.text, n, q.times)
			}
			samples[i].seconds = took
			if err != nil {
				return r, err
			}
		}
		r.tools[q.tool] = summarise(samples)
	}
	p99, err := s.burst(ctx, home)
	r.tools[callbackP99] = measurement{seconds: p99}
	return r, err
}

// runningService is a hudi-doctor serve.
type runningService struct {
	url    string
	client *http.Client
	stop   func()
}

// startService returns once the service leads.
func (l *lab) startService(ctx context.Context, home string) (*runningService, error) {
	cmd := exec.CommandContext(ctx, l.binary, "serve", "--jobs", filepath.Join(home, "jobs"), "--history", filepath.Join(home, "history.db"),
		"--listen", "127.0.0.1:0", "--log-format", "json")
	cmd.Env = append(l.environment(""), "HUDI_DOCTOR_TOKEN=")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	s := &runningService{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: burstWriters}}, stop: func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}}
	lines := bufio.NewScanner(stderr)
	for s.url == "" && lines.Scan() {
		s.url = gjson.Get(lines.Text(), "url").Str
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	if err := s.await(ctx, "/healthz", "role", "leader"); err != nil {
		s.stop()
		return nil, fmt.Errorf("serve did not start: %w", err)
	}
	return s, nil
}

func (s *runningService) ask(ctx context.Context, method, path, accept, body string) (answer string, seconds float64, err error) {
	q, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return "", 0, err
	}
	q.Header.Set("Accept", accept)
	q.Header.Set("HUDI-CALLBACK-KEY", callbackKey)
	start := time.Now()
	reply, err := s.client.Do(q)
	if err != nil {
		return "", 0, err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s answered %s: %s", path, reply.Status, text)
	}
	return string(text), time.Since(start).Seconds(), err
}

// await asks until a member of the answer has a value.
func (s *runningService) await(ctx context.Context, path, member, value string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	for ; ; time.Sleep(100 * time.Millisecond) {
		if body, _, err := s.ask(ctx, http.MethodGet, path, "", ""); err != nil || gjson.Get(body, member).String() == value {
			return err
		}
	}
}

// burst sends the callbacks of commits of 20 files each, and checks that each table is then read once.
func (s *runningService) burst(ctx context.Context, home string) (p99 float64, err error) {
	runs := "/jobExecutions/idType=JOB_NAME&id.string=commits&limit=0&timeRange.timeFormat=yyyyMMddHHmmssSSS&timeRange.startTime=" +
		strings.Replace(time.Now().UTC().Format("20060102150405.000"), ".", "", 1)
	stats := strings.Repeat(`,{"path":"`+strings.Repeat("x", 700)+`"}`, 20)[1:]
	times := make([]float64, burstSize)
	var writers errgroup.Group
	writers.SetLimit(burstWriters)
	for i := range times {
		writers.Go(func() (err error) {
			body := fmt.Sprintf(`{"commitTime":%q,"basePath":%q,"hoodieWriteStat":[%s]}`, instant(i), serviceTable(home, i%burstTables), stats)
			_, times[i], err = s.ask(ctx, http.MethodPost, "/callback", "", body)
			return err
		})
	}
	if err := errors.Join(writers.Wait(), s.await(ctx, runs, "jobExecutions.0.state", "COMMITTED")); err != nil {
		return 0, err
	}
	time.Sleep(5 * time.Second) // for a second run, if there is going to be one
	body, _, err := s.ask(ctx, http.MethodGet, runs, "", "")
	jobs, _, jobsErr := s.ask(ctx, http.MethodGet, "/jobs", "", "")
	tasks, queued := strings.Count(body, `"taskId"`), gjson.Get(jobs, "jobs.0.queued").Int()
	if err == nil && (tasks != burstTables || queued > 0) {
		err = fmt.Errorf("callbacks for %d tables became %d reports, and %d more wait", burstTables, tasks, queued)
	}
	slices.Sort(times)
	return times[burstSize*99/100-1], errors.Join(err, jobsErr)
}
