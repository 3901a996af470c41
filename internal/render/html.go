package render

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

//go:embed web/report.html
var reportSource string

var reportPage = sync.OnceValue(func() Page { return NewPage(reportSource) })

// reportView is what web/report.html shows.
type reportView struct {
	*report.Report
	Name, Kind, Verdict, Footer string
	Roots, Infos                []cause
	Sections                    []section
	Advice                      *advice
	Listings                    []figure
	Problems                    []string
	Gaps                        []gap
}

// section is rows of figures. The figures of a row stand side by side where there is room.
type section struct {
	ID, Title string
	Rows      [][]figure
}

// figure is a chart, a table, a list or stack traces.
type figure struct {
	Title, Caption string
	Chart          interface{ HTML() (template.HTML, error) }
	Table          *Table
	Lines, Traces  []line
}

type advice struct {
	Choice, Settings string
	Lines            []line
}

// HTML writes the report as one page that needs no network.
func HTML(w io.Writer, r *report.Report) error { return reportPage().Write(w, viewOf(r)) }

func viewOf(r *report.Report) reportView {
	const mostProblems = 50
	v := reportView{
		Report: r, Name: tableName(r.Table), Kind: tableKind(r.Table) + ", as of " + clockTime(r.AsOf), Footer: footer(r),
		Problems: problemTexts(r.Collection.Problems, mostProblems), Gaps: gaps(r.NotChecked),
	}
	v.Roots, v.Infos = causes(r.Findings)
	v.Verdict = verdict(r, v.Roots)
	if m := r.MetaInfo; m != nil {
		v.add("timeline", "Timeline", drawn(timelineFigure(r)), drawn(writeTimeFigure(m.Actions), writeVolumeFigure(m.Actions)))
		v.Listings = drawn(actionsFigure(m.Actions), configsFigure(m))
	}
	if lines := summary(r); len(lines) > 0 {
		// Next to the findings, the timeline shows how they came about. With none, the figures are the news.
		at := min(len(v.Roots), len(v.Sections))
		v.Sections = slices.Insert(v.Sections, at, section{"summary", "At a glance", [][]figure{{{Lines: lines}}}})
	}
	if d := r.DataInfo; d != nil {
		v.add("files", "Files", drawn(storageFigure(d.Storage), fileSizesFigure(d)), drawn(skewFigure(d)))
		v.Listings = append(v.Listings, drawn(partitionsFigure(d))...)
		v.Advice = adviceOf(d.IndexAdvice)
	}
	if e := r.EngineInfo; e != nil {
		v.add("engine", "Engine", engineFigures(e)...)
	}
	return v
}

// drawn leaves out the figures that had nothing to show.
func drawn(figures ...figure) []figure {
	return slices.DeleteFunc(figures, func(f figure) bool { return f.Title == "" })
}

func (v *reportView) add(id, title string, rows ...[]figure) {
	rows = slices.DeleteFunc(rows, func(row []figure) bool { return len(row) == 0 })
	if len(rows) > 0 {
		v.Sections = append(v.Sections, section{id, title, rows})
	}
}

// HasLimits says whether there is anything that the report cannot speak for.
func (v reportView) HasLimits() bool { return len(v.Problems)+len(v.Gaps)+len(v.Collection.Notes) > 0 }

// PageEvidence is the evidence at the length that a page has room for.
func (c cause) PageEvidence() evidence { return readEvidence(c.Evidence, 10) }

// PageSteps is the remedy, with RunIn in words.
func (c cause) PageSteps() []report.Step {
	steps := slices.Clone(c.Remedy)
	for i, step := range steps {
		steps[i].Action, steps[i].RunIn = whatToDo(step), whereToRun(step)
	}
	return steps
}

func adviceOf(a report.IndexAdvice) *advice {
	if a.Index == "" {
		return nil
	}
	return &advice{
		Choice:   capitalized(indexChoice(a)),
		Settings: strings.Join(a.Settings, "\n"),
		Lines:    filledIn([]line{{"Why", a.Reason}, {"Caveat", a.Caveat}, {"Rule", a.Rule}}),
	}
}

func footer(r *report.Report) string {
	var requests int64
	for _, n := range r.Collection.Requests {
		requests += n
	}
	text := fmt.Sprintf("Made by hudi-doctor %s on %s, in %s and %s to storage.",
		r.ToolVersion, clockTime(r.GeneratedAt), seconds(r.Collection.Seconds), human.Plural(requests, "request"))
	if r.Anonymized {
		text += " Names are stand-ins."
	}
	return text
}
