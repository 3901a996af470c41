package render

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/render/rendertest"
	"hudidoctor/reporter/report"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); d != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", name, d)
	}
}

type format = func(io.Writer, *report.Report) error

func textIn(style Style) format {
	return func(w io.Writer, r *report.Report) error { return Text(w, r, style) }
}

var formats = map[string]format{"text": textIn(Style{}), "markdown": Markdown, "html": HTML}

func rendered(t *testing.T, f format, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	if err := f(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	golden(t, "sick.txt", rendered(t, formats["text"], rendertest.Sick(40)))
}

func TestHealthyTextFitsAScreen(t *testing.T) {
	r := rendertest.Sick(40)
	r.Status, r.Findings, r.EngineInfo = report.StatusHealthy, r.Findings[3:], nil
	text := rendered(t, textIn(Style{Width: 80}), r)
	if !strings.HasPrefix(text, "HEALTHY  trips: no problem found\n") || strings.Count(text, "\n") > 24 {
		t.Errorf("want the verdict and at most 24 lines:\n%s", text)
	}
}

func TestOnlyWhatIsCopiedOutgrowsTheTerminal(t *testing.T) {
	r := rendertest.Sick(40)
	r.Findings[0].Evidence["buckets"] = []map[string]any{{"first_id": strings.Repeat("a", 30), "second_id": strings.Repeat("b", 30)}}
	var long []string
	for line := range strings.Lines(rendered(t, textIn(Style{Width: 60}), r)) {
		if cells(line) > 60 {
			long = append(long, strings.TrimSpace(line))
		}
	}
	if d := cmp.Diff([]string{r.Findings[0].Remedy[0].Command}, long); d != "" {
		t.Error(d)
	}
}

func TestColorAddsNothingElse(t *testing.T) {
	r := rendertest.Sick(40)
	colored, uncolored := rendered(t, textIn(Style{Color: true}), r), rendered(t, formats["text"], r)
	if stripped := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, ""); colored == uncolored || stripped != uncolored {
		t.Errorf("with colour:\n%s\nwithout:\n%s", colored, uncolored)
	}
}

