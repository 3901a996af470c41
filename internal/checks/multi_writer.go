package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/human"
	"hudidoctor/internal/mark"
)

var multiWriterWithoutLock = Check{
	ID:    "multi-writer-without-lock",
	Title: "Several jobs write the table with no lock between them",
	Needs: NeedsBoth,
	Signal: `Two completed ingestion writes overlap in time, or a write went on making files after it was rolled back, and
		the writer has no lock that other processes see. Also the file system lock on S3, where it does not lock. With the
		writer's config unknown it is a warning, since most locks leave no trace.`,
	Quiet: `A write beside a table service; Flink handing over from one instant to the next; a brief overlap; a lock that is
		given or that shows on storage.`,
	Remedy:     `Give every writer and every standalone service the same lock provider, and the LAZY policy for failed writes.`,
	Thresholds: []Threshold{span("overlap", "5s", "Writes must overlap for longer than this.")},
	run:        findMultiWriterWithoutLock,
}

type overlap struct {
	first, second string
	length        time.Duration
}

func findMultiWriterWithoutLock(t table) result {
	provider, source := t.Setting(facts.LockProvider)
	if inConf, given := t.conf(facts.LockProvider.Key); given {
		provider, source = inConf, facts.Given
	}
	onS3 := strings.HasPrefix(t.Location, "s3://") && !t.Clock.Copy
	fileLock := strings.HasSuffix(provider, "FileSystemBasedLockProvider")
	_, lockElsewhere := t.conf("hoodie.write.lock.filesystem.path")
	useless := fileLock && onS3 && !lockElsewhere
	if provider != "" && !strings.HasSuffix(provider, "InProcessLockProvider") && !useless {
		if fileLock && !lockElsewhere && t.Clock.Copy {
			return notChecked(&gap{"the file system lock does not work on S3, and a copy does not show where the table is", ""})
		}
		return result{}
	}
	overlaps := slices.Concat(t.overlappingWrites(), t.writesPastRollback())
	if provider != "" && !useless { // the in-process lock is enough between the threads of one driver
		overlaps = slices.DeleteFunc(overlaps, t.inOneDriver)
	}
	if len(overlaps) == 0 && !useless {
		return notChecked(t.needOverlaps())
	}
	var f finding
	f.Severity, f.Evidence = critical, evidence{"lock_provider": mark.Setting(facts.LockProvider.Key, provider), "lock_provider_source": string(source)}
	f.Summary = "The file system lock provider does not lock on S3."
	if len(overlaps) > 0 {
		o := overlaps[len(overlaps)-1]
		f.Subject, f.since = o.second, t.Clock.Time(overlaps[0].first)
		f.Evidence["overlap_count"], f.Evidence["overlaps"] = len(overlaps), each(newest(overlaps, facts.MaxExamples), func(o overlap) evidence {
			return evidence{"first": o.first, "second": o.second, "overlap_seconds": seconds(o.length)}
		})
		f.Summary = fmt.Sprintf("Instants %s and %s ran at the same time for %s", o.first, o.second, human.Duration(o.length))
		if t.Writer.Known() || useless {
			f.Summary += ", and the writer has no lock that another process would see." + inAll(len(overlaps), "pairs")
			if t.Engine != nil && len(t.Engine.WriterOptions) > 0 && source != facts.Given { // a plan does not show hudi-defaults.conf
				f.Confidence = likely
			}
		} else {
			f.Severity, f.Confidence = warning, possible
			f.Summary += ", and no lock shows on storage." + inAll(len(overlaps), "pairs") + " If the writers share an external lock, pass their config with `--props`."
		}
	}
	f.Consequence = "Without a lock, one writer can roll back or overwrite the other's work, which loses rows or doubles them with no error."
	f.Remedy = t.cure().ShareLock()
	return found(f)
}

// needOverlaps returns why writes may have overlapped unseen, or nil.
func (t table) needOverlaps() *gap {
	rolledBack := len(active(t.Timeline.Completed(facts.KindRollback))) > 0
	switch {
	case (t.Clock.Copy || t.Clock.Coarse) && (t.Config.Layout() < 2 || rolledBack):
		return copied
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

func (t table) overlappingWrites() []overlap {
	var overlaps []overlap
	var open *facts.Action // the earlier write that ended last
	flink := t.Flink()
	for _, a := range active(t.Timeline.Completed(facts.KindWrite)) {
		if a.Started.IsZero() || a.Ended.IsZero() {
			continue
		}
		if open != nil {
			length := min(open.Ended.Sub(a.Started), a.Ended.Sub(a.Started))
			if handover := flink && !a.Ended.Before(open.Ended); length > t.duration("overlap") && !handover {
				overlaps = append(overlaps, overlap{open.Time, a.Time, length})
			}
		}
		if open == nil || a.Ended.After(open.Ended) {
			open = a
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
			// Files that appear hours later were put back, not written.
			left := t.Files.Orphans[target]
			if late := left.Newest.Sub(rollback.Last()); left.Files > 0 && late > t.duration("overlap") && late < time.Hour {
				overlaps = append(overlaps, overlap{target, rollback.Time, late})
			}
		}
	}
	return overlaps
}
