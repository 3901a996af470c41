// Package pipeline makes one report. It is given a Source and a Trigger, and returns a masked report:
//
//	source ─▶ collectors ─▶ facts ─▶ checks ─▶ assemble ─▶ policy ─▶ Result
//
// What differs between a table, a copy and a bundle is in source*.go. What differs between the command line, the plugin
// and an audit is in trigger*.go. The rest of the package does not ask which it has.
package pipeline

import (
	"context"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/pipeline/assemble"
	"hudidoctor/internal/pipeline/save"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/masking"
)

// Run reads a source and judges it. It fails if the options are wrong, if there is no table to be read, or if ctx ends.
// Anything else that cannot be read in time makes the report incomplete.
func Run(ctx context.Context, source Source, trigger Trigger) (Result, error) {
	r, err := start(ctx, source, trigger)
	if err != nil {
		return Result{}, err
	}
	defer r.close()
	judge, err := checks.New(r.settings.Skip, r.settings.Thresholds)
	if err != nil {
		return Result{}, err
	}
	r.request.Limits = judge.Limits
	if err := r.readStdin(ctx); err != nil {
		return Result{}, err
	}
	if r.request.Engine, err = r.engineSources(ctx); err != nil {
		return Result{}, err
	}
	trigger.addPluginFacts(r)
	r.startBundle()
	table, err := r.readTable(ctx)
	if err != nil {
		return Result{}, err
	}
	table.UpgradeTo, table.StandIns = r.settings.UpgradeTo, r.policy.StandIns
	r.policy.LearnNames(table)
	raw := assemble.Report(table, judge.Judge(table), r.settings, r.elapsed())
	trigger.label(raw, r.plan)
	masked := r.policy.Mask(raw, r.plan)
	if err := r.finishBundle(ctx, table, masked); err != nil {
		return Result{}, err
	}
	r.attachLogs(ctx, table)
	if r.settings.Timeout > 0 {
		r.plan.TimeLeft = new(r.timeLeft())
	}
	return Result{masked, r.opener}, nil
}

// Result is a masked report, and the means to save it over the connections that its run opened.
type Result struct {
	masked policy.Report
	opener *drivers.Opener
}

// Report returns the report. After Save, it has the name that it was saved under.
func (r *Result) Report() masking.Report { return masking.Report(r.masked) }

// Plan returns the run's settings, and where and with what the report would be saved.
func (r *Result) Plan() *delivery.Plan { return r.masked.Plan() }

// Save saves the report where its plan says.
func (r *Result) Save(ctx context.Context) (save.Saved, error) {
	saved, err := save.Report(ctx, r.opener, r.masked, "")
	r.masked = r.masked.Named(saved.Name)
	return saved, err
}
