package render

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// Audit writes a ranking as "text", "json", "csv" or "html".
func Audit(w io.Writer, r *ranking.Ranking, format string, style Style) error {
	switch format {
	case "json":
		return auditJSON(w, r)
	case "csv":
		return auditCSV(w, r)
	case "html":
		return auditHTML(w, r)
	}
	return auditText(w, r, style)
}

// auditJSON writes a table at a time, since the whole can be many times what an audit otherwise holds.
func auditJSON(w io.Writer, r *ranking.Ranking) error {
	head, out := *r, bufio.NewWriter(w)
	head.Gone, head.Tables = append([]string{}, r.Gone...), []ranking.Table{}
	var text strings.Builder
	if err := writeJSON(&text, head); err != nil {
		return err
	}
	fmt.Fprint(out, strings.TrimSuffix(text.String(), "]\n}\n"))
	for i, t := range r.Tables {
		text.Reset()
		if err := writeJSON(&text, t); err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprint(out, strings.ReplaceAll("\n"+strings.TrimSuffix(text.String(), "\n"), "\n", "\n    "))
	}
	fmt.Fprint(out, "\n  ]\n}\n")
	return out.Flush()
}

// auditCSV has a row for each finding, and one for a table that has none.
func auditCSV(w io.Writer, r *ranking.Ranking) error {
	out := csv.NewWriter(w)
	// A failure to write shows in out.Error.
	_ = out.Write([]string{"path", "name", "database", "job_id", "status", "complete", "id", "subject", "severity", "change", "muted", "summary", "error"})
	for _, t := range r.Tables {
		write := func(finding ...string) {
			row := slices.Concat([]string{t.Path, t.Name, t.Database, t.JobID, string(t.Status), strconv.FormatBool(t.Complete)}, finding, []string{t.Error})
			for i := range row {
				row[i] = csvText(row[i])
			}
			_ = out.Write(row)
		}
		all := entries(t)
		for _, e := range all {
			write(e.ID, e.Subject, string(e.Severity), e.State, strconv.FormatBool(e.Muted), e.Summary)
		}
		if len(all) == 0 {
			write(make([]string, 6)...)
		}
	}
	for _, path := range r.Gone {
		_ = out.Write(append([]string{csvText(path), "", "", "", "gone"}, make([]string, 8)...))
	}
	out.Flush()
	return out.Error()
}

// entry is a finding that is open or has just been resolved.
type entry struct {
	ranking.Finding
	State string // its change, "unchecked" or "resolved"
}

func entries(t ranking.Table) []entry {
	var all []entry
	for _, f := range t.Findings {
		all = append(all, entry{f, string(f.Change)})
	}
	for _, f := range t.Unchecked {
		all = append(all, entry{f, string(ranking.Unchecked)})
	}
	for _, f := range t.Resolved {
		all = append(all, entry{f, "resolved"})
	}
	return all
}

// notable returns the entries that people are shown: all but info.
func notable(t ranking.Table) []entry {
	return slices.DeleteFunc(entries(t), func(e entry) bool { return e.Severity == report.SeverityInfo })
}

// Tag is the word before an entry, and empty for one that is as it was.
func (e entry) Tag() string {
	switch {
	case e.Muted && e.State != "resolved":
		return "muted"
	case e.State == string(ranking.Same):
		return ""
	}
	return e.State
}

// Note is the sentence after an entry.
func (e entry) Note() string {
	switch e.Tag() {
	case "muted":
		return e.MuteReason
	case "resolved":
		return ""
	case "unchecked":
		return "Found earlier, and could not be checked this time."
	}
	return e.Summary
}

var statusOrder = []report.Status{report.StatusCritical, ranking.StatusError, report.StatusWarning, report.StatusIncomplete, report.StatusHealthy}

// census counts tables by status, as in "12 tables: 1 critical, 11 healthy".
func census(tables []ranking.Table) string {
	counts := map[report.Status]int{}
	for _, t := range tables {
		counts[t.Status]++
	}
	var parts []string
	for _, status := range statusOrder {
		if counts[status] > 0 {
			parts = append(parts, human.Count(counts[status])+" "+statusWord(status))
		}
	}
	return strings.TrimSuffix(human.Plural(len(tables), "table")+": "+strings.Join(parts, ", "), ": ")
}

