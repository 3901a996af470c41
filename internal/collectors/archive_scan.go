package collectors

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/facts/digest"
	"hudidoctor/internal/format/parquet"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	// recordsInFlight bounds the records of one archive file that are in memory at once. A larger one is there alone.
	recordsInFlight = 4 << 20
	leastRecord     = 64 << 10 // what a record counts as, for the goroutine that decodes it

	// A history file of up to this size takes one request. A larger one is read by ranges.
	wholeHistoryBytes = 4 << 20
	historyRatio      = 8 // by which it inflates
)

// archiveMemory is shared by all the tables of an audit. It is taken before a file is opened, so that no open stream
// waits for it while it holds a request slot.
var archiveMemory = semaphore.NewWeighted(recordsInFlight * int64(max(4, runtime.GOMAXPROCS(0))))

func reserveFor(ctx context.Context, file storage.File, lsm bool) (release func(), err error) {
	weight := min(file.Size, recordsInFlight)
	if lsm { // its pages are in memory too
		weight = min(historyRatio*file.Size, 2*recordsInFlight)
	}
	if err := archiveMemory.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { archiveMemory.Release(weight) }, nil
}

// archivedRecord is a completed instant in an archive file.
type archivedRecord struct {
	hudi.Instant
	sum    uint32
	decode func(*facts.Action, *content) error
}

var (
	errLargeRecord = safe.NewError("a record in it is over the limit of 1 GiB")
	errLargePage   = safe.NewError("a page of it is over the limit on what is held in memory, which GOMEMLIMIT raises")
)

// archiveScanner decodes the records of one file on all cores.
type archiveScanner struct {
	*archiveReader
	each    func(*archivedRecord) error
	memory  *semaphore.Weighted
	workers sync.WaitGroup

	mu     sync.Mutex
	damage error
}

// scan calls each, from several goroutines, for the completed instants of a file. It goes on past damage, which is also
// what each returns. err is a failure to read, after which another attempt may do better.
func (ar *archiveReader) scan(ctx context.Context, file storage.File, each func(*archivedRecord) error) (damage, err error) {
	s := &archiveScanner{archiveReader: ar, each: each, memory: semaphore.NewWeighted(recordsInFlight)}
	path := storage.Join(ar.folder, file.Name)
	if ar.lsm {
		err = s.scanHistory(ctx, path, file.Size)
	} else {
		err = s.scanLog(ctx, path, file.Size)
	}
	if errors.Is(err, storage.ErrNotFound) {
		ar.moved.Store(true) // merged since it was listed
	}
	s.workers.Wait()
	return s.damage, err
}

// noteDamage keeps the same reason whichever record is decoded first.
func (s *archiveScanner) noteDamage(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && (s.damage == nil || err.Error() < s.damage.Error()) {
		s.damage = err
	}
}

var recordBuffers = sync.Pool{New: func() any { return new([]byte) }}

// dispatch has fill provide a record's bytes once there is room for them, and decodes them in the background.
// decode must keep no part of them.
func (s *archiveScanner) dispatch(ctx context.Context, size int, fill func([]byte) error, decode func([]byte) error) error {
	weight := min(max(int64(size), leastRecord), recordsInFlight)
	if err := s.memory.Acquire(ctx, weight); err != nil {
		return err
	}
	buffer := recordBuffers.Get().(*[]byte)
	if cap(*buffer) < size {
		*buffer = make([]byte, size+size/8) // the next is about as large
	}
	data := (*buffer)[:size]
	if err := fill(data); err != nil {
		s.memory.Release(weight)
		return err
	}
	s.workers.Go(func() {
		defer s.memory.Release(weight)
		s.noteDamage(decode(data))
		recordBuffers.Put(buffer)
	})
	return nil
}

func (s *archiveScanner) offer(
	instant, completion string, action hudi.Action, data []byte, decode func(*facts.Action, *content) error,
) error {
	valid := func(time string) bool { return hudi.Digits(time) && len(time) <= digest.MaxInstantDigits }
	if !valid(instant) || action.Completed() == "" {
		return nil
	}
	if !valid(completion) {
		completion = ""
	}
	return s.each(&archivedRecord{
		hudi.Instant{Time: instant, Completion: completion, Action: action.Completed(), Began: action}, digest.Sum(data), decode,
	})
}

