//go:build integration

package integration

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"hudidoctor/cli"
	"hudidoctor/internal/render"
	"hudidoctor/internal/render/rendertest"
	"hudidoctor/internal/testutil/fixture"
)

func TestPagesInABrowser(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	browser := startBrowser(t)

	t.Run("sick", func(t *testing.T) {
		p := openTab(browser, t, pageOf(t, "demo"))
		checkPage(p, "warning", "critical")
		if len(p.texts("article.finding .effect")) == 0 {
			t.Fatal("no effect is nested under a root")
		}
		if !evaluate[bool](p, `document.querySelector('.lanes .rows use[href="#shape-pending"]').getBoundingClientRect().width > 0`) {
			t.Error("the pending write is not drawn")
		}
		checkCopy(p)
		checkTooltip(p)
		checkSort(p)
		if pdf := inTab(p, chromedp.PrintToPDF()); !evaluate[bool](p, `Array.from(document.querySelectorAll("details")).every(d => d.open)`) {
			t.Errorf("the %d bytes that were printed leave folded findings out", len(pdf))
		}
		checkQuiet(p)
	})

	t.Run("healthy", func(t *testing.T) {
		table := fixture.Table(t, "mor_v9")
		p := openTab(browser, t, pageOf(t, "report", table, "--as-of", lastChange(t, table)))
		checkPage(p, "healthy")
		if findings, charts := p.texts("article.finding"), p.texts(".chart"); len(findings) != 0 || len(charts) < 5 {
			t.Errorf("%d findings and %d charts, want none and at least 5", len(findings), len(charts))
		}
	})

	t.Run("empty", func(t *testing.T) {
		table := filepath.Join(t.TempDir(), "empty")
		if err := os.MkdirAll(filepath.Join(table, ".hoodie"), 0o755); err != nil {
			t.Fatal(err)
		}
		properties := filepath.Join(".hoodie", "hoodie.properties")
		if err := os.Rename(filepath.Join(fixture.Table(t, "unpartitioned_v6"), properties), filepath.Join(table, properties)); err != nil {
			t.Fatal(err)
		}
		p := openTab(browser, t, pageOf(t, "report", table, "--skip", "metadata-out-of-sync"))
		checkPage(p, "healthy")
		if summary := p.texts("#summary")[0]; !strings.Contains(summary, "no files") || !strings.Contains(summary, "no instants") {
			t.Errorf("the summary does not say that the table is empty: %s", summary)
		}
	})

	t.Run("huge", func(t *testing.T) {
		var html bytes.Buffer
		if err := render.HTML(&html, rendertest.Huge()); err != nil {
			t.Fatal(err)
		}
		p := openTab(browser, t, html.Bytes())
		checkPage(p, "critical")
		checkSort(p)
	})

	t.Run("flink", func(t *testing.T) {
		var html bytes.Buffer
		r := rendertest.Sick(40)
		r.DataInfo, r.EngineInfo = nil, rendertest.Flink()
		if err := render.HTML(&html, r); err != nil {
			t.Fatal(err)
		}
		p := openTab(browser, t, html.Bytes())
		checkPage(p, "critical")
		if marked := p.texts("#vertices .marked td:first-child"); !slices.Equal(marked, []string{"Source: orders"}) {
			t.Errorf("%q stand out, want the vertex that is held back", marked)
		}
	})

	t.Run("hostile", func(t *testing.T) {
		const name = `"'><img src=x onerror=document.title='run'><script>document.title='run'`
		table := fixture.Table(t, "cow_v6")
		markers, err := filepath.Glob(filepath.Join(table, "*", ".hoodie_partition_metadata*"))
		if err != nil || len(markers) == 0 {
			t.Fatalf("found no partition: %v", err)
		}
		if err := os.CopyFS(filepath.Join(table, name), os.DirFS(filepath.Dir(markers[0]))); err != nil {
			t.Fatal(err)
		}
		p := openTab(browser, t, pageOf(t, "report", table, "--as-of", lastChange(t, table)))
		checkPage(p, "healthy", "warning", "critical")
		if partitions := p.texts("#partitions td:first-child"); !slices.Contains(partitions, name) {
			t.Errorf("the partition is not shown by its name: %q", partitions)
		}
		if evaluate[bool](p, `document.title == "run" || document.images.length > 0 || document.scripts.length != 1`) {
			t.Error("a partition's name became markup")
		}
	})

	// This also shows that the tests above would notice a page that misbehaved.
	t.Run("policy", func(t *testing.T) {
		injected := bytes.Replace(pageOf(t, "demo"), []byte("<main>"), []byte(`<main><script>document.title="run"</script><img src="x.png">`), 1)
		p := openTab(browser, t, injected)
		events := strings.Join(p.allEvents(), "\n")
		if evaluate[string](p, "document.title") == "run" || !strings.Contains(events, "script-src") || !strings.Contains(events, "img-src") {
			t.Errorf("the policy did not refuse a script and an image that were put in the page:\n%s", events)
		}
	})
}

