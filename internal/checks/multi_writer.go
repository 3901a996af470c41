package checks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var multiWriterWithoutLock = Check{
	ID:    "multi-writer-without-lock",
	Title: "Several jobs write the table with no lock between them",
	Needs: NeedsBoth,
	Signal: `Two completed ingestion writes overlap in time, or a write went on making files after it was rolled back, and
		the writer is in single-writer mode, whatever its lock, or has no lock that other processes see. Also the file system
		lock on S3, where it does not lock. With the writer's config unknown it is a warning, since most locks leave no trace.`,
	Quiet: `A write beside a table service; Flink handing over from one instant to the next; a brief overlap; an optimistic or
		non-blocking mode with a lock that is given, that shows on storage, or that Flink or Hudi 0.x takes by default. With the
		config unknown, an overlap is only info under Flink and on a table that is made for non-blocking writers.`,
	Remedy:     `Give every writer and every standalone service the same lock provider, and the LAZY policy for failed writes.`,
	Thresholds: []Threshold{span("overlap", "5s", "Writes must overlap for longer than this.")},
	run:        findMultiWriterWithoutLock,
}

type overlap struct {
	first, second string
	length        time.Duration
}

func findMultiWriterWithoutLock(t table) result {
	l := t.locking()
	if l.multi && l.shared {
		return notChecked(t.needPlace(l))
	}
	harmed := t.writesPastRollback()
	overlaps := slices.Concat(t.overlappingWrites(), harmed)
	if l.inProcess && !l.single { // that lock is enough between the threads of one driver
		overlaps = slices.DeleteFunc(overlaps, t.inOneDriver)
	}
	switch {
	case l.onS3:
	case len(overlaps) == 0:
		return notChecked(t.needOverlaps()).or(t.needPlace(l))
	case l.shared && !l.single:
		return notChecked(&gap{"writes overlap under a lock, which needs a multi-writer mode too", "--props"})
	case l.multi && l.provider == "": // Hudi 1.x cannot commit so, and these writes did
		return notChecked(&gap{"writes overlap, and the writer's lock provider is not among the known options", "--props"})
	}
	var f finding
	f.Severity, f.Summary = critical, "The file system lock provider does not lock on S3."
	f.Consequence = "Without a lock, one writer can roll back or overwrite the other's work, which loses rows or doubles them with no error."
	f.Remedy, f.Evidence = t.cure().ShareLock(), evidence{
		"lock_provider": safe.Setting(facts.LockProvider.Key, l.provider), "lock_provider_source": l.providerSource,
		"concurrency_mode": safe.Setting(facts.ConcurrencyMode.Key, l.mode), "concurrency_mode_source": l.modeSource,
	}
	if l.onS3 && l.providerSource == facts.Assumed {
		f.Confidence = likely
	}
	if len(overlaps) > 0 {
		t.describeOverlaps(&f, l, overlaps)
	}
	if f.Severity == warning && len(harmed) == 0 && t.expectsOverlaps() {
		f.Severity = info
		return found(f).or(noConfig)
	}
	return found(f)
}

func (t table) describeOverlaps(f *finding, l locking, overlaps []overlap) {
	o := overlaps[len(overlaps)-1]
	f.Subject, f.since = safe.Instant(o.second), t.Clock.Time(overlaps[0].first)
	f.Evidence["overlap_count"] = len(overlaps)
	f.Evidence["overlaps"] = each(newest(overlaps, facts.MaxExamples), func(o overlap) evidence {
		return evidence{"first": safe.Instant(o.first), "second": safe.Instant(o.second), "overlap_seconds": seconds(o.length)}
	})
	why, next := safe.Text("the writer has no lock that another process would see"), safe.Text("")
	switch {
	case l.single:
		why = "the writer is in single-writer mode, in which Hudi looks for no conflict, with or without a lock"
		// The mode may be set where the known options are not, as in hudi-defaults.conf, which a plan does not show.
		if l.modeSource != facts.Given && (l.shared || t.Engine != nil && len(t.Engine.WriterOptions) > 0) {
			f.Confidence = likely
		}
	case l.provider == "":
		f.Severity, f.Confidence = warning, possible
		why, next = "no lock shows on storage", " If the writers share a lock, pass their config with `--props`."
	case strings.EqualFold(l.mode, facts.NonBlocking):
		f.Consequence = "Non-blocking writers need a shared lock to put their instants in order. " +
			"Without one, a compaction or an incremental query can pass over a commit, with no error."
	}
	f.Summary = safe.Sprintf("Instants %s and %s ran at the same time for %s, and %s.%s%s",
		safe.Instant(o.first), safe.Instant(o.second), safe.Duration(o.length), why, inAll(len(overlaps), "pairs"), next)
}

