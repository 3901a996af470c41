package pages

import (
	"io"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/views"
	"hudidoctor/internal/render"
	"hudidoctor/reporter/report"
)

type runRow struct {
	execution.Job
	Start                time.Time
	Took, Kinds          string
	Counts               []chip
	NewOrWorse, Resolved int
}

// Tone is the class that colours the run's state.
func (r runRow) Tone() string {
	switch r.State {
	case execution.Running:
		return "info"
	case execution.Failed:
		return "critical"
	case execution.Cancelled:
		return "warning"
	}
	return "healthy"
}

func runRowOf(run execution.Job) runRow {
	r := runRow{
		Job: run, Start: time.UnixMilli(run.StartTime), Took: took(run.Duration),
		Kinds:      strings.ReplaceAll(run.Properties["trigger.kinds"], ",", ", "),
		NewOrWorse: int(run.Metrics.Get(execution.GroupFindings, "new_or_worse")),
		Resolved:   int(run.Metrics.Get(execution.GroupFindings, "resolved")),
	}
	for _, status := range views.StatusOrder {
		if n := run.Metrics.Get(execution.GroupTables, string(status)); n > 0 {
			r.Counts = append(r.Counts, chip{Status: status, Count: int(n)})
		}
	}
	return r
}

func took(millis int64) string {
	if millis < 0 {
		return ""
	}
	return render.Seconds(float64(millis) / 1000)
}

type taskRow struct {
	execution.Task
	Status                      report.Status
	Path, FQTN, Took            string
	Start                       time.Time
	Findings, NewOrWorse, Fixed []string
}

// IsNewOrWorse reports whether a finding was new or worse.
func (t taskRow) IsNewOrWorse(id string) bool { return slices.Contains(t.NewOrWorse, id) }

type runsView struct {
	Site
	Heading    string
	Runs       []runRow
	Run        *runRow // set on the page of one run
	Tasks      []taskRow
	More       int
	Properties []property
}

type property struct{ Label, Value string }

// Runs writes runs, newest first. One run that has its tasks gets a page of its own, and several get a row for each
// task. fqtn returns the catalog's name for a path, or nothing.
func Runs(w io.Writer, site Site, heading string, runs []execution.Job, single bool, fqtn func(path string) string) error {
	const mostTasks = 500
	v := runsView{Site: site, Heading: heading}
	ids := func(list string) []string { return strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) }
	for _, run := range runs {
		v.Runs = append(v.Runs, runRowOf(run))
		for _, t := range run.Tasks {
			p := t.Properties
			t.FailureException = withoutPath(t.FailureException, p[execution.PropertyPath])
			v.Tasks = append(v.Tasks, taskRow{
				Task: t, Status: report.Status(p[execution.PropertyStatus]), Path: p[execution.PropertyPath], FQTN: fqtn(p[execution.PropertyPath]),
				Took: took(t.Duration), Start: time.UnixMilli(t.StartTime),
				Findings: ids(p[execution.PropertyFindings]), NewOrWorse: ids(p[execution.PropertyNewOrWorse]),
				Fixed: ids(p[execution.PropertyResolved]),
			})
		}
	}
	if single && len(runs) == 1 {
		v.Run = &v.Runs[0]
		slices.SortStableFunc(v.Tasks, func(a, b taskRow) int {
			return slices.Index(views.StatusOrder, a.Status) - slices.Index(views.StatusOrder, b.Status)
		})
		for key, value := range v.Run.Properties {
			v.Properties = append(v.Properties, property{key, render.Cut(strings.ReplaceAll(value, "\n", "; "), 2000)})
		}
		slices.SortFunc(v.Properties, func(a, b property) int { return strings.Compare(a.Label, b.Label) })
	}
	v.More = max(len(v.Tasks)-mostTasks, 0)
	v.Tasks = v.Tasks[:len(v.Tasks)-v.More]
	return runsPage().Write(w, v)
}