func (s *archiveScanner) scanLog(ctx context.Context, path string, listed int64) error {
	body, size, err := s.Store.Open(ctx, path)
	if err != nil {
		return err
	}
	defer body.Close()
	if size < listed && !s.replaying {
		return readFailure(ctx, path, io.ErrUnexpectedEOF)
	}
	err = logfile.StreamRecords(body, size, func(schema string, size int, fill func([]byte) error) error {
		if size > hudi.MaxTimelineFile {
			return errLargeRecord
		} else if err := storage.CheckFits(path, int64(size)); err != nil {
			return err
		}
		return s.dispatch(ctx, size, fill, func(record []byte) error {
			e, err := hudi.ReadArchiveEntry(schema, record)
			if err != nil || !e.Completed {
				return err
			}
			return s.offer(e.Time, e.Completion, e.Action, record, func(a *facts.Action, c *content) error { return s.decodeEntry(a, e, c) })
		})
	})
	if errors.Is(err, logfile.ErrCorrupt) || errors.Is(err, errLargeRecord) {
		s.noteDamage(err)
		return nil
	}
	return readFailure(ctx, path, err)
}

// readFailure gives an error of a stream a text that holds no names.
func readFailure(ctx context.Context, path string, err error) error {
	if failure, ok := errors.AsType[*storage.Error](err); ok {
		return failure
	} else if err == nil {
		return nil
	}
	return cmp.Or(storage.Stopped(ctx, "read", path), error(&storage.Error{
		Op: "read", Path: path, Reason: "the read ended before the end of the file", Err: err,
	}))
}

func (s *archiveScanner) decodeEntry(a *facts.Action, e *hudi.ArchiveEntry, c *content) error {
	if a.Action.WritesData() {
		sum := newCommitSum(a, c)
		commit, err := e.ReadCommit(sum.add)
		if commit != nil && err == nil {
			s.finishCommit(sum, commit)
		}
		return err
	}
	clean, rollback, err := e.ReadService()
	switch {
	case err != nil:
	case clean != nil:
		s.setClean(a, clean)
	case rollback != nil:
		setRollback(a, rollback)
	}
	return err
}

func (s *archiveScanner) scanHistory(ctx context.Context, path string, size int64) error {
	var stopped error
	damage, err := s.readHistory(ctx, path, size, hudi.HistoryResults, func(row *hudi.HistoryRow) {
		if stopped != nil {
			return
		}
		instant, completion, action := row.Time, row.Completion, hudi.Action(row.Action)
		fill := func(data []byte) error { copy(data, row.Metadata); return nil }
		stopped = s.dispatch(ctx, len(row.Metadata), fill, func(data []byte) error {
			return s.offer(instant, completion, action, data, func(a *facts.Action, c *content) error {
				if err := s.decodeResult(a, data, c); !errors.Is(err, errEmpty) {
					return err
				}
				return nil
			})
		})
	})
	s.noteDamage(damage)
	return cmp.Or(err, stopped)
}

// readHistory calls each for the rows of a history file. Its results are as scan's.
func (ar *archiveReader) readHistory(
	ctx context.Context, path string, size int64, wanted hudi.HistoryColumns, each func(*hudi.HistoryRow),
) (damage, err error) {
	content := storage.ReaderAt(ctx, ar.Store, path)
	if size <= wholeHistoryBytes || ar.replaying { // a bundle lists the original's size
		data, err := storage.ReadFile(ctx, ar.Store, path, hudi.MaxTimelineFile)
		if err != nil {
			return nil, err
		} else if int64(len(data)) < size && !ar.replaying {
			return nil, readFailure(ctx, path, io.ErrUnexpectedEOF)
		}
		content, size = bytes.NewReader(data), int64(len(data))
	}
	damage = hudi.ReadHistory(content, size, wanted, each)
	if errors.Is(damage, parquet.ErrTooLarge) {
		return nil, errLargePage // not as damage, which a cache would keep when there is more memory
	}
	_, failed := errors.AsType[*storage.Error](damage)
	if failed || errors.Is(damage, parquet.ErrShorter) || damage != nil && ctx.Err() != nil {
		return nil, readFailure(ctx, path, damage)
	}
	return damage, nil
}
