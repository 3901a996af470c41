package pages

import (
	_ "embed" // for the page's template
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/audit/views"
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

//go:embed web/tables.html
var tablesSource string

var tablesPage = servicePage(tablesSource)

// Listed is a table in the catalog.
type Listed struct {
	*ranking.Table
	FQTN      string
	AuditedAt time.Time
}

// TableFilter chooses among the catalog's tables. A field that is left empty chooses all.
type TableFilter struct {
	// Database is for the heading: the tables have been chosen by it.
	Database string
	// Search is words, each of which must be in a table's name, path, job or findings' ids.
	Search string
	Status report.Status
	Page   int // from 1
}

const tablesPerPage = 100

type tablesView struct {
	Site
	TableFilter
	Heading, Range, Previous, Next string
	Total                          int
	Chips                          []chip
	Rows                           []tableRow
}

// chip is a link to the tables of one status.
type chip struct {
	Status  report.Status
	Count   int
	Link    string
	Current bool
}

type tableRow struct {
	Listed
	Entries         []views.Entry
	Note            string
	FileCount, Size string
}

// Tables writes a page of the tables that a filter chooses, which come worst first.
func Tables(w io.Writer, site Site, tables []Listed, f TableFilter) error {
	v := tablesView{Site: site, TableFilter: f, Total: len(tables), Heading: human.Plural(len(tables), "table")}
	if f.Database != "" {
		v.Heading += " in " + f.Database
	}
	words, counts, found := strings.Fields(strings.ToLower(f.Search)), map[report.Status]int{}, 0
	var chosen []Listed
	for _, t := range tables {
		if !t.matches(words) {
			continue
		}
		counts[t.Status]++
		found++
		if f.Status == "" || t.Status == f.Status {
			chosen = append(chosen, t)
		}
	}
	counts[""] = found
	for _, status := range append([]report.Status{""}, views.StatusOrder...) {
		if counts[status] > 0 || status == f.Status {
			v.Chips = append(v.Chips, chip{status, counts[status], f.link(status, 1), status == f.Status})
		}
	}
	pages := max((len(chosen)+tablesPerPage-1)/tablesPerPage, 1)
	page := min(max(f.Page, 1), pages)
	first, end := (page-1)*tablesPerPage, min(page*tablesPerPage, len(chosen))
	if pages > 1 {
		v.Range = fmt.Sprintf("%s to %s of %s", human.Count(first+1), human.Count(end), human.Count(len(chosen)))
	}
	if page > 1 {
		v.Previous = f.link(f.Status, page-1)
	}
	if page < pages {
		v.Next = f.link(f.Status, page+1)
	}
	for _, t := range chosen[first:end] {
		row := tableRow{Listed: t, Entries: views.Notable(*t.Table), Note: withoutPath(views.TableNote(*t.Table), t.Path)}
		if t.Files != nil && t.Bytes != nil {
			row.FileCount, row.Size = human.Count(*t.Files), human.Bytes(*t.Bytes)
		}
		v.Rows = append(v.Rows, row)
	}
	return tablesPage().Write(w, v)
}

func (t Listed) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	parts := []string{t.FQTN, t.Path, t.Job}
	for _, e := range views.Entries(*t.Table) {
		parts = append(parts, e.ID)
	}
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (f TableFilter) link(status report.Status, page int) string {
	query := url.Values{}
	for name, value := range map[string]string{"database": f.Database, "q": f.Search, "status": string(status)} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if page > 1 {
		query.Set("page", strconv.Itoa(page))
	}
	return strings.TrimSuffix("/?"+query.Encode(), "?")
}
