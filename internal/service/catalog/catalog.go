// Package catalog keeps the current health of every table that a job has found, under a name, and tells followers what
// changed.
//
// Each change of a table takes the next version. A deleted table leaves a tombstone with a version of its own, so the
// changes after any version are just the names whose version is higher. A change is stored
// before anyone sees it, and readers get a Snapshot from memory.
//
// Its tests are in package historytest, which runs them on each kind of database.
package catalog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"hudidoctor/internal/audit/history"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	store   *history.Store
	current atomic.Pointer[Snapshot]
	writing *semaphore.Weighted // held to replace current, which may wait long for the history

	updates, updateNanos atomic.Int64
}

// Open reads the catalog of a history.
func Open(ctx context.Context, store *history.Store) (*Catalog, error) {
	c := &Catalog{store: store, writing: semaphore.NewWeighted(1)}
	c.current.Store(newSnapshot(history.CatalogHead{}, map[string]*Entry{}))
	return c, c.Refresh(ctx)
}

// Snapshot returns the catalog as it is now.
func (c *Catalog) Snapshot() *Snapshot { return c.current.Load() }

// Refresh reads what another process wrote.
func (c *Catalog) Refresh(ctx context.Context) error {
	if err := c.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.writing.Release(1)
	return c.refresh(ctx)
}

func (c *Catalog) refresh(ctx context.Context) error {
	head, texts, all, err := c.store.ReadCatalog(ctx, c.Snapshot().head)
	if err != nil || head == c.Snapshot().head {
		return err
	}
	entries := make([]*Entry, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &entries[i]); err != nil || entries[i] == nil {
			return fmt.Errorf("the history's table doctor_catalog has a row that is not a catalog entry: %.60q", text)
		}
	}
	c.publish(head, entries, all)
	return nil
}

// publish makes stored entries visible. With all they replace the catalog, and otherwise they are added to it.
func (c *Catalog) publish(head history.CatalogHead, entries []*Entry, all bool) {
	old, names := c.Snapshot(), map[string]*Entry{}
	if !all {
		names = maps.Clone(old.names)
	}
	for _, e := range entries {
		names[e.FQTN] = e
	}
	c.current.Store(newSnapshot(head, names))
	close(old.replaced)
}

// stepsPerWrite keeps a run over many tables from holding up the history's other writers.
const stepsPerWrite = 200

// change plans an edit on the newest catalog, and stores it. The catalog is consistent after each step.
func (c *Catalog) change(ctx context.Context, leader *history.Store, plan func(*edit)) error {
	if err := c.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.writing.Release(1)
	if err := c.refresh(ctx); err != nil { // a write that seemed to fail may have been stored
		return err
	}
	e := newEdit(c.Snapshot())
	plan(e)
	for steps := range slices.Chunk(e.steps, stepsPerWrite) {
		var write history.CatalogWrite
		var entries []*Entry
		for _, s := range steps {
			entries, write.Points, write.Gone = append(entries, s.entries...), append(write.Points, s.points...), append(write.Gone, s.gone...)
		}
		for _, entry := range entries {
			text, err := json.Marshal(entry)
			if err != nil {
				return err
			}
			write.Rows = append(write.Rows, history.CatalogRow{Name: entry.FQTN, Entry: string(text)})
		}
		from := c.Snapshot().head
		to := history.CatalogHead{ID: from.ID, Revision: from.Revision + 1}
		if to.ID == "" {
			to.ID = strings.ToLower(rand.Text())
		}
		if err := leader.WriteCatalog(ctx, from, to, write); err != nil {
			return err
		}
		c.publish(to, entries, false)
	}
	return nil
}

// Wait returns the catalog once its version is not the given one, or as it is when ctx ends.
func (c *Catalog) Wait(ctx context.Context, version int64) *Snapshot {
	for {
		s := c.Snapshot()
		if s.Version != version {
			return s
		}
		select {
		case <-s.replaced:
		case <-ctx.Done():
			return s
		}
	}
}
