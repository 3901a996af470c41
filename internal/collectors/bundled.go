package collectors

import (
	"cmp"
	"maps"
	"strings"
	"sync"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
)

// bundling gathers, during the join, the digest that a bundle may need. Its methods do nothing on nil.
type bundling struct {
	mu sync.Mutex
	digest.Bundled
}

// startBundling makes the pass note each answer that the archive gives.
func (p *pass) startBundling() {
	if p.Spool == nil {
		return
	}
	b := &bundling{Bundled: digest.Bundled{
		Commits: map[string]string{}, Completions: map[string]string{}, Undone: maps.Clone(p.recorded.undone),
		Partitions: map[string]*digest.BundledPartition{},
	}}
	p.bundling = b
	p.recorded.archived = b.recording(b.Commits, p.recorded.archived)
	p.view.ArchivedCompletion = b.recording(b.Completions, p.view.ArchivedCompletion)
}

func (b *bundling) recording(answers map[string]string, ask func(string) (string, bool)) func(string) (string, bool) {
	return func(instant string) (string, bool) {
		completion, ok := ask(instant)
		if !ok {
			return completion, false
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if _, noted := answers[instant]; !noted {
			answers[strings.Clone(instant)] = strings.Clone(completion)
		}
		return completion, true
	}
}

func (b *bundling) add(name string, p digest.BundledPartition) {
	if b == nil || len(p.Groups)+len(p.Replaced)+len(p.Indexed) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.Partitions[name] = &p
}

// A bundle has the rows of each partition of a table with up to this many. Of a larger one it has those that a report
// shows, and those of the partition for null values.
const (
	mostBundledRows  = 10_000
	defaultPartition = "__HIVE_DEFAULT_PARTITION__"
)

// finishBundling hands the digest to the spool.
func (p *pass) finishBundling() {
	b, t := p.bundling, p.table
	if b == nil {
		return
	}
	for _, a := range t.Timeline.Active {
		if wasRead(a) {
			b.Active = append(b.Active, digest.Summarise(a))
		}
	}
	for _, a := range t.Timeline.Archived {
		b.Archived = append(b.Archived, digest.Summarise(a))
	}
	b.History = t.Timeline.History
	if t.Files != nil {
		b.LookedFor, b.Rows, b.PartitionRows = t.Files.Named, t.Files.LiveRows, map[string]facts.Rows{}
		for i := range t.Files.Partitions {
			if p := &t.Files.Partitions[i]; len(t.Files.Partitions) <= mostBundledRows || strings.Contains(p.Name, defaultPartition) {
				b.PartitionRows[p.Name] = p.Rows
			}
		}
		for _, shown := range facts.NotablePartitions(t.Files.Partitions) { // the others' figure is in no report
			b.PartitionRows[shown.Name] = shown.Rows
			if shown.Written > 0 {
				b.Partitions[shown.Name] = cmp.Or(b.Partitions[shown.Name], &digest.BundledPartition{})
				b.Partitions[shown.Name].Written = shown.Written
			}
		}
	}
	p.Spool.KeepDigest(&b.Bundled)
}

// wasRead reports whether an action is completed, and its content sound.
func wasRead(a *facts.Action) bool { return !a.Pending() && !a.Unread && a.Damage == nil }

// takeBundled uses a bundle's digest in place of the timeline files, and returns which of the active actions it has.
func (r *timelineReader) takeBundled(b *digest.Bundled) (filled map[*facts.Action]bool) {
	written := map[string]int64{}
	for name, p := range b.Partitions {
		written[name] = p.Written
		for _, file := range p.Indexed {
			r.recorded.addIndexed(name, file)
		}
	}
	r.recorded.take(b.Groups(), maps.All(written))
	lookUp := func(in map[string]string) func(string) (string, bool) {
		return func(instant string) (string, bool) {
			completion, ok := in[instant]
			return completion, ok
		}
	}
	r.recorded.archived, r.recorded.undone, r.view.ArchivedCompletion = lookUp(b.Commits), b.Undone, lookUp(b.Completions)
	r.table.Timeline.History = b.History
	r.setArchived(b.Archived)

	summaries := map[archiveKey]*digest.Summary{}
	for i := range b.Active {
		summaries[archiveKey{b.Active[i].Time, b.Active[i].Action}] = &b.Active[i]
	}
	filled = map[*facts.Action]bool{}
	for _, a := range r.table.Timeline.Active {
		if s := summaries[archiveKey{a.Time, a.Action}]; s != nil && !a.Pending() {
			s.Fill(a)
			filled[a] = true
		}
	}
	return filled
}
