package render

import (
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// rowsNumber writes a number of rows for a table's cell, with "~" before an estimate.
func rowsNumber(r *report.Rows, sign string) string {
	if r == nil {
		return ""
	}
	text := human.Count(r.Count)
	if r.Count > 0 {
		text = sign + text
	}
	if !r.Exact {
		return "~" + text
	}
	return text
}

func rowsCell(r *report.Rows, sign string) Cell {
	if r == nil {
		return Cell{}
	}
	return Cell{rowsNumber(r, sign), r.Count}
}

// rowsText is the summary's line on the table's rows.
func rowsText(d *report.DataInfo) string {
	if d.Rows == nil {
		return ""
	}
	text := human.Count(d.Rows.Count)
	if !d.Rows.Exact {
		text = "about " + text
	}
	if r := d.ReadOptimized; r != nil && r.MissedSince != nil {
		text += "; read-optimized queries miss " + human.Plural(r.ChangesMissed, "change") + ", from " + *r.MissedSince + " on"
	}
	return text
}

// reachText is the summary's line on how far back the history goes.
func reachText(r *report.Reach) string {
	if r == nil {
		return ""
	}
	text := "time travel and incremental queries back to " + r.Queries.Instant
	if r.Restore == nil {
		return text + "; no savepoint"
	}
	return text + "; a restore to " + r.Restore.Instant
}
