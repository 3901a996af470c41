package collectors

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
)

// recordedGroups is what commits and plans say of file groups, for the join with the listing. It is filled concurrently and in any
// order, with the same result. During the join, each partition's entry belongs to the goroutine that has it.
type recordedGroups struct {
	mu         sync.Mutex
	digests    []digest.Groups
	written    []facts.PartitionBytes     // by the active timeline, sorted by name
	partitions map[string]*partitionEntry // only those with more than the digests have
	unmarked   []string                   // listed folders that a digest has, and that are not partitions
	schemas    map[string]string
	external   bool // the data files are another format's

	archived func(instant string) (completion string, ok bool) // looks a commit up
	undone   map[string]bool                                   // as in digest.Archive

	// Files that are named at or before this instant may since have been replaced by an active commit that was not read.
	unreadReplace string

	newestWrite  string
	newestExtras map[string]string
}

type partitionEntry struct {
	plans   map[string][]plannedSlice // by file id
	indexed map[string]bool           // live files by the metadata table, where it was asked in place of commits
	joined  bool
}

type plannedSlice struct {
	by    *facts.Action
	files []string
}

func newRecordedGroups() *recordedGroups {
	return &recordedGroups{
		partitions: map[string]*partitionEntry{}, schemas: map[string]string{}, archived: func(string) (string, bool) { return "", false },
	}
}

func (r *recordedGroups) partition(name string) *partitionEntry {
	p := r.partitions[name]
	if p == nil {
		p = &partitionEntry{}
		r.partitions[name] = p
	}
	return p
}

// take adds a digest. Only that of the active timeline has written, which is nil otherwise.
func (r *recordedGroups) take(groups digest.Groups, written iter.Seq2[string, int64]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.digests = append(r.digests, groups)
	if written == nil {
		return
	}
	r.written = make([]facts.PartitionBytes, 0, len(groups))
	for name, bytes := range written {
		r.written = append(r.written, facts.PartitionBytes{Name: name, Bytes: bytes})
	}
	slices.SortFunc(r.written, func(a, b facts.PartitionBytes) int { return strings.Compare(a.Name, b.Name) })
}

func (r *recordedGroups) writtenTo(partition string) int64 {
	byName := func(p facts.PartitionBytes, name string) int { return strings.Compare(p.Name, name) }
	if at, found := slices.BinarySearchFunc(r.written, partition, byName); found {
		return r.written[at].Bytes
	}
	return 0
}

func inAny(digests []digest.Groups, partition string) bool {
	return slices.ContainsFunc(digests, func(groups digest.Groups) bool { return groups[partition] != nil })
}

// digested yields each partition that a digest has, once.
func (r *recordedGroups) digested(yield func(string) bool) {
	for i, groups := range r.digests {
		for name := range groups {
			if !inAny(r.digests[:i], name) && !yield(name) {
				return
			}
		}
	}
}

func (r *recordedGroups) countDigested() (count int) {
	for range r.digested {
		count++
	}
	return count
}

// noteUnmarked notes a listed folder that is not a partition.
func (r *recordedGroups) noteUnmarked(folder string) {
	if inAny(r.digests, folder) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unmarked = append(r.unmarked, strings.Clone(folder))
	}
}

// addUnlisted ends the listing. The entries that are not joined are then all the partitions that it did not show.
func (r *recordedGroups) addUnlisted(sortedPartitions []string) {
	for _, name := range r.unmarked {
		r.partition(name).joined = true
	}
	for name := range r.digested {
		if _, listed := slices.BinarySearch(sortedPartitions, name); !listed {
			r.partition(name)
		}
	}
}

func (r *recordedGroups) takeArchive(d *digest.Archive) {
	r.take(d.Groups, nil)
	r.archived, r.undone = d.Commit, d.Undone
}

// schema returns what may be kept of a commit's schema, in memory that equal ones share.
func (r *recordedGroups) schema(text string, mask func(string) string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept, known := r.schemas[text]
	if !known {
		const most = 1000 // a writer that puts the time in a doc has a new one for each commit
		if len(r.schemas) >= most {
			clear(r.schemas)
		}
		kept = mask(text)
		r.schemas[text] = kept
	}
	return kept
}

func (r *recordedGroups) addExtras(a *facts.Action, extras map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a.Kind == facts.KindWrite && !a.Archived && a.Time > r.newestWrite {
		r.newestWrite, r.newestExtras = a.Time, extras
	}
}

