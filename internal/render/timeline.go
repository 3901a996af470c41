package render

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// Timeline writes a row for each action, as "text", "json" or "csv".
func Timeline(w io.Writer, rows []report.Action, format string, style Style) error {
	switch format {
	case "text":
		return timelineColumns(w, rows, style)
	case "json":
		return WriteJSON(w, append([]report.Action{}, rows...))
	case "csv":
		return timelineCSV(w, rows)
	}
	return fmt.Errorf("unknown format %q: use text, json or csv", format)
}

// actionLabel is the action's name, with what it does where the name does not say, as "commit (compaction)".
func actionLabel(a report.Action) string {
	if kind := kindOf(a); kind != "write" && kind != a.Action {
		return a.Action + " (" + kind + ")"
	}
	return a.Action
}

func stateLabel(a report.Action) string {
	text := string(a.State)
	if a.Archived {
		text += ", archived"
	}
	if a.Unread {
		text += ", unread"
	}
	if a.UndoneBy != "" {
		text += ", undone"
	}
	return text
}

// operationLabel is a write's operation, or what a rollback or a restore undid.
func operationLabel(a report.Action) string {
	verb := "undid "
	if isPending(a) {
		verb = "to undo "
	}
	switch len(a.Undid) {
	case 0:
		return strings.ToLower(a.Operation)
	case 1:
		return verb + a.Undid[0]
	}
	return verb + human.Count(int64(len(a.Undid))) + " from " + a.Undid[0]
}

// hasCounts is false where zeros would mislead: the action writes no rows, has not finished or could not be read.
func hasCounts(a report.Action) bool {
	return a.Counts != report.Counts{} || kindOf(a) == "write" && !isPending(a) && !a.Unread
}

func timelineColumns(w io.Writer, rows []report.Action, style Style) error {
	t := NewTerminal(w, style)
	if len(rows) == 0 {
		t.Paragraph(0, Span{Plain, "No instants."})
		return t.Flush()
	}
	g := grid{
		Head: []string{
			"action", "instant", "state", "operation", "duration", "inserts", "updates", "deletes", "errors", "bytes", "change", "rows",
		},
		Right: []bool{false, false, false, false, true, true, true, true, true, true, true, true},
	}
	inks := map[int]Ink{}
	for i, a := range rows {
		row := []string{
			actionLabel(a), a.Instant, stateLabel(a), cmp.Or(operationLabel(a), "-"), "-", "-", "-", "-", "-", "-",
			cmp.Or(rowsNumber(a.RowChange, "+"), "-"), cmp.Or(rowsNumber(a.RowsAfter, ""), "-"),
		}
		if a.DurationMS != nil {
			row[4] = millis(*a.DurationMS)
		}
		if hasCounts(a) {
			copy(row[5:], []string{
				human.Count(a.Inserts), human.Count(a.Updates), human.Count(a.Deletes), human.Count(a.Errors), human.Bytes(a.BytesWritten),
			})
		}
		if a.Errors > 0 || a.UndoneBy != "" {
			inks[i] = Red
		} else if isPending(a) {
			inks[i] = Yellow
		}
		g.Rows = append(g.Rows, row)
	}
	t.grid(0, g, inks)
	return t.Flush()
}

func timelineCSV(w io.Writer, rows []report.Action) error {
	records := [][]string{{
		"action", "instant", "state", "duration_ms", "inserts", "updates", "deletes", "errors", "bytes_written",
		"kind", "operation", "requested_at", "completed_at", "archived",
		"row_change", "row_change_exact", "rows_after", "rows_after_exact", "undid", "undone_by",
	}}
	for _, a := range rows {
		record := []string{CSVText(a.Action), CSVText(a.Instant), CSVText(string(a.State)), ""}
		if a.DurationMS != nil {
			record[3] = strconv.FormatInt(*a.DurationMS, 10)
		}
		for _, n := range []int64{a.Inserts, a.Updates, a.Deletes, a.Errors, a.BytesWritten} {
			if hasCounts(a) {
				record = append(record, strconv.FormatInt(n, 10))
			} else {
				record = append(record, "")
			}
		}
		record = append(record, CSVText(a.Kind), CSVText(a.Operation), csvTime(a.RequestedAt), csvTime(a.CompletedAt),
			strconv.FormatBool(a.Archived))
		for _, rows := range []*report.Rows{a.RowChange, a.RowsAfter} {
			if rows == nil {
				record = append(record, "", "")
			} else {
				record = append(record, strconv.FormatInt(rows.Count, 10), strconv.FormatBool(rows.Exact))
			}
		}
		records = append(records, append(record, CSVText(strings.Join(a.Undid, " ")), CSVText(a.UndoneBy)))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// CSVText keeps a spreadsheet from reading a cell as a formula.
func CSVText(text string) string {
	text = Safe(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func csvTime(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}
