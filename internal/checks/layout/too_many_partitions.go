package layout

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:     "too-many-partitions",
	Title:  "The partitioning is too fine",
	Needs:  check.NeedsTable,
	Signal: `There are many partitions with a small median size, or very many of any size, or commits usually touch many.`,
	Quiet:  `Dropped partitions that await the cleaner. One partition a day, listed through the metadata table, is only info.`,
	Remedy: `Copy the rows to a new table with a coarser partition column.`,
	Thresholds: []check.Threshold{
		check.CountLimit("partitions", "1000", "More partitions than this are too many,"),
		check.SizeLimit("median_size", "16MB", "if their median size is under this."),
		check.CountLimit("any_size", "50000", "More than this are too many at any size."),
		check.CountLimit("touched", "1000", "So are more than this in the median commit."),
	},
	Requires:    check.Inputs{check.Files},
	NeedsToPass: check.Inputs{check.Content(facts.KindWrite)},
	Run:         findTooManyPartitions,
})

func findTooManyPartitions(t check.Table) check.Result {
	partitions, writes := t.Files.Partitions, measure.Newest(t.Writes(), 20)
	usual := measure.Median(measure.Each(partitions, func(p facts.Partition) int64 { return p.Bytes() }))
	touched := measure.Median(measure.Each(writes, func(a *facts.Action) int { return a.Write.Partitions }))
	var f check.Finding
	f.Summary = safe.Sprintf("The table has %s with a median size of %s", safe.Plural(len(partitions), "partition"), safe.Bytes(usual))
	switch {
	case touched > t.Int("touched") && !t.Young():
		f.Summary += safe.Sprintf(", and a commit usually touches %s.", safe.Count(touched))
	case len(partitions) > t.Int("any_size"):
		f.Summary += "."
	case len(partitions) > t.Int("partitions") && usual < t.Int64("median_size"):
		f.Summary += "."
		if len(t.Config.MetadataPartitions()) > 0 && onePerDay(partitions) {
			f.Severity = check.Info
		}
	default:
		return check.Result{}
	}
	f.Evidence = check.Evidence{"partitions": len(partitions), "median_bytes": check.Bytes(usual), "median_touched": touched,
		"values_per_level": valuesPerLevel(partitions)}
	if added, known := partitionsPerDay(t); known {
		f.Evidence["added_per_day"] = added
	}
	f.Consequence = "No file can be larger than its partition, and listing, cleaning and catalog sync all take time for each one."
	f.Remedy = t.Cure().CopyTable(remedy.NewTable{
		Why: "Copy the rows to a new table with a coarser partition column, within which each key has to be unique.", Repartition: true,
	})
	if len(t.Config.MetadataPartitions()) == 0 {
		f.Remedy = append(f.Remedy, t.Cure().UseMetadata("Until then, have writers and readers list through the metadata table."))
	}
	return check.Found(f)
}

// onePerDay reports whether every partition is a date that names no hour.
func onePerDay(partitions []facts.Partition) bool {
	return !slices.ContainsFunc(partitions, func(p facts.Partition) bool {
		coarser := hudi.NoDate
		for _, unit := range hudi.DateUnits(strings.Split(p.Name, "/")) {
			if unit <= coarser || unit == hudi.Hour {
				return true
			}
			coarser = unit
		}
		return false
	})
}

func valuesPerLevel(partitions []facts.Partition) safe.Text {
	var levels []map[string]bool
	for i := range partitions {
		depth := 0
		for value := range strings.SplitSeq(partitions[i].Name, "/") {
			if depth == len(levels) {
				levels = append(levels, map[string]bool{})
			}
			levels[depth][value] = true
			depth++
		}
	}
	return safe.Join(measure.Each(levels, func(values map[string]bool) safe.Text { return safe.Count(len(values)) }), " / ")
}

// partitionsPerDay returns how many partitions appeared per day of the active timeline, going by their oldest files.
func partitionsPerDay(t check.Table) (int64, bool) {
	writes := measure.Active(t.Writes())
	if len(writes) < check.MinWrites {
		return 0, false
	}
	added := 0
	for i := range t.Files.Partitions {
		if t.Files.Partitions[i].Oldest > writes[0].Time {
			added++
		}
	}
	days := measure.Last(writes).Started.Sub(writes[0].Started).Hours() / 24
	return int64(float64(added) / max(days, 1)), true
}
