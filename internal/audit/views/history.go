package views

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/render"
)

// History writes runs as "text", "json" or "csv". JSON is Gobblin's reply to a query. The others have a row for each
// run, or with byTask for each task.
func History(w io.Writer, runs []execution.Job, byTask bool, format string, style render.Style) error {
	if format == "json" {
		return render.WriteJSON(w, map[string]any{"jobExecutions": runs})
	}
	g := runGrid(runs)
	if byTask {
		g = taskGrid(runs)
	}
	if format == "csv" {
		for _, row := range g.Rows {
			for i := range row {
				row[i] = render.CSVText(row[i])
			}
		}
		return csv.NewWriter(w).WriteAll(append([][]string{g.Head}, g.Rows...))
	}
	t := render.NewTerminal(w, style)
	t.Columns(g.Head, g.Right, g.Rows)
	return t.Flush()
}

type grid struct {
	Head  []string
	Right []bool // for each column, whether it is aligned to the right
	Rows  [][]string
}

func runGrid(runs []execution.Job) grid {
	g := grid{Head: []string{"job_id", "started", "state", "seconds", "tables"}}
	for _, status := range StatusOrder {
		g.Head = append(g.Head, string(status))
	}
	g.Head = append(g.Head, "new_or_worse", "resolved")
	g.Right = slices.Concat(make([]bool, 3), slices.Repeat([]bool{true}, len(g.Head)-3))
	for _, run := range runs {
		row := []string{run.JobID, startedAt(run.StartTime), string(run.State), "", strconv.Itoa(run.CompletedTasks)}
		if run.Duration >= 0 {
			row[3] = strconv.FormatFloat(float64(run.Duration)/1000, 'f', 1, 64)
		}
		for i, name := range g.Head[len(row):] {
			group, count := execution.GroupTables, ""
			if i >= len(StatusOrder) {
				group = execution.GroupFindings
			}
			if run.Duration >= 0 { // a run has no figures until it has finished
				count = strconv.FormatInt(run.Metrics.Get(group, name), 10)
			}
			row = append(row, count)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

func taskGrid(runs []execution.Job) grid {
	g := grid{Head: []string{"task_id", "started", "state", "status", "table", "newest_instant", "findings"}, Right: make([]bool, 7)}
	for _, run := range runs {
		for _, t := range run.Tasks {
			instant := ""
			if t.HighWatermark > 0 {
				instant = strconv.FormatInt(t.HighWatermark, 10)
			}
			g.Rows = append(g.Rows, []string{
				t.TaskID, startedAt(t.StartTime), string(t.State), t.Properties[execution.PropertyStatus],
				t.Properties[execution.PropertyPath], instant,
				cmp.Or(t.FailureException, strings.ReplaceAll(t.Properties[execution.PropertyFindings], ",", " ")),
			})
		}
	}
	return g
}

func startedAt(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339) }