func (r *recordedGroups) addPlan(a *facts.Action, planned []hudi.PlannedSlice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range planned {
		slice := plannedSlice{by: a}
		for _, path := range append(s.LogFiles, s.BaseFile) {
			if path != "" {
				slice.files = append(slice.files, hudi.FileName(path))
			}
		}
		p := r.partition(s.Partition)
		if p.plans == nil {
			p.plans = map[string][]plannedSlice{}
		}
		p.plans[s.FileID] = append(p.plans[s.FileID], slice)
	}
}

func (r *recordedGroups) addIndexed(partition, name string) {
	p := r.partition(partition)
	if p.indexed == nil {
		p.indexed = map[string]bool{}
	}
	p.indexed[name] = true
}

func (r *recordedGroups) noteUnreadReplace(instant string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unreadReplace = max(r.unreadReplace, instant)
}

// countSharedGroups notes on each compaction plan how many of its file groups an earlier pending one has too.
func (r *recordedGroups) countSharedGroups() {
	for _, p := range r.partitions {
		for _, plans := range p.plans {
			slices.SortFunc(plans, func(a, b plannedSlice) int { return facts.CompareActions(a.by, b.by) })
			for i := 1; i < len(plans); i++ {
				earlier, later := plans[i-1].by, plans[i].by
				if earlier != later && earlier.Kind == facts.KindCompaction && later.Kind == facts.KindCompaction {
					later.Plan.SharedGroups++
				}
			}
		}
	}
}

// namedGroups is all that the timeline says of one partition's file groups.
type namedGroups struct {
	*partitionEntry
	*digest.Partition
	view    *hudi.View
	written int64
}

// noGroups is for files that no recorded commit names.
var noGroups = namedGroups{partitionEntry: &partitionEntry{}, Partition: &digest.Partition{}}

// groupsOf is empty for a partition that has been joined. It changes nothing.
func (r *recordedGroups) groupsOf(partition string, view *hudi.View) namedGroups {
	entry := r.partitions[partition]
	if entry != nil && entry.joined {
		return namedGroups{&partitionEntry{}, noGroups.Partition, view, 0}
	}
	groups := noGroups.Partition
	if inAny(r.digests, partition) {
		groups = digest.Merged(partition, r.digests...)
	}
	return namedGroups{cmp.Or(entry, &partitionEntry{}), groups, view, r.writtenTo(partition)}
}

// Replaced implements hudi.Commits. Like Hudi, it does not count replace commits that have been archived.
func (n namedGroups) Replaced(fileID string) bool {
	by := n.Replacer(fileID)
	return by != "" && n.view.Completed(by)
}

// Names implements hudi.Commits.
func (n namedGroups) Names(f *hudi.DataFile) bool {
	g := n.Group(f.FileID)
	return g != nil && g.Base.Name == f.Name
}

// groupEntry is all that the timeline says of one file group. Any part of it may be empty.
type groupEntry struct {
	digest.Group
	replacer string
	plans    []plannedSlice
}

func (n namedGroups) group(id string) groupEntry {
	entry := groupEntry{replacer: n.Replacer(id), plans: n.plans[id]}
	if g := n.Group(id); g != nil {
		entry.Group = *g
	}
	return entry
}

// planned reports whether a pending plan of the given kind has the group.
func (g *groupEntry) planned(kind facts.Kind) (plannedSlice, bool) {
	for _, plan := range g.plans {
		if plan.by.Kind == kind {
			return plan, true
		}
	}
	return plannedSlice{}, false
}

// namedBy returns the oldest commit that names a file of the group, or "".
func (g *groupEntry) namedBy(name string) string {
	if g.Base.Name == name {
		return g.Base.By
	}
	if at := slices.IndexFunc(g.Logs, func(log digest.Log) bool { return log.Name == name }); at >= 0 {
		return g.Logs[at].By
	}
	return ""
}

// keepIn adds the group to a bundle's digest.
func (g *groupEntry) keepIn(p *digest.BundledPartition, id string) {
	if g.Base.Name != "" || len(g.Logs) > 0 {
		p.Groups = append(p.Groups, new(g.Group))
	}
	if g.replacer == "" {
		return
	}
	if p.Replaced == nil {
		p.Replaced = map[string]string{}
	}
	p.Replaced[strings.Clone(id)] = g.replacer
}
