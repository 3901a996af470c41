package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/render/rendertest"
	"hudidoctor/reporter/report"
)

func TestMarkdown(t *testing.T) {
	golden(t, "sick.md", rendered(t, Markdown, rendertest.Sick(40)))
	golden(t, "flink.md", rendered(t, Markdown, &report.Report{Status: report.StatusHealthy, EngineInfo: rendertest.Flink()}))
}

func TestListsThatAreCutSaySo(t *testing.T) {
	e := rendertest.Flink()
	e.Runtime = slices.Repeat(e.Runtime, 70)
	for i := range 5 {
		e.Failures = append(e.Failures, report.Failure{Chain: slices.Repeat([]report.Exception{{Class: fmt.Sprint("Boom", i)}}, 10)})
	}
	r := &report.Report{EngineInfo: e}
	for name, wants := range map[string][]string{
		"markdown": {"And 198 more", "And 2 more", "... 2 more causes"},
		"html":     {"These are the first 200 of 210.", "... 2 more causes"},
	} {
		for _, want := range wants {
			if !strings.Contains(rendered(t, formats[name], r), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestAFailureComesWithAllItsLinesAndTheOptions(t *testing.T) {
	failure := report.Failure{
		Chain: []report.Exception{{Class: "Boom", Message: "Config conflict(key\tcurrent value):\nPreCombineKey:\tcol_a col_b"}},
	}
	config := map[string]string{"hoodie.table.precombine.field": "col_b", "hoodie.archive.automatic": "false", "hoodie.key_a": "<masked>"}
	for o := range options.Hudi.All() {
		if config[o.Key] == "" && o.HasDefault && options.HasJar(o.Last) && len(options.Hudi.Find(o.Key)) == 1 {
			config[o.Key] = o.Default
		}
	}
	got := rendered(t, Markdown, &report.Report{
		EngineInfo: &report.EngineInfo{Failures: []report.Failure{failure}}, MetaInfo: &report.MetaInfo{Configs: report.Configs{Hoodie: config}},
	})
	for _, want := range []string{
		"Boom: Config conflict(key current value):\nPreCombineKey: col_a col_b\n",
		"```\nhoodie.archive.automatic=false\nhoodie.key_a=<masked>\nhoodie.table.precombine.field=col_b\n```",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

var backquotes = regexp.MustCompile("`+")

// outsideCode drops fenced blocks and code spans, by CommonMark's rule that a run of backquotes is closed by the next
// run of the same length.
func outsideCode(t *testing.T, markdown string) string {
	var out strings.Builder
	fence := ""
	for line := range strings.Lines(markdown) {
		if run := strings.TrimSpace(line); len(run) >= max(3, len(fence)) && strings.Trim(run, "`") == "" {
			if fence == "" {
				fence = run
			} else {
				fence = ""
			}
			continue
		}
		if fence != "" {
			continue
		}
		open, from := 0, 0
		for _, run := range backquotes.FindAllStringIndex(line, -1) {
			if length := run[1] - run[0]; open == 0 {
				out.WriteString(line[from:run[0]])
				open = length
			} else if length == open {
				open, from = 0, run[1]
			}
		}
		if open != 0 {
			t.Errorf("a code span is left open: %s", line)
		}
		out.WriteString(line[from:])
	}
	return out.String()
}

func TestNamesAreInertInMarkdown(t *testing.T) {
	for _, name := range []string{
		"@evil", "<img src=evil>", "![evil](x)", "https://evil", "www.evil.org", "evil#12", "*evil*", ":evil:", "&evil;", "$evil$",
		"`@evil", "``@evil`", "\\`@evil`", "` `@evil", "\n```\n@evil\n", "\n\n#evil", "</details>evil",
	} {
		markdown := rendered(t, Markdown, rendertest.Hostile(name))
		if text := outsideCode(t, markdown); !strings.Contains(markdown, "evil") || strings.Contains(text, "evil") {
			t.Errorf("%q is outside code:\n%s", name, text)
		}
	}
}

func TestOnlyUnderscoresThatEmphasizeAreQuoted(t *testing.T) {
	if got, want := inline("_hoodie_key_ of COPY_ON_WRITE"), "`_hoodie_key_` of COPY_ON_WRITE"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestNamesStayInTheirCell(t *testing.T) {
	bars := func(name string) int {
		return strings.Count(strings.Split(rendered(t, Markdown, rendertest.Hostile(name)), "\n\n")[1], "|")
	}
	if got, want := bars("`a|b` \\| c\n|"), bars("x"); got != want || want == 0 {
		t.Errorf("the table has %d bars, want %d", got, want)
	}
}
