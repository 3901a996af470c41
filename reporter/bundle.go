package reporter

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"hudidoctor/internal/bundle"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/origin"
	"hudidoctor/internal/render"
	"hudidoctor/internal/storage"
	"hudidoctor/masking"
)

// startBundle makes the collectors feed a bundle, if one is to be saved.
func (r *run) startBundle() {
	if r.settings.Save && r.settings.Zip || r.audit != nil && r.audit.Bundle {
		r.bundle = bundle.NewBuilder(r.settings, func() *masking.Bundler { return r.policy.Bundler(r.tableLocation()) })
		r.request.Spool = r.bundle
	}
}

// finishBundle attaches the bundle to the report, or else a warning. It fails only if ctx has ended.
func (r *run) finishBundle(ctx context.Context, table *facts.Table, report masking.Report) error {
	if r.bundle == nil {
		return nil
	}
	reading, stop := r.withTimeout(ctx)
	defer stop()
	engineWarning := r.bundleEngine(table)
	zip, err := r.bundle.Finish(reading, bundle.Contents{
		Store: r.request.Store, Table: table, Carried: collectors.Carry(table, r.settings), Settings: r.given, Collected: r.started,
		Report: func(w io.Writer) error { return render.JSON(w, report.Posted()) },
	})
	zip.Warning = strings.TrimSpace(zip.Warning + " " + engineWarning)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		r.origin.Omissions = append(r.origin.Omissions, fmt.Sprintf("The bundle could not be made: %v.", err))
		return nil
	case !r.policy.StandIns && r.settings.KeepNames:
		zip.Warning = strings.TrimSpace(zip.Warning + " The bundle holds real names, as --keep-names asked.")
	case !r.policy.StandIns:
		if err := r.policy.Used(); err != nil {
			zip.Warning = strings.TrimSpace(fmt.Sprintf("%s The bundle's stand-ins cannot be looked up, and may differ in the next run: %v.", zip.Warning, err))
		}
	}
	r.origin.Attachments, r.bundle = append(r.origin.Attachments, zip), nil
	return nil
}

// close frees what the run holds, but not a finished bundle.
func (r *run) close() {
	r.endSource()
	r.source.Close()
	if r.bundle != nil {
		r.bundle.Discard()
	}
}

// attachLogs adds the zip that --zip-logs asks for.
func (r *run) attachLogs(ctx context.Context, table *facts.Table) {
	if !r.settings.Save || !r.settings.ZipLogs {
		return
	}
	configs := []map[string]string{table.Config, table.Writer.Config, {
		"secret": os.Getenv("AWS_SECRET_ACCESS_KEY"), "token": os.Getenv("AWS_SESSION_TOKEN"),
	}}
	if table.Engine != nil {
		configs = append(configs, table.Engine.Config)
	}
	open, err := fromStorage(r.origin.Opener, "--logs", r.settings.Logs, func(_ context.Context, store storage.Store, path string) (origin.Attachment, error) {
		return bundle.Logs(store, path, r.policy.Scrubber(configs...)), nil
	})
	var logs origin.Attachment
	if err == nil {
		logs, err = open(ctx)
	}
	if err != nil {
		r.origin.Omissions = append(r.origin.Omissions, fmt.Sprintf("The zip of the logs could not be made: %v.", err))
		return
	}
	r.origin.Attachments = append(r.origin.Attachments, logs)
}
