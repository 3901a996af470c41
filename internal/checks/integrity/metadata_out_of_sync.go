package integrity

import (
	"cmp"
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "metadata-out-of-sync",
	Title: "The metadata table does not match the table",
	Needs: check.NeedsTable,
	Signal: `hoodie.properties names an index that is not on storage; or a completed write has no delta commit in the metadata
		table; or, with --validate-metadata, the live files by its index differ from those on storage.`,
	Quiet: `No metadata table; writes from before it was built, or that it has archived; a write in progress; an index being
		built; files that missing-data-file or invalid-data-file already explain.`,
	Remedy: `Stop the writers, delete it, and let the next write rebuild it.`,
	Causes: []string{"multi-writer-without-lock"},
	Run:    findMetadataOutOfSync,
})

func findMetadataOutOfSync(t check.Table) check.Result {
	declared, m := t.Config.MetadataPartitions(), cmp.Or(t.Metadata, &facts.MetadataTable{})
	if len(declared) == 0 {
		return check.NotChecked(t.NeedProperties())
	} else if g := t.NeedMetadataTable(); g != nil {
		return check.NotChecked(g)
	}
	lost := measure.Where(declared, func(name string) bool { _, stored := m.Partitions[name]; return !stored })
	unmatched := m.Unmatched(&t.Timeline)
	f := check.Finding{NoCause: true}
	f.Severity, f.Evidence = check.Critical, check.Evidence{}
	if v := m.Validation; v != nil && v.Differences() > 0 {
		paths := slices.Concat(v.OnlyIndexed.Paths, v.OnlyStored.Paths, v.OtherSize.Paths)
		f.Subject, f.NoCause = safe.Path(paths[0]), false
		f.Summary = safe.Sprintf("The metadata table's index and storage disagree on %s, such as %s.", safe.Plural(v.Differences(), "live file"),
			f.Subject)
		f.Evidence = check.Evidence{
			"only_indexed": v.OnlyIndexed.Count, "only_stored": v.OnlyStored.Count, "other_size": v.OtherSize.Count,
			"files": safe.Each(measure.Examples(paths), safe.Path),
		}
	}
	if len(unmatched) > 0 {
		f.Subject, f.Since, f.NoCause = safe.Instant(unmatched[0].Time), unmatched[0].Started, false
		f.Summary = safe.Sprintf("The metadata table has no record of %s, starting with %s.", safe.Plural(len(unmatched), "completed write"),
			f.Subject)
		f.Evidence["unmatched_writes"] = len(unmatched)
		f.Evidence["instants"] = safe.Each(measure.Examples(measure.Instants(unmatched)), safe.Instant)
	}
	if len(lost) > 0 {
		f.Subject, f.NoCause = safe.Index(lost[0]), true
		f.Summary = safe.Sprintf("The metadata table's `%s` index is gone from storage, but hoodie.properties still lists it.%s", f.Subject,
			check.InAll(len(lost), "indexes"))
		f.Evidence["lost_indexes"] = safe.Each(lost, safe.Index)
	}
	if f.Summary == "" {
		if m.Validation == nil {
			return check.NotChecked(&check.Gap{
				Code: "metadata-not-validated", Reason: "the metadata table's index was not compared with storage", Flag: "--validate-metadata",
			})
		}
		return check.Result{}
	}
	f.Consequence = "Readers and writers that trust it miss committed rows or fail on files that are not there."
	f.Remedy = append(t.Cure().RebuildMetadata(), t.Cure().UseMetadata("Give every writer the same setting."))
	return check.Found(f)
}
