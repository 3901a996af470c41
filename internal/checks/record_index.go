package checks

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var recordIndexNotUsed = Check{
	ID:    "record-index-not-used",
	Title: "The record index is asked for but is not there",
	Needs: NeedsBoth,
	Signal: `The writer asks for a record index that the table does not have, or the index has been building for too long, or the
		newest write's stages show the simple index in its place.`,
	Quiet:      `The first write to an empty table; a build that shows signs of life.`,
	Remedy:     `Turn the index on in every writer, and clear pending instants, which keep it from being built.`,
	Causes:     []string{"stale-pending-write", "compaction-stuck", "clustering-stuck"},
	Thresholds: withStale(),
	run:        findRecordIndexNotUsed,
}

const recordIndex = "record_index"

func findRecordIndexNotUsed(t table) result {
	index, given := t.conf(facts.IndexType.Key)
	asked := indexFamily(index) == indexFamily("RECORD_INDEX")
	ready := slices.Contains(t.Config.MetadataPartitions(), recordIndex)
	if ready && (!asked || !t.fellBack()) || len(t.Timeline.Completed(facts.KindWrite)) < 2 {
		return result{}
	}
	building, builds := slices.Contains(t.Config.MetadataPartitionsInflight(), recordIndex), t.pendingOf(facts.KindIndexing)
	f := finding{blames: instants(t.Timeline.Pending())}
	f.alone, f.Evidence = len(f.blames) == 0, evidence{"metadata_partitions": safe.Each(t.Config.MetadataPartitions(), safe.Index)}
	switch stale := where(builds, pending.stale); {
	case ready:
		f.Confidence, f.Evidence["index_that_ran"] = likely, safe.Word(t.Engine.Table.Index)
		f.Summary = safe.Sprintf("The writer asks for the record index, but its newest write looked keys up with %s.", safe.Word(t.Engine.Table.Index))
	case building && len(stale) > 0:
		f.Subject, f.Confidence, f.Evidence = safe.Instant(stale[0].Time), t.staleConfidence(), t.staleEvidence(stale)
		f.Summary = safe.Sprintf("The record index has been building for %s, under instant %s, with no sign of life.", safe.Duration(stale[0].age), f.Subject)
	case building:
		return notChecked(t.needSignsOfLife(facts.KindIndexing))
	case asked && t.Properties.Inferred:
		return notChecked(noProperties)
	case asked:
		f.Summary = "The writer asks for the record index, but the table has none."
	case given, t.engineWrites() && (len(t.Engine.WriterOptions) > 0 && !t.Engine.WriterOptionsCut ||
		t.Engine.Flink != nil || t.Engine.Table.Index != "" && !t.ranSimpleIndex()):
		return result{}
	default:
		return notChecked(noConfig)
	}
	f.Consequence = "Hudi falls back to a simple index without saying so, which reads the keys of every file on each write."
	f.Remedy = steps{t.cure().BuildRecordIndex(index)}
	return found(f)
}

func (t table) ranSimpleIndex() bool {
	return t.Engine != nil && strings.HasSuffix(t.Engine.Table.Index, "SIMPLE")
}

// fellBack reports whether the table's newest write ran a simple index. An older one may be from before the record
// index was built.
func (t table) fellBack() bool {
	lookups, newest := t.stages(facts.PhaseLookup), last(t.Timeline.Completed(facts.KindWrite))
	return t.ranSimpleIndex() && len(lookups) > 0 && newest != nil && lookups[len(lookups)-1].Instant >= newest.Time
}