// expectsOverlaps reports whether Flink writes the table, which takes a lock unasked and leaves no trace of it, or the
// table is of the one kind that non-blocking writers can share.
func (t table) expectsOverlaps() bool {
	return t.Flink() || t.Config.Version() >= 8 && t.Config.Type() == hudi.MergeOnRead && t.Bucketed()
}

// needOverlaps returns why writes may have overlapped unseen, or nil.
func (t table) needOverlaps() *gap {
	rolledBack := len(active(t.Timeline.Completed(facts.KindRollback))) > 0
	unended := slices.ContainsFunc(active(t.Timeline.Completed(facts.KindWrite)), func(a *facts.Action) bool {
		return !a.Started.IsZero() && a.Ended.IsZero()
	})
	switch byFileTimes := t.Config.Layout() < 2 || rolledBack; {
	case t.Clock.Copy && byFileTimes:
		return copied
	case t.Clock.Coarse && byFileTimes:
		return &gap{"the listing's times are to the minute, and do not show a shorter overlap", ""}
	case unended:
		return &gap{"the file times of some writes do not show when they ended", ""}
	case rolledBack:
		return cmp.Or(t.needStorage(), t.needContent(facts.KindRollback))
	}
	return nil
}

// inOneDriver reports whether the application was running two statements on the table when the second instant began.
func (t table) inOneDriver(o overlap) bool {
	at := t.Clock.Time(o.second)
	return t.Engine != nil && len(where(t.Engine.Executions, func(x facts.SQLExecution) bool {
		return x.Writes && x.Owner == facts.OwnerThisTable && !x.Start.After(at) && (x.End.IsZero() || x.End.After(at))
	})) > 1
}

// earliestEnd returns when a write completed, or by times that are to the minute, when it did at the earliest.
func (t table) earliestEnd(a *facts.Action) time.Time {
	requested := a.Files[hudi.Requested].ModTime
	if a.Ended.IsZero() && t.Clock.Coarse && !t.Clock.Copy && !requested.IsZero() {
		if took := a.Files[hudi.Completed].ModTime.Sub(requested); took < 24*time.Hour { // or they are only days
			return a.Started.Add(took - time.Minute)
		}
	}
	return a.Ended
}

func (t table) overlappingWrites() []overlap {
	var overlaps []overlap
	var open string // the earlier write that ended last
	var openUntil time.Time
	flink := t.Flink()
	for _, a := range active(t.Timeline.Completed(facts.KindWrite)) {
		ended := t.earliestEnd(a)
		if a.Started.IsZero() || ended.IsZero() {
			continue
		}
		length := openUntil.Sub(a.Started)
		if !a.Ended.IsZero() {
			length = min(length, ended.Sub(a.Started))
		}
		handover := flink && (a.Ended.IsZero() || !ended.Before(openUntil))
		if length > t.duration("overlap") && !handover {
			overlaps = append(overlaps, overlap{open, a.Time, length})
		}
		if ended.After(openUntil) {
			open, openUntil = a.Time, ended
		}
	}
	return overlaps
}

// writesPastRollback finds writes that were rolled back while their job was still running.
func (t table) writesPastRollback() []overlap {
	if t.Files == nil || t.Clock.Copy || t.Clock.Coarse {
		return nil
	}
	var overlaps []overlap
	for _, rollback := range active(t.Timeline.Completed(facts.KindRollback)) {
		for _, target := range rollback.Undoes {
			// Both times are by the storage's clock. Files that appear hours later were put back, not written.
			left := t.Files.Orphans[target]
			late := left.Newest.Sub(rollback.Files[hudi.Completed].ModTime)
			if left.Files > 0 && late > t.duration("overlap") && late < time.Hour {
				overlaps = append(overlaps, overlap{target, rollback.Time, late})
			}
		}
	}
	return overlaps
}
