package logs

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// maxDistinct bounds the failures kept of each origin.
const maxDistinct = 200

var (
	levels  = [...]string{"", "INFO", "WARN", "ERROR", "FATAL"}
	origins = []facts.FailureOrigin{
		facts.OriginTask, facts.OriginStage, facts.OriginJob, facts.OriginExecution, facts.OriginFlink, facts.OriginLog,
	}
	seed = maphash.MakeSeed()
)

// Set counts failures that are the same exception, thrown from the same frames, in the same stage, job or log.
// The newest one's messages stand for all. The zero value is ready for use.
type Set struct {
	seen    map[uint64]*entry
	order   map[facts.FailureOrigin][]*entry
	dropped int
}

type entry struct {
	facts.Failure
	key uint64
	// counts are by level. One exception is often logged and then printed, or logged by its executor and by the driver.
	counts  [len(levels)]int
	verdict verdict
}

// Add counts f.
func (s *Set) Add(f facts.Failure) { s.add(f) }

func (s *Set) add(f facts.Failure) *entry {
	e := entry{Failure: f, key: signature(&f)}
	e.counts[max(slices.Index(levels[:], f.Level), 0)] = f.Count
	return s.put(&e)
}

func (s *Set) merge(other *Set) {
	for _, origin := range origins {
		for _, e := range other.order[origin] {
			s.put(e)
		}
	}
	s.dropped += other.dropped
}

func (s *Set) empty() bool { return len(s.seen) == 0 }

func (s *Set) put(e *entry) *entry {
	if old := s.seen[e.key]; old != nil {
		old.repeat(e)
		return old
	}
	if s.seen == nil {
		s.seen, s.order = map[uint64]*entry{}, map[facts.FailureOrigin][]*entry{}
	}
	if len(s.order[e.Origin]) == maxDistinct {
		s.makeRoom(e.Origin)
	}
	kept := new(*e)
	s.seen[e.key], s.order[e.Origin] = kept, append(s.order[e.Origin], kept)
	return kept
}

func (e *entry) repeat(again *entry) {
	old := e.Failure
	if !again.Last.Before(old.Last) {
		e.Failure = again.Failure
	}
	for i, n := range again.counts {
		e.counts[i] += n
	}
	e.verdict = max(e.verdict, again.verdict)
	e.Ended, e.InTask = old.Ended || again.Ended, old.InTask || again.InTask
	e.Level = levels[max(slices.Index(levels[:], old.Level), slices.Index(levels[:], again.Level), 0)]
	e.First = old.First
	if old.First.IsZero() || !again.First.IsZero() && again.First.Before(old.First) {
		e.First = again.First
	}
	instants := append(old.Log.Instants, again.Log.Instants...) //nolint:gocritic // the old list is dropped
	slices.Sort(instants)
	instants = slices.Compact(instants)
	e.Log.Instants = instants[max(len(instants)-maxRemembered, 0):]
}

// makeRoom drops the oldest failure of the commonest kind, so that neither the one that ended the application nor a rare one is
// lost among retries. Those that ended no work go first.
func (s *Set) makeRoom(origin facts.FailureOrigin) {
	all := s.order[origin]
	spare := slices.ContainsFunc(all, func(e *entry) bool { return !e.Ended })
	counts, most := make(map[facts.FailureKind]int, 8), facts.FailureKind("")
	for _, e := range all {
		if !spare || !e.Ended {
			counts[e.Kind]++
			if counts[e.Kind] > counts[most] {
				most = e.Kind
			}
		}
	}
	i := slices.IndexFunc(all, func(e *entry) bool { return e.Kind == most && (!spare || !e.Ended) })
	s.dropped += slices.Max(all[i].counts[:])
	delete(s.seen, all[i].key)
	s.order[origin] = slices.Delete(all, i, i+1)
}

// List returns the failures, earliest first.
func (s *Set) List() []facts.Failure {
	list := []facts.Failure{}
	for _, origin := range origins {
		for _, e := range s.order[origin] {
			f := e.Failure
			f.Count, f.Ended = slices.Max(e.counts[:]), e.verdict == aborted || e.verdict == noVerdict && e.Ended
			list = append(list, f)
		}
	}
	slices.SortStableFunc(list, func(a, b facts.Failure) int { return cmp.Compare(a.First.UnixMilli(), b.First.UnixMilli()) })
	return list
}

// Gap says how many failures were left out, if any were.
func (s *Set) Gap() (facts.EngineGap, bool) {
	reason := safe.Sprintf("there are over %d different failures; %d older ones were left out", maxDistinct, s.dropped)
	return facts.EngineGap{Kind: facts.GapCapped, Reason: reason}, s.dropped > 0
}

func signature(f *facts.Failure) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, [2]int{f.ID, f.Attempt})
	for _, text := range []string{string(f.Origin), string(f.Kind), string(f.Doing), string(f.Phase), string(f.Reached)} {
		h.WriteString(text)
	}
	if f.InWrite {
		h.WriteString(f.Log.Place)
	}
	for _, e := range f.Chain {
		h.WriteString(e.Class)
		for _, frame := range e.Frames[:min(len(e.Frames), 3)] {
			h.WriteString(frame)
		}
		h.WriteString(folderIn(e.Message))
	}
	h.WriteString(Gist(f))
	return h.Sum64()
}

// folderIn returns the first folder that a message names, up to where a table's own folders may begin. The same exception is
// another failure in another table.
func folderIn(message string) string {
	at := strings.IndexByte(message, '/')
	if at < 0 {
		return ""
	}
	path := message[at:]
	if end := strings.IndexAny(path, " \n,'\")]"); end >= 0 {
		path = path[:end]
	}
	if table, _, found := strings.Cut(path, "/"+hudi.MetaFolder); found {
		return table
	} else if !contains(path, []string{".parquet", ".log.", ".orc", ".hfile"}) {
		return ""
	}
	if end := strings.IndexAny(path, "=%"); end >= 0 {
		path = path[:end]
	}
	return strings.TrimRight(path[:strings.LastIndexByte(path, '/')], "0123456789/-")
}

// Gist returns the words of the innermost message by which two failures from one line of code are different ones, or "".
// One line of Hudi throws for every column or option that is wrong, and each of those is a different answer.
func Gist(f *facts.Failure) string {
	root := f.Root()
	if len(root.Frames) > 0 && f.Kind != facts.FailureSchema && f.Kind != facts.FailureMissingClass && f.Kind != facts.FailureConfig &&
		!strings.HasSuffix(root.Class, "AnalysisException") {
		return ""
	}
	return Words(root.Message)
}

// Words returns the start of a message without what changes from one repeat to the next: paths, and words that start with a digit
// or are mostly digits.
func Words(message string) string {
	var kept strings.Builder
	for word := range strings.FieldsSeq(message[:min(len(message), 400)]) {
		digits := 0
		for i := range len(word) {
			if isDigit(word[i]) {
				digits++
			}
		}
		if !isDigit(word[0]) && 4*digits < len(word) && !strings.HasPrefix(word, "/") && !strings.Contains(word, ":/") && kept.Len() < 160 {
			kept.WriteString(word)
		}
	}
	return kept.String()
}