func pageOf(t *testing.T, args ...string) []byte {
	t.Helper()
	var html bytes.Buffer
	if err := cli.Run(t.Context(), append(args, "--no-save", "--format", "html"), &html, io.Discard); err != nil {
		t.Fatal(err)
	}
	return html.Bytes()
}

// lastChange returns a moment just after the newest file in a table's .hoodie folder.
func lastChange(t *testing.T, table string) string {
	t.Helper()
	var newest time.Time
	err := filepath.Walk(filepath.Join(table, ".hoodie"), func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return newest.Add(time.Minute).Format(time.RFC3339)
}

// checkPage checks what holds for every page, on a phone, on paper and on a laptop.
func checkPage(p *tab, statuses ...string) {
	p.t.Helper()
	if status := p.texts("header .badge"); len(status) != 1 || !slices.Contains(statuses, status[0]) {
		p.t.Errorf("the status is %q, want one of %q", status, statuses)
	}
	for _, v := range []struct {
		name           string
		width          int64
		medium, scheme string
	}{
		{"phone", 375, "screen", "light"}, {"print", 720, "print", "dark"}, {"dark", 1200, "screen", "dark"}, {"light", 1200, "screen", "light"},
	} {
		p.view(v.width, v.medium, v.scheme)
		p.screenshot(v.name)
		if width := evaluate[int64](p, "document.documentElement.scrollWidth"); width > v.width {
			p.t.Errorf("%s: the page is %d pixels wide in a window of %d", v.name, width, v.width)
		}
		if clashes := evaluate[[]string](p, overlappingLabels); len(clashes) > 0 {
			p.t.Errorf("%s: labels overlap: %q", v.name, clashes)
		}
		light := v.name != "dark" // Paper is light whatever the screen is.
		if evaluate[bool](p, fmt.Sprintf(isLight, "backgroundColor")) != light || evaluate[bool](p, fmt.Sprintf(isLight, "color")) == light {
			p.t.Errorf("%s: the background or the text has the wrong shade", v.name)
		}
	}
	if dead := evaluate[[]string](p, `Array.from(document.links, a => a.hash).filter(id => !document.querySelector(id))`); len(dead) > 0 {
		p.t.Errorf("links lead nowhere: %q", dead)
	}
	checkQuiet(p)
}

const isLight = `getComputedStyle(document.body).%s.match(/\d+/)[0] > 127`

const overlappingLabels = `Array.from(document.querySelectorAll(".chart")).flatMap(chart => {
	const labels = Array.from(chart.querySelectorAll("text"), e => [e.textContent, e.getBoundingClientRect()]).filter(l => l[1].width);
	const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
	return labels.flatMap((a, i) => labels.slice(0, i).filter(b => meet(a[1], b[1])).map(b => b[0] + " / " + a[0]));
})`

func checkQuiet(p *tab) {
	p.t.Helper()
	if events := p.allEvents(); len(events) > 0 {
		p.t.Errorf("the page was not quiet:\n%s", strings.Join(events, "\n"))
	}
}

// checkSort sorts by bytes written, whose texts, such as "900B" and "1.2KB", do not sort as their values do.
func checkSort(p *tab) {
	p.t.Helper()
	const column = "#actions th:nth-child(10)"
	values := func() []int64 {
		return evaluate[[]int64](p, `Array.from(document.querySelectorAll("#actions td:nth-child(10)[data-v]"), e => Number(e.dataset.v))`)
	}
	want := values()
	if slices.IsSorted(want) {
		p.t.Fatal("the column is sorted to begin with")
	}
	slices.SortFunc(want, func(a, b int64) int { return cmp.Compare(b, a) })
	for _, order := range []string{"descending", "ascending"} {
		p.do(chromedp.Click(chromedp.CSS(column + " button")))
		if said := evaluate[string](p, fmt.Sprintf("document.querySelector(%q).ariaSort", column)); said != order ||
			!slices.Equal(values(), want) {
			p.t.Errorf("the heading says %q and the values are %v, want %s", said, values(), order)
		}
		slices.Reverse(want)
	}
}

func checkCopy(p *tab) {
	p.t.Helper()
	evaluate[bool](p, `!!(navigator.clipboard.writeText = async text => { window.copied = text })`)
	p.do(chromedp.Click(chromedp.CSS(".finding .copy")))
	if copied, want := evaluate[string](p, "window.copied"), p.texts(".finding pre")[0]; copied != want || want == "" {
		p.t.Errorf("copied %q, want %q", copied, want)
	}
}

func checkTooltip(p *tab) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(".columns g:last-of-type .slot")))
	if tip := p.texts(".tip")[0]; !strings.Contains(tip, "completed in") {
		p.t.Errorf("the tooltip of a commit is %q", tip)
	}
}
