package render

import (
	"cmp"
	"maps"
	"slices"

	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// These keep a page small whatever the table. The JSON report has everything.
const (
	mostActions = 2000
	mostConfigs = 1000
	longestCell = 300
)

func textCell(text string) Cell { return Cell{Text: Clip(text, longestCell)} }
func countCell(n int64) Cell    { return Cell{human.Count(n), n} }
func bytesCell(n int64) Cell    { return Cell{human.Bytes(n), n} }
func millisCell(n int64) Cell   { return Cell{millis(n), n} }

// actionsFigure lists the newest instants, and then older ones that are pending: those are the ones that pin a timeline.
func actionsFigure(actions []report.Action) Figure {
	t := Table{
		ID: "actions", Title: "Actions",
		Head: headings(4, "Instant", "Action", "State", "Operation", "Duration", "Inserts", "Updates", "Deletes", "Errors", "Written",
			"Change", "Rows"),
	}
	room := mostActions / 4
	for i, a := range slices.Backward(actions) {
		if len(actions)-i > mostActions {
			if !isPending(a) || room == 0 {
				continue
			}
			room--
		}
		cells := make([]Cell, len(t.Head))
		copy(cells, []Cell{textCell(a.Instant), textCell(actionLabel(a)), textCell(stateLabel(a)), textCell(operationLabel(a))})
		copy(cells[10:], []Cell{rowsCell(a.RowChange, "+"), rowsCell(a.RowsAfter, "")})
		if a.DurationMS != nil {
			cells[4] = millisCell(*a.DurationMS)
		}
		if hasCounts(a) {
			copy(cells[5:], []Cell{countCell(a.Inserts), countCell(a.Updates), countCell(a.Deletes), countCell(a.Errors), bytesCell(a.BytesWritten)})
		}
		t.Rows = append(t.Rows, Row{cells, isPending(a) || a.Errors > 0 || a.UndoneBy != ""})
	}
	caption := human.Plural(len(actions), "instant") + " of the active timeline, newest first."
	if len(t.Rows) < len(actions) {
		caption = "The newest " + human.Count(mostActions) + " of " + human.Plural(len(actions), "instant") +
			", then older ones that are pending. The JSON report has all."
	}
	return t.figure(caption)
}

func (t *Table) figure(caption string) Figure {
	if len(t.Rows) == 0 {
		return Figure{}
	}
	return Figure{Title: t.Title, Caption: caption, Table: t}
}

func configsFigure(m *report.MetaInfo) Figure {
	t := Table{ID: "configs", Title: "Configs", Head: headings(3, "Key", "Value", "From")}
	add := func(key, value, from string) {
		t.Rows = append(t.Rows, Row{Cells: []Cell{textCell(key), textCell(value), textCell(from)}})
	}
	for _, s := range m.WriterSettings {
		if value, known := m.Configs.Hoodie[s.Key]; !known || value != s.Value {
			add(s.Key, s.Value, string(s.Source))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(m.Configs.Hoodie)) {
		add(key, m.Configs.Hoodie[key], "Hudi config")
	}
	for _, key := range slices.Sorted(maps.Keys(m.Configs.Engine)) {
		add(key, m.Configs.Engine[key], "engine config")
	}
	slices.SortStableFunc(t.Rows, func(a, b Row) int { return cmp.Compare(a.Cells[0].Text, b.Cells[0].Text) })
	caption := "A table does not store its writer's options, so those not given are inferred from the table or assumed to be Hudi's defaults."
	caption += firstOfAll(mostConfigs, len(t.Rows))
	t.Rows = t.Rows[:min(mostConfigs, len(t.Rows))]
	return t.figure(caption)
}

// firstOfAll ends the caption of a table that was cut.
func firstOfAll(shown, all int) string {
	if all <= shown {
		return ""
	}
	return " These are the first " + human.Count(shown) + " of " + human.Count(all) + "."
}

func partitionsFigure(d *report.DataInfo) Figure {
	t := Table{
		ID: "partitions", Title: "Partitions",
		Head: headings(1, "Partition", "File groups", "Base files", "Base bytes", "Log files", "Log bytes", "Small slices", "Written", "Rows"),
	}
	for _, p := range d.Partitions {
		t.Rows = append(t.Rows, Row{Cells: []Cell{
			textCell(partitionName(p)), countCell(p.FileGroups), countCell(p.BaseFiles), bytesCell(p.BaseBytes),
			countCell(p.LogFiles), bytesCell(p.LogBytes), countCell(p.SmallSlices), bytesCell(p.BytesWritten), rowsCell(p.Rows, ""),
		}})
	}
	if int64(len(t.Rows)) < d.Live.Partitions {
		return t.figure("The largest, the most fragmented and the most written of " + human.Plural(d.Live.Partitions, "partition") + ".")
	}
	return t.figure("Live files, and what the active timeline wrote, largest first.")
}
