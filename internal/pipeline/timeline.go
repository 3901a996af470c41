package pipeline

import (
	"context"
	"errors"
	"slices"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/pipeline/assemble"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/masking"
)

var errNoMetadataTable = errors.New("the table has no metadata table")

// Timeline returns a report that holds only the actions that the query asks for, active and archived.
func Timeline(ctx context.Context, source Source, o Options, q settings.TimelineQuery) (masking.Report, error) {
	r, err := start(ctx, source, Manual(o))
	if err != nil {
		return masking.Report{}, err
	}
	defer r.close()
	r.settings.Save, r.settings.DataInfo, r.settings.MetaInfo = false, false, false
	table, err := r.collect(ctx, func(ctx context.Context, req *collectors.Request) (*facts.Table, error) {
		return readTimeline(ctx, req, q)
	})
	if err != nil {
		return masking.Report{}, err
	}
	shown, enough := selectActions(table, q)
	if r.request.InBundle && !enough && !table.Timeline.WholeArchive {
		problem := facts.Problem{Source: facts.SourceArchive, Reason: "the bundle lacks some of it"}
		table.Collection.Problems = append(table.Collection.Problems, problem)
	}
	return masking.Report(r.policy.Mask(assemble.Timeline(table, shown, r.elapsed()), r.plan)), nil
}

// readTimeline reads the whole archive only if the query reaches past its newest part.
func readTimeline(ctx context.Context, req *collectors.Request, q settings.TimelineQuery) (*facts.Table, error) {
	req.Settings.Archive = q.Unbounded() && !q.MetadataTable
	table, err := collectors.Timeline(ctx, req)
	if err == nil && q.MetadataTable {
		req.Store, req.Bundled, req.Settings.Archive = storage.Sub(req.Store, hudi.MetadataTable), nil, q.Unbounded()
		table, err = collectors.Timeline(ctx, req)
		if errors.Is(err, facts.ErrNoTable) {
			err = errNoMetadataTable
		}
	}
	if err != nil || req.Settings.Archive || table.Timeline.WholeArchive {
		return table, err
	}
	if _, enough := selectActions(table, q); enough {
		return table, nil
	}
	req.Settings.Archive = true
	return collectors.Timeline(ctx, req)
}

// selectActions also reports whether they all follow a commit that was read, so that none can be in the unread archive.
func selectActions(t *facts.Table, q settings.TimelineQuery) (shown []*facts.Action, enough bool) {
	shown = facts.Select(t.Timeline.All(), func(a *facts.Action) bool {
		since := q.Since
		if q.Within > 0 {
			since = t.Clock.Now.Add(-q.Within)
		}
		return a.Time >= q.SinceInstant && (since.IsZero() || !a.Started.Before(since))
	})
	slices.SortStableFunc(shown, facts.CompareActions)
	if q.Limit > 0 {
		shown = shown[max(0, len(shown)-q.Limit):]
	}
	older := facts.Select(slices.Values(t.Timeline.Archived), func(a *facts.Action) bool {
		return a.Action.WritesData() && (len(shown) == 0 || a.Time < shown[0].Time)
	})
	return shown, len(older) > 0
}
