package render

import (
	"strings"
	"testing"

	"hudidoctor/internal/render/diff"
	"hudidoctor/internal/render/rendertest"
	"hudidoctor/reporter/report"
)

func diffText(t *testing.T, before, after *report.Report) string {
	t.Helper()
	var out strings.Builder
	if err := Diff(&out, diff.Reports(before, after), "text", Style{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestDiff(t *testing.T) {
	before, after := rendertest.Sick(4000), rendertest.Sick(4000)
	before.AsOf, before.Status, before.MetaInfo.Actions = before.AsOf.AddDate(0, 0, -7), report.StatusWarning, before.MetaInfo.Actions[:900]
	before.Findings[0].Severity, before.Findings[0].Summary = report.SeverityWarning, "A write has been pending for hours."
	before.Findings[1].ID, before.Findings[2].ID = "stale-lock", "small-files"
	before.NotChecked, before.EngineInfo.Phases[0].WallMS = nil, 60_000
	before.DataInfo.Live.LogFiles, before.DataInfo.Live.BaseBytes = 1000, 50<<40
	before.MetaInfo.Configs.Engine = map[string]string{"spark.executor.memory": "16g", "spark.speculation": "false"}
	golden(t, "diff.txt", diffText(t, before, after))
	golden(t, "diff_same.txt", diffText(t, after, after))
}

func TestDiffPassesNoEscapeSequence(t *testing.T) {
	if text := diffText(t, rendertest.Hostile("\x1b[1J"), rendertest.Hostile("\x1b[2J")); strings.Contains(text, "\x1b") ||
		!strings.Contains(text, `\x1b[2J`) {
		t.Errorf("%q", text)
	}
}

func TestDiffShowsWhereLongValuesDiffer(t *testing.T) {
	before, after := rendertest.Sick(4), rendertest.Sick(4)
	fields := strings.Repeat(`{"name":"größe","type":"int"},`, 100)
	before.MetaInfo.Configs.Hoodie["hoodie.table.create.schema"] = fields + `{"name":"fare","type":"float"},` + fields
	after.MetaInfo.Configs.Hoodie["hoodie.table.create.schema"] = fields + `{"name":"fare","type":"double"},` + fields
	_, configs, _ := strings.Cut(diffText(t, before, after), "Configs")
	if !strings.Contains(configs, `"fare","type":"float"`) || !strings.Contains(configs, `"fare","type":"double"`) || len(configs) > 400 {
		t.Error(configs)
	}
}
