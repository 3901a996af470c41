package services

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/app"
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "record-index-not-used",
	Title: "The record index is asked for but is not there",
	Needs: check.NeedsBoth,
	Signal: `The writer asks for a record index that the table does not have, or the index has been building for too long, or the
		newest write's stages show the simple index in its place.`,
	Quiet:      `The first write to an empty table; a build that shows signs of life.`,
	Remedy:     `Turn the index on in every writer, and clear pending instants, which keep it from being built.`,
	Causes:     []string{"stale-pending-write", "compaction-stuck", "clustering-stuck"},
	Thresholds: withStale(),
	Run:        findRecordIndexNotUsed,
})

const recordIndex = "record_index"

func findRecordIndexNotUsed(t check.Table) check.Result {
	index, given := app.Conf(t, facts.IndexType.Key)
	asked := check.IndexFamily(index) == check.IndexFamily("RECORD_INDEX")
	ready := slices.Contains(t.Config.MetadataPartitions(), recordIndex)
	if ready && (!asked || !fellBack(t)) || len(t.Timeline.Completed(facts.KindWrite)) < 2 {
		return check.Result{}
	}
	building, builds := slices.Contains(t.Config.MetadataPartitionsInflight(), recordIndex), pendingOf(t, facts.KindIndexing)
	f := check.Finding{Blames: measure.Instants(t.Timeline.Pending())}
	f.NoCause, f.Evidence = len(f.Blames) == 0, check.Evidence{"metadata_partitions": safe.Each(t.Config.MetadataPartitions(), safe.Index)}
	switch stale := measure.Where(builds, pending.stale); {
	case ready:
		f.Confidence, f.Evidence["index_that_ran"] = check.Likely, safe.Word(t.Engine.Table.Index)
		f.Summary = safe.Sprintf("The writer asks for the record index, but its newest write looked keys up with %s.",
			safe.Word(t.Engine.Table.Index))
	case building && len(stale) > 0:
		f.Subject, f.Confidence, f.Evidence = safe.Instant(stale[0].Time), staleConfidence(t), staleEvidence(t, stale)
		f.Summary = safe.Sprintf("The record index has been building for %s, under instant %s, with no sign of life.",
			safe.Duration(stale[0].age), f.Subject)
	case building:
		return check.NotChecked(needSignsOfLife(t, facts.KindIndexing))
	case asked && t.Properties.Inferred:
		return check.NotChecked(check.NoProperties)
	case asked:
		f.Summary = "The writer asks for the record index, but the table has none."
	case given, app.WritesTable(t) && (len(t.Engine.WriterOptions) > 0 && !t.Engine.WriterOptionsCut ||
		t.Engine.Flink != nil || t.Engine.Table.Index != "" && !ranSimpleIndex(t)):
		return check.Result{}
	default:
		return check.NotChecked(check.NoConfig)
	}
	f.Consequence = "Hudi falls back to a simple index without saying so, which reads the keys of every file on each write."
	f.Remedy = check.Steps{t.Cure().BuildRecordIndex(index)}
	return check.Found(f)
}

func ranSimpleIndex(t check.Table) bool {
	return t.Engine != nil && strings.HasSuffix(t.Engine.Table.Index, "SIMPLE")
}

// fellBack reports whether the table's newest write ran a simple index. An older one may be from before the record
// index was built.
func fellBack(t check.Table) bool {
	lookups, newest := app.Stages(t, facts.PhaseLookup), measure.Last(t.Timeline.Completed(facts.KindWrite))
	return ranSimpleIndex(t) && len(lookups) > 0 && newest != nil && lookups[len(lookups)-1].Instant >= newest.Time
}
