package collectors

import (
	"cmp"
	"slices"
	"time"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

var errArchiveGap = safe.NewError("an archive file is empty or gone, so the commits before it may have been undone by ones that are lost")

// setCoverage works out how far back every commit is known.
func (ar *archiveReader) setCoverage(d *digest.Archive, files []storage.File) {
	h := &ar.table.Timeline.History
	d.Describe(h)
	ar.reportDeferred()
	for _, file := range files {
		if source := d.Done(file.Name); source != nil && source.Damage != "" {
			ar.problems.add(facts.SourceArchive, storage.Join(ar.folder, file.Name), safe.NewError(source.Damage))
		}
	}
	h.KnownFrom, h.Deferred = firstUnsaved(ar.snapshot.instants), ar.deferred.Files > 0
	h.Covered = ar.followBack(d, files, h) && !ar.unlisted && len(ar.lost) == 0
	for _, name := range ar.lost {
		_, newest, _ := hudi.HistoryRange(name)
		h.KnownFrom = max(h.KnownFrom, newest+"0") // just after it
	}
	if h.Covered && !ar.lsm && len(files) > 0 {
		h.NumbersSkipped = archiveNumber(files[len(files)-1]) > 1
		h.StartLost = h.StartLost || h.NumbersSkipped && !startsWithMerge(d, files)
	}
	if len(files) > 0 && files[0].Size == 0 && (!h.Covered || h.StartLost) {
		ar.damaged(files[0]) // an archival may have just created it
	}
	ar.oldestPrevious = d.OldestPrevious
}

// startsWithMerge reports whether the oldest file can hold those with lower numbers. A merge takes the next number, and has
// at least an instant for each file that it took the place of. If it was the only one, it is larger than the later files.
func startsWithMerge(d *digest.Archive, files []storage.File) bool {
	oldest, later := files[len(files)-1], files[:len(files)-1]
	source := d.Done(oldest.Name)
	if source == nil || source.Instants < archiveNumber(oldest)-1 {
		return false
	}
	mergedSince := archiveNumber(files[0])-archiveNumber(oldest) > len(later)
	counts := instantCounts(d, later)
	return mergedSince || len(counts) == 0 || 2*source.Instants >= 3*counts[(len(counts)-1)/2]
}

// firstUnsaved returns the oldest completed commit that archival cannot have passed, or else the newest instant.
func firstUnsaved(instants []hudi.Instant) (instant string) {
	saved := map[string]bool{}
	for _, i := range instants {
		saved[i.Time] = saved[i.Time] || i.Action == hudi.ActionSavepoint
	}
	for _, i := range instants {
		instant = i.Time
		if i.Action.WritesData() && !i.Pending() && !saved[i.Time] {
			break
		}
	}
	return instant
}

// followBack lowers KnownFrom through the files, newest first, and reports whether nothing stopped it.
func (ar *archiveReader) followBack(d *digest.Archive, files []storage.File, h *facts.History) bool {
	newer, missing := &digest.Source{Oldest: h.KnownFrom}, 0 // the last file with commits, and how many are missing since
	active, oldest := h.KnownFrom, h.KnownFrom
	for i, file := range files {
		if !ar.lsm && i > 0 {
			missing += max(0, archiveNumber(files[i-1])-archiveNumber(file)-1)
		}
		source := d.Done(file.Name)
		switch {
		case file.Size == 0 && ar.lsm:
			ar.fail(storage.Join(ar.folder, file.Name), errEmpty)
			fallthrough
		case file.Size > 0 && (source == nil || source.Damage != ""):
			if _, newest, ok := hudi.HistoryRange(file.Name); ok {
				h.KnownFrom = max(h.KnownFrom, newest+"0")
			}
			return false
		case file.Size == 0:
			missing++
		case source.Commits == 0:
		case missing > 0 && !gapLosesNothing(source, newer, missing, usualInstants(d, files)):
			if !ar.onlyTimeline {
				ar.problems.add(facts.SourceArchive, ar.folder, errArchiveGap)
			}
			return false
		default:
			// A commit whose savepoint was deleted is archived long after its time, so only the oldest file so far counts.
			h.KnownFrom, newer, missing = min(cmp.Or(active, source.Oldest), source.Oldest), source, 0
			oldest = min(cmp.Or(oldest, source.Oldest), source.Oldest)
		}
	}
	h.KnownFrom, h.StartLost = oldest, missing > 0
	return true
}

// gapLosesNothing reports whether no commit is lost with the files that are missing between two others. Hudi leaves such a gap
// when it merges small files, and an empty file when an archival fails. Then either the commits continue at their usual interval, or
// a neighbour holds about as much as the missing files would.
func gapLosesNothing(older, newer *digest.Source, missing, usual int) bool {
	const fewestMerged = 5 // below it, files differ too much in size to tell
	if missing >= fewestMerged && usual > 0 && 2*max(older.Instants, newer.Instants) >= missing*usual {
		return true
	}
	intervals := older.Commits - 1 + max(0, newer.Commits-1)
	span := between(older.Oldest, older.Newest) + between(newer.Oldest, newer.Newest)
	return newer.Oldest <= older.Newest || intervals > 0 && between(older.Newest, newer.Oldest) < span/time.Duration(intervals)*3/2
}

func between(from, to string) time.Duration {
	start, dated := hudi.WallClock(from)
	if end, also := hudi.WallClock(to); dated && also {
		return end.Sub(start)
	}
	return 0
}

// usualInstants returns the lower quartile of the instants in a file, since some of the files are merged ones.
func usualInstants(d *digest.Archive, files []storage.File) int {
	counts := instantCounts(d, files)
	return counts[(len(counts)-1)/4]
}

// instantCounts returns how many instants each of the files that were read has, fewest first.
func instantCounts(d *digest.Archive, files []storage.File) (counts []int) {
	for _, file := range files {
		if source := d.Done(file.Name); source != nil {
			counts = append(counts, source.Instants)
		}
	}
	slices.Sort(counts)
	return counts
}

// findLostStart notes whether a commit continued a file from before the oldest commit that is known.
func (r *timelineReader) findLostStart() {
	timeline := &r.table.Timeline
	h, first, previous := &timeline.History, timeline.History.KnownFrom, r.oldestPrevious
	for _, a := range timeline.Active {
		if a.Write != nil {
			first, previous = min(first, a.Time), min(cmp.Or(previous, a.Write.OldestPrevious), cmp.Or(a.Write.OldestPrevious, previous))
		}
	}
	// A log can be named after a write that then failed, or after a compaction that is still pending.
	explains := func(a *facts.Action) bool { return a.Time == previous || slices.Contains(a.Undoes, previous) }
	_, undone := r.recorded.undone[previous]
	h.StartLost = h.StartLost || h.Covered && previous != "" && previous < first && !undone && !slices.ContainsFunc(timeline.Active, explains)
}