func TestSavedReportLooksTheSame(t *testing.T) {
	r := rendertest.Sick(40)
	var loaded report.Report
	if err := json.Unmarshal([]byte(rendered(t, JSON, r)), &loaded); err != nil {
		t.Fatal(err)
	}
	for name, f := range formats {
		if d := cmp.Diff(rendered(t, f, r), rendered(t, f, &loaded)); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}

func TestJSONLeavesCommandsReadable(t *testing.T) {
	if text := rendered(t, JSON, rendertest.Sick(4)); !strings.Contains(text, "table => 'warehouse.trips'") {
		t.Error("the command is escaped")
	}
}

func TestMissingSectionsAreNotZeros(t *testing.T) {
	r := &report.Report{Status: report.StatusIncomplete}
	r.Collection.Problems = []report.Problem{{Source: "timeline", Reason: "permission denied"}}
	for name, f := range formats {
		text := rendered(t, f, r)
		if !strings.Contains(text, "not everything could be read") || !strings.Contains(text, "timeline: permission denied") ||
			strings.Contains(text, "Live data") || strings.Contains(text, "no problem") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestUnlistedMetadataTableIsNotCalledAbsent(t *testing.T) {
	r := rendertest.Sick(4)
	r.MetaInfo.MetadataTable = nil
	for _, problems := range [][]report.Problem{nil, {{Source: "listing", Reason: "time ran out"}}} {
		r.Collection.Problems = problems
		if text := rendered(t, formats["text"], r); strings.Contains(text, "no metadata table") != (problems == nil) {
			t.Error(text)
		}
	}
}

func TestWriteAfterTheReportsTimeHasNoAge(t *testing.T) {
	r := rendertest.Sick(40)
	r.AsOf = r.AsOf.AddDate(-1, 0, 0)
	if !strings.HasPrefix(lastWriteText(r), "upsert at 2026-03-14") {
		t.Error(lastWriteText(r))
	}
}

func TestExceptionInEvidenceReadsAsJavaPrintsIt(t *testing.T) {
	r := rendertest.Sick(4)
	r.Findings[0].Evidence = map[string]any{
		"phase": "write", "exception": "a.Boom", "message": "it\nbroke", "frames": []string{"A.b(A.java:1)", "C.d(C.java:2)"},
	}
	trace := regexp.MustCompile(`a\.Boom: it broke\n +at A\.b\(A\.java:1\)\n +at C\.d`)
	for name, f := range formats {
		if text := rendered(t, f, r); !trace.MatchString(text) || strings.Count(text, "Boom") != 1 {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestEvidenceHasNoLabelTwice(t *testing.T) {
	got := readEvidence(map[string]any{"stage": 25, "stage_seconds": 27, "age_seconds": 1}, 1).Values
	if d := cmp.Diff([]line{{"age", "1s"}, {"stage", "25"}, {"stage time", "27s"}}, got); d != "" {
		t.Error(d)
	}
}

func TestMarkdownHasEachExceptionOnce(t *testing.T) {
	r := rendertest.Sick(4)
	r.EngineInfo.Failures = append(r.EngineInfo.Failures, r.EngineInfo.Failures...)
	if text := rendered(t, Markdown, r); strings.Count(text, "**Failure:**") != 2 || strings.Count(text, "Arrays.copyOf") != 1 {
		t.Error(text)
	}
}

func TestEveryFindingIsShownOnce(t *testing.T) {
	finding := func(id string, severity report.Severity, causedBy *string) report.Finding {
		return report.Finding{ID: id, Severity: severity, CausedBy: causedBy}
	}
	roots, infos := causes([]report.Finding{
		finding("root", "info", nil), finding("aside", "info", nil), finding("orphan", "warning", new("absent")),
		finding("hen", "warning", new("egg")), finding("egg", "warning", new("hen")), finding("effect", "critical", new("root")),
	})
	var got []string
	for _, root := range append(roots, infos...) {
		for _, c := range append([]cause{root}, root.Effects...) {
			got = append(got, c.Number+" "+c.ID)
		}
	}
	if d := cmp.Diff([]string{"1 root", "1.1 effect", "2 orphan", "3 hen", "3.1 egg", " aside"}, got); d != "" {
		t.Error(d)
	}
}

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		`städte=東京/a\b`:            `städte=東京/a\b`,
		"a\x1b]0;title\x07":        `a\x1b]0;title\a`,
		"a\r\nb\t\x7f":             `a\r\nb\t\x7f`,
		"\u009b2J\u202eb\u2066":    `\u009b2J\u202eb\u2066`,
		"\u200b\u2028\U000e0041":   `\u200b\u2028\U000e0041`,
		"\xff\x9b and real \ufffd": `\xff\x9b and real ` + "\ufffd",
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

// FuzzSavedReport renders whatever decodes as a report, since one can be edited before it is loaded.
func FuzzSavedReport(f *testing.F) {
	for _, r := range []*report.Report{rendertest.Sick(4), rendertest.Hostile("\x1b[2J\r\u202e\x00")} {
		if d := r.DataInfo; d != nil {
			d.Partitions = d.Partitions[:2]
		}
		data, err := json.Marshal(r)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(`{"data_info":{"target_file_bytes":9223372036854775807,` +
		`"file_sizes":{"histogram":[{"from":-1,"to":1,"count":9223372036854775807}]}}}`))
	f.Add([]byte(`{"meta_info":{"actions":[{"kind":"write","state":"completed","duration_ms":9223372036854775807,"bytes_written":-1,` +
		`"requested_at":"0001-02-01T00:00:00Z","completed_at":"9999-01-01T00:00:00Z"}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var r report.Report
		if json.NewDecoder(bytes.NewReader(data)).Decode(&r) != nil {
			return
		}
		for name, format := range formats {
			for line := range strings.SplitSeq(rendered(t, format, &r), "\n") {
				if Safe(line) != line {
					t.Fatalf("%s holds a hidden character: %q", name, line)
				}
			}
		}
	})
}
