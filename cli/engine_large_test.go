package cli_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// longLog has so many stages of two tasks. The fourth fails, and the tasks of the eighth run longest.
func longLog(stages int) (log string, runTime int64) {
	var b strings.Builder
	b.WriteString(`{"Event":"SparkListenerApplicationStart","App ID":"local-1790000000000","Timestamp":1790000000000}` + "\n")
	for id := range stages {
		at, ms, failure := 1790000000000+int64(id)*1000, int64(10+id%7), ""
		switch id {
		case 3:
			failure = `,"Failure Reason":"it failed"`
		case 7:
			ms = 900
		}
		info := fmt.Sprintf(`"Stage Info":{"Stage ID":%d,"Stage Attempt ID":0,"Number of Tasks":2,"Submission Time":%d`, id, at)
		fmt.Fprintf(&b, `{"Event":"SparkListenerStageSubmitted",%s}}`+"\n", info)
		for range 2 {
			fmt.Fprintf(&b, `{"Event":"SparkListenerTaskEnd","Stage ID":%d,"Stage Attempt ID":0,"Task End Reason":{"Reason":"Success"},`+
				`"Task Info":{"Executor ID":"1"},"Task Metrics":{"Executor Run Time":%d}}`+"\n", id, ms)
			runTime += ms
		}
		fmt.Fprintf(&b, `{"Event":"SparkListenerStageCompleted",%s,"Completion Time":%d%s}}`+"\n", info, at+950, failure)
	}
	return b.String(), runTime
}

func TestALongApplicationIsListedInPartAndSummedInFull(t *testing.T) {
	const stages = 12_000
	log, wantRunTime := longLog(stages)
	out := t.TempDir()
	events := write(t, filepath.Join(t.TempDir(), "events"), log)
	own := parseReport(t, succeed(t, "report", fixture.Table(t, "mor_v6"), "--event-log", events, "--out", out, "--format", "json").stdout)
	for name, r := range map[string]*report.Report{"the table": own, "its bundle": reportOn(t, newestMatch(t, out, "*.zip"))} {
		e := r.EngineInfo
		count, tasks, runTime, ids := len(e.Runtime), int64(0), int64(0), []int{}
		for _, s := range e.Runtime {
			tasks, runTime, ids = tasks+s.NumCompleteTasks, runTime+s.ExecutorRunTime, append(ids, s.StageID)
			if s.StageID == 7 && s.TaskSummary == nil {
				t.Errorf("%s: the stage with the most run time has no quantiles", name)
			}
		}
		for _, sum := range e.StagesLeftOut {
			count, tasks, runTime = count+sum.Stages, tasks+sum.Totals["numCompleteTasks"], runTime+sum.Totals["executorRunTime"]
		}
		if len(ids) != 5000 || count != stages || tasks != 2*stages || runTime != wantRunTime || e.Owners[0].ExecutorRunMS != wantRunTime {
			t.Errorf("%s: %d of %d stages are listed, with %d tasks and %d ms of %d", name, len(ids), count, tasks, runTime, wantRunTime)
		}
		if !slices.IsSorted(ids) || !slices.Contains(ids, 3) || !slices.Contains(ids, 7) || !slices.Contains(ids, stages-1) {
			t.Errorf("%s: the failed, the longest or the newest stage is not listed, or not in order", name)
		}
		contains(t, name+"'s notes", strings.Join(r.Collection.Notes, " "), "12,000 stage attempts, the report lists 5,000")
	}
}
