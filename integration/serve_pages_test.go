//go:build integration

package integration

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"hudidoctor/cli"
	"hudidoctor/internal/testutil/fixture"
)

const (
	pagesToken  = "FAKE-token"
	hostileName = `"><img src=x onerror=document.title='run'>`
)

// servedLake is serve on real tables, with a token.
type servedLake struct {
	*serveProcess
	t          *testing.T
	root, bare string // bare is the URL without the token
}

func serveLake(t *testing.T) *servedLake {
	l := &servedLake{t: t, root: t.TempDir()}
	for folder, name := range map[string]string{
		"sales/orders": "cow_v6", "sales/trips": "mor_v9", "ops/quotas": "compaction_died_v6", "ops/" + hostileName: "mor_v9",
	} {
		l.place(folder, name)
	}
	jobs := jobFolder(t,
		"all.properties", "job.timezone=Europe/Berlin\nhoodie.write.diagnostic.reporter.skip=ingestion-stalled\nlake="+l.root,
		"nightly.job", "job.name=nightly\njob.description=Every table of the lake\n"+
			"job.schedule=0 0 3 1 1 ?\naudit.roots=${lake}\naudit.tables=${lake}/ops/invoices",
		"commits.job", "job.name=on-commit\naudit.roots=${lake}/sales\ntrigger.callback=true\nhoodie.write.commit.callback.http.api.key=FAKE-key",
		"old.job", "job.name=old\njob.disabled=true\naudit.roots=${lake}",
		"typo.job", "job.name=typo\njob.schedule=0 0 25 * * ?\naudit.roots=${lake}",
	)
	t.Setenv("HUDI_DOCTOR_TOKEN", pagesToken)
	l.serveProcess = startServe(t, jobs)
	l.bare, l.URL = l.URL, strings.Replace(l.URL, "://", "://anyone:"+pagesToken+"@", 1)
	return l
}

// place puts a fixture at a folder of the lake, in place of what was there.
func (l *servedLake) place(folder, name string) {
	at := filepath.Join(l.root, folder)
	for _, err := range []error{os.RemoveAll(at), os.MkdirAll(filepath.Dir(at), 0o755), os.Rename(fixture.Table(l.t, name), at)} {
		if err != nil {
			l.t.Fatal(err)
		}
	}
}

// run starts the nightly job with the given function, and waits for the end of that run.
func (l *servedLake) run(start func()) {
	nightly := func(member string) string {
		var reply json.RawMessage
		l.get(l.t, "/jobs", &reply)
		return gjson.GetBytes(reply, `jobs.#(name=="nightly").`+member).Str
	}
	before := nightly("last_run.jobId")
	start()
	l.until(l.t, "the run", func() bool { return nightly("last_run.jobId") != before && nightly("state") == "waiting" })
}

func (l *servedLake) post() {
	reply, err := http.Post(l.URL+"/jobs/nightly/run", "", nil)
	if err != nil {
		l.t.Fatal(err)
	}
	_ = reply.Body.Close()
}

