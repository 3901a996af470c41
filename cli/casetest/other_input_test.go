package casetest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/testutil/cases"
	"hudidoctor/reporter/report"
)

func TestAnEmptyLogIsNotHealthy(t *testing.T) {
	_, cured := cases.Open(t, "column_dropped", "0.15.0")
	log := filepath.Join(t.TempDir(), "driver.log")
	if err := os.WriteFile(log, []byte("\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := reportOf(t, "report", cured.Table, "--as-of", cured.AsOf, "--logs", log, "--no-save")
	if r.Status != report.StatusIncomplete || !strings.Contains(r.Collection.Problems[0].Reason, "empty") {
		t.Errorf("the report is %s, with %+v", r.Status, r.Collection.Problems)
	}
}

func TestATraceOfAnotherTableIsPointedOut(t *testing.T) {
	_, cured := cases.Open(t, "column_dropped", "0.15.0")
	other, _ := cases.Open(t, "log_file_damaged", "0.15.0")
	r := reportOf(t, "report", cured.Table, "--as-of", cured.AsOf, "--logs", other.Log, "--no-save")
	pointsOut := func(note string) bool { return strings.Contains(note, "failed on another table") }
	if r.Status != report.StatusHealthy || !slices.ContainsFunc(r.Collection.Notes, pointsOut) {
		t.Errorf("the report is %s, with %+v and the notes %q", r.Status, r.Findings, r.Collection.Notes)
	}
}
