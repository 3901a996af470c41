package render

import (
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/render/chart"
	"hudidoctor/internal/render/rendertest"
	"hudidoctor/reporter/report"
)

func TestHugeTableGivesASmallPage(t *testing.T) {
	r := rendertest.Huge()
	page := rendered(t, HTML, r)
	t.Logf("%d bytes", len(page))
	if len(page) >= 2_000_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
	if pending := r.MetaInfo.Actions[2500].Instant; !strings.Contains(page, `<tr class="marked"><td>`+pending) {
		t.Error("an old pending instant is not in the table of actions")
	}
}

func TestPolicyNamesTheStyleAndScriptOfThePage(t *testing.T) {
	page := rendered(t, HTML, rendertest.Sick(4))
	policy := html.UnescapeString(regexp.MustCompile(`Content-Security-Policy" content="(.*?)"`).FindStringSubmatch(page)[1])
	for _, tag := range []string{"style", "script"} {
		found := regexp.MustCompile(`(?s)<`+tag+`>(.*?)</`+tag+`>`).FindAllStringSubmatch(page, -1)
		if len(found) != 1 || !strings.Contains(policy, tag+"-src "+hashSource(found[0][1])+";") {
			t.Errorf("%q does not allow just the page's %s", policy, tag)
		}
	}
}

func TestNamesAreTextInHTML(t *testing.T) {
	page := rendered(t, HTML, rendertest.Hostile("\"'`<evil>` onevil=\""))
	if !strings.Contains(page, "&lt;evil&gt;") || strings.Contains(page, "<evil") || strings.Contains(page, `onevil="`) {
		t.Error("a name became markup, or is not shown")
	}
}

func TestTargetSizeIsOnTheAxis(t *testing.T) {
	for _, from := range []int64{0, 1 << 10, 64 << 20, 8 << 30} {
		d := &report.DataInfo{TargetFileBytes: 120 << 20}
		d.FileSizes.Histogram = []report.Bin{{From: from, To: max(2*from, 1), Count: 3}}
		c := fileSizesFigure(d).Chart.(chart.Columns)
		if c.Rule == nil || c.Columns[int(c.Rule.At)].Label != "64MB" {
			t.Errorf("files from %d bytes: the rule is %v among %v", from, c.Rule, c.Columns)
		}
	}
}

func TestLongSilenceDoesNotSqueezeTheTimeline(t *testing.T) {
	r := rendertest.Sick(40)
	if c := timelineFigure(r).Chart.(chart.Lanes); !c.To.Equal(r.AsOf) {
		t.Errorf("the axis ends at %v, want the time of the report", c.To)
	}
	r.Collection.Clock.AgesFrom = r.AsOf.Add(100 * 24 * time.Hour)
	if f := timelineFigure(r); f.Chart.(chart.Lanes).To.After(r.AsOf) || !strings.Contains(f.Caption, "Nothing happened in the 100d") {
		t.Errorf("the axis ends at %v: %s", f.Chart.(chart.Lanes).To, f.Caption)
	}
}

func BenchmarkHugeTable(b *testing.B) {
	r := rendertest.Huge()
	for name, f := range map[string]format{"text": formats["text"], "html": HTML, "json": JSON} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := f(io.Discard, r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
