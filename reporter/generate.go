// Package reporter makes a report on one Hudi table. Print or save it with package sinks.
package reporter

import (
	"context"
	"time"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/origin"
	"hudidoctor/internal/pipeline/assemble"
	"hudidoctor/internal/pipeline/handover"
	"hudidoctor/masking"
	"hudidoctor/reporter/report"
)

// Options says what to report on, and how.
type Options struct {
	// Table is a path, or a file:, s3:, s3a: or s3n: URL, of a table, a bundle or a plain zip.
	Table string

	// Settings are by the names in docs/settings.md, such as "include.sample.keys". They beat those in PropsFile.
	// Set "save" to "false" if the report will not be saved, to spare the work of a bundle.
	Settings map[string]string

	// WriterConfig holds the hoodie.* and spark.* options of the job that writes the table. It beats PropsFile.
	WriterConfig map[string]string

	// PropsFile names a properties file that holds settings, the writer's config, or both.
	PropsFile string

	// Progress, if set, is called several times a second from one goroutine, and not after Generate returns.
	Progress func(Progress)

	audit  *origin.Audit
	plugin *handover.Session
}

// Generate reads a table and judges it. It fails if the options are wrong, if there is no table to be read, or if ctx
// ends. Anything else that cannot be read, or is not read within the timeout setting, makes the report incomplete.
//
// It never changes the table. It may put the key of the table's stand-ins in the report folder or the user's state folder.
func Generate(ctx context.Context, o Options) (masking.Report, error) {
	r, err := newRun(ctx, o)
	if err != nil {
		return masking.Report{}, err
	}
	defer r.close()
	judge, err := checks.New(r.settings.Skip, r.settings.Thresholds)
	if err != nil {
		return masking.Report{}, err
	}
	r.request.Limits = judge.Limits
	if r.request.Engine, err = r.engineSources(ctx); err != nil {
		return masking.Report{}, err
	}
	r.hearPlugin()
	r.startBundle()
	table, err := r.readTable(ctx)
	if err != nil {
		return masking.Report{}, err
	}
	r.policy.Learn(table)
	raw := r.assemble(table, judge.Judge(table))
	r.markAudit(raw)
	masked := r.policy.Mask(raw, r.origin)
	if err := r.finishBundle(ctx, table, masked); err != nil {
		return masking.Report{}, err
	}
	r.attachLogs(ctx, table)
	if r.settings.Timeout > 0 {
		r.origin.TimeLeft = new(r.timeLeft())
	}
	return masked, nil
}

// assemble lays the verdict out as a raw report.
func (r *run) assemble(table *facts.Table, verdict checks.Verdict) *report.Report {
	if r.tableless {
		verdict = onlyTheFailure(verdict)
	}
	raw := assemble.Report(table, verdict, r.settings, r.elapsed())
	if s := r.plugin; s != nil {
		var application *facts.Application
		if s.Spark != nil {
			application = new(s.Spark.Facts())
		}
		assemble.AfterWrite(raw, s.Failed != nil, application, time.UnixMilli(s.JVMStartMs))
	}
	return raw
}

func (r *run) elapsed() assemble.Run {
	return assemble.Run{Started: r.started, Took: time.Since(r.started)}
}
