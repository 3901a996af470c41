package render

import (
	_ "embed" // for the pages' parts
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/process/version"
)

var (
	//go:embed web/service.html
	serviceSource string
	//go:embed web/service.css
	rawServiceStyle string

	serviceStyle = pageStyle + strings.ReplaceAll(rawServiceStyle, "\r", "")
)

// ServicePolicy is ContentSecurityPolicy for the pages of the service, whose forms may go to the service itself.
var ServicePolicy = strings.NewReplacer(hashSource(pageStyle), hashSource(serviceStyle), "form-action 'none'", "form-action 'self'").Replace(ContentSecurityPolicy)

// servicePage parses templates on top of web/service.html, when the page is first needed. Its data must embed Site.
func servicePage(sources ...*string) func() Page {
	return sync.OnceValue(func() Page {
		p := NewPage("")
		p.template.Funcs(template.FuncMap{
			"policy":    func() string { return ServicePolicy },
			"style":     func() template.CSS { return template.CSS(serviceStyle) },
			"release":   func() string { return version.Number },
			"tableLink": tableLink, "jobLink": jobLink, "runLink": runLink, "tableRunsLink": tableRunsLink,
			"count": human.Count[int], "clock": clockTime, "fromNow": fromNow, "word": statusWord,
			"folders": func(path string) []string { return strings.SplitAfter(path, "/") },
		})
		template.Must(p.template.Parse(serviceSource))
		for _, source := range sources {
			template.Must(p.template.Parse(*source))
		}
		return p
	})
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

// besidePath shortens an error that begins with the path that it is shown beside.
func besidePath(text, path string) string {
	if rest, ok := strings.CutPrefix(text, path+" "); ok {
		return "It " + rest
	}
	return text
}

var problemPage = servicePage()

// ProblemPage says why a request has no other answer.
func ProblemPage(w io.Writer, site Site, title, text string) error {
	return problemPage().Write(w, struct {
		Site
		Title, Text string
	}{site, title, capitalized(text)})
}
