package reporter

import (
	"context"
	"crypto/rand"
	"strings"

	"hudidoctor/internal/origin"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/masking"
	"hudidoctor/reporter/report"
)

// Audit serves audits, and is not meant for outside programs. It is Generate for one table of many.
func Audit(ctx context.Context, a *origin.Audit, table storage.Location) (masking.Report, error) {
	return Generate(ctx, auditOptions(a, table))
}

// AuditPath serves audits too. It returns the path that a report on the table would give, for when there is none.
func AuditPath(ctx context.Context, a *origin.Audit, table storage.Location) (string, error) {
	policy, err := AuditPolicy(ctx, a, table)
	if err != nil {
		return "", err
	}
	return policy.Location(table.String()), nil
}

// AuditPolicy serves audits too. It returns what a report on the table would be masked by, without reading the table.
func AuditPolicy(ctx context.Context, a *origin.Audit, table storage.Location) (*masking.Policy, error) {
	r := &run{location: table, audit: a}
	_, err := r.readSettings(auditOptions(a, table))
	if err == nil {
		r.origin, err = r.newOrigin()
	}
	if err == nil {
		_ = r.checkFolder(ctx) // the report has failed with it; here it only keeps the key out of the table
	}
	if err != nil {
		return nil, err
	}
	r.policy = &masking.Policy{Settings: r.settings}
	r.keepStandIns(ctx)
	return r.policy, nil
}

func auditOptions(a *origin.Audit, table storage.Location) Options {
	return Options{Table: table.String(), Settings: a.Settings, WriterConfig: a.Writer, audit: a}
}

func (r *run) opener() *drivers.Opener {
	if r.audit != nil {
		return r.audit.Opener
	}
	return drivers.New(r.settings.Storage)
}

// markAudit makes a raw report an audit's, if it is one.
func (r *run) markAudit(raw *report.Report) {
	if r.audit == nil {
		return
	}
	raw.Trigger = report.TriggerAudit
	if r.origin.Out == nil {
		r.origin.Out = r.origin.Folder // so that a lake that cannot be written does not end up in the current folder
	} else if strings.HasSuffix(raw.Name, "Z_0_true") {
		raw.Name = origin.Tagged(raw.Name, strings.ToLower(rand.Text()[:8])) // tables of one name can share the folder and the second
	}
}
