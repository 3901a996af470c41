package collectors

import (
	"slices"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
)

// ledger is what commits and plans say of file groups, for the join with the listing. Commits are added concurrently and
// in any order, with the same result. During the join, each partition's entry belongs to the goroutine that has it.
type ledger struct {
	mu         sync.Mutex
	partitions map[string]*partitionEntry
	schemas    map[string]string
	external   bool // the data files are another format's

	// Files that are named at or before this instant, or in an archive that has lost a part, may since have been replaced
	// by a commit that was not read.
	distrusted     string
	archiveDamaged bool

	newestWrite  string
	newestExtras map[string]string
}

type partitionEntry struct {
	groups  map[string]*groupEntry
	written int64
	joined  bool
}

type groupEntry struct {
	base     *namedBase // the newest
	logs     []namedFile
	replacer *facts.Action
	plans    []plannedSlice
	listed   bool
}

// namedFile is a file in a commit's write stats.
type namedFile struct {
	name string
	by   *facts.Action
}

type namedBase struct {
	namedFile
	size, millis int64
	rewrite      bool
	resized      bool // its commit wrote it several times, as Flink does, and size is the largest of those
}

type plannedSlice struct {
	by    *facts.Action
	files []string
}

func newLedger() *ledger {
	return &ledger{partitions: map[string]*partitionEntry{}, schemas: map[string]string{}}
}

func (l *ledger) partition(name string) *partitionEntry {
	p := l.partitions[name]
	if p == nil {
		p = &partitionEntry{groups: map[string]*groupEntry{}}
		l.partitions[name] = p
	}
	return p
}

func (l *ledger) group(partition, fileID string) *groupEntry {
	p := l.partition(partition)
	g := p.groups[fileID]
	if g == nil {
		g = &groupEntry{}
		p.groups[fileID] = g
	}
	return g
}

func (l *ledger) addCommit(c *commitSum, commit *hudi.Commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := c.action
	l.external = l.external || c.external
	for _, named := range c.named {
		f, _ := hudi.ParseDataFile(named.name)
		switch g := l.group(named.partition, f.FileID); {
		case f.Kind == hudi.LogFile:
			g.logs = append(g.logs, named.namedFile)
		case g.base == nil || g.base.by.Time < a.Time:
			g.base = new(named.namedBase)
		case g.base.namedFile == named.namedFile && g.base.size != named.size:
			g.base.size, g.base.resized = max(g.base.size, named.size), true
		}
	}
	for partition, ids := range commit.ReplacedIDs {
		for _, id := range ids {
			if g := l.group(partition, id); g.replacer == nil || g.replacer.Time < a.Time {
				g.replacer = a
			}
		}
	}
	schema := commit.ExtraMetadata["schema"]
	if _, known := l.schemas[schema]; !known {
		l.schemas[schema] = schema
	}
	if a.Write.Schema = l.schemas[schema]; a.Archived {
		return
	}
	for partition, bytes := range c.bytes {
		l.partition(partition).written += bytes
	}
	if a.Kind == facts.KindWrite && a.Time > l.newestWrite {
		l.newestWrite, l.newestExtras = a.Time, commit.ExtraMetadata
	}
}

func (l *ledger) addPlan(a *facts.Action, planned []hudi.PlannedSlice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range planned {
		slice := plannedSlice{by: a}
		for _, path := range append(s.LogFiles, s.BaseFile) {
			if path != "" {
				slice.files = append(slice.files, hudi.FileName(path))
			}
		}
		g := l.group(s.Partition, s.FileID)
		g.plans = append(g.plans, slice)
	}
}

func (l *ledger) distrust(instant string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.distrusted = max(l.distrusted, instant)
}

func (l *ledger) distrustArchive() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.archiveDamaged = true
}

// trusts reports whether all the commits after the given one are known.
func (l *ledger) trusts(a *facts.Action) bool {
	return a.Time > l.distrusted && (!a.Archived || !l.archiveDamaged)
}

// countSharedGroups notes on each compaction plan how many of its file groups an earlier pending one has too.
func (l *ledger) countSharedGroups() {
	for _, p := range l.partitions {
		for _, g := range p.groups {
			slices.SortFunc(g.plans, func(a, b plannedSlice) int { return facts.CompareActions(a.by, b.by) })
			for i := 1; i < len(g.plans); i++ {
				if earlier, later := g.plans[i-1].by, g.plans[i].by; earlier != later && earlier.Kind == facts.KindCompaction && later.Kind == facts.KindCompaction {
					later.Plan.SharedGroups++
				}
			}
		}
	}
}

// Replaced implements hudi.Commits. Like Hudi, it does not count replace commits that have been archived.
func (p *partitionEntry) Replaced(fileID string) bool {
	g := p.groups[fileID]
	return g != nil && g.replacer != nil && !g.replacer.Archived
}

// Names implements hudi.Commits.
func (p *partitionEntry) Names(f *hudi.DataFile) bool {
	g := p.groups[f.FileID]
	return g != nil && g.base != nil && g.base.name == f.Name
}

// planned reports whether a pending plan of the given kind has the group.
func (g *groupEntry) planned(kind facts.Kind) (plannedSlice, bool) {
	if g != nil {
		for _, plan := range g.plans {
			if plan.by.Kind == kind {
				return plan, true
			}
		}
	}
	return plannedSlice{}, false
}

// entry returns a partition's entry, or an empty one. It does not change the ledger.
func (l *ledger) entry(partition string) *partitionEntry {
	if p := l.partitions[partition]; p != nil {
		return p
	}
	return &partitionEntry{}
}
