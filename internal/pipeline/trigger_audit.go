package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/reportname"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/reporter/report"
)

// Audit is the trigger of the reports of one audit job, and holds what they share.
type Audit struct {
	defaults

	// Opener holds the one cap on requests in flight.
	Opener *drivers.Opener
	// Settings are by name, and Writer is the writer's config. Neither is changed.
	Settings, Writer map[string]string
	// Props is what --props says of the writer. Writer beats it.
	Props facts.Writer
	// Bundle asks for a bundle even if the report is not to be saved.
	Bundle bool
	// StandIns, if set, are those of the one table that this copy is for. Whoever set them saves them.
	StandIns *standin.Names
	// Earlier, if set, looks in the audit's history.
	Earlier EarlierReport
}

// EarlierReport returns the newest report on the table at a masked path from before an instant, which may be "", or nil.
type EarlierReport func(ctx context.Context, path, instant string) *report.Report

// Run reports on one of the job's tables.
func (a *Audit) Run(ctx context.Context, table storage.Location) (Result, error) {
	return Run(ctx, Path(table.String()), a)
}

// MaskedPath returns the path that a report on the table would give, without reading the table.
func (a *Audit) MaskedPath(ctx context.Context, table storage.Location) (string, error) {
	p, err := a.Policy(ctx, table)
	if err != nil {
		return "", err
	}
	return p.Location(table.String()), nil
}

// Policy returns what a report on the table would be masked by, without reading the table.
func (a *Audit) Policy(ctx context.Context, table storage.Location) (*policy.Policy, error) {
	r, err := newRun(a)
	if err != nil {
		return nil, err
	}
	if err := r.setTable(ctx, table); err != nil && !errors.Is(err, errFolderInTable) { // the report itself fails with that
		return nil, err
	}
	return r.policy, nil
}

func (a *Audit) inputs() inputs {
	options := Options{Settings: a.Settings, WriterConfig: a.Writer}
	return inputs{Options: options, writer: a.Props, opener: a.Opener, standIns: a.StandIns, bundle: a.Bundle, earlier: a.Earlier}
}

func (*Audit) explainNoTable(at storage.Location, found facts.NoTable) safe.Text {
	place := safe.Location(at.String())
	if text := whatIsThere(place, found); text != "" {
		return text
	}
	if found.Kind == facts.FolderOfTables {
		return place + " is a folder of tables: in a job file it belongs in audit.roots"
	}
	return place + " has no .hoodie folder, and no table was found below it: check the path"
}

func (*Audit) label(raw *report.Report, plan *delivery.Plan) {
	raw.Trigger, plan.OptIn = report.TriggerAudit, true
	if plan.Out == nil {
		plan.Out = plan.Folder // so that the reports of a read-only lake do not end up in the current folder
	} else if strings.HasSuffix(raw.Name, "Z_0_true") { // it is named by the time, which tables of one name can share
		raw.Name = reportname.Tagged(raw.Name, strings.ToLower(rand.Text()[:8]))
	}
}
