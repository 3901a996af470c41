// Package diff says what changed between two reports. Its types are the JSON of the diff command, in which a list is
// never null.
package diff

import (
	"strings"
	"time"

	"hudidoctor/reporter/report"
)

// Diff is what changed from an old report to a new one.
type Diff struct {
	Version int  `json:"diff_version"`
	Old     Side `json:"old"`
	New     Side `json:"new"`
	// Warnings say why the two may not be comparable.
	Warnings []string  `json:"warnings"`
	Findings []Finding `json:"findings"`
	// Growth, Writes and Phases hold only what both reports measured.
	Growth []Measure `json:"growth"`
	// Writes compares the newest writes of the old report with the newest of those that only the new one has.
	Writes []Measure `json:"writes"`
	// Phases is the wall time of each Hudi phase, per PhasesPer: "commit", or "application" if either report could
	// not tell its commits apart.
	Phases    []Measure `json:"phases"`
	PhasesPer string    `json:"phases_per"`
	Configs   []Config  `json:"configs"`
}

// Side names one of the two reports.
type Side struct {
	Table  report.Table  `json:"table"`
	AsOf   time.Time     `json:"as_of"`
	Status report.Status `json:"status"`
}

// Reports compares two reports.
func Reports(before, after *report.Report) *Diff {
	d := &Diff{
		Version:  1,
		Old:      Side{before.Table, before.AsOf, before.Status},
		New:      Side{after.Table, after.AsOf, after.Status},
		Warnings: warnings(before, after),
		Findings: findings(before, after),
		Growth:   growth(before, after),
		Writes:   writes(before, after),
		Configs:  configs(before, after),
	}
	d.Phases, d.PhasesPer = phases(before.EngineInfo, after.EngineInfo)
	return d
}

func warnings(before, after *report.Report) []string {
	texts := []string{}
	warn := func(when bool, text string) {
		if when {
			texts = append(texts, text)
		}
	}
	switch a, b := before.Table, after.Table; {
	case before.Anonymized != after.Anonymized:
		warn(true, "One report has stand-ins for names and the other does not, so they may be of different tables, and "+
			"configs that hold names will differ.")
	case a.Name != b.Name || a.Database != b.Database:
		warn(true, "The reports are of different tables.")
	default:
		warn(normalPath(a.BasePath) != normalPath(b.BasePath),
			"The tables have one name but different paths: they are different tables, or one is a copy.")
	}
	warn(after.AsOf.Before(before.AsOf), "NEW is older than OLD. Swap them to read the changes forwards.")
	warn(!before.Complete, "OLD could not read everything, so its figures may be too low.")
	warn(!after.Complete, "NEW could not read everything, so its figures may be too low.")
	warn((before.DataInfo == nil) != (after.DataInfo == nil), "Only one report has figures for files, so sizes are not compared.")
	warn((before.MetaInfo == nil) != (after.MetaInfo == nil), "Only one report has the timeline and configs, so they are not compared.")
	warn(hasEngine(before) != hasEngine(after), "Only one report has engine data, so phases and engine configs are not compared.")
	if before.MetaInfo != nil && after.MetaInfo != nil {
		warn(knowsWriter(before.MetaInfo) != knowsWriter(after.MetaInfo),
			"Only one report was given the writer's options, so only the configs that both have are compared.")
	}
	return texts
}

// hasEngine is false for a report that has only logs.
func hasEngine(r *report.Report) bool { return r.EngineInfo != nil && r.EngineInfo.Engine != "" }

// normalPath makes the spellings of one location equal.
func normalPath(basePath string) string {
	return strings.TrimRight(strings.NewReplacer("s3a://", "s3://", "s3n://", "s3://", "file://", "", "file:", "").Replace(basePath), "/")
}
