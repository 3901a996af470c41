package audit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/storage"
)

// Bundle is a table's masked bundle, ready to be written.
type Bundle struct {
	Write func(context.Context, io.Writer) error
	// Warning must be shown before the bundle is shared.
	Warning string
}

// ErrNotInJob is for a table that a job does not name.
var ErrNotInJob = errors.New("the job no longer has that table")

// Bundle reads one of a job's tables, given by its masked path, and makes its bundle. Nothing is recorded.
func (a *Auditor) Bundle(ctx context.Context, p *Plan, path string) (*Bundle, error) {
	shared := &pipeline.Audit{Opener: a.opener(p.settings.Storage), Settings: p.given, Writer: p.job.Writer, Props: p.job.Props, Bundle: true}
	table, ok := p.locate(ctx, shared, path)
	if !ok {
		return nil, cmp.Or(ctx.Err(), ErrNotInJob)
	}
	result, err := shared.Run(ctx, table)
	if err != nil {
		return nil, err
	}
	from := result.Plan()
	if len(from.Attachments) == 0 {
		return nil, errors.New(strings.TrimSpace("the table gave no bundle. " + strings.Join(from.Omissions, " ")))
	}
	return &Bundle{from.Attachments[0].Write, from.Attachments[0].Warning}, nil
}

// locate finds the job's table that has a masked path. It searches the roots only if the path does not lead there.
func (p *Plan) locate(ctx context.Context, shared *pipeline.Audit, path string) (storage.Location, bool) {
	var direct ServiceRun
	direct.Triggers = []history.Trigger{{Table: path}}
	for _, o := range []ServiceRun{direct, {}} {
		f := finder{
			opener: shared.Opener, exclude: p.exclude, parallel: p.settings.Concurrency, timeout: p.searchTimeout(), onFound: func(int) {},
		}
		for _, t := range p.With(o).targets(ctx, &f) {
			if masked, err := shared.MaskedPath(ctx, t.location); err == nil && strings.ToValidUTF8(masked, "\uFFFD") == path {
				return t.location, true
			}
		}
	}
	return storage.Location{}, false
}
