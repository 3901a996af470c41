package metastore

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
)

const (
	// maxSpans bounds what is kept of a dataset. Partitions that follow each other are one span.
	maxSpans = 1000
	// maxCauses bounds what a backfill queues at once. One run handles all of it in any case.
	maxCauses = 1000
)

// arrival is what a notification means to a rule.
type arrival struct {
	dataset int // in the rule's list
	times   []span
}

// match returns whether a notification counts for the rule, and a partition of it that fits no format.
func (r *Rule) match(n notification) (a arrival, counts bool, unparsed partition) {
	a.dataset = slices.Index(r.datasets, n.dataset)
	if a.dataset < 0 {
		// Hudi syncs a merge-on-read table as these two.
		a.dataset = slices.IndexFunc(r.datasets, func(name string) bool {
			suffix, found := strings.CutPrefix(n.dataset, name)
			return found && (suffix == "_ro" || suffix == "_rt")
		})
	}
	if a.dataset < 0 || r.formats == nil {
		return a, a.dataset >= 0, nil
	}
	for _, p := range n.arrived {
		if time, ok := r.read(p); ok {
			a.times = append(a.times, time)
		} else {
			unparsed = p
		}
	}
	return a, a.times != nil, unparsed
}

func (r *Rule) read(p partition) (span, bool) {
	for _, f := range r.formats {
		if time, ok := f.read(p); ok {
			return time, true
		}
	}
	return span{}, false
}

// progress is what is kept of one dataset of a job. It does not depend on the mode or the interval, so they can be edited.
type progress struct {
	Changed bool  `json:"changed,omitempty"` // since the rule last fired
	Arrived spans `json:"arrived,omitempty"`
}

// advance adds arrivals to a job's stored state. It returns the new state, and a cause for each firing.
func (r *Rule) advance(state string, arrivals []arrival) (next string, causes []string) {
	var stored map[string]progress
	if json.Unmarshal([]byte(state), &stored) != nil {
		stored = nil // a new job
	}
	datasets := make([]progress, len(r.datasets))
	for i, name := range r.datasets {
		datasets[i] = stored[storedName(name)]
	}
	if r.formats == nil {
		causes = r.change(datasets, arrivals)
	} else {
		causes = r.fill(datasets, arrivals)
	}
	stored = map[string]progress{}
	for i, name := range r.datasets {
		stored[storedName(name)] = datasets[i]
	}
	text, _ := json.Marshal(stored) // it holds only numbers and text
	return string(text), causes
}

// storedName keeps names out of the history, for jobs that anonymize.
func storedName(dataset string) string {
	sum := sha256.Sum256([]byte(dataset))
	return hex.EncodeToString(sum[:8])
}

// change fires once at most, since the run comes after all of the arrivals.
func (r *Rule) change(datasets []progress, arrivals []arrival) []string {
	for _, a := range arrivals {
		datasets[a.dataset].Changed = true
	}
	if !r.satisfied(datasets, func(p progress) bool { return p.Changed }) {
		return nil
	}
	for i := range datasets {
		datasets[i].Changed = false
	}
	return []string{"metastore change"}
}

// fill fires each window that is complete now and was not before. What has arrived only ever grows, so that happens once
// to a window, however late, out of order or often its partitions come.
func (r *Rule) fill(datasets []progress, arrivals []arrival) []string {
	before, added := slices.Clone(datasets), make([][]span, len(datasets))
	for _, a := range arrivals {
		added[a.dataset] = append(added[a.dataset], a.times...)
	}
	for i := range datasets {
		datasets[i].Arrived = union(datasets[i].Arrived, added[i])
	}
	fired := slices.DeleteFunc(r.touched(slices.Concat(added...)), func(window span) bool {
		covered := func(p progress) bool { return p.Arrived.cover(window, r.zone) }
		return !r.satisfied(datasets, covered) || r.satisfied(before, covered)
	})
	for i := range datasets {
		datasets[i].Arrived = datasets[i].Arrived.limit(maxSpans)
	}
	return causesOf(fired)
}

func causesOf(windows []span) (causes []string) {
	if len(windows) > maxCauses {
		return []string{fmt.Sprintf("%d windows from %v", len(windows), span{windows[0].Start, windows[len(windows)-1].End})}
	}
	for _, window := range windows {
		causes = append(causes, "window "+window.String())
	}
	return causes
}

func (r *Rule) satisfied(datasets []progress, by func(progress) bool) bool {
	if r.all {
		return !slices.ContainsFunc(datasets, func(p progress) bool { return !by(p) })
	}
	return slices.ContainsFunc(datasets, by)
}

// touched returns the windows that some partitions lie in, in order and each once.
func (r *Rule) touched(times []span) (windows []span) {
	if r.interval == nil {
		return slices.Compact(slices.SortedFunc(slices.Values(times), compareSpans))
	}
	for _, s := range union(times, nil) {
		if len(windows) == 0 || s.End > windows[len(windows)-1].End {
			windows = slices.AppendSeq(windows, r.windows(s))
		}
	}
	return slices.Compact(windows)
}

// windows yields those that overlap s. A window lasts from one time of the interval to the next.
func (r *Rule) windows(s span) iter.Seq[span] {
	return func(yield func(span) bool) {
		// A schedule only looks ahead, so go back ever further until it has a time that is not after s starts.
		const farthest = 16 * 366 * 24 * 60 * 60
		start, ok := r.next(s.Start - 1)
		for back := int64(60); (!ok || start > s.Start) && back < farthest; back *= 2 {
			start, ok = r.next(s.Start - back)
		}
		for ok && start < s.End {
			var end int64
			end, ok = r.next(start)
			if ok && end > s.Start && !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}

func (r *Rule) next(after int64) (int64, bool) {
	t, ok := r.interval.Next(wall(after))
	return t.Unix(), ok
}
