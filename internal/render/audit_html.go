package render

import (
	_ "embed" // for the page's template
	"fmt"
	"io"
	"slices"
	"sync"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

//go:embed web/audit.html
var auditSource string

var auditPage = sync.OnceValue(func() Page { return NewPage(auditSource) })

// auditView is what web/audit.html shows.
type auditView struct {
	*ranking.Ranking
	Census, Since, When string
	Notice              string
	Groups              []auditGroup
	Rows                []auditRow
	SeveralJobs         bool
}

// auditGroup is the tables that get a card each, under one heading.
type auditGroup struct {
	ID, Title string
	Rows      []auditRow
}

type auditRow struct {
	ranking.Table
	Rank             int
	Anchor           string // empty if the table has no card
	Entries          []entry
	Note             string
	Open, News, Gone int
	FileCount, Size  Cell
}

// Tone is the class that gives a card its colour.
func (r auditRow) Tone() report.Status {
	if r.Status == ranking.StatusError {
		return report.StatusCritical
	}
	return r.Status
}

func auditHTML(w io.Writer, r *ranking.Ranking) error {
	v := auditView{
		Ranking: r, Census: census(r.Tables), Since: sinceLastRun(r.Tables, r.Gone), When: clockTime(r.GeneratedAt), SeveralJobs: severalJobs(r.Tables),
		Groups: []auditGroup{{ID: "changed", Title: "Changed"}, {ID: "open", Title: "Still open"}},
	}
	if r.Interrupted {
		v.Notice = interruptedNote
	}
	for i, t := range r.Tables {
		row := auditRow{
			Table: t, Rank: i + 1, Entries: notable(t), Note: tableNote(t), Open: ranking.Count(t.Findings, ranking.Finding.Matters),
			News: ranking.Count(t.Findings, ranking.Finding.News), Gone: ranking.Count(t.Resolved, ranking.Finding.Matters),
		}
		if t.Files != nil && t.Bytes != nil {
			row.FileCount, row.Size = Cell{human.Count(*t.Files), *t.Files}, Cell{human.Bytes(*t.Bytes), *t.Bytes}
		}
		if group := &v.Groups[1]; len(row.Entries) > 0 || row.Note != "" {
			row.Anchor = fmt.Sprint("table-", row.Rank)
			if t.Changed() {
				group = &v.Groups[0]
			}
			group.Rows = append(group.Rows, row)
		}
		v.Rows = append(v.Rows, row)
	}
	v.Groups = slices.DeleteFunc(v.Groups, func(g auditGroup) bool { return len(g.Rows) == 0 })
	return auditPage().Write(w, v)
}
