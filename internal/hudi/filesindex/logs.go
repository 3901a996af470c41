package filesindex

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/format/hfile"
	"hudidoctor/internal/hudi/logfile"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
)

const (
	concurrentLogs = 32
	maxLogBytes    = 1<<31 - 1
)

var errBlockType = safe.NewError("a log of the files index has a kind of block that is not supported")

type logFile []logfile.Block

// memoryBoundStore is a store whose files all stay in memory, and so have to fit it together.
type memoryBoundStore struct {
	storage.Store
	bytes atomic.Int64
}

func (h *memoryBoundStore) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	r, size, err := h.Store.Open(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	if err := storage.CheckFits(path, h.bytes.Add(size)); err != nil {
		_ = r.Close()
		return nil, 0, err
	}
	return r, size, nil
}

func fetchLogs(ctx context.Context, store storage.Store, paths []string) ([]logFile, error) {
	logs := make([]logFile, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentLogs)
	store = &memoryBoundStore{Store: store}
	for i, name := range paths {
		group.Go(func() error {
			if !strings.HasPrefix(path.Base(name), ".") {
				return ErrNativeLog
			}
			data, err := storage.ReadFile(ctx, store, name, maxLogBytes)
			logs[i] = slices.Collect(logfile.Blocks(data))
			return err
		})
	}
	return logs, group.Wait()
}

// write is the blocks of one instant.
type write struct {
	instant string
	blocks  []logfile.Block
}

// committed returns the writes that count, in the order of their first blocks, as BaseHoodieLogRecordReader does.
// A torn block stays with its write, so it is harmless if that write is rolled back or never completed.
func committed(logs []logFile, valid func(string) bool) ([]*write, error) {
	var writes []*write
	byInstant := map[string]*write{}
	for _, block := range slices.Concat(logs...) {
		instant, known := block.Header[logfile.InstantTime]
		switch {
		case block.Type == logfile.Command:
			target := block.Header[logfile.TargetInstantTime]
			writes = slices.DeleteFunc(writes, func(w *write) bool { return w.instant == target })
			delete(byInstant, target)
		case !known:
			return nil, ErrCorrupt
		case valid(instant):
			if byInstant[instant] == nil {
				byInstant[instant] = &write{instant: instant}
				writes = append(writes, byInstant[instant])
			}
			byInstant[instant].blocks = append(byInstant[instant].blocks, block)
		}
	}
	return substituteCompacted(writes), nil
}

// substituteCompacted puts each log compaction in the place of the last write that it merged, and drops those writes.
// Its own place is too late: other writes may have completed while it ran.
func substituteCompacted(writes []*write) []*write {
	place := map[string]int{}
	for i, w := range writes {
		last := -1
		for merged := range strings.SplitSeq(w.blocks[0].Header[logfile.CompactedBlockTimes], ",") {
			if at, ok := place[merged]; ok {
				writes[at], last = nil, max(last, at)
				delete(place, merged)
			}
		}
		place[w.instant] = i
		if last >= 0 {
			writes[i], writes[last], place[w.instant] = nil, w, last
		}
	}
	return slices.DeleteFunc(writes, func(w *write) bool { return w == nil })
}

// changes is the history of each key that the logs mention.
type changes map[string]*history

func readChanges(logs []logFile, valid func(string) bool) (changes, error) {
	writes, err := committed(logs, valid)
	if err != nil {
		return nil, err
	}
	all, layouts := changes{}, map[string]layout{}
	for _, w := range writes {
		for _, block := range w.blocks {
			if err := all.apply(block, layouts); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func (c changes) apply(block logfile.Block, layouts map[string]layout) (err error) {
	switch block.Type {
	case logfile.Corrupt:
		return ErrCorrupt
	case logfile.Delete:
		keys, err := block.DeletedKeys()
		for _, key := range keys {
			c[key] = &history{dropped: true}
		}
		return err
	case logfile.HFileData, logfile.AvroData:
	default:
		return errBlockType
	}
	schema := block.Header[logfile.Schema]
	if layouts[schema] == nil {
		if layouts[schema], err = parseLayout(schema); err != nil {
			return err
		}
	}
	if block.Type == logfile.AvroData {
		return c.addAvro(block, layouts[schema])
	}
	file, err := hfile.Open(bytes.NewReader(block.Content), int64(len(block.Content)))
	if err != nil {
		return err
	}
	fields := layouts[schema]
	return file.Scan(func(key, datum []byte) error {
		c.add(string(key), value{fields, string(datum)})
		return nil
	})
}

func (c changes) addAvro(block logfile.Block, fields layout) error {
	records, err := block.Records()
	for _, record := range records {
		v := value{fields, string(record)}
		key, err := v.decode(func(string, int64, bool) {})
		if err != nil {
			return err
		}
		c.add(key, v)
	}
	return err
}

func (c changes) add(key string, v value) {
	if c[key] == nil {
		c[key] = &history{}
	}
	c[key].values = append(c[key].values, v)
}
