package digest

import (
	"math"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// Changes is what one commit wrote to a log. There is one for each live log, so its numbers are narrow.
type Changes struct {
	Inserts int32 `json:"inserts,omitempty"`
	Updates int32 `json:"updates,omitempty"`
	Deletes int32 `json:"deletes,omitempty"`
}

// Total returns the number of records in the log.
func (c Changes) Total() int64 { return int64(c.Inserts) + int64(c.Updates) + int64(c.Deletes) }

// Apply estimates the rows of a file group after the log. Under a bucket index a new key counts as an update, so all that
// is certain is that the group has the rows which the log wrote.
func (c Changes) Apply(rows int64) int64 {
	return max(rows-int64(c.Deletes), int64(c.Updates)) + int64(c.Inserts)
}

func narrow(n int64) int32 { return int32(max(math.MinInt32, min(n, math.MaxInt32))) }

// uncounted is the Rows of a base file whose write stat does not give them.
const uncounted = -1

func rowsOf(s *hudi.WriteStat) int32 {
	if s.Writes < 0 || s.Writes >= math.MaxInt32 || s.Writes == 0 && hudi.IsExternal(s.Path) {
		return uncounted
	}
	return int32(s.Writes)
}

// RowCount returns the rows of the file.
func (b *Base) RowCount() facts.Rows {
	switch {
	case b.Name == "" || b.Rows < 0:
		return facts.Rows{}
	case b.Resized:
		return facts.Rows{Count: int64(b.Rows), Precision: facts.Estimated}
	}
	return facts.Exactly(int64(b.Rows))
}

// rowCount returns the rows of the group.
func (g *Group) rowCount() facts.Rows {
	rows := facts.Exactly(0)
	if g.Base.Name != "" {
		rows = g.Base.RowCount()
	}
	for _, log := range g.Logs {
		rows = facts.Rows{Count: log.Apply(rows.Count), Precision: rows.Precision}.AtBest(facts.Estimated)
	}
	return rows
}

// Overwrite is the file groups that a write replaced, as far as their rows are known.
type Overwrite struct {
	groups int64
	rows   facts.Rows
}

// Rows returns the rows of all the groups that the write replaced, of which there were so many.
func (o Overwrite) Rows(groups int64) facts.Rows {
	switch {
	case o.groups == groups:
		return o.rows
	case 2*o.groups < groups:
		return facts.Rows{}
	}
	return facts.Rows{Count: int64(float64(o.rows.Count) * float64(groups) / float64(o.groups)), Precision: facts.Estimated}
}

// Overwrites returns what the writes of the active timeline replaced, by their instants. If some commits are unread or lost,
// knownFrom is the instant from which none is: an older file may have been rewritten since.
func Overwrites(knownFrom string, digests ...Groups) map[string]Overwrite {
	all := map[string]Overwrite{}
	for _, groups := range digests {
		for name, p := range groups {
			if len(p.Overwritten) == 0 {
				continue
			}
			for id, g := range merge(name, digests, true).All() {
				by, rows := p.Overwritten[hashID(id)], g.rowCount()
				if by == "" || g.Base.By >= by || !rows.Known() {
					continue
				}
				if g.Base.By < knownFrom {
					rows = rows.AtBest(facts.Estimated)
				}
				if sum := all[by]; sum.groups > 0 {
					rows = rows.Plus(sum.rows)
				}
				all[by] = Overwrite{all[by].groups + 1, rows}
			}
		}
	}
	return all
}
