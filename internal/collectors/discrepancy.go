package collectors

import (
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// minParquetBytes is two magics and the footer's length.
const minParquetBytes = 12

func (p *partitionJoin) missing(name, by string, kind facts.FaultKind) {
	delete(p.indexed[p.summary.Name], name) // the index is right to have it
	fault := facts.FileFault{Path: p.path(name), Instant: strings.Clone(by), Kind: kind, Live: true}
	if p.ListingExplains == nil || !p.ListingExplains(fault) {
		p.record(func(all *facts.Files) { all.Missing.Add(fault, facts.CompareFaults) })
	}
}

func (p *partitionJoin) invalid(f *hudi.DataFile, fault facts.FileFault) {
	p.neededInBundle = true
	fault.Path, fault.Instant, fault.Size = p.path(f.Name), strings.Clone(f.Instant), f.Size
	if p.ListingExplains == nil || !p.ListingExplains(fault) {
		p.record(func(all *facts.Files) { all.Invalid.Add(fault, facts.CompareFaults) })
	}
}

// compareWithCommits finds the group's files that are not what its commits and plans say. The metadata table's index is
// made from those same commits, so it is not evidence.
func (p *partitionJoin) compareWithCommits(g *hudi.FileGroup, entry *groupEntry) {
	if p.source == facts.ListedMetadata {
		return
	}
	for _, f := range g.Files {
		if f.Kind != hudi.BaseFile || f.Class == hudi.Uncommitted || !strings.HasSuffix(f.Name, ".parquet") {
			continue
		}
		fault := facts.FileFault{Live: f.Class.Live()}
		if entry.Base.Name == f.Name && !entry.Base.Resized {
			fault.Recorded = entry.Base.Size
		}
		switch {
		case f.Size < minParquetBytes:
			fault.Kind = facts.FaultTooShort
		case fault.Live && fault.Recorded > 0 && fault.Recorded != f.Size:
			fault.Kind = facts.FaultOtherSize
		default:
			continue
		}
		p.invalid(f, fault)
	}
	for _, twin := range g.Twins {
		p.invalid(twin, facts.FileFault{
			Kind: facts.FaultTwin, Twin: p.path(g.Base.Name), TwinCommitted: entry.namedBy(g.Base.Name) != "", Live: true,
		})
	}
	p.findAbsent(g, entry)
}