// sinceLastRun counts the changes that matter.
func sinceLastRun(tables []ranking.Table, gone []string) string {
	counts, known := map[string]int{}, len(gone) > 0
	for _, t := range tables {
		for _, e := range notable(t) {
			if !e.Muted {
				counts[e.State]++
			}
		}
		known = known || t.PreviousStatus != ""
		if t.Lost() {
			counts["newly unreadable"]++
		}
	}
	var parts []string
	for _, state := range []string{"new", "worse", "resolved", "newly unreadable"} {
		if counts[state] > 0 {
			parts = append(parts, human.Count(counts[state])+" "+state)
		}
	}
	if len(gone) > 0 {
		parts = append(parts, human.Plural(len(gone), "table")+" gone")
	}
	switch {
	case !known && counts["new"] > 0:
		return "There is no earlier run to compare with, so every finding is new."
	case !known && counts["newly unreadable"] == len(tables):
		return "Nothing was read that could be compared with an earlier run." // there may be one, whose root is lost
	case !known:
		return "There is no earlier run to compare with."
	case len(parts) == 0:
		return "Nothing is new, worse or resolved since the last run."
	}
	return "Since the last run: " + strings.Join(parts, ", ") + "."
}

const interruptedNote = "The audit was interrupted, so tables are missing."

// tableNote says what could not be read of a table, if anything.
func tableNote(t ranking.Table) string {
	if t.Error == "" && !t.Complete {
		return "Part of the table could not be read."
	}
	return t.Error
}

func severalJobs(tables []ranking.Table) bool {
	return slices.ContainsFunc(tables, func(t ranking.Table) bool { return t.Job != tables[0].Job })
}

func auditText(w io.Writer, r *ranking.Ranking, style Style) error {
	t := newTerminal(w, style)
	t.paragraph(0, span{bold, census(r.Tables) + "."}, span{plain, sinceLastRun(r.Tables, r.Gone)})
	if r.Interrupted {
		t.paragraph(0, span{yellow, interruptedNote})
	}
	const hang = len("INCOMPLETE  ")
	for i, path := range r.Gone {
		if i == 0 {
			t.blank()
		}
		t.paint(red, "GONE")
		fmt.Fprint(t, spaces(hang-len("GONE")))
		t.paint(bold, Safe(path))
		t.blank()
	}
	showJob, spaced := severalJobs(r.Tables), true
	for _, table := range r.Tables {
		shown := notable(table)
		detailed := len(shown) > 0 || !table.Complete
		if spaced || detailed {
			t.blank()
		}
		spaced = detailed
		colour, status := inkOf(table.Status), strings.ToUpper(string(table.Status))
		if table.Status == ranking.StatusError {
			colour = red
		}
		t.paint(colour, status)
		fmt.Fprint(t, spaces(hang-len(status)))
		t.paint(bold, Safe(table.Label()))
		if table.Name != "" {
			t.paint(faint, "  "+Safe(table.Path))
		}
		if showJob {
			t.paint(faint, "  (job "+Safe(table.Job)+")")
		}
		t.blank()
		if !table.Complete {
			t.paragraph(hang, span{plain, tableNote(table)})
		}
		for _, e := range shown {
			t.auditEntry(hang, e)
		}
	}
	return t.Flush()
}

func (t *terminal) auditEntry(hang int, e entry) {
	tag, severity, text := span{faint, e.Tag()}, faint, faint
	switch e.Tag() {
	case "new", "worse":
		tag, severity, text = span{bold, strings.ToUpper(e.Tag())}, inkOf(e.Severity), plain
	case "":
		severity, text = inkOf(e.Severity), plain
	case "resolved":
		tag.ink = green
	}
	id := e.ID
	if e.Note() != "" {
		id += ":"
	}
	t.wrap(2, tag, hang-2, span{severity, string(e.Severity)}, span{text, id}, span{text, e.Note()})
}

// slackText keeps a name from being read as a mention, a link or the end of a piece of code.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// AuditMessage says what changed in one job's tables, in a few lines of Slack's markup.
func AuditMessage(job string, tables []ranking.Table, gone []string) string {
	const mostTables = 20
	code := func(name string) string { return "`" + slackText.Replace(clip(Safe(name), 120)) + "`" }
	lines, more := []string{fmt.Sprintf("hudi-doctor, job %s. %s. %s", code(job), census(tables), sinceLastRun(tables, gone))}, max(len(gone)-mostTables/2, 0)
	for _, path := range gone[:len(gone)-more] {
		lines = append(lines, "• "+code(path)+": gone")
	}
	for _, t := range tables {
		if !t.Changed() {
			continue
		}
		if len(lines) > mostTables {
			more++
			continue
		}
		var changes []string
		if t.Lost() {
			changes = append(changes, "cannot be read")
		}
		for _, e := range notable(t) {
			if !e.Muted && (e.Tag() == "resolved" || e.News()) {
				changes = append(changes, slackText.Replace(Safe(fmt.Sprintf("%s %s (%s)", e.State, e.ID, e.Severity))))
			}
		}
		lines = append(lines, "• "+code(t.Label())+": "+strings.Join(changes, ", "))
	}
	if more > 0 {
		lines = append(lines, "and "+human.Plural(more, "more table"))
	}
	return strings.Join(lines, "\n")
}
