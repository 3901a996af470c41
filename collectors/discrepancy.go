package collectors

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// minParquetBytes is two magics and the footer's length.
const minParquetBytes = 12

// namedBy returns the oldest commit that names a file of the group, or nil.
func (g *groupEntry) namedBy(name string) *facts.Action {
	if g == nil {
		return nil
	}
	if g.base != nil && g.base.name == name {
		return g.base.by
	}
	var oldest *facts.Action
	for _, log := range g.logs {
		if log.name == name && (oldest == nil || log.by.Time < oldest.Time) {
			oldest = log.by
		}
	}
	return oldest
}

func (p *partitionJoin) missing(name string, by *facts.Action, kind facts.FaultKind) {
	delete(p.indexed[p.summary.Name], name) // the index is right to have it
	fault := facts.FileFault{Path: p.path(name), Instant: by.Time, Kind: kind, Live: true}
	if p.Excuses == nil || !p.Excuses(fault) {
		p.record(func(all *facts.Files) { all.Missing.Add(fault, facts.CompareFaults) })
	}
}

func (p *partitionJoin) invalid(f *hudi.DataFile, fault facts.FileFault) {
	fault.Path, fault.Instant, fault.Size = p.path(f.Name), strings.Clone(f.Instant), f.Size
	if p.Excuses == nil || !p.Excuses(fault) {
		p.record(func(all *facts.Files) { all.Invalid.Add(fault, facts.CompareFaults) })
	}
}

// compareWithCommits finds the group's files that are not what its commits and plans say. The metadata table's index is
// made from those same commits, so it is no evidence.
func (p *partitionJoin) compareWithCommits(g *hudi.FileGroup, entry *groupEntry) {
	if p.source == facts.ListedMetadata {
		return
	}
	for _, f := range g.Files {
		if f.Kind != hudi.BaseFile || f.Class == hudi.Uncommitted || !strings.HasSuffix(f.Name, ".parquet") {
			continue
		}
		fault := facts.FileFault{Live: f.Class.Live()}
		if entry != nil && entry.base != nil && entry.base.name == f.Name && !entry.base.resized {
			fault.Recorded = entry.base.size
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
		p.invalid(twin, facts.FileFault{Kind: facts.FaultTwin, Twin: p.path(g.Base.Name), Live: true})
	}
	if entry != nil {
		entry.listed = true
		p.findAbsent(g, entry)
	}
}

func (p *partitionJoin) findAbsentGroups() {
	if p.source == facts.ListedMetadata {
		return
	}
	for _, entry := range p.entry.groups {
		if !entry.listed {
			p.findAbsent(&hudi.FileGroup{}, entry)
		}
	}
}

// findAbsent looks for the files that the group's latest slice and its pending plans should have.
func (p *partitionJoin) findAbsent(g *hudi.FileGroup, entry *groupEntry) {
	if entry.replacer != nil {
		return
	}
	var settled map[string]bool // names that are on storage or reported; a map only where scanning would be slow
	if len(g.Files) > 16 {
		settled = make(map[string]bool, len(g.Files))
		for _, f := range g.Files {
			settled[f.Name] = true
		}
	}
	look := func(name string, by *facts.Action, kind facts.FaultKind) {
		if p.named++; settled[name] || slices.ContainsFunc(g.Files, func(f *hudi.DataFile) bool { return f.Name == name }) {
			return
		}
		if settled == nil {
			settled = map[string]bool{}
		}
		settled[name] = true
		p.missing(name, by, kind)
	}
	// From table version 8, logs that have lost the first file of their slice seem to make a later one.
	latest := ""
	if bare := g.Base == nil && len(g.Logs) > 0 && p.view.NamesCommit(g.Logs[0]); len(g.Slices) > 0 && !bare {
		latest = g.Slices[len(g.Slices)-1]
	}
	if base := entry.base; base != nil && base.by.Time >= latest {
		if latest = base.by.Time; p.ledger.trusts(base.by) {
			look(base.name, base.by, facts.FaultAbsent)
		}
	}
	slices.SortFunc(entry.logs, func(a, b namedFile) int { return facts.CompareActions(a.by, b.by) })
	for _, log := range entry.logs {
		f, _ := hudi.ParseDataFile(log.name)
		// Up to table version 6, unscheduling a compaction may rename the logs that were named after it.
		renamed := !p.view.NamesCommit(&f) && f.Instant > latest && g.Live() && !p.rules.pending[f.Instant]
		if f.Instant >= latest && !renamed && p.ledger.trusts(log.by) {
			look(log.name, log.by, facts.FaultAbsent)
		}
	}
	for _, plan := range entry.plans {
		for _, name := range plan.files {
			look(name, plan.by, facts.FaultAbsentInPlan)
		}
	}
}
