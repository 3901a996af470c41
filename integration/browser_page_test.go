//go:build integration

package integration

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"hudidoctor/internal/testutil/fixture"
)

// startBrowser starts a Chromium that can reach no host.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(fixture.Tool(t, "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// tab is an open page.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu     sync.Mutex
	events []string
}

// openTab opens a page from a file, as its reader would.
func openTab(browser context.Context, t *testing.T, html []byte) *tab {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, html, 0o644); err != nil {
		t.Fatal(err)
	}
	p := &tab{t: t}
	ctx, cancel := context.WithTimeout(browser, 90*time.Second) // A click waits for its element for as long as it may.
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(p.onEvent))
	t.Cleanup(cancel)
	p.ctx = ctx
	p.do(chromedp.EmulateViewport(1200, 800), chromedp.Navigate("file://"+file))
	return p
}

func (p *tab) onEvent(event any) {
	var text string
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; url == "data:," || strings.HasPrefix(url, "file:") && strings.HasSuffix(url, "/report.html") {
			return
		}
		text = "request for " + e.Request.URL
	case *runtime.EventExceptionThrown:
		text = fmt.Sprint("exception: ", e.ExceptionDetails.Text, " ", e.ExceptionDetails.Exception)
	case *runtime.EventConsoleAPICalled:
		text = fmt.Sprint("console.", e.Type)
	case *cdplog.EventEntryAdded:
		text = fmt.Sprint(e.Entry.Level, ": ", e.Entry.Text)
	case *page.EventJavascriptDialogOpening:
		text = "dialog: " + e.Message
	default:
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, text)
}

// allEvents returns every request, console message, exception and dialog so far.
func (p *tab) allEvents() []string {
	evaluate[bool](p, "true") // Events arrive before the reply to a later command.
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.events
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func inTab[T any](p *tab, action chromedp.Action[T]) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	return inTab(p, chromedp.Evaluate[T](expression))
}

// texts returns the text of each element that a selector matches.
func (p *tab) texts(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, fmt.Sprintf("Array.from(document.querySelectorAll(%q), e => e.textContent.trim())", selector))
}

// view sets the window's width, the medium and the colour scheme.
func (p *tab) view(width int64, medium, scheme string) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, 800))
	media := emulation.SetEmulatedMediaParams{
		Media: medium, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
		p.t.Fatal(err)
	}
}

// screenshot saves the page as it is now, if HUDI_DOCTOR_SCREENSHOTS names a folder.
func (p *tab) screenshot(name string) {
	p.t.Helper()
	if dir := os.Getenv("HUDI_DOCTOR_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(p.t.Name())+"-"+name+".png"), inTab(p, chromedp.FullScreenshot(100)),
			0o644); err != nil {
			p.t.Fatal(err)
		}
	}
}
