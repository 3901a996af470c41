// Package pages writes the HTML pages of the service, in the frame and style of a report's page.
package pages

import (
	_ "embed" // for the pages' parts
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"hudidoctor/internal/audit/views"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/process/version"
	"hudidoctor/internal/render"
)

var (
	//go:embed web/site.html
	siteSource string
	//go:embed web/site.css
	siteStyle string
)

var frame = render.Frame{Style: siteStyle, Forms: true, Funcs: template.FuncMap{
	"release":   func() string { return version.Number },
	"tableLink": tableLink, "jobLink": jobLink, "runLink": runLink, "tableRunsLink": tableRunsLink,
	"count": human.Count[int], "clock": render.ClockTime, "fromNow": fromNow, "word": views.StatusWord,
	"folders": func(path string) []string { return strings.SplitAfter(path, "/") },
}}

// Policy is the Content-Security-Policy of every page.
var Policy = frame.Policy()

// servicePage parses templates on top of web/site.html, when the page is first needed. Its data must embed Site.
func servicePage(sources ...string) func() render.Page {
	return sync.OnceValue(func() render.Page { return frame.Page(append([]string{siteSource}, sources...)...) })
}

// Site is what every page of the service shows.
type Site struct {
	// Tab is "tables", "jobs" or "runs".
	Tab     string
	Notices []string
}

// escape makes text a value in a query, or in a Rest.li key.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func tableLink(fqtn string) string {
	return "/catalog_objects?object_type=TABLE&object_name=" + escape(fqtn)
}

func jobLink(name string) string {
	return "/jobExecutions/idType=JOB_NAME&id.string=" + escape(name) + "&limit=100"
}

func runLink(id string) string { return "/jobExecutions/idType=JOB_ID&id.string=" + escape(id) }

func tableRunsLink(fqtn string) string {
	return "/jobExecutions/idType=TABLE&id.string=" + escape(fqtn) + "&limit=100"
}

// fromNow says how long ago a time was, or how long until it is.
func fromNow(t time.Time) string {
	d := time.Since(t)
	span := d.Abs().Truncate(time.Second)
	if span >= time.Minute {
		span = span.Truncate(time.Minute)
	}
	switch {
	case span == 0:
		return "just now"
	case d < 0:
		return "in " + human.Duration(span)
	}
	return human.Duration(span) + " ago"
}

// withoutPath shortens an error that is shown next to the path that it begins with.
func withoutPath(text, path string) string {
	if rest, ok := strings.CutPrefix(text, path+" "); ok {
		return "It " + rest
	}
	return text
}

var problemPage = servicePage()

// Problem writes an error page.
func Problem(w io.Writer, site Site, title, text string) error {
	return problemPage().Write(w, struct {
		Site
		Title, Text string
	}{site, title, render.Capitalized(text)})
}
