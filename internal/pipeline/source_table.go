package pipeline

import (
	"context"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/cache"
)

// liveTable reads a table in its store. The other readers start from its methods.
type liveTable struct{ *run }

func (t liveTable) location() string { return t.plan.Table.String() }

func (t liveTable) store(ctx context.Context) (storage.Store, error) {
	return t.opener.Store(ctx, t.plan.Table)
}

func (liveTable) recordedEngine(context.Context) (*facts.Engine, error) { return nil, nil }

func (t liveTable) whyNoTable(ctx context.Context) safe.Text {
	return t.trigger.explainNoTable(t.plan.Table, collectors.Explain(ctx, t.opener, t.plan.Table))
}

func (liveTable) close() {}

// read uses the cache. The folder may turn out to hold only a copy of a table.
func (t liveTable) read(ctx context.Context) (*facts.Table, error) {
	copied := new(collectors.Copy)
	if t.settings.NoCache {
		table, err := t.collectCopy(ctx, copied)
		if err == nil && !copied.IsCopy(table) {
			t.recall(ctx, table, nil)
		}
		return table, err
	}
	t.request.CacheMasker = policy.ForCache()
	kept := cache.Open(t.opener, t.plan.Table, t.plan.Folder)
	t.request.Cache, kept.Saving = kept, t.places().Saving
	table, err := t.collect(ctx, func(reading context.Context, req *collectors.Request) (*facts.Table, error) {
		table, err := copied.Collect(reading, req)
		req.Cache = nil
		if err != nil || ctx.Err() != nil { // the next report can still start from what was read
			kept.SaveForUser()
		}
		return table, err
	})
	if err != nil {
		return nil, err
	}
	if !copied.IsCopy(table) {
		t.recall(ctx, table, kept)
	}
	saving, stop := t.withOvertime(ctx)
	defer stop()
	inFolder := kept.Saving && !copied.IsCopy(table)
	_, _ = storage.UnlessStuck(saving, func() (struct{}, error) {
		kept.SaveForUser()
		if inFolder {
			kept.SaveInFolder(saving)
		}
		return struct{}{}, nil
	})
	t.noteCopy(copied, table)
	return table, nil
}
