package digest

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

// RecentActions is how many of the newest archived actions keep their summaries. The others are only added up.
const RecentActions = 1000

// Archive is the digest of the archived timeline. Begin, Knows, Add and Finish are safe for concurrent use.
type Archive struct {
	Groups  Groups
	Changed bool // since it was decoded

	// Undone has the instants that rollbacks and restores were aimed at, each with whether it may be a table service.
	Undone         map[string]bool
	OldestPrevious string // the oldest commit whose file another continued

	mu         sync.Mutex
	sources    map[string]*Source // by name
	live       map[uint32]bool    // the numbers of the sources
	lastNumber uint32
	instants   map[instantKey]archivedInstant
	keep       int
	recent     []Summary
	older      map[hudi.Action]facts.Totals
	olderFirst string
}

// Source is an archive file that has been read, or begun.
type Source struct {
	Stamp
	Number uint32
	Done   bool
	Damage safe.Text // why a file that is done gave less than it should

	Instants, Commits int
	Oldest, Newest    string // of its commits
}

// NewArchive returns an empty digest that keeps the summaries of so many actions.
func NewArchive(keep int) *Archive {
	return &Archive{
		Groups: Groups{}, Undone: map[string]bool{}, sources: map[string]*Source{}, live: map[uint32]bool{},
		instants: map[instantKey]archivedInstant{}, keep: keep, older: map[hudi.Action]facts.Totals{},
	}
}

// Fit returns the digest without the sources that are not among the archive's files. Their instants are unconfirmed until
// other files show them again, as they do after a merge.
func (d *Archive) Fit(files []storage.File) *Archive {
	stamps := make(map[string]Stamp, len(files))
	for _, f := range files {
		stamps[f.Name] = stampOf(f)
	}
	for name, s := range d.sources {
		if stamp, listed := stamps[name]; !listed || stamp != s.Stamp {
			delete(d.sources, name)
			delete(d.live, s.Number)
			d.Changed = true
		}
	}
	if len(d.sources) == 0 && len(d.instants) > 0 { // everything has to be read again in any case
		d = NewArchive(d.keep)
		d.Changed = true
	}
	return d
}

// Confirmed reports whether all that the digest holds is in files that are still there. If not, it must not be used.
func (d *Archive) Confirmed() bool {
	for _, i := range d.instants {
		if !d.live[i.source] {
			return false
		}
	}
	return true
}

// Done returns the source of a file that has been read to its end, or nil.
func (d *Archive) Done(name string) *Source {
	if s := d.sources[name]; s != nil && s.Done {
		return s
	}
	return nil
}

// Begin returns the source that a file's instants are added under.
func (d *Archive) Begin(file storage.File) *Source {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := &Source{Stamp: stampOf(file)}
	if begun := d.sources[file.Name]; begun != nil {
		s.Number = begun.Number
	} else {
		d.lastNumber++
		s.Number = d.lastNumber
	}
	d.sources[strings.Clone(file.Name)], d.live[s.Number], d.Changed = s, true, true
	return s
}

// Finish notes that a file was read to its end, and why it gave less than it should, or "".
func (d *Archive) Finish(s *Source, damage safe.Text) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s.Done, s.Damage = true, damage.Redacted()
}

// Knows notes that a file holds an instant whose bytes have the given sum, and reports whether it has been decoded before.
func (d *Archive) Knows(s *Source, instant string, action hudi.Action, sum uint32) bool {
	key := keyOf(instant, action)
	d.mu.Lock()
	defer d.mu.Unlock()
	s.Instants++
	if action.WritesData() {
		s.Commits, s.Oldest, s.Newest = s.Commits+1, min(cmp.Or(s.Oldest, instant), instant), max(s.Newest, instant)
	}
	i, known := d.instants[key]
	if known && !d.live[i.source] && i.sum == sum {
		i.source = s.Number
		d.instants[key] = i
	}
	return known && !i.unread
}

// Add takes an action of a file, with the files that it wrote. One that it has already is ignored.
func (d *Archive) Add(s *Source, sum uint32, a *facts.Action, files *Files) {
	key, summary := keyOf(a.Time, a.Action), Summarise(a).cacheable()
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.instants[key]; known {
		return
	}
	d.instants[key] = archivedInstant{pack(a.Completion), s.Number, sum, a.Kind == facts.KindWrite, a.Unread}
	d.Groups.add(a, files, false)
	for _, target := range a.Undoes {
		again, known := d.Undone[target]
		d.Undone[target] = a.MayRunAgain && (again || !known)
	}
	if w := a.Write; w != nil && w.OldestPrevious != "" {
		d.OldestPrevious = min(cmp.Or(d.OldestPrevious, w.OldestPrevious), w.OldestPrevious)
	}
	d.recent = append(d.recent, summary)
	if len(d.recent)/2 > d.keep {
		d.trim()
	}
}

func (d *Archive) trim() {
	slices.SortFunc(d.recent, func(a, b Summary) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Action, b.Action)) })
	excess := max(0, len(d.recent)-d.keep)
	for _, s := range d.recent[:excess] {
		totals := d.older[s.Action]
		totals.Add(s.Write)
		d.older[s.Action], d.olderFirst = totals, min(cmp.Or(d.olderFirst, s.Time), s.Time)
	}
	d.recent = slices.Delete(d.recent, 0, excess)
}

// Recent returns the newest actions, oldest first.
func (d *Archive) Recent() []Summary {
	d.trim()
	return d.recent
}

// Commit returns when an archived commit completed, if the archive says, and whether there is such a commit.
func (d *Archive) Commit(instant string) (completion string, ok bool) {
	i, ok := d.instants[instantKey{time: pack(instant)}]
	if !ok || len(instant) > MaxInstantDigits {
		return "", false
	}
	return i.completion.String(), true
}

// pauseSpan shows a writer's nights, weekends and month ends, and not an outage of years ago.
const pauseSpan = 35 * 24 * time.Hour

// Describe fills in what the digest alone can say of a history.
func (d *Archive) Describe(h *facts.History) {
	d.trim()
	if len(d.older) > 0 {
		h.Older, h.OlderFirst = maps.Clone(d.older), d.olderFirst
	}
	for _, s := range d.sources {
		h.LastArchived = max(h.LastArchived, s.Newest)
	}
	last, dated := hudi.WallClock(h.LastArchived)
	if !dated {
		return
	}
	from := pack(last.Add(-pauseSpan).Format("20060102150405"))
	var writes []packed
	for key, i := range d.instants {
		if i.ingestion && bytes.Compare(key.time[:], from[:]) >= 0 {
			writes = append(writes, key.time)
		}
	}
	slices.SortFunc(writes, func(a, b packed) int { return bytes.Compare(a[:], b[:]) })
	var before time.Time
	for _, write := range writes {
		at, dated := hudi.WallClock(write.String())
		switch {
		case !dated:
			continue
		case before.IsZero():
			h.PausesFrom = write.String()
		default:
			h.LongestPause = max(h.LongestPause, at.Sub(before))
		}
		before = at
	}
}
