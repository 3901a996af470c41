package pipeline

import (
	"context"
	"errors"
	"strings"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// Source is what a run reports on. It need not have a table: a run starts with no table and no report folder, and only
// open gives it those.
type Source interface {
	open(context.Context, *run) (reader, error)
}

// reader is an open source.
type reader interface {
	// location returns where the table is. For a bundle, that is where its owner had it.
	location() string
	// store returns the table's files.
	store(context.Context) (storage.Store, error)
	// read returns the facts. It calls run.collect, which sets the time limit and explains errors.
	read(context.Context) (*facts.Table, error)
	// recordedEngine returns the engine data that the source itself holds, or nil.
	recordedEngine(context.Context) (*facts.Engine, error)
	// whyNoTable says what was found in place of a table.
	whyNoTable(context.Context) safe.Text
	close()
}

// Path is the source at a path or a URL: a table, a copy of one, or a bundle.
type Path string

func (p Path) open(ctx context.Context, r *run) (reader, error) {
	table, err := p.parse()
	if err != nil {
		return nil, err
	}
	if err := r.setTable(ctx, table); err != nil {
		return nil, err
	}
	ctx, r.endSource = r.withOvertime(ctx)
	zip, err := storage.UnlessStuck(ctx, func() (*bundle.Source, error) { return bundle.Open(ctx, r.opener, table) })
	if err != nil {
		return nil, r.explain(ctx, err)
	}
	if zip == nil && r.settings.ListingFile == "" {
		return liveTable{r}, nil
	}
	r.plan.Folder = nil
	if zip == nil {
		return listedCopy{liveTable{r}}, nil
	}
	return openZip(r, zip)
}

func (p Path) parse() (storage.Location, error) {
	if strings.TrimSpace(string(p)) == "" {
		return storage.Location{}, settings.Errorf("no table is named")
	}
	location, err := drivers.Parse(string(p))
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