func TestServedPagesInABrowser(t *testing.T) {
	lake := serveLake(t)
	lake.run(lake.post)
	lake.place("sales/orders", "demo")
	lake.run(lake.post)

	p := openTab(startBrowser(t), t, nil)
	// A browser keeps what is typed at its prompt as it keeps this.
	p.do(chromedp.Navigate(lake.URL+"/jobs"), chromedp.Navigate(lake.bare+"/jobs"))
	follow := func(selector string) {
		t.Helper()
		evaluate[bool](p, "window.old = true")
		p.do(chromedp.Click(chromedp.CSS(selector)))
		lake.until(t, "the page behind "+selector, func() bool {
			loaded, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool](`!window.old && document.readyState == "complete"`)) // it fails between pages
			return loaded
		})
	}
	expect := func(selector string, want ...string) {
		t.Helper()
		if got := p.texts(selector); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", selector, got, want)
		}
	}

	lake.run(func() { follow(`#jobs button[aria-label="Run nightly now"]`) })
	lake.until(t, "the page to load itself again", func() bool {
		const isIdle = `document.readyState == "complete" && !document.querySelector("#jobs .badge.info")`
		idle, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool](isIdle))
		return idle
	})
	checkServedPage(p, "jobs", lake.bare)
	if rows := p.texts("#jobs tbody tr"); len(rows) != 4 || !strings.Contains(rows[0], "broken") ||
		!strings.Contains(rows[1], "1 Jan 03:00 CET") ||
		!strings.Contains(rows[1], "COMMITTED") || !strings.Contains(p.texts("article")[0], "job.schedule") {
		t.Errorf("the jobs are %q", rows)
	}

	follow(`#jobs a[href*="id.string=nightly"]`)
	checkServedPage(p, "runs", lake.bare)
	expect("#runs .badge", "COMMITTED", "COMMITTED", "COMMITTED")
	follow("#runs tr:nth-child(2) a")
	checkServedPage(p, "run", lake.bare)
	if tasks := p.texts("#tasks tbody tr"); len(tasks) != 5 || !strings.Contains(strings.Join(tasks, ""), "new or worse") {
		t.Errorf("the tasks are %q", tasks)
	}

	follow(".site .brand")
	checkServedPage(p, "tables", lake.bare)
	statuses := p.texts("#catalog .badge")
	order := []string{"critical", "error", "warning", "healthy"}
	if len(slices.Compact(slices.Clone(statuses))) < 3 ||
		!slices.IsSortedFunc(statuses, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }) {
		t.Errorf("the tables are %q, want the worst first", statuses)
	}
	if paths := p.texts("#catalog small"); !slices.Contains(paths, filepath.Join(lake.root, "ops", hostileName)) {
		t.Errorf("a folder is not shown by its name: %q", paths)
	}
	follow(".chips .error")
	expect("#catalog a", "default.invoices")
	follow("#catalog a")
	checkServedPage(p, "unreadable", lake.bare)
	expect("header .title .badge", "error")

	follow(".site .brand")
	evaluate[string](p, `document.querySelector("[name=q]").value = "SALES orders"`)
	follow("[role=search] button")
	expect("#catalog small", filepath.Join(lake.root, "sales", "orders"))
	follow("#catalog a")
	checkServedPage(p, "table", lake.bare)
	if bars, findings := p.texts("#trends .chart > .strip i"), p.texts("article.finding"); len(bars) < 2 || len(findings) == 0 {
		t.Errorf("the table's page has %d runs and %d findings", len(bars), len(findings))
	}
	checkBundleButton(p, lake)

	t.Run("metrics", func(t *testing.T) { checkMetrics(t, lake) })
}

// checkServedPage looks at the page on a phone and on a laptop.
func checkServedPage(p *tab, name, origin string) {
	p.t.Helper()
	for _, v := range []struct {
		width  int64
		scheme string
	}{{375, "dark"}, {1200, "light"}} {
		p.view(v.width, "screen", v.scheme)
		p.screenshot(fmt.Sprint(name, "-", v.width))
		if width := evaluate[int64](p, "document.documentElement.scrollWidth"); width > v.width {
			p.t.Errorf("%s is %d pixels wide in a window of %d", name, width, v.width)
		}
		if clashes := evaluate[[]string](p, overlappingLabels); len(clashes) > 0 {
			p.t.Errorf("%s: labels overlap: %q", name, clashes)
		}
	}
	if evaluate[bool](p, `document.title == "run" || document.images.length > 0 || document.scripts.length != 1`) {
		p.t.Errorf("%s: a name became markup", name)
	}
	for _, event := range p.allEvents() { // anything that the policy refused would show here
		if !strings.HasPrefix(strings.Replace(event, "anyone:"+pagesToken+"@", "", 1), "request for "+origin) {
			p.t.Errorf("%s: %s", name, event)
		}
	}
}

func checkBundleButton(p *tab, lake *servedLake) {
	t, folder := p.t, p.t.TempDir()
	if _, err := chromedp.Call(p.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.Click(chromedp.CSS("#bundle")))
	file := filepath.Join(folder, "hudi-doctor-bundle.zip")
	lake.until(t, "the download", func() bool {
		bundle, err := zip.OpenReader(file)
		return err == nil && bundle.Close() == nil
	})
	var out strings.Builder
	t.Setenv("XDG_STATE_HOME", folder)
	if err := cli.Run(t.Context(), []string{"report", file, "--no-save", "--format", "json"}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, id := range p.texts("article.finding > .tags code") {
		if !gjson.Get(out.String(), `findings.#(id=="`+id+`")`).Exists() {
			t.Errorf("a report on the bundle lacks the finding %s", id)
		}
	}
}

// checkMetrics has Prometheus's own tool judge the metrics and the example rules.
func checkMetrics(t *testing.T, lake *servedLake) {
	reply, err := http.Get(lake.URL + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	metrics, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "metrics"}, {"test", "rules", fixture.Root("integration", "testdata", "alerts_test.yml")}} {
		cmd := exec.CommandContext(t.Context(), fixture.Tool(t, "promtool"), args...)
		cmd.Stdin = strings.NewReader(string(metrics))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, out)
		}
	}
	rules, err := os.ReadFile(fixture.Root("docs", "alerts.yml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`hudi_doctor_\w+`).FindAllString(string(rules), -1) {
		if !strings.Contains(string(metrics), "# TYPE "+name+" ") && !strings.Contains(name, "_broker_") { // this lake has no broker
			t.Errorf("a rule needs %s, which is not among the metrics", name)
		}
	}
}
