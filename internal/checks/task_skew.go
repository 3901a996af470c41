package checks

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var taskSkew = Check{
	ID:    "task-skew",
	Title: "One task does most of the write",
	Needs: NeedsBoth,
	Signal: `The slowest task of a stage ran far longer than the median, for minutes and for most of the stage. Or in most of
		the last 10 writes, one partition or one file took most of the bytes among 10 or more, and that was
		a large amount.`,
	Quiet: `The current partition of a table that is partitioned by date; small writes; short stages; stages in which tasks
		were retried.`,
	Remedy: `Split large files; fix a key that most rows share, or null partition values, upstream.`,
	Causes: []string{"oversized-files", "write-amplification", "index-mismatch"},
	Thresholds: []Threshold{
		share("share", "50%", "One partition or file must take more than this share of a write's bytes,"),
		count("peers", "10", "among at least this many,"),
		size("size", "1GB", "and more bytes than this."),
		count("task_factor", "5", "The slowest task must run more than this many times as long as the median,"),
		span("task_duration", "2m", "and longer than this."),
	},
	run: findTaskSkew,
}

func findTaskSkew(t table) result {
	skewed := where(t.stages(), t.skewed)
	if len(skewed) == 0 {
		return t.skewInCommits().or(t.needContent(facts.KindWrite)).or(t.needStages())
	}
	s := longest(skewed)
	run, in, shuffle := s.Tasks.ExecutorRunTime, s.Tasks.InputBytes, s.Tasks.ShuffleReadBytes
	most, usual := in.Max+shuffle.Max, in.Median+shuffle.Median
	var f finding
	f.Subject, f.Evidence = safe.Instant(s.Instant), stageEvidence(s)
	f.Evidence["slowest_task_seconds"], f.Evidence["median_task_seconds"] = seconds(millis(run.Max)), seconds(millis(run.Median))
	f.Evidence["largest_task_bytes"], f.Evidence["median_task_bytes"] = most, usual
	f.Summary = safe.Sprintf("In stage %d%s, the slowest of %s ran for %s and the median for %s.", s.StageID, inPhase(s.Phase),
		safe.Plural(s.NumTasks, "task"), safe.Duration(millis(run.Max)), safe.Duration(millis(run.Median)))
	f.Consequence, f.Remedy = skewConsequence, steps{splitWork}
	switch s.Phase {
	case facts.PhaseLookup, facts.PhaseProfile:
		f.Remedy = steps{remedy.Advice("With a bloom index, lower `hoodie.bloom.index.keys.per.bucket`. With another, look for a key or a partition that most rows share.")}
	case facts.PhaseSource:
		f.Remedy = steps{remedy.Advice("This stage computes the incoming rows. Split its largest input, or spread the key that it joins or groups by.")}
	}
	if most > 2*usual {
		f.Summary += safe.Sprintf(" The data is uneven: the largest task read %s and the median %s.", safe.Bytes(most), safe.Bytes(usual))
	} else {
		f.Confidence = likely
		f.Summary += " Spark gave them about the same bytes, so suspect a slow host, or a large file that Hudi read itself."
		f.Remedy = append(steps{remedy.Note("See in Spark's UI whether the slow tasks share a host.")}, f.Remedy...)
	}
	f.Summary += inAll(len(skewed), "stages")
	return found(f)
}

const skewConsequence = "The write lasts as long as its largest task, whatever the size of the cluster."

var splitWork = remedy.Advice("Look for a key that most rows share, which no layout can split. Otherwise split large files by clustering. " +
	"For a bulk insert, set `hoodie.bulkinsert.sort.mode=GLOBAL_SORT`.")

func (t table) skewed(s *facts.SparkStage) bool {
	if s.Tasks == nil || s.NumTasks < t.int64("peers") || s.NumFailedTasks > 0 || s.AttemptID > 0 {
		return false
	}
	run := s.Tasks.ExecutorRunTime
	if millis(run.Max) <= max(t.duration("task_duration"), wall(s)/2) || float64(run.Max) <= t.float("task_factor")*float64(run.Median) {
		return false
	}
	// Today's partition takes most rows, and beside it the tasks for a few late ones are short.
	return s.Phase != facts.PhaseWrite || !slices.ContainsFunc(t.writes(), func(a *facts.Action) bool {
		w := a.Write
		return a.Time == s.Instant && w.Partitions > 1 && isDated(w.Largest.Name) && ratio(w.Largest.Bytes, w.Bytes) > t.float("share") &&
			w.LargestFile <= t.int64("size")
	})
}

func isDated(partition string) bool {
	return slices.Contains(hudi.DateLevels(strings.Split(partition, "/")), true)
}

func (t table) skewInCommits() result {
	writes := newest(t.writes(), 10)
	dominates := func(part, whole, peers int64) bool {
		return peers >= t.int64("peers") && part > t.int64("size") && ratio(part, whole) > t.float("share")
	}
	byFile := func(a *facts.Action) bool { return dominates(a.Write.LargestFile, a.Write.Bytes, a.Write.Files) }
	skewed := where(writes, func(a *facts.Action) bool {
		w := a.Write
		return byFile(a) || !isDated(w.Largest.Name) && dominates(w.Largest.Bytes, w.Bytes, int64(w.Partitions))
	})
	if 2*len(skewed) <= len(writes) {
		return result{}
	}
	latest := last(skewed)
	w := latest.Write
	what, bytes := partitionName(w.Largest.Name), w.Largest.Bytes
	var f finding
	f.Confidence = possible
	if byFile(latest) {
		what, bytes, f.Confidence = "one file", w.LargestFile, likely
	}
	f.Subject = safe.Partition(w.Largest.Name)
	f.Summary = safe.Sprintf("In write %s, %s took %s of %s. %d of the last %d writes were as uneven.", safe.Instant(latest.Time), what, safe.Bytes(bytes), safe.Bytes(w.Bytes), len(skewed), len(writes))
	f.Evidence = evidence{"instant": safe.Instant(latest.Time), "largest_bytes": bytes, "largest_share": ratio(bytes, w.Bytes), "files": w.Files, "partitions": w.Partitions}
	f.Consequence, f.Remedy = skewConsequence, steps{splitWork}
	if name := w.Largest.Name; hudi.IsNullPartition(name[strings.LastIndexAny(name, "=/")+1:]) {
		f.Remedy = steps{remedy.Advice("That partition takes the rows whose partition value is null. Fix those upstream.")}
	}
	return found(f)
}
