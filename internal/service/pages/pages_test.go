package pages

import (
	"io"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/render/rendertest"
	"hudidoctor/reporter/report"
)

func servedPage(t *testing.T, write func(io.Writer) error, pieces ...string) string {
	t.Helper()
	var page strings.Builder
	if err := write(&page); err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(page.String(), "<body>")
	for _, piece := range pieces {
		if !strings.Contains(body, piece) {
			t.Errorf("the page lacks %q", piece)
		}
	}
	return body
}

func TestServedPagesKeepTextAsText(t *testing.T) {
	const text = "\"'><i>\u202e"
	site := Site{Notices: []string{text}}
	finding := ranking.Finding{
		ID: text, Summary: text, Severity: report.SeverityWarning, Muted: true, MuteReason: text,
	}
	table := Listed{
		FQTN: text, Table: &ranking.Table{
			Path: text, Job: text, JobID: text, Error: text, Status: ranking.StatusError, Findings: []ranking.Finding{finding},
		},
	}
	run := execution.Job{JobName: text, JobID: text, Properties: map[string]string{text: text}, Tasks: []execution.Task{{
		FailureException: text, Properties: map[string]string{execution.PropertyPath: text, execution.PropertyFindings: text},
	}}}
	job := Job{
		Name: text, Group: text, Description: text, File: text, Schedule: text, Triggers: []string{text}, Error: text,
		RunError: text, LastRun: &run,
	}
	for name, write := range map[string]func(io.Writer) error{
		"tables": func(w io.Writer) error {
			return Tables(w, site, []Listed{table}, TableFilter{Database: text, Search: text})
		},
		"table": func(w io.Writer) error { return Table(w, site, table, rendertest.Hostile(text), nil) },
		"jobs":  func(w io.Writer) error { return Jobs(w, site, []Job{job}, text) },
		"run": func(w io.Writer) error {
			return Runs(w, site, text, []execution.Job{run}, true, strings.ToUpper)
		},
		"problem": func(w io.Writer) error { return Problem(w, site, text, text) },
	} {
		if page := servedPage(t, write, `&lt;i&gt;\u202e`); strings.Contains(page, "<i>") || strings.Contains(page, "\u202e") {
			t.Errorf("%s has the text as it is", name)
		}
	}
}

func TestATablePageShowsTrendsAndMutedFindings(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 3, n, 3, 0, 0, 0, time.UTC) }
	trend := []ranking.Point{
		{Time: day(1), Status: report.StatusHealthy, Files: new(int64(10)), Bytes: new(int64(2048))},
		{Time: day(2), Status: ranking.StatusError},
		{Time: day(3), Status: report.StatusWarning, Warning: 2, Files: new(int64(20)), Bytes: new(int64(2048))},
		{Time: day(4), Status: report.StatusWarning, Warning: 1, Files: new(int64(1500)), Bytes: new(int64(2048))},
	}
	table := Listed{FQTN: "db.t", Table: &ranking.Table{
		Status:    report.StatusWarning,
		Findings:  []ranking.Finding{{ID: "small-files", Severity: report.SeverityWarning, Muted: true, MuteReason: "a backfill"}},
		Unchecked: []ranking.Finding{{ID: "slow-clean", Severity: report.SeverityWarning}},
	}}
	servedPage(t, func(w io.Writer) error { return Table(w, Site{}, table, nil, trend) },
		"Warning since 2026-03-03 03:00 UTC", "from 2026-03-01 on", "From 10 files to 1,500 files.", "2KB, as at first.",
		"&#10;unreadable", ", 2 warning",
		"small-files</code> a backfill", "slow-clean</code> Found earlier", "older than the history keeps")
}
