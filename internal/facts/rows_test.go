package facts

import (
	"fmt"
	"strings"
	"testing"

	"hudidoctor/internal/hudi"
)

func about(n int64) Rows { return Rows{n, Estimated} }

func (r Rows) spell() string {
	if !r.Known() {
		return "?"
	} else if !r.Exact() {
		return fmt.Sprint("~", r.Count)
	}
	return fmt.Sprint(r.Count)
}

func TestCountRows(t *testing.T) {
	adds := func(rows Rows) *Action { return &Action{Write: &Write{Added: rows, Replaced: Exactly(0)}} }
	archivedOverwrite := func(operation string) *Action { return &Action{Operation: operation, Write: &Write{Added: Exactly(4)}} }
	lost := adds(Exactly(7))
	lost.UndoneBy = "9"
	for _, c := range []struct {
		name    string
		commits []*Action
		live    Rows
		change  func(*Table)
		want    string // each commit's change and the rows after it
	}{
		{"a sum that is right proves its parts", []*Action{adds(Exactly(10)), adds(about(-2)), adds(about(-3))}, Exactly(5), nil,
			"10:10 -2:8 -3:5"},
		{"but not where logs were written", []*Action{adds(Exactly(10)), adds(about(-2)), adds(about(-3))}, Exactly(5),
			func(t *Table) { t.Config["hoodie.table.type"] = hudi.MergeOnRead }, "10:10 ~-2:~8 ~-3:5"},
		{"one estimate is put right by its neighbours", []*Action{adds(Exactly(10)), adds(about(-9)), adds(Exactly(1))}, Exactly(10), nil,
			"10:10 -1:9 1:10"},
		{"a sum that is wrong leaves nothing exact", []*Action{adds(Exactly(10)), adds(Exactly(5))}, Exactly(12), nil, "~10:~7 ~5:12"},
		{"an overwrite of the table needs no file groups", []*Action{adds(Exactly(10)), archivedOverwrite("INSERT_OVERWRITE_TABLE")}, Rows{}, nil,
			"10:10 -6:4"},
		{"nor does one of partitions between known rows", []*Action{adds(Exactly(10)), archivedOverwrite("INSERT_OVERWRITE")}, Exactly(9), nil,
			"10:10 -1:9"},
		{"a lost commit adds nothing", []*Action{adds(Exactly(10)), lost}, Exactly(10), nil, "10:10 0:10"},
		{"a lost start is counted from the end", []*Action{adds(Exactly(1)), adds(Exactly(2))}, Exactly(50),
			func(t *Table) { t.Timeline.History.StartLost = true }, "1:48 2:50"},
		{"and is unknown without it", []*Action{adds(Exactly(1))}, Rows{}, func(t *Table) { t.Timeline.History.StartLost = true }, "1:?"},
		{"nothing is counted across a gap", []*Action{adds(Exactly(1)), adds(Exactly(2))}, Exactly(50),
			func(t *Table) { t.Timeline.History = History{KnownFrom: "1"} }, "1:? 2:50"},
		{"or across two unread commits", []*Action{adds(Exactly(1)), {}, {}}, Exactly(50), nil, "1:1 ?:? ?:50"},
	} {
		table := &Table{Config: hudi.TableConfig{}, Files: &Files{LiveRows: LiveRows{Rows: c.live}}}
		table.Timeline = Timeline{Active: c.commits, History: History{Covered: true}}
		for i, a := range c.commits {
			a.Kind, a.Instant = KindWrite, hudi.Instant{Time: fmt.Sprint(i), Action: hudi.ActionCommit, State: hudi.Completed}
		}
		if c.change != nil {
			c.change(table)
		}
		table.CountRows()
		var got []string
		for _, a := range c.commits {
			got = append(got, a.RowChange.spell()+":"+a.RowsAfter.spell())
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}
