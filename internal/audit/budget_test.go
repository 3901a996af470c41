package audit

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/storage"
)

// readMany reads 48 tables of one size at once, a tenth at a time. It returns the most bytes that they held together, the
// most tables that held all theirs, and how many reports were begun.
func readMany(t *testing.T, size int64) (mostBytes int64, mostTables, begun int) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var held int64
		var whole int
		note := func(bytes int64, tables, starts int) {
			mu.Lock()
			defer mu.Unlock()
			held, whole, begun = held+bytes, whole+tables, begun+starts
			mostBytes, mostTables = max(mostBytes, held), max(mostTables, whole)
		}
		generate := func(ctx context.Context) (pipeline.Result, error) {
			note(0, 0, 1)
			for range 10 {
				storage.Meter(ctx)(size / 10)
				if ctx.Err() != nil {
					return pipeline.Result{}, ctx.Err()
				}
				note(size/10, 0, 0)
				defer note(-size/10, 0, 0)
				time.Sleep(time.Second)
			}
			note(0, 1, 0)
			time.Sleep(time.Second)
			note(0, -1, 0)
			return pipeline.Result{}, nil
		}
		r := newMemoryBudget()
		var tables sync.WaitGroup
		for range 48 {
			tables.Go(func() {
				s := reservation{memoryBudget: r}
				defer s.release()
				if _, err := s.read(t.Context(), generate); err != nil {
					t.Error(err)
				}
			})
		}
		tables.Wait()
		if r.shared.Load() != 0 || len(r.heavy) != 0 {
			t.Errorf("%d bytes and %d places were not given back", r.shared.Load(), len(r.heavy))
		}
	})
	return mostBytes, mostTables, begun
}

func TestLightTablesAreReadAtOnce(t *testing.T) {
	if _, tables, begun := readMany(t, 500_000); tables != 48 || begun != 48 {
		t.Errorf("%d at once, and %d begun", tables, begun)
	}
}

func TestHeavyTablesTakeTurns(t *testing.T) {
	for _, size := range []int64{4_000_000, 100_000_000} {
		// A table that must restart returns its share a moment before it frees the memory.
		if bytes, tables, _ := readMany(t, size); bytes > 2*sharedBytes+heavyTables*size || tables < heavyTables {
			t.Errorf("tables of %d bytes held %d together, and %d were read at once", size, bytes, tables)
		}
	}
}
