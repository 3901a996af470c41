package pipeline

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/settings"
)

// bundledTable reads a bundle.
type bundledTable struct{ zippedCopy }

func (b bundledTable) location() string { return b.zip.Carried.Location }

func (b bundledTable) recordedEngine(ctx context.Context) (*facts.Engine, error) {
	return b.zip.Engine(ctx)
}

func (b bundledTable) read(ctx context.Context) (*facts.Table, error) {
	if b.zip.Carried.JobOnly {
		return collectors.ReplayJob(ctx, b.request, b.zip.Carried), ctx.Err()
	}
	table, err := b.collect(ctx, func(ctx context.Context, req *collectors.Request) (*facts.Table, error) {
		return collectors.Replay(ctx, req, b.zip.Carried)
	})
	if err == nil {
		table.Collection.Notes = append(table.Collection.Notes, b.zip.Manifest.Omissions()...)
	}
	return table, err
}

// adoptSettings makes the settings and the writer's config of the bundle's own report the defaults of this one.
func (b bundledTable) adoptSettings() error {
	r, manifest, carried := b.run, b.zip.Manifest, b.zip.Carried
	if r.settings.ListingFile != "" {
		return settings.Errorf("--listing-file cannot be used with a bundle, which has a listing of its own")
	}
	defaults := maps.Clone(manifest.Settings)
	own, err := settings.Parse(defaults)
	if err != nil {
		return err
	}
	if _, err := checks.New(own.Skip, own.Thresholds); err != nil { // they are another release's checks
		maps.DeleteFunc(defaults, func(name, _ string) bool { return name == "skip" || strings.HasPrefix(name, settings.Threshold("")) })
	}
	defaults["zip.meta"] = "false"
	maps.Copy(defaults, r.given)
	merged, err := settings.Parse(defaults)
	if err != nil {
		return err
	}
	*r.settings, r.given = *merged, defaults
	r.request.InBundle, r.request.Bundled = true, b.zip.Digest
	r.request.AsOf, r.request.CoarseTimes = cmp.Or(r.settings.AsOf, carried.AsOf), carried.CoarseTimes

	given := r.request.Writer
	r.policy.StandIns = manifest.StandIns
	if manifest.StandIns {
		given = r.policy.ForBundleWithStandIns(given)
	}
	r.request.Writer = given.Over(carried.Writer)
	return nil
}
