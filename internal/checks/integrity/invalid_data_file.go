package integrity

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "invalid-data-file",
	Title: "A data file cannot be what its commit wrote",
	Needs: check.NeedsTable,
	Signal: `A committed Parquet file is too short, is not the size that its commit recorded, or, with --sample-keys, does not
		parse; a live base or log file that a stack trace leads to is damaged; or two base files share file id and instant.
		Critical if it is live. Also, as a warning, a compaction that met corrupt log blocks with no rollback to explain them.`,
	Quiet:    `Files of running and failed writes; the sizes of logs, which can grow.`,
	Remedy:   `Restore a file that its commit names. Move out one that no commit names.`,
	Causes:   []string{"speculation-enabled", "executor-memory-pressure"},
	Searches: check.Inputs{check.Storage, check.Content(facts.KindCompaction), check.CommitsOfFiles, check.Keys},
	Run:      findInvalidDataFile,
})

func findInvalidDataFile(t check.Table) check.Result {
	invalid := invalidFiles(t)
	if invalid.Count == 0 {
		return corruptLogBlocks(t)
	}
	first := invalid.Items[0]
	f := check.Finding{Since: t.Clock.Time(first.Instant), NoCause: first.Kind != facts.FaultTwin}
	f.Subject, f.Severity = safe.Path(first.Path), check.CriticalIf(first.Live)
	f.Summary = safe.Sprintf("%s is %s", f.Subject, first.Kind)
	if first.Recorded > 0 {
		f.Summary += safe.Sprintf(": %s bytes instead of %s", safe.Count(first.Size), safe.Count(first.Recorded))
	}
	f.Summary += "." + check.InAll(invalid.Count, "files")
	f.Evidence = check.Evidence{"invalid_files": invalid.Count, "files": measure.Each(invalid.Items, faultEvidence)}
	switch {
	case first.Kind == facts.FaultTwin:
		f.Consequence = "A reader that lists storage takes whichever is listed last, which may be the unfinished one."
		f.Remedy = twinRemedy(t, invalid.Items)
	case first.Live:
		f.Consequence = "Queries and updates of its file group fail, and its rows may be lost."
		f.Remedy = check.Steps{
			remedy.RestoreFile("Failing that, load its rows again. Do not just delete it: that silently exposes an older version of them."),
		}
	default:
		f.Consequence = "Time travel and incremental queries that reach it fail. Snapshot queries do not read it."
		f.Remedy = check.Steps{remedy.Note("The cleaner will remove it. Find what cut it short.")}
	}
	return check.Found(f)
}

// twinRemedy moves a twin out only if its commit is known to name the other file.
func twinRemedy(t check.Table, faults []facts.FileFault) check.Steps {
	spare := measure.Where(faults, func(f facts.FileFault) bool { return f.Kind == facts.FaultTwin && f.TwinCommitted })
	if len(spare) == 0 {
		return check.Steps{remedy.Note("Keep both files until it is known which one the commit names. `--archive` reads older commits.")}
	}
	return t.Cure().MoveOut("Move out the file that its commit does not name.", "",
		measure.Each(spare, func(f facts.FileFault) string { return f.Path })...)
}

// invalidFiles adds what key sampling could not parse to what the listing showed.
func invalidFiles(t check.Table) facts.Top[facts.FileFault] {
	if t.Files == nil {
		return facts.Top[facts.FileFault]{}
	}
	invalid := facts.Top[facts.FileFault]{Count: t.Files.Invalid.Count, Items: slices.Clone(t.Files.Invalid.Items)}
	if t.Keys == nil {
		return invalid
	}
	for _, damaged := range t.Keys.Damaged {
		path := strings.TrimPrefix(damaged.File.Partition+"/"+damaged.File.Name, "/")
		if !slices.ContainsFunc(t.Files.Invalid.Items, func(f facts.FileFault) bool { return f.Path == path }) {
			invalid.Add(facts.FileFault{Path: path, Instant: damaged.File.Instant, Kind: facts.FaultUnreadable, Live: true}, facts.CompareFaults)
		}
	}
	return invalid
}

// corruptLogBlocks leaves out what a failed write may have torn since the compaction before.
func corruptLogBlocks(t check.Table) check.Result {
	compactions, rollbacks := t.Timeline.Completed(facts.KindCompaction), t.Timeline.Completed(facts.KindRollback)
	for i, a := range slices.Backward(compactions) {
		since := ""
		if i > 0 {
			since = compactions[i-1].Time
		}
		if a.Archived || a.Write == nil || a.Write.CorruptBlocks == 0 || len(measure.After(rollbacks, since)) > 0 {
			continue
		}
		f := check.Finding{Since: a.Started, NoCause: true}
		f.Subject, f.Confidence = safe.Instant(a.Time), check.Likely
		f.Summary = safe.Sprintf("Compaction %s skipped %s.", safe.Instant(a.Time), safe.Plural(a.Write.CorruptBlocks, "corrupt log block"))
		f.Evidence = check.Evidence{"instant": safe.Instant(a.Time), "corrupt_blocks": a.Write.CorruptBlocks}
		f.Consequence = "A retried task leaves such blocks harmlessly. If a committed write made them, its updates are lost."
		f.Remedy = check.Steps{remedy.Note("Compare the affected partitions with the source before the cleaner removes the old logs.")}
		return check.Found(f)
	}
	return check.Result{}
}
