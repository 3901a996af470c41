package pipeline

import (
	"context"
	"fmt"
	"io"
	"strings"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/render"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// startBundle makes the collectors feed a bundle, if one is to be saved.
func (r *run) startBundle() {
	if r.settings.Save && r.settings.Zip || r.inputs.bundle {
		r.bundle = bundle.NewBuilder(r.settings, func() *policy.Bundler { return r.policy.Bundler(r.reader.location()) })
		r.request.Spool = r.bundle
	}
}

// finishBundle attaches the bundle to the report, or else a warning. It fails only if ctx has ended.
func (r *run) finishBundle(ctx context.Context, table *facts.Table, masked policy.Report) error {
	if r.bundle == nil {
		return nil
	}
	reading, stop := r.withTimeout(ctx)
	defer stop()
	r.bundle.PutEngine(table.Engine)
	zip, err := r.bundle.Finish(reading, bundle.Contents{
		Store: r.request.Store, Table: table, Carried: collectors.Carry(table, r.settings), Settings: r.given, Collected: r.started,
		Report: func(w io.Writer) error { return render.JSON(w, masked.Posted()) },
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		r.plan.Omissions = append(r.plan.Omissions, fmt.Sprintf("The bundle could not be made: %v.", err))
		return nil
	}
	zip.Warning = strings.TrimSpace(strings.Join(append([]string{zip.Warning}, r.bundleWarnings(table)...), " "))
	r.plan.Attachments, r.bundle = append(r.plan.Attachments, zip), nil
	return nil
}

// bundleWarnings saves the bundle's stand-ins, and returns what whoever posts the bundle should know.
func (r *run) bundleWarnings(table *facts.Table) (warnings []string) {
	if table.Engine != nil && r.settings.KeepMessages {
		warnings = append(warnings, "The bundle holds the whole text of exceptions, as --keep-messages asked. Read it before you post it.")
	}
	if r.policy.StandIns {
		return warnings
	}
	if r.settings.KeepNames {
		return append(warnings, "The bundle holds real names, as --keep-names asked.")
	}
	if err := r.policy.SaveNames(); err != nil {
		warnings = append(warnings, fmt.Sprintf("The bundle's stand-ins cannot be looked up, and may differ in the next run: %v.", err))
	}
	return warnings
}

// attachLogs adds the zip that --zip-logs asks for.
func (r *run) attachLogs(ctx context.Context, table *facts.Table) {
	if !r.settings.Save || !r.settings.ZipLogs {
		return
	}
	configs := []map[string]string{table.Config, table.Writer.Config, drivers.Secrets()}
	if table.Engine != nil {
		configs = append(configs, table.Engine.Config)
	}
	zipOf := func(_ context.Context, store storage.Store, path string) (delivery.Attachment, error) {
		return bundle.Logs(store, path, policy.Scrubber(configs...)), nil
	}
	open, err := fromStorage(r.opener, "--logs", r.settings.Logs, zipOf)
	var logs delivery.Attachment
	if err == nil {
		logs, err = open(ctx)
	}
	if err != nil {
		r.plan.Omissions = append(r.plan.Omissions, fmt.Sprintf("The zip of the logs could not be made: %v.", err))
		return
	}
	r.plan.Attachments = append(r.plan.Attachments, logs)
}
