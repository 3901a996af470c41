package collectors

import (
	"context"
	"maps"
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// absentFile is one that the timeline says should be on storage, and is not.
type absentFile struct {
	name, by string
	kind     facts.FaultKind
}

// findAbsent looks for the files that the group's latest slice and its pending plans should have.
func (p *partitionJoin) findAbsent(g *hudi.FileGroup, entry *groupEntry) {
	if entry.replacer != "" && !p.usedAgain(entry) {
		return
	}
	var settled map[string]bool // names that are on storage or noted; a map only where scanning would be slow
	if len(g.Files) > 16 {
		settled = make(map[string]bool, len(g.Files))
		for _, f := range g.Files {
			settled[f.Name] = true
		}
	}
	look := func(name, by string, kind facts.FaultKind) {
		p.named++
		if settled[name] || slices.ContainsFunc(g.Files, func(f *hudi.DataFile) bool { return f.Name == name }) {
			return
		}
		if settled == nil {
			settled = map[string]bool{}
		}
		settled[name], p.neededInBundle = true, true
		p.absent = append(p.absent, absentFile{name, by, kind})
	}
	// From table version 8, logs that have lost the first file of their slice seem to make a later one.
	latest := ""
	if bare := g.Base == nil && len(g.Logs) > 0 && p.view.NamesCommit(g.Logs[0]); len(g.Slices) > 0 && !bare {
		latest = g.Slices[len(g.Slices)-1]
	}
	if base := entry.Base; base.Name != "" && base.By >= latest {
		latest = base.By
		look(base.Name, base.By, facts.FaultAbsent)
	}
	for _, log := range entry.Logs {
		f, _ := hudi.ParseDataFile(log.Name)
		// Up to table version 6, unscheduling a compaction may rename the logs that were named after it.
		renamed := !p.view.NamesCommit(&f) && f.Instant > latest && g.Live() && !p.rules.pending[f.Instant]
		if f.Instant >= latest && !renamed {
			look(log.Name, log.By, facts.FaultAbsent)
		}
	}
	for _, plan := range entry.plans {
		for _, name := range plan.files {
			look(name, plan.by.Time, facts.FaultAbsentInPlan)
		}
	}
}

// usedAgain reports whether a replaced group's id, as a bucket's can, has been given to a new one. A write that ran
// beside the replace commit is replaced with the rest.
func (p *partitionJoin) usedAgain(entry *groupEntry) bool {
	completion, archived := p.recorded.archived(entry.replacer)
	if !archived || completion == "" || p.view.Completed(entry.replacer) {
		return false
	}
	first := entry.Base.By
	if len(entry.Logs) > 0 && (first == "" || entry.Logs[0].By < first) {
		first = entry.Logs[0].By
	}
	return first > completion
}

// findAbsentGroups looks for the groups of which the listing had no file.
func (p *partitionJoin) findAbsentGroups() {
	if p.source == facts.ListedMetadata {
		return
	}
	var ids []string
	for id := range p.groups.All() {
		ids = append(ids, id)
	}
	for _, id := range slices.AppendSeq(ids, maps.Keys(p.groups.plans)) {
		if !p.listed[id] {
			p.listed[id] = true
			entry := p.groups.group(id)
			p.neededInBundle = len(entry.plans) > 0
			p.findAbsent(&hudi.FileGroup{}, &entry)
			p.finishGroup(id, &entry)
		}
	}
}

// classifyAbsent decides which absent files are missing. One is not if a commit that is unknown may have replaced its group,
// and let the cleaner remove it. The metadata table knows better, where it was asked.
func (p *partitionJoin) classifyAbsent(stored []*hudi.DataFile) {
	history, indexed := &p.table.Timeline.History, p.groups.indexed
	for _, f := range stored {
		delete(indexed, f.Name)
	}
	p.bundled.Indexed = slices.AppendSeq(p.bundled.Indexed, maps.Keys(indexed))
	for _, f := range p.absent {
		switch {
		case f.kind == facts.FaultAbsent && f.by <= p.recorded.unreadReplace:
		case f.kind == facts.FaultAbsent && p.rules.lost[f.by] && !indexed[f.name]:
		case f.kind == facts.FaultAbsentInPlan, indexed[f.name], f.by >= p.newestUnknown && (history.Covered || f.by >= history.KnownFrom):
			p.missing(f.name, f.by, f.kind)
		case !history.Indexed:
			p.unsure++
		}
		delete(indexed, f.name)
	}
	for name := range indexed {
		if f, ok := hudi.ParseDataFile(name); ok && p.recorded.unreadReplace == "" {
			p.missing(name, f.Instant, facts.FaultAbsent)
		}
	}
}

// askIndex has the metadata table say which files should be on storage, if some of the commits that wrote them are
// unknown. Its index is far smaller than the archive. One that cannot answer leaves those files not checked.
func (p *pass) askIndex(ctx context.Context) {
	history, m := &p.table.Timeline.History, p.table.Metadata
	if m == nil || p.replaying || p.source != facts.ListedStorage {
		return
	}
	if history.Covered && !history.StartLost && !p.indexedEarlier() || len(m.Unmatched(&p.table.Timeline)) > 0 {
		return
	}
	indexed, err := p.liveInIndex(ctx)
	if err != nil {
		return
	}
	for partition, files := range indexed {
		groups := p.recorded.groupsOf(partition, p.view)
		for name := range files {
			if f, _ := hudi.ParseDataFile(name); groups.Replacer(f.FileID) == "" {
				p.recorded.addIndexed(partition, name)
			}
		}
	}
	history.Indexed = true
}

// indexedEarlier reports whether the metadata table has recorded an action from before all that the table's own timeline
// has. Where commits only add file groups, nothing else shows that the archive was deleted.
func (p *pass) indexedEarlier() bool {
	timeline := &p.table.Timeline
	if len(timeline.Archived) > 0 || len(timeline.Active) == 0 {
		return false
	}
	return slices.ContainsFunc(p.table.Metadata.Actions, func(a *facts.Action) bool {
		_, dated := hudi.WallClock(a.Time)
		return dated && a.Action == hudi.ActionDeltaCommit && !a.Pending() && a.Time < timeline.Active[0].Time
	})
}

// finishHistory says what the listing has shown of commits that are on no timeline.
func (p *pass) finishHistory(files *facts.Files) {
	history := &p.table.Timeline.History
	history.Complete = history.Covered && !history.StartLost && !files.Partial && files.OfUnknownCommits+files.MaybeOrphans == 0
	if files.MaybeMissing > 0 && history.Covered { // or else there is a problem already
		p.problems.add(facts.SourceArchive, "", safe.Errorf("storage lacks %s of old commits, but also holds files of a later commit "+
			"that is on no timeline, which may have replaced them", safe.Plural(files.MaybeMissing, "data file")))
	}
	if files.MaybeOrphans > 0 {
		p.problems.add(facts.SourceArchive, "", safe.Errorf("no timeline has the commits of %s, but archival may have taken them to "+
			"files that are now deleted; do not move the data files", safe.Plural(files.MaybeOrphans, "data file")))
	}
}
