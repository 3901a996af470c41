package diff

import (
	"slices"

	"hudidoctor/reporter/report"
)

// Measure is one figure in both reports.
type Measure struct {
	Name string `json:"name"`
	Unit Unit   `json:"unit"`
	Old  int64  `json:"old"`
	New  int64  `json:"new"`
}

// Unit is what a Measure counts.
type Unit string

// The units.
const (
	Count  Unit = "count"
	Bytes  Unit = "bytes"
	Millis Unit = "ms"
)

// figure is a Measure in one report.
type figure struct {
	name  string
	unit  Unit
	value int64
}

// pair keeps the figures that both reports have.
func pair(before, after []figure) []Measure {
	measures := []Measure{}
	for _, a := range before {
		if at := slices.IndexFunc(after, func(b figure) bool { return b.name == a.name }); at >= 0 {
			measures = append(measures, Measure{a.name, a.unit, a.value, after[at].value})
		}
	}
	return measures
}

func growth(before, after *report.Report) []Measure { return pair(sizes(before), sizes(after)) }

func sizes(r *report.Report) []figure {
	var figures []figure
	if d := r.DataInfo; d != nil {
		figures = []figure{
			{"live_bytes", Bytes, d.Live.BaseBytes + d.Live.LogBytes},
			{"partitions", Count, d.Live.Partitions},
			{"file_groups", Count, d.Live.FileGroups},
			{"base_files", Count, d.Live.BaseFiles},
			{"log_files", Count, d.Live.LogFiles},
			{"log_bytes", Bytes, d.Live.LogBytes},
			{"median_file_bytes", Bytes, d.FileSizes.Percentiles.P50},
			{"largest_partition_bytes", Bytes, d.PartitionSizes.Percentiles.Max},
		}
		if d.Rows != nil {
			figures = slices.Insert(figures, 0, figure{"rows", Count, d.Rows.Count})
		}
		if s := d.Storage; s != nil {
			figures = append(figures,
				figure{"superseded_bytes", Bytes, s.Superseded.Bytes},
				figure{"replaced_bytes", Bytes, s.Replaced.Bytes},
				figure{"uncommitted_bytes", Bytes, s.Uncommitted.Bytes})
		}
	}
	if m := r.MetaInfo; m != nil {
		var pending int64
		for _, a := range m.Actions {
			if a.State != report.StateCompleted {
				pending++
			}
		}
		figures = append(figures, figure{"active_instants", Count, int64(len(m.Actions))}, figure{"pending_instants", Count, pending})
		if t := m.MetadataTable; t != nil {
			figures = append(figures, figure{"uncompacted_metadata_commits", Count, int64(t.DeltaCommitsSinceCompaction)})
		}
	}
	return figures
}

// recentWrites is how many writes stand for a report: enough for a steady median, few enough to be recent.
const recentWrites = 20

func writes(before, after *report.Report) []Measure {
	if before.MetaInfo == nil || after.MetaInfo == nil {
		return []Measure{}
	}
	earlier, seen := completedWrites(before.MetaInfo.Actions), map[string]bool{}
	for _, a := range earlier {
		seen[a.Instant] = true
	}
	later := slices.DeleteFunc(completedWrites(after.MetaInfo.Actions), func(a report.Action) bool { return seen[a.Instant] })
	return pair(writeFigures(earlier), writeFigures(later))
}

func completedWrites(actions []report.Action) []report.Action {
	return slices.DeleteFunc(slices.Clone(actions), func(a report.Action) bool {
		return a.Kind != "write" || a.State != report.StateCompleted || a.Unread
	})
}

func writeFigures(actions []report.Action) []figure {
	actions = actions[max(0, len(actions)-recentWrites):]
	var times, written, rows []int64
	for _, a := range actions {
		written, rows = append(written, a.BytesWritten), append(rows, a.Inserts+a.Updates+a.Deletes)
		if a.DurationMS != nil {
			times = append(times, *a.DurationMS)
		}
	}
	figures := []figure{{"writes_compared", Count, int64(len(actions))}}
	if len(times) > 0 {
		figures = append(figures, figure{"median_time", Millis, median(times)}, figure{"longest_time", Millis, slices.Max(times)})
	}
	if len(actions) > 0 {
		figures = append(figures, figure{"median_bytes_written", Bytes, median(written)}, figure{"median_rows_changed", Count, median(rows)})
	}
	return figures
}

func median(values []int64) int64 { return slices.Sorted(slices.Values(values))[(len(values)-1)/2] }

// phases compares per commit where it can, since two applications seldom make the same number of them. A phase that
// only one of them has took no time in the other.
func phases(before, after *report.EngineInfo) ([]Measure, string) {
	measures, per := []Measure{}, "commit"
	if before == nil || after == nil || len(before.Phases) == 0 || len(after.Phases) == 0 {
		return measures, per
	}
	earlier, later := commits(before), commits(after)
	if earlier == 0 || later == 0 {
		earlier, later, per = 1, 1, "application"
	}
	for _, p := range slices.Concat(after.Phases, before.Phases) {
		if !slices.ContainsFunc(measures, func(m Measure) bool { return m.Name == p.Phase }) {
			measures = append(measures, Measure{
				p.Phase, Millis, workIn(before.Phases, p.Phase).WallMS / earlier, workIn(after.Phases, p.Phase).WallMS / later,
			})
		}
	}
	return measures, per
}

// commits counts the application's commits. The table shows only the newest of a long stream, so the others are
// reckoned from their share of the stages that wrote files.
func commits(e *report.EngineInfo) int64 {
	const write = "write"
	var known, stages int64
	for _, c := range e.Commits {
		if c.BytesWritten != nil {
			known++
			stages += int64(workIn(c.Phases, write).Stages)
		}
	}
	if all := int64(workIn(e.Phases, write).Stages); stages > 0 && all > stages {
		return known * all / stages
	}
	return known
}

func workIn(phases []report.Phase, name string) report.Work {
	if at := slices.IndexFunc(phases, func(p report.Phase) bool { return p.Phase == name }); at >= 0 {
		return phases[at].Work
	}
	return report.Work{}
}
