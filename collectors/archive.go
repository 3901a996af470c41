package collectors

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// Checks need only the newest part of the archive: the last compaction and clean, the rhythm of writes, and the replace
// commits that were archived last. They get at most this much of it.
const (
	archiveFiles = 12
	archiveBytes = 8 << 20
)

var (
	errListedNotStored = errors.New("the manifest lists a history file that is not on storage")
	errNoManifest      = errors.New("there are history files, but no manifest to say which of them count")
)

// archiveReader reads the archived timeline of either layout.
type archiveReader struct {
	*timelineReader
	folder string
	lsm    bool
	lost   []string // the history files that should be read and cannot be

	mu      sync.Mutex
	actions map[archiveKey]*facts.Action
	holes   bool
}

type archiveKey struct {
	time   string
	action hudi.Action
}

func (r *timelineReader) readArchive(ctx context.Context, withNames bool) {
	config, timeline := r.table.Config, &r.table.Timeline
	ar := &archiveReader{timelineReader: r, folder: config.ArchiveFolder(), lsm: config.Layout() >= 2, actions: map[archiveKey]*facts.Action{}}
	for _, a := range timeline.Active { // archival writes its copy before it deletes the original
		ar.actions[archiveKey{a.Time, a.Action.Completed()}] = nil
	}
	files := ar.list(ctx)
	if ar.lsm {
		r.view.ArchivedCompletion = ar.completionTimes(ctx, files)
	}
	var readers errgroup.Group
	readers.SetLimit(r.Settings.Concurrency)
	var size int64
	var gap bool
	for i, file := range files {
		if file.ModTime.After(timeline.LastArchived) {
			timeline.LastArchived = file.ModTime
		}
		size += file.Size
		bounded := i < archiveFiles && size <= archiveBytes
		if _, newest, ok := hudi.HistoryRange(file.Name); ok && !bounded {
			r.ledger.distrust(newest)
		}
		if !bounded && !r.Settings.Archive {
			ar.leaveHole()
			continue
		}
		gap = gap || !ar.lsm && (file.Size == 0 || i > 0 && archiveNumber(files[i-1]) > archiveNumber(file)+1)
		readers.Go(func() error {
			ar.readFile(ctx, file, depth{names: withNames && bounded})
			return nil
		})
	}
	_ = readers.Wait() // failures are recorded as problems
	if gap {
		ar.leaveHole()
		r.ledger.distrustArchive()
		r.note("An archive file is empty or gone, by loss or by a merge, so the files of archived commits were not looked for.")
	}
	for _, a := range ar.actions {
		if a != nil {
			timeline.Archived = append(timeline.Archived, a)
		}
	}
	slices.SortFunc(timeline.Archived, func(a, b *facts.Action) int {
		return cmp.Or(facts.CompareActions(a, b), cmp.Compare(a.Action, b.Action))
	})
	timeline.WholeArchive = !ar.holes
}

func (ar *archiveReader) leaveHole() {
	ar.mu.Lock()
	defer ar.mu.Unlock()
	ar.holes = true
}

// fail records a file that could not be read. One that a bundle left out on purpose is no problem.
func (ar *archiveReader) fail(path string, err error) {
	ar.leaveHole()
	if errors.Is(err, storage.ErrWithheld) {
		return
	}
	ar.problems.add(facts.SourceArchive, path, err)
	ar.ledger.distrustArchive()
}

// list returns the archive's files, newest first.
func (ar *archiveReader) list(ctx context.Context) []storage.File {
	folder, err := ar.Store.List(ctx, ar.folder)
	if err != nil {
		if !errors.Is(err, storage.ErrNotFound) {
			ar.fail(ar.folder, err)
		}
		return nil
	}
	if ar.lsm {
		return ar.listHistory(ctx, folder.Files)
	}
	files := slices.DeleteFunc(folder.Files, func(f storage.File) bool { _, ok := hudi.ArchiveNumber(f.Name); return !ok })
	slices.SortFunc(files, func(a, b storage.File) int {
		return cmp.Or(cmp.Compare(archiveNumber(b), archiveNumber(a)), strings.Compare(b.Name, a.Name))
	})
	return files
}

func archiveNumber(f storage.File) int {
	n, _ := hudi.ArchiveNumber(f.Name)
	return n
}

