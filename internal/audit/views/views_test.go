package views

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/render"
	"hudidoctor/reporter/report"
)

func rankingAs(t *testing.T, format string, tables ...ranking.Table) string {
	t.Helper()
	var out strings.Builder
	if err := Ranking(&out, &ranking.Ranking{Tables: tables}, format, render.Style{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRankingAsText(t *testing.T) {
	finding := func(id string, severity report.Severity, change ranking.Change) ranking.Finding {
		return ranking.Finding{ID: id, Severity: severity, Change: change, Summary: "Said."}
	}
	muted := finding("d", report.SeverityWarning, ranking.New)
	muted.Muted, muted.MuteReason = true, "known"
	got := rankingAs(t, "text", ranking.Table{
		Path: "/lake/orders", Name: "orders", Database: "sales", Status: report.StatusCritical, PreviousStatus: report.StatusWarning,
		Complete: true,
		Findings: []ranking.Finding{
			finding("a", report.SeverityCritical, ranking.Worse), finding("b", report.SeverityWarning, ranking.New),
			finding("c", report.SeverityWarning, ranking.Same), muted, finding("quiet", report.SeverityInfo, ranking.New),
		},
		Unchecked: []ranking.Finding{finding("e", report.SeverityWarning, ranking.Same)},
		Resolved:  ranking.Resolved{finding("f", report.SeverityWarning, ranking.Same)},
	}, ranking.Table{Path: "/lake/locked", Status: ranking.StatusError, Error: "access is denied"},
		ranking.Table{Path: "/lake/web", Name: "web", Status: report.StatusHealthy, Complete: true})
	const want = `3 tables: 1 critical, 1 unreadable, 1 healthy. Since the last run: 1 new, 1 worse, 1 resolved, 1 newly unreadable.
CRITICAL sales.orders /lake/orders WORSE critical a: Said. NEW warning b: Said. warning c: Said. muted warning d: known
unchecked warning e: Found earlier, and could not be checked this time. resolved warning f
ERROR /lake/locked access is denied HEALTHY web /lake/web`
	if strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
		t.Error(got)
	}
}

func TestRankingKeepsTextAsText(t *testing.T) {
	const hostile = "=cmd|'x'!A1,\"\n\x1b[2J<script>alert(1)</script><!channel>`\u202e"
	f := ranking.Finding{ID: "a", Subject: hostile, Summary: hostile, Severity: report.SeverityWarning, Change: ranking.New}
	tables := []ranking.Table{
		{Path: hostile, Name: hostile, Database: hostile, Job: hostile, Error: hostile, Status: report.StatusWarning,
			Findings: []ranking.Finding{f}},
		{Path: hostile, Status: ranking.StatusError, Error: hostile},
	}
	history := func(format string) string {
		var out strings.Builder
		task := execution.Task{TaskID: hostile, FailureException: hostile, Properties: map[string]string{execution.PropertyPath: hostile}}
		if err := History(&out, []execution.Job{{Tasks: []execution.Task{task, task}}}, true, format, render.Style{}); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	message, page := Message(hostile, tables, nil), rankingAs(t, "html", tables...)
	for _, text := range []string{
		rankingAs(t, "text", tables...), rankingAs(t, "csv", tables...), page, message, history("text"), history("csv"),
	} {
		if strings.ContainsAny(text, "\x1b\u202e") || !strings.Contains(text, "=cmd") {
			t.Errorf("%q", text)
		}
	}
	if strings.Contains(page, "<script>alert") || strings.Contains(message, "<") || strings.Count(message, "`") != 6 {
		t.Errorf("markup got through:\n%s", message)
	}
	for _, text := range []string{rankingAs(t, "csv", tables...), history("csv")} {
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || len(rows) != 3 || strings.Count(text, "'=cmd") != strings.Count(text, "=cmd") {
			t.Errorf("%v\n%s", err, text)
		}
	}
	for count := range 3 {
		var back struct{ Tables []struct{ Path string } }
		if err := json.Unmarshal([]byte(rankingAs(t, "json", tables[:count]...)), &back); err != nil ||
			len(back.Tables) != count || count > 0 && back.Tables[0].Path != hostile {
			t.Errorf("%+v, %v", back, err)
		}
	}
}
