package checks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var missingDataFile = Check{
	ID:    "missing-data-file",
	Title: "A file that queries need is gone",
	Needs: NeedsTable,
	Signal: `A file that a commit put in the latest slice of a live file group is absent, or one that a pending plan needs,
		or the marker of a partition that commits wrote to. Where commits are unread or deleted, the metadata
		table says which files to look for.`,
	Quiet:  `Superseded and replaced files; a partial listing; whatever a clean or a commit changed during the report.`,
	Remedy: `Restore the object, or go back to a savepoint, or load the partition again. Then find what deleted it.`,
	Causes: []string{"multi-writer-without-lock"},
	run:    findMissingDataFile,
}

func findMissingDataFile(t table) result {
	g := cmp.Or(t.needStorage(), t.needContent(facts.KindWrite, facts.KindCompaction, facts.KindClustering), t.needLiveFiles())
	if t.Files == nil || t.Files.Missing.Count == 0 {
		return notChecked(g)
	}
	missing := t.Files.Missing
	first := missing.Items[0]
	f := finding{since: t.Clock.Time(first.Instant), instants: each(missing.Items, func(m facts.FileFault) string { return m.Instant })}
	f.Severity, f.Subject = critical, safe.Path(first.Path)
	f.Summary = safe.Sprintf("%s is %s. Instant %s names it.%s", f.Subject, first.Kind, safe.Instant(first.Instant), inAll(missing.Count, "files"))
	f.Evidence = evidence{"missing_files": missing.Count, "files_looked_for": t.Files.Named, "files": each(missing.Items, faultEvidence)}
	f.Consequence = "Queries through the metadata table fail on it. Queries that list storage silently read an older version of its rows, or none."
	f.Remedy = steps{remedy.RestoreFile("Failing that, load its rows again.")}
	// A savepoint from after a lost file was written needs that file too.
	savepoint := last(active(t.Timeline.Completed(facts.KindSavepoint)))
	if savepoint != nil && missing.Count == int64(len(missing.Items)) && savepoint.Time < slices.Min(f.instants) {
		if back := t.cure().Restore("Go back to the savepoint.", savepoint.Time); len(back) > 0 {
			f.Remedy = slices.Concat(f.Remedy, steps{remedy.Note("The next steps are a last resort, for when the file cannot be restored.")}, back)
		}
	}
	if first.Kind == facts.FaultNoMarker {
		f.Consequence = "Queries that list storage silently skip the whole partition."
		f.Remedy = t.copyMarker(first.Path)
	}
	f.Remedy = append(f.Remedy, remedy.Note("Find what deleted it: a bucket expiry rule, a manual delete, or a cleaner that ran without a lock."))
	return found(f).or(g)
}

// copyMarker does not use repair_add_partition_meta, which looks only in the partitions that have their marker.
func (t table) copyMarker(lost string) steps {
	for i := range t.Files.Partitions {
		if marker := path.Join(t.Files.Partitions[i].Name, hudi.PartitionMarker); strings.Count(marker, "/") == strings.Count(lost, "/") {
			return t.cure().Copy("Copy the marker of another partition of the same depth.", marker, lost)
		}
	}
	return steps{remedy.RestoreFile("")}
}

func faultEvidence(fault facts.FileFault) evidence {
	e := evidence{"path": safe.Path(fault.Path), "instant": safe.Instant(fault.Instant), "fault": fault.Kind}
	if fault.Recorded > 0 {
		e["bytes"], e["recorded_bytes"] = fault.Size, fault.Recorded
	}
	if fault.Twin != "" {
		e["counted_instead"] = safe.Path(fault.Twin)
	}
	return e
}
