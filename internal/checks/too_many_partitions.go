package checks

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var tooManyPartitions = Check{
	ID:     "too-many-partitions",
	Title:  "The partitioning is too fine",
	Needs:  NeedsTable,
	Signal: `There are many partitions with a small median size, or very many of any size, or commits usually touch many.`,
	Quiet:  `Dropped partitions that await the cleaner. One partition a day, listed through the metadata table, is only info.`,
	Remedy: `Copy the rows to a new table with a coarser partition column.`,
	Thresholds: []Threshold{
		count("partitions", "1000", "More partitions than this are too many,"),
		size("median_size", "16MB", "if their median size is under this."),
		count("any_size", "50000", "More than this are too many at any size."),
		count("touched", "1000", "So are more than this in the median commit."),
	},
	run: findTooManyPartitions,
}

func findTooManyPartitions(t table) result {
	if g := t.needFiles(); g != nil {
		return notChecked(g)
	}
	partitions, writes := t.Files.Partitions, newest(t.writes(), 20)
	usual := median(each(partitions, func(p facts.Partition) int64 { return p.Bytes() }))
	touched := median(each(writes, func(a *facts.Action) int { return a.Write.Partitions }))
	var f finding
	f.Summary = safe.Sprintf("The table has %s with a median size of %s", safe.Plural(len(partitions), "partition"), safe.Bytes(usual))
	switch {
	case touched > t.int("touched") && !t.young():
		f.Summary += safe.Sprintf(", and a commit usually touches %s.", safe.Count(touched))
	case len(partitions) > t.int("any_size"):
		f.Summary += "."
	case len(partitions) > t.int("partitions") && usual < t.int64("median_size"):
		f.Summary += "."
		if len(t.Config.MetadataPartitions()) > 0 && onePerDay(partitions) {
			f.Severity = info
		}
	default:
		return notChecked(t.needContent(facts.KindWrite))
	}
	f.Evidence = evidence{"partitions": len(partitions), "median_bytes": usual, "median_touched": touched, "values_per_level": valuesPerLevel(partitions)}
	if added, known := t.partitionsPerDay(); known {
		f.Evidence["added_per_day"] = added
	}
	f.Consequence = "No file can be larger than its partition, and listing, cleaning and catalog sync all take time for each one."
	f.Remedy = t.cure().CopyTable(remedy.NewTable{
		Why: "Copy the rows to a new table with a coarser partition column, within which each key has to be unique.", Repartition: true,
	})
	if len(t.Config.MetadataPartitions()) == 0 {
		f.Remedy = append(f.Remedy, t.cure().UseMetadata("Until then, have writers and readers list through the metadata table."))
	}
	return found(f)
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
	return safe.Join(each(levels, func(values map[string]bool) safe.Text { return safe.Count(len(values)) }), " / ")
}

// partitionsPerDay returns how many partitions appeared per day of the active timeline, going by their oldest files.
func (t table) partitionsPerDay() (int64, bool) {
	writes := active(t.writes())
	if len(writes) < minWrites {
		return 0, false
	}
	added := 0
	for i := range t.Files.Partitions {
		if t.Files.Partitions[i].Oldest > writes[0].Time {
			added++
		}
	}
	days := last(writes).Started.Sub(writes[0].Started).Hours() / 24
	return int64(float64(added) / max(days, 1)), true
}
