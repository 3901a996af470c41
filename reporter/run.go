package reporter

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/origin"
	"hudidoctor/internal/pipeline/handover"
	"hudidoctor/internal/progress"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/masking"
)

// run is one report in the making.
type run struct {
	started  time.Time
	settings *settings.Settings
	progress func(Progress)
	location storage.Location
	origin   *origin.Origin
	policy   *masking.Policy
	request  *collectors.Request
	audit    *origin.Audit // nil unless the report is one of an audit's

	plugin    *handover.Session // nil unless it asked for the report
	tableless bool              // the write that it tells of never made the table

	given  map[string]string // the settings as they were given
	source *bundle.Source    // nil unless the table is in a zip or a bundle
	bundle *bundle.Builder   // nil unless one is being made

	endSource context.CancelFunc // ends the reading of source
}

func newRun(ctx context.Context, o Options) (*run, error) {
	r := &run{started: time.Now(), progress: o.Progress, plugin: o.plugin, audit: o.audit}
	writer, err := r.readSettings(o)
	if err != nil {
		return nil, err
	}
	r.policy = &masking.Policy{Settings: r.settings}
	if r.location, err = parseTable(o.Table); err != nil {
		return nil, err
	}
	if r.origin, err = r.newOrigin(); err != nil {
		return nil, err
	}
	if err := r.checkFolder(ctx); err != nil {
		return nil, err
	}
	r.keepStandIns(ctx)
	r.request = &collectors.Request{
		Settings: r.settings, Writer: writer, AsOf: cmp.Or(r.settings.AsOf, r.started), Progress: new(progress.Counter),
	}
	if err := r.openSource(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *run) readSettings(o Options) (writer facts.Writer, err error) {
	own, config := map[string]string{}, map[string]string{}
	if o.PropsFile != "" {
		if own, config, err = settings.ReadProps(o.PropsFile, o.Settings); err != nil {
			return writer, err
		}
	}
	maps.Copy(own, o.Settings)
	r.given = own
	r.settings, err = settings.Parse(own)
	return facts.Writer{Config: facts.Layered(config, o.WriterConfig)}, err
}

func parseTable(text string) (storage.Location, error) {
	if strings.TrimSpace(text) == "" {
		return storage.Location{}, settings.Errorf("no table is named")
	}
	location, err := drivers.Parse(text)
	if unsupported, ok := errors.AsType[*drivers.UnsupportedSchemeError](err); ok {
		return location, unsupportedScheme(unsupported.Scheme)
	} else if err != nil {
		return location, settings.Errorf("%w", err)
	}
	if location.Base() == hudi.MetaFolder {
		location, _ = location.Parent()
	}
	return location, nil
}

func (r *run) newOrigin() (*origin.Origin, error) {
	o := &origin.Origin{Settings: r.settings, Opener: r.opener(), Table: r.location}
	base := r.location.Join(r.settings.BasePath)
	if path := r.settings.BasePath; strings.HasPrefix(path, "/") || strings.Contains(path, ":/") {
		var err error
		if base, err = drivers.Parse(path); err != nil {
			return nil, settings.Errorf("base_path: %w", err)
		}
	}
	o.Folder = new(base.Join(storage.ReportFolder))
	if r.settings.Output != "" {
		out, err := drivers.Parse(r.settings.Output)
		if err != nil {
			return nil, settings.Errorf("--out: %w", err)
		}
		o.Out = &out
	}
	return o, nil
}

// collect opens the table and reads it within the timeout.
func (r *run) collect(ctx context.Context, read func(context.Context, *collectors.Request) (*facts.Table, error)) (*facts.Table, error) {
	reading, stop := r.withTimeout(ctx)
	defer stop()
	defer r.showProgress()()
	var table *facts.Table
	var err error
	if r.source == nil {
		r.request.Store, err = r.origin.Opener.Store(reading, r.location)
	}
	if err == nil {
		table, err = storage.UnlessStuck(reading, func() (*facts.Table, error) { return read(reading, r.request) })
		if errors.Is(err, storage.ErrStuck) {
			r.source, r.bundle = nil, nil // they are still in use, so not to be closed
		}
		table, err = r.orWithoutTable(reading, table, err)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, r.explain(reading, err)
	}
	table.Location = r.tableLocation()
	return table, nil
}
