package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/render/chart"
	"hudidoctor/reporter/report"
)

func storageFigure(s *report.Storage) Figure {
	if s == nil {
		return Figure{}
	}
	classes, total := storageClasses(s)
	if total.Bytes <= 0 {
		return Figure{}
	}
	c := chart.Bars{
		Title: "Bytes by storage class", Unit: chart.Bytes,
		Keys: []chart.Key{{Look: chart.Solid, Label: "live: what a snapshot query reads"}, {Look: chart.Muted, Label: "not live"}},
	}
	for _, class := range classes {
		part := chart.Part{Value: class.Bytes, Look: chart.Muted}
		if class.Live {
			part.Look = chart.Solid
		}
		c.Bars = append(c.Bars, chart.Bar{
			Label: class.Name, Note: share(float64(class.Bytes) / float64(total.Bytes)), Parts: []chart.Part{part},
			Tip: class.Name + ": " + class.Meaning + "\n" + usageText(class.Usage),
		})
	}
	return Figure{Title: "Where the bytes are", Caption: usageText(total) + " under the table.", Chart: c}
}

// fileSizesFigure draws the histogram, with empty bins added until the target size is on the axis.
func fileSizesFigure(d *report.DataInfo) Figure {
	bins := slices.Clone(d.FileSizes.Histogram)
	if len(bins) == 0 {
		return Figure{}
	}
	c := chart.Columns{Title: "Live files by size, each bin twice as wide as the last", Unit: chart.Count, Bins: true}
	if target := d.TargetFileBytes; target > 0 {
		for first := bins[0].From; first > target; first /= 2 {
			bins = slices.Insert(bins, 0, report.Bin{From: first / 2, To: first})
		}
		for last := bins[len(bins)-1].To; last > 0 && last/2 <= target && last < math.MaxInt64/2; last *= 2 {
			bins = append(bins, report.Bin{From: last, To: last * 2})
		}
		if at := slices.IndexFunc(bins, func(b report.Bin) bool { return b.From > 0 && b.From <= target && target < b.To }); at >= 0 {
			c.Rule = &chart.Rule{At: float64(at) + math.Log2(float64(target)/float64(bins[at].From)), Label: "target " + human.Bytes(target)}
		}
	}
	for _, b := range bins {
		c.Columns = append(c.Columns, chart.Column{
			Value: b.Count, Look: chart.Solid, Label: human.Bytes(b.From),
			Tip: human.Bytes(b.From) + " to " + human.Bytes(b.To) + "\n" + usageText(report.Usage{Files: b.Count, Bytes: b.Bytes}),
		})
	}
	p := d.FileSizes.Percentiles
	caption := fmt.Sprintf("%s: median %s, from %s to %s.", human.Plural(d.FileSizes.Count, "live file"),
		human.Bytes(p.P50), human.Bytes(p.Min), human.Bytes(p.Max))
	return Figure{Title: "Files by size", Caption: caption, Chart: c}
}

func partitionName(p report.Partition) string { return cmp.Or(p.Name, "(the table's own folder)") }

func skewFigure(d *report.DataInfo) Figure {
	const shown = 12
	if len(d.Partitions) < 2 {
		return Figure{}
	}
	median := d.PartitionSizes.Percentiles.P50
	c := chart.Bars{
		Title: "Live bytes of the largest partitions", Unit: chart.Bytes,
		Keys: []chart.Key{{Look: chart.Solid, Label: "base files"}, {Look: chart.Striped, Label: "log files"}},
		Rule: &chart.Rule{At: float64(median), Label: "median partition, " + human.Bytes(median)},
	}
	for _, p := range d.Partitions[:min(shown, len(d.Partitions))] {
		c.Bars = append(c.Bars, chart.Bar{
			Label: Clip(partitionName(p), 48), Note: human.Plural(p.BaseFiles+p.LogFiles, "file"),
			Parts: []chart.Part{{Value: p.BaseBytes, Look: chart.Solid}, {Value: p.LogBytes, Look: chart.Striped}},
			Tip: fmt.Sprintf("%s\nbase: %s\nlog: %s", Clip(partitionName(p), longestCell),
				usageText(report.Usage{Files: p.BaseFiles, Bytes: p.BaseBytes}), usageText(report.Usage{Files: p.LogFiles, Bytes: p.LogBytes})),
		})
	}
	caption := fmt.Sprintf("The largest of %s is %.1f times the median.", human.Plural(d.Live.Partitions, "partition"), d.PartitionSizes.Skew)
	return Figure{Title: "Partition skew", Caption: caption, Chart: c}
}
