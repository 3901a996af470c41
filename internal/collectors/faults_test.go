package collectors_test

import (
	"context"
	"flag"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/testutil/fixture"
)

var everyTable = flag.Bool("every-table", false, "inject faults into every test table, which takes long")

// faults make one call of a store fail each time it is made. One that does not apply to the call gives nil.
var faults = map[string]func(ctx context.Context, store storage.Store, op, path string) storage.Store{
	"error": func(_ context.Context, store storage.Store, op, path string) storage.Store {
		return failing(store, op, path, func() error { return storage.ErrDenied })
	},
	"throttle": func(_ context.Context, store storage.Store, op, path string) storage.Store {
		return failing(store, op, path, func() error { time.Sleep(20 * time.Second); return iotest.ErrTimeout })
	},
	"hang": func(ctx context.Context, store storage.Store, op, path string) storage.Store {
		return failing(store, op, path, func() error { <-ctx.Done(); return ctx.Err() })
	},
	"vanished file": func(_ context.Context, store storage.Store, op, path string) storage.Store {
		if op != "open" && op != "read" {
			return nil
		}
		return failing(store, op, path, func() error { return storage.ErrNotFound })
	},
	"short read": func(_ context.Context, store storage.Store, op, path string) storage.Store {
		if op != "open" && op != "read" {
			return nil
		}
		return shortReads{store, path}
	},
}

func failing(store storage.Store, op, path string, cause func() error) storage.Store {
	return hookedStore{Store: store, before: func(calledOp, calledPath string) error {
		if calledOp != op || calledPath != path {
			return nil
		}
		return &storage.Error{Op: op, Path: path, Reason: "injected fault", Err: cause()}
	}}
}

// shortReads gives half of what is asked of one file.
type shortReads struct {
	storage.Store
	path string
}

func (s shortReads) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	r, size, err := s.Store.Open(ctx, path)
	if err != nil || path != s.path {
		return r, size, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(io.LimitReader(r, size/2), iotest.ErrReader(io.ErrUnexpectedEOF)), r}, size, nil
}

func (s shortReads) ReadAt(ctx context.Context, path string, p []byte, offset int64) (int, error) {
	if path != s.path {
		return s.Store.ReadAt(ctx, path, p, offset)
	}
	n, _ := s.Store.ReadAt(ctx, path, p[:len(p)/2], offset)
	return n, io.EOF
}

// TestEachFaultEndsInAnErrorOrAProblem fails every call that a report makes, one at a time and in every way.
func TestEachFaultEndsInAnErrorOrAProblem(t *testing.T) {
	type label struct {
		AsOf time.Time `json:"as_of"`
	}
	usual := []string{"testdata/mor_v6", "testdata/overwritten_v9", "testdata/compaction_died_v9"}
	for _, c := range fixture.Cases[label](t, "labels.json") {
		if *everyTable || slices.Contains(usual, c.Name) {
			t.Run(c.Name, func(t *testing.T) { injectFaults(t, open(t, fixture.Unzip(t, c.Zip)), c.Want.AsOf) })
		}
	}
}

func injectFaults(t *testing.T, store storage.Store, asOf time.Time) {
	var mu sync.Mutex
	calls := map[string]bool{}
	whole, trueAlarms, err := tryCollect(t.Context(), t, hookedStore{Store: store, before: func(op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		calls[op+" "+path] = true
		return nil
	}}, asOf, everything...)
	if err != nil || len(calls) < 5 {
		t.Fatalf("%d calls: %v", len(calls), err)
	}
	for _, call := range slices.Sorted(maps.Keys(calls)) {
		op, path, _ := strings.Cut(call, " ")
		for name, inject := range faults {
			var lie string
			synctest.Test(t, func(t *testing.T) { // so that waiting takes no time
				ctx, stop := context.WithTimeout(t.Context(), time.Hour)
				defer stop()
				faulty := inject(ctx, store, op, path)
				if faulty == nil {
					return
				}
				if table, alarms, err := tryCollect(ctx, t, faulty, asOf, everything...); err == nil {
					lie = describeMisleading(table, whole, alarms, trueAlarms)
				}
			})
			if lie != "" {
				t.Errorf("%s at %s: %s", name, call, lie)
			}
		}
	}
}

// describeMisleading says how facts that were collected under a fault would mislead, or "" if they would not.
func describeMisleading(got, whole *facts.Table, alarms, trueAlarms []string) string {
	for _, id := range alarms {
		if !slices.Contains(trueAlarms, id) {
			return "a false " + id
		}
	}
	sameFiles := (got.Files == nil) == (whole.Files == nil) && (got.Files == nil || got.Files.Live == whole.Files.Live)
	if !sameFiles && got.Files != nil && !got.Files.Partial {
		return "wrong figures that are not marked partial"
	}
	validated := func(t *facts.Table) bool { return t.Metadata != nil && t.Metadata.Validation != nil }
	same := sameFiles && len(alarms) == len(trueAlarms) && validated(got) == validated(whole) &&
		len(got.Timeline.Archived) == len(whole.Timeline.Archived) && (got.Keys == nil) == (whole.Keys == nil)
	if !same && len(got.Collection.Problems) == 0 {
		return "something was lost, and no problem says so"
	}
	return ""
}

func TestTooManyFilesEndTheListingByName(t *testing.T) {
	defer func(limit int64) { *collectors.MaxFiles = limit }(*collectors.MaxFiles)
	*collectors.MaxFiles = 1
	table, alarms := collect(t, open(t, fixture.Table(t, "cow_v6")))
	problems := table.Collection.Problems
	if len(alarms) > 0 || table.Files != nil || len(problems) != 1 || !strings.Contains(string(problems[0].Reason), "limit of 50000000") {
		t.Errorf("alarms %v, files %v, problems %v", alarms, table.Files, problems)
	}
}
