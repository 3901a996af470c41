package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var historyServer = &tool{name: "history-server", slow: true}

var historyPort = regexp.MustCompile(`started service .*HistoryServer.* on port (\d+)`)

// replay times the first request to a real History Server that needs the application, which is the one that replays its
// log. Starting the server and scanning the folder are left out of the seconds, but not of the CPU seconds.
func (l *lab) replay(ctx context.Context, events string, tasks int64) (m measurement, err error) {
	tools, err := exec.CommandContext(ctx, "scripts/tools.sh", "python").Output()
	if err != nil {
		return m, fmt.Errorf("scripts/tools.sh python: %w", err)
	}
	home := filepath.Join(strings.TrimSpace(string(tools)), "spark")
	ctx, stop := context.WithTimeout(ctx, 30*time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, filepath.Join(home, "bin", "spark-class"), "org.apache.spark.deploy.history.HistoryServer")
	cmd.Env = append(l.environment(""), "SPARK_HOME="+home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_DAEMON_MEMORY=4g",
		"SPARK_HISTORY_OPTS=-Dspark.history.ui.port=0 -Dspark.history.fs.logDirectory="+events)
	output, err := cmd.StderrPipe()
	if err != nil {
		return m, err
	}
	forgetPeak()
	if err := cmd.Start(); err != nil {
		return m, err
	}
	defer func() {
		stop()
		_ = cmd.Wait() // it is killed
		state := cmd.ProcessState
		m.cpuSeconds, m.megabytes = (state.UserTime() + state.SystemTime()).Seconds(), peakMegabytes(state)
	}()
	var port []string
	for lines := bufio.NewScanner(output); port == nil && lines.Scan(); {
		port = historyPort.FindStringSubmatch(lines.Text())
	}
	if port == nil {
		return m, errors.New("it did not start")
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()

	applications, id := "http://127.0.0.1:"+port[1]+"/api/v1/applications", ""
	for ; id == ""; time.Sleep(200 * time.Millisecond) {
		if ctx.Err() != nil {
			return m, ctx.Err()
		}
		listed, _ := getJSON(ctx, applications) // it fails while the server starts
		id = listed.Get("0.id").Str
	}
	start := time.Now()
	executors, err := getJSON(ctx, applications+"/"+id+"/allexecutors")
	m.seconds = time.Since(start).Seconds()
	if err != nil {
		return m, err
	}
	return m, sameTasks(executors.Get("#.completedTasks"), tasks)
}

func getJSON(ctx context.Context, url string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return gjson.Result{}, fmt.Errorf("it answered %s", reply.Status)
	}
	body, err := io.ReadAll(reply.Body)
	return gjson.ParseBytes(body), err
}
