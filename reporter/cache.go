package reporter

import (
	"context"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/inside"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/cache"
	"hudidoctor/masking"
)

// collectWithCache is collect for a table that is no bundle. A zip or a listing file has no cache: its times need not be
// its files' own.
func (r *run) collectWithCache(ctx context.Context, copied *collectors.Copy) (*facts.Table, error) {
	r.request.Harmless = masking.Harmless(inside.Only{})
	if r.settings.NoCache || r.source != nil || copied.Listing != nil {
		return r.collect(ctx, copied.Collect)
	}
	kept := cache.Open(r.origin.Opener, r.location, r.origin.Folder)
	r.request.Cache, kept.Saving = kept, r.places().Saving
	table, err := r.collect(ctx, func(reading context.Context, req *collectors.Request) (*facts.Table, error) {
		table, err := copied.Collect(reading, req)
		req.Cache = nil
		if err != nil || ctx.Err() != nil { // the next report goes on from here all the same
			kept.SaveForUser()
		}
		return table, err
	})
	if err != nil || r.tableless {
		return table, err
	}
	saving, stop := r.withOvertime(ctx)
	defer stop()
	inFolder := kept.Saving && !copied.IsCopy(table)
	_, _ = storage.UnlessStuck(saving, func() (struct{}, error) {
		kept.SaveForUser()
		if inFolder {
			kept.SaveInFolder(saving)
		}
		return struct{}{}, nil
	})
	return table, nil
}
