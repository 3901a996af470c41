package failures

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// hudiException starts the name of most of Hudi's exceptions.
const hudiException = "org.apache.hudi.exception."

// thrownAt composes a trace. The frames are those of its last exception, and are below Hudi's package.
func thrownAt(chain string, frames ...string) string {
	for _, frame := range frames {
		chain += "\n\tat org.apache.hudi." + frame + "(Unknown Source)"
	}
	return chain
}

// action returns the active instant of a time, or nil. A savepoint has the time of its commit, and is passed over.
func (s *Scene) action(instant string) *facts.Action {
	return measure.Last(measure.Where(s.Table.Timeline.Active, func(a *facts.Action) bool {
		return a.Time == instant && a.Kind != facts.KindSavepoint
	}))
}

// setAction puts the time of an action, which may be nil, into a slot.
func (s *Scene) setAction(name string, a *facts.Action) {
	if a != nil {
		s.Set(name, a.Time)
	}
}

func (s *Scene) setNumber(name string, n int64) { s.Set(name, strconv.FormatInt(n, 10)) }

// number returns the first of the options that the job sets to a number, or else the default.
func (s *Scene) number(fallback int64, keys ...string) int64 {
	n, err := strconv.ParseInt(s.Value(keys...), 10, 32)
	if err != nil {
		return fallback
	}
	return n
}

// pair writes an option under the key that the writer's release has for it.
func (s *Scene) pair(o facts.Option, value safe.Text) safe.Text {
	return safe.Key(s.Table.Key(o)) + "=" + value
}

// otherPending returns the pending writes that began before the failed one, oldest first.
func (s *Scene) otherPending() []*facts.Action {
	own := s.Failure.Instant
	return measure.Where(s.Table.Timeline.Pending(facts.KindWrite), func(a *facts.Action) bool { return own == "" || a.Time < own })
}

// undoer returns the rollback or restore that is aimed at an instant, or nil.
func (s *Scene) undoer(instant string) *facts.Action {
	return measure.Last(facts.Select(s.Table.Timeline.All(), func(a *facts.Action) bool { return slices.Contains(a.Undoes, instant) }))
}

// onFlink reports whether Flink threw the failure, or else writes the table.
func (s *Scene) onFlink() bool {
	return s.Failure.Origin == facts.OriginFlink || s.Through("org.apache.flink.") || s.Through("org.apache.hudi.sink.") ||
		s.Table.Flink() && !s.Through("org.apache.spark.")
}

// hasTable reports whether there is a timeline to ask.
func (s *Scene) hasTable() bool { return len(s.Table.Timeline.Active) > 0 }

// otherwise offers a second way, which no case has taken.
func (s *Scene) otherwise(words safe.Text) {
	s.Otherwise = append(s.Otherwise, remedy.Advice(s.Fill(words)))
}

// instead replaces the cure by words that no case has taken.
func (s *Scene) instead(cure safe.Text, options ...safe.Text) {
	s.Cure, s.Options, s.Warning, s.Untried = cure, options, "", true
}

// seeFinding leaves the steps to the finding that explains the failure, so that they are printed once, with their safeguards.
func (s *Scene) seeFinding(id safe.Text) {
	s.Steps = check.Steps{remedy.Note("Take the steps of the finding " + id + ".")}
}

// inMetadata reports whether the failure came from reading or writing the metadata table.
func (s *Scene) inMetadata() bool {
	if file := s.File(); file != nil {
		return file.Metadata
	}
	if s.Says(".hoodie/metadata") {
		return true
	}
	// A writer that builds an index reads the table's own files, whose names its errors give.
	return !s.Says(".parquet") && (s.Says("HoodieMetadataException") || s.Through("hudi.metadata."))
}

// outages are the failures of the store or the JVM, which Hudi wraps in the words for whatever it was doing.
var outages = []facts.FailureKind{
	facts.FailureHeap, facts.FailureThrottling, facts.FailureConnectionPool, facts.FailureAccess, facts.FailureDiskFull,
}

// storeFailed reports whether the store or the JVM gave out, which says nothing of the file that was being read.
func (s *Scene) storeFailed() bool {
	return slices.Contains(outages, s.Failure.Kind) || s.Failure.Kind == facts.FailureMissingClass ||
		strings.HasPrefix(s.Failure.Root().Class, "java.net.") ||
		strings.Contains(s.Failure.Root().Class, "Interrupted")
}

func (s *Scene) indexType() string {
	index, _ := s.Table.Setting(facts.IndexType)
	return strings.ToUpper(cmp.Or(s.Value(facts.IndexType.Key, "index.type"), index))
}

// slotNumber returns the number in a slot, or 0 if it has none or masking has changed it.
func (s *Scene) slotNumber(name string) int64 {
	if s.slots[name].text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(s.Slot(name), 10, 32)
	return n
}
