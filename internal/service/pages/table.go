package pages

import (
	_ "embed" // for the page's template
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/audit/views"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render"
	"hudidoctor/internal/render/chart"
	"hudidoctor/reporter/report"
)

//go:embed web/table.html
var tableSource string

var tablePage = servicePage(render.ReportTemplate, tableSource)

type tableView struct {
	Site
	render.ReportView
	Latest Listed
	// Aside is the open findings that the report does not mark as such: muted ones, and those left unchecked.
	Aside []views.Entry
}

// Table writes a table's newest report, which is nil if there is none, with its trend, oldest first.
func Table(w io.Writer, site Site, t Listed, r *report.Report, trend []ranking.Point) error {
	v := tableView{Site: site, Latest: t}
	if r != nil {
		shown := *r
		v.ReportView = render.ViewOf(&shown)
	} else {
		v.ReportView = render.ReportView{
			Report: &report.Report{Table: report.Table{BasePath: t.Path}}, Kind: "The history has no report of this table.",
			Verdict: "its report is older than the history keeps",
		}
	}
	v.Name, v.Status = t.FQTN, t.Status
	if t.Status == ranking.StatusError {
		v.Verdict = withoutPath(t.Error, t.Path)
		if r != nil {
			v.Kind = "This is the last report that could be made: " + v.Kind
		}
	}
	v.Aside = slices.DeleteFunc(views.Notable(*t.Table), func(e views.Entry) bool {
		return e.Tag() != "muted" && (e.Tag() != "unchecked" || t.Status == ranking.StatusError && r != nil)
	})
	if len(trend) > 1 {
		v.Sections = slices.Insert(v.Sections, 0, render.Section{ID: "trends", Title: "Trends", Rows: trendFigures(trend)})
	}
	return tablePage().Write(w, v)
}

func trendFigures(trend []ranking.Point) [][]render.Figure {
	first, last := trend[0], trend[len(trend)-1]
	layout := "Jan 2"
	if span := last.Time.Sub(first.Time); span < 10*time.Minute {
		layout = time.TimeOnly
	} else if span < 24*time.Hour {
		layout = "15:04"
	}
	series := func(title string, unit chart.Unit, value func(ranking.Point) *int64, words func(int64) string) render.Figure {
		c := chart.Columns{Title: title, Unit: unit}
		for _, p := range trend {
			if n := value(p); n != nil {
				c.Columns = append(c.Columns, chart.Column{
					Value: *n, Look: chart.Solid, Label: p.Time.Format(layout), Tip: render.ClockTime(p.Time) + "\n" + words(*n),
				})
			}
		}
		if len(c.Columns) < 2 {
			return render.Figure{}
		}
		from, to := c.Columns[0].Value, c.Columns[len(c.Columns)-1].Value
		caption := fmt.Sprintf("From %s to %s.", words(from), words(to))
		if from == to {
			caption = words(to) + ", as at first."
		}
		return render.Figure{Title: title, Caption: caption, Chart: c}
	}
	since := len(trend) - 1
	for since > 0 && trend[since-1].Status == last.Status {
		since--
	}
	rows := [][]render.Figure{{{
		Title: "Status", Chart: statusStrip(trend),
		Caption: fmt.Sprintf("%s since %s. The bars are the newest runs and the last of each earlier day, from %s on.",
			render.Capitalized(views.StatusWord(last.Status)), render.ClockTime(trend[since].Time), first.Time.Format(time.DateOnly)),
	}}}
	sizes := slices.DeleteFunc([]render.Figure{
		series("Rows", chart.Count, rowsAt, func(n int64) string { return human.Plural(n, "row") }),
		series("Live files", chart.Count, func(p ranking.Point) *int64 { return p.Files },
			func(n int64) string { return human.Plural(n, "file") }),
		series("Live size", chart.Bytes, func(p ranking.Point) *int64 { return p.Bytes }, human.Bytes),
	}, func(f render.Figure) bool { return f.Title == "" })
	if len(sizes) > 0 {
		rows = append(rows, sizes)
	}
	return rows
}

func rowsAt(p ranking.Point) *int64 {
	if p.Rows == nil {
		return nil
	}
	return &p.Rows.Count
}

// statusStrip draws a bar for each run, which is the taller the worse the table was.
type statusStrip []ranking.Point

var stripTemplate = template.Must(template.New("").Funcs(template.FuncMap{"clock": render.ClockTime, "word": views.StatusWord}).Parse(
	`<div class="chart"><div class="strip" role="img" aria-label="The status at each run">
{{- range .Points}}<i class="{{.Status}}" data-tip="{{clock .Time}}&#10;{{word .Status}}
{{- with .Critical}}, {{.}} critical{{end}}{{with .Warning}}, {{.}} warning{{end}}"></i>{{end -}}
</div><ul class="legend">{{range .Keys}}<li><span class="strip"><i class="{{.}}"></i></span>{{word .}}</li>{{end}}</ul></div>`))

// HTML draws the strip.
func (s statusStrip) HTML() (template.HTML, error) {
	keys := slices.DeleteFunc(slices.Clone(views.StatusOrder), func(status report.Status) bool {
		return !slices.ContainsFunc(s, func(p ranking.Point) bool { return p.Status == status })
	})
	var out strings.Builder
	err := stripTemplate.Execute(&out, map[string]any{"Points": s, "Keys": keys})
	return template.HTML(out.String()), err
}
