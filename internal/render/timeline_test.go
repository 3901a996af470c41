package render

import (
	"encoding/csv"
	"strings"
	"testing"

	"hudidoctor/internal/render/rendertest"
	"hudidoctor/reporter/report"
)

func timelineIn(t *testing.T, format string, rows []report.Action) string {
	t.Helper()
	var out strings.Builder
	if err := Timeline(&out, rows, format, Style{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTimeline(t *testing.T) {
	rows := rendertest.Sick(10).MetaInfo.Actions
	rows[0].Archived, rows[1].Unread, rows[1].Counts = true, true, report.Counts{}
	golden(t, "timeline.txt", timelineIn(t, "text", rows))
	golden(t, "timeline.csv", timelineIn(t, "csv", rows))
	if got := timelineIn(t, "json", nil); got != "[]\n" {
		t.Errorf("no rows are %q in JSON", got)
	}
}

func TestCSVHasNoZerosForWhatIsUnknown(t *testing.T) {
	got := timelineIn(t, "csv", []report.Action{{Kind: "write", State: report.StateInflight}, {Kind: "write", State: report.StateCompleted}})
	if !strings.Contains(got, "inflight,,,,,,,write") || !strings.Contains(got, "completed,,0,0,0,0,0,write") {
		t.Error(got)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for operation, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", spaces(1) + "=1": "' =1", "+1": "'+1", "-1": "'-1", "\t=1": `\t=1`,
		"a,\"b\"\n=1": `a,"b"\n=1`, "a-b": "a-b",
	} {
		records, err := csv.NewReader(strings.NewReader(timelineIn(t, "csv", []report.Action{{Operation: operation}}))).ReadAll()
		if err != nil || len(records) != 2 || records[1][10] != want {
			t.Errorf("%q gives %q, %v; want the cell %q", operation, records, err, want)
		}
	}
}