func (ar *archiveReader) listHistory(ctx context.Context, stored []storage.File) []storage.File {
	byName, version := map[string]storage.File{}, -1
	for _, f := range stored {
		byName[f.Name] = f
		if n, ok := hudi.ManifestNumber(f.Name); ok {
			version = max(version, n)
		}
	}
	if version < 0 {
		// The first archival writes its file before its manifest, but it deletes no instant until both are there.
		for _, f := range stored {
			if oldest, _, ok := hudi.HistoryRange(f.Name); ok && !slices.ContainsFunc(ar.snapshot.instants, func(i hudi.Instant) bool { return i.Time == oldest }) {
				ar.lost = append(ar.lost, f.Name)
			}
		}
		if len(ar.lost) > 0 {
			ar.fail(ar.folder, errNoManifest)
		}
		return nil
	}
	// The highest manifest may still be unfinished, so it counts only while the version file is being replaced.
	if text, err := storage.ReadFile(ctx, ar.Store, storage.Join(ar.folder, hudi.HistoryVersionFile), 100); err == nil {
		if n, err := strconv.Atoi(string(bytes.TrimSpace(text))); err == nil {
			version = n
		}
	}
	var names []string
	var damage error
	path := storage.Join(ar.folder, hudi.ManifestName(version))
	err := ar.withFile(ctx, path, 1, func(data []byte) { names, damage = hudi.ReadManifest(data) })
	if err = cmp.Or(err, damage); err != nil {
		ar.fail(path, err)
	}
	var files []storage.File
	for _, name := range names {
		if f, ok := byName[name]; ok {
			files = append(files, f)
		} else {
			ar.moved.Store(true) // or it was written since the folder was listed
			ar.fail(storage.Join(ar.folder, name), errListedNotStored)
			ar.lost = append(ar.lost, name)
		}
	}
	newest := func(f storage.File) string { _, t, _ := hudi.HistoryRange(f.Name); return t }
	slices.SortFunc(files, func(a, b storage.File) int {
		return cmp.Or(strings.Compare(newest(b), newest(a)), strings.Compare(b.Name, a.Name))
	})
	return files
}

func (ar *archiveReader) readFile(ctx context.Context, file storage.File, d depth) {
	path := storage.Join(ar.folder, file.Name)
	var damage error
	err := ar.withFile(ctx, path, file.Size, func(data []byte) {
		if !ar.lsm {
			damage = hudi.ReadArchive(data, func(e *hudi.ArchiveEntry) { ar.addEntry(e, d) })
			return
		}
		damage = hudi.ReadHistory(bytes.NewReader(data), int64(len(data)), hudi.HistoryResults, func(row *hudi.HistoryRow) {
			if a := ar.claim(row.Time, row.Completion, hudi.Action(row.Action)); a != nil {
				if err := ar.decodeResult(a, row.Metadata, d); err != nil && !errors.Is(err, errEmpty) {
					a.Unread = true
					ar.fail(path, err)
				}
			}
		})
	})
	if damage != nil {
		ar.damaged(file)
	}
	if err = cmp.Or(err, damage); err != nil {
		ar.fail(path, err)
	}
}

// claim returns a new action for an archived instant, or nil if it has been seen, as after a merge of archive files.
func (ar *archiveReader) claim(instant, completion string, action hudi.Action) *facts.Action {
	key := archiveKey{instant, action.Completed()}
	ar.mu.Lock()
	defer ar.mu.Unlock()
	if _, seen := ar.actions[key]; seen || key.action == "" || !hudi.Digits(instant) {
		return nil
	}
	if !hudi.Digits(completion) {
		completion = ""
	}
	a := &facts.Action{Archived: true}
	initAction(a, hudi.Instant{Time: instant, Completion: completion, Action: key.action, Began: action, State: hudi.Completed}, ar.table.Clock)
	ar.actions[key] = a
	return a
}

func (ar *archiveReader) addEntry(e *hudi.ArchiveEntry, d depth) {
	a := ar.claim(e.Time, e.Completion, e.Action)
	switch commit := cmp.Or(e.Replace, e.Commit); {
	case a == nil:
	case commit != nil && a.Action.WritesData():
		sum := newCommitSum(a, d)
		commit.Drain(sum.add)
		ar.finishCommit(sum, commit)
	case e.Clean != nil:
		ar.setClean(a, e.Clean)
	case e.Rollback != nil:
		setRollback(a, e.Rollback)
	}
}
