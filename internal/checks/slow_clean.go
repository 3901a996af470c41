package checks

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var slowClean = Check{
	ID:    "slow-clean",
	Title: "Cleaning takes much of the writer's time",
	Needs: NeedsBoth,
	Signal: `The median clean is long, also beside the median write; or a table of many partitions is cleaned by file
		versions, which scans them all each time; or it has no completed clean, and Spark spends long planning one after each write.`,
	Quiet:  `A single catch-up clean; cleaning that is given as async, or beside which writes begin.`,
	Remedy: `Clean by commits or hours, incrementally, and less often.`,
	Causes: []string{"too-many-partitions"},
	Thresholds: []Threshold{
		span("duration", "5m", "The median clean must take longer than this."),
		share("write_share", "50%", "And longer than this share of the median write."),
		count("partitions", "1000", "More partitions than this are too many to scan at each clean."),
		span("planning", "1m", "With no completed clean, the median job that plans one must take longer than this."),
	},
	run: findSlowClean,
}

func findSlowClean(t table) result {
	cleans := newest(where(t.Timeline.Completed(facts.KindClean), func(a *facts.Action) bool { return a.Clean != nil }), 10)
	async, _ := t.Writer.Text(facts.CleanAsync)
	if len(cleans) == 0 && !strings.EqualFold(async, "true") {
		return t.slowPlanning().or(t.needContent(facts.KindClean))
	}
	if len(cleans) < 3 || t.young() || strings.EqualFold(async, "true") || 2*len(where(cleans, t.besideAWrite)) > len(cleans) {
		return notChecked(t.needContent(facts.KindClean))
	}
	took := median(each(cleans, cleanTime))
	write, latest := usualDuration(t.Timeline.Completed(facts.KindWrite)), last(cleans).Clean
	var f finding
	f.Evidence = evidence{"median_clean_seconds": seconds(took), "median_write_seconds": seconds(write), "policy": safe.Word(latest.Policy), "files_deleted": latest.FilesDeleted}
	switch scansAll := latest.Policy == facts.KeepVersions; {
	case took > t.duration("duration") && len(durations(t.Timeline.Completed(facts.KindWrite))) == 0:
		return notChecked(t.whyUntimed())
	case took > t.duration("duration") && float64(took) > t.float("write_share")*float64(write):
		f.Summary = safe.Sprintf("The median clean takes %s.", safe.Duration(took))
	case scansAll && t.Files != nil && len(t.Files.Partitions) > t.int("partitions"):
		f.Summary = safe.Sprintf("The cleaner counts file versions, so each clean scans all %s.", safe.Plural(len(t.Files.Partitions), "partition"))
		f.Confidence, f.Evidence["partitions"] = likely, len(t.Files.Partitions)
	case scansAll:
		return notChecked(t.needFiles())
	case t.Clock.Copy && t.Config.Layout() < 2: // only its file's time shows how long a clean was planned for
		return notChecked(copied)
	default:
		return result{}
	}
	f.Consequence = "An inline clean delays the next write by as long."
	f.Remedy = t.cure().CleanFaster(latest.Policy == facts.KeepVersions)
	return found(f)
}

// cleanTime prefers the span of a clean's instant, since its own timer leaves out the planning, which is the slow part.
func cleanTime(a *facts.Action) time.Duration { return max(a.Took, a.Last().Sub(a.Started)) }

// besideAWrite reports whether a write began while a clean ran, which it cannot do behind an inline one.
func (t table) besideAWrite(clean *facts.Action) bool {
	const slack = 5 * time.Second // file times can be that much off
	return slices.ContainsFunc(t.Timeline.Active, func(a *facts.Action) bool {
		into := a.Started.Sub(clean.Started)
		return a.Kind == facts.KindWrite && into > 0 && into < cleanTime(clean)-slack
	})
}

// slowPlanning finds the cleaner that scans every partition after every write, since a clean that deletes nothing leaves
// no instant to go on from.
func (t table) slowPlanning() result {
	plans := where(t.stages(facts.PhaseCleanPlan), func(s *facts.SparkStage) bool { return strings.HasPrefix(s.Activity, "Generating list of file slices") })
	took := median(each(plans, wall))
	switch {
	case took <= t.duration("planning"):
		return result{}
	case t.Files == nil || len(t.Files.Partitions) <= t.int("partitions"):
		return notChecked(t.needFiles())
	}
	var f finding
	f.Summary = safe.Sprintf("No clean has completed, so each write plans one over all %s, which takes %s.", safe.Plural(len(t.Files.Partitions), "partition"), safe.Duration(took))
	f.Evidence = evidence{"median_planning_seconds": seconds(took), "plans": len(plans), "partitions": len(t.Files.Partitions)}
	f.Consequence = "Every write is delayed by as long, and nothing is deleted."
	f.Remedy = t.cure().CleanFaster(false)
	return found(f)
}
