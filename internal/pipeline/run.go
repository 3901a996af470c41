package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"time"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/engine/joboptions"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/pipeline/assemble"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// run is one report in the making.
type run struct {
	started time.Time
	trigger Trigger
	inputs  inputs // what the trigger gave
	reader  reader // what the source turned out to be

	settings *settings.Settings
	given    map[string]string // the settings as they were given
	opener   *drivers.Opener
	plan     *delivery.Plan
	policy   *policy.Policy
	request  *collectors.Request
	bundle   *bundle.Builder // nil unless one is being made

	scratch   string             // the folder that holds a copy of stdin, or ""
	stuck     bool               // a read never returned, so the reader and the bundle are still in use
	endSource context.CancelFunc // ends the reading of a zip
}

// start opens a source. The caller closes the run.
func start(ctx context.Context, source Source, trigger Trigger) (*run, error) {
	r, err := newRun(trigger)
	if err != nil {
		return nil, err
	}
	if r.reader, err = source.open(ctx, r); err != nil {
		r.endSource()
		return nil, err
	}
	return r, nil
}

// newRun reads the settings. It knows of no table yet.
func newRun(trigger Trigger) (*run, error) {
	r := &run{started: time.Now(), trigger: trigger, inputs: trigger.inputs(), endSource: func() {}}
	writer, err := r.readSettings(r.inputs.Options)
	if err != nil {
		return nil, err
	}
	r.opener = r.inputs.opener
	if r.opener == nil {
		r.opener = drivers.New(r.settings.Storage)
	}
	r.policy = &policy.Policy{Settings: r.settings}
	r.request = &collectors.Request{
		Settings: r.settings, Writer: writer, AsOf: cmp.Or(r.settings.AsOf, r.started), Progress: new(collectors.Progress),
	}
	r.plan = &delivery.Plan{Settings: r.settings}
	if r.settings.Output != "" {
		out, err := drivers.Parse(r.settings.Output)
		if err != nil {
			return nil, settings.Errorf("--out: %w", err)
		}
		r.plan.Out = &out
	}
	return r, nil
}

func (r *run) readSettings(o Options) (writer facts.Writer, err error) {
	own := map[string]string{}
	if o.PropsFile != "" {
		if own, writer, err = ReadProps(o.PropsFile, o.Stdin, o.Settings); err != nil {
			return writer, err
		}
	}
	maps.Copy(own, o.Settings)
	r.given = own
	r.settings, err = settings.Parse(own)
	if err != nil {
		return writer, err
	}
	writer = joboptions.FromUser(o.WriterConfig).Over(writer).Over(r.inputs.writer)
	writer.HudiVersion = cmp.Or(r.settings.HudiVersion, writer.HudiVersion)
	return writer, nil
}

// close frees what the run holds, but not a finished bundle.
func (r *run) close() {
	r.endSource()
	if r.scratch != "" {
		_ = os.RemoveAll(r.scratch)
	}
	if r.stuck {
		return
	}
	r.reader.close()
	if r.bundle != nil {
		r.bundle.Discard()
	}
}

// readTable collects the facts. If there is no table and the trigger allows that, the run goes on without one.
func (r *run) readTable(ctx context.Context) (*facts.Table, error) {
	table, err := r.reader.read(ctx)
	if errors.Is(err, errTableNotCreated) {
		r.reader, r.plan.Folder = noTable{r.reader, r}, nil
		return r.reader.read(ctx)
	}
	return table, err
}

// collect opens the table and reads it within the timeout.
func (r *run) collect(ctx context.Context, read func(context.Context, *collectors.Request) (*facts.Table, error)) (*facts.Table, error) {
	reading, stop := r.withTimeout(ctx)
	defer stop()
	defer r.showProgress()()
	var table *facts.Table
	var err error
	if r.request.Store, err = r.reader.store(reading); err == nil {
		table, err = storage.UnlessStuck(reading, func() (*facts.Table, error) { return read(reading, r.request) })
		r.stuck = errors.Is(err, storage.ErrStuck)
		if errors.Is(err, facts.ErrNoTable) {
			err = r.trigger.missingTable(err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errTableNotCreated):
		return nil, err
	case errors.Is(err, facts.ErrNoTable):
		return nil, errors.New(r.policy.Error(r.reader.whyNoTable(reading)))
	case err != nil:
		return nil, r.explain(reading, err)
	}
	table.Location = r.reader.location()
	return table, nil
}

func (r *run) elapsed() assemble.Run {
	return assemble.Run{Started: r.started, Took: time.Since(r.started)}
}
