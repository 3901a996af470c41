package integrity

import (
	"path"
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
	ID:    "missing-data-file",
	Title: "A file that queries need is gone",
	Needs: check.NeedsTable,
	Signal: `A file that a commit put in the latest slice of a live file group is absent, or one that a pending plan needs,
		or the marker of a partition that commits wrote to. Where commits are unread or deleted, the metadata
		table says which files to look for.`,
	Quiet:  `Superseded and replaced files; a partial listing; whatever a clean or a commit changed during the report.`,
	Remedy: `Restore the object, or go back to a savepoint, or load the partition again. Then find what deleted it.`,
	Causes: []string{"multi-writer-without-lock"},
	Searches: check.Inputs{
		check.Storage, check.Content(facts.KindWrite, facts.KindCompaction, facts.KindClustering), check.LiveFiles,
	},
	Run: findMissingDataFile,
})

func findMissingDataFile(t check.Table) check.Result {
	if t.Files == nil || t.Files.Missing.Count == 0 {
		return check.Result{}
	}
	missing := t.Files.Missing
	first := missing.Items[0]
	f := check.Finding{
		Since: t.Clock.Time(first.Instant), Instants: measure.Each(missing.Items, func(m facts.FileFault) string { return m.Instant }),
	}
	f.Severity, f.Subject = check.Critical, safe.Path(first.Path)
	f.Summary = safe.Sprintf("%s is %s. Instant %s names it.%s", f.Subject, first.Kind, safe.Instant(first.Instant),
		check.InAll(missing.Count, "files"))
	f.Evidence = check.Evidence{
		"missing_files": missing.Count, "files_looked_for": t.Files.Named, "files": measure.Each(missing.Items, faultEvidence),
	}
	f.Consequence = "Queries through the metadata table fail on it. Queries that list storage silently read an older version of its " +
		"rows, or none."
	f.Remedy = check.Steps{remedy.RestoreFile("Failing that, load its rows again.")}
	// A savepoint from after a lost file was written needs that file too.
	savepoint := measure.Last(measure.Active(t.Timeline.Completed(facts.KindSavepoint)))
	if savepoint != nil && missing.Count == int64(len(missing.Items)) && savepoint.Time < slices.Min(f.Instants) {
		if back := t.Cure().Restore("Go back to the savepoint.", savepoint.Time); len(back) > 0 {
			f.Remedy = slices.Concat(f.Remedy, check.Steps{remedy.Note("The next steps are a last resort, for when the file cannot be restored.")},
				back)
		}
	}
	if first.Kind == facts.FaultNoMarker {
		f.Consequence = "Queries that list storage silently skip the whole partition."
		f.Remedy = copyMarker(t, first.Path)
	}
	f.Remedy = append(f.Remedy,
		remedy.Note("Find what deleted it: a bucket expiry rule, a manual delete, or a cleaner that ran without a lock."))
	return check.Found(f)
}

// copyMarker does not use repair_add_partition_meta, which looks only in the partitions that have their marker.
func copyMarker(t check.Table, lost string) check.Steps {
	for i := range t.Files.Partitions {
		if marker := path.Join(t.Files.Partitions[i].Name, hudi.PartitionMarker); strings.Count(marker, "/") == strings.Count(lost, "/") {
			return t.Cure().Copy("Copy the marker of another partition of the same depth.", marker, lost)
		}
	}
	return check.Steps{remedy.RestoreFile("")}
}

func faultEvidence(fault facts.FileFault) check.Evidence {
	e := check.Evidence{"path": safe.Path(fault.Path), "instant": safe.Instant(fault.Instant), "fault": fault.Kind}
	if fault.Recorded > 0 {
		e["bytes"], e["recorded_bytes"] = check.Bytes(fault.Size), check.Bytes(fault.Recorded)
	}
	if fault.Twin != "" {
		e["counted_instead"] = safe.Path(fault.Twin)
	}
	return e
}
