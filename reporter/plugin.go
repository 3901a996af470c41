package reporter

import (
	"context"
	"errors"
	"slices"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/inside"
	"hudidoctor/internal/pipeline/handover"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/masking"
	"hudidoctor/reporter/report"
)

// AfterWrite is Generate for the plugin. It is not meant for outside programs.
func AfterWrite(ctx context.Context, s *handover.Session) (masking.Report, error) {
	return Generate(ctx, Options{Table: s.Table, Settings: s.Settings(), WriterConfig: s.WriterConfig(), plugin: s})
}

// hearPlugin adds the plugin as a source: the one that asked for this report, or else its saved reports.
func (r *run) hearPlugin() {
	s, sources := r.plugin, &r.request.Engine
	if s == nil {
		if r.origin.Folder != nil {
			sources.Witness = r.recall
		}
		return
	}
	r.request.AfterWrite, r.request.Writer.HudiVersion = true, s.HudiVersion
	sources.Witness = func(context.Context) facts.Witness { return facts.Witness{Failure: s.Failure()} }
	if s.Spark != nil && r.settings.EngineInfo && sources.Application == nil {
		sources.Application = s.ReadSpark
	}
}

// recall reads the plugin's saved reports. Nobody asked for them, so one that cannot be read is no problem.
func (r *run) recall(ctx context.Context) facts.Witness {
	folder, err := r.origin.Opener.Store(ctx, *r.origin.Folder)
	if err != nil {
		return facts.Witness{}
	}
	newest, failed := collectors.PluginReports(ctx, folder, r.request.AsOf)
	w := masking.Recall(inside.Only{}, newest, failed)
	if !r.settings.EngineInfo {
		w.Failure = nil
	}
	return w
}

// orWithoutTable lets a write that failed before it had made its table be reported on all the same.
func (r *run) orWithoutTable(ctx context.Context, table *facts.Table, err error) (*facts.Table, error) {
	if !errors.Is(err, facts.ErrNoTable) || r.plugin == nil {
		return table, err
	}
	if r.plugin.Failed == nil {
		return nil, errors.New("there is no table now; since the commit it may have been dropped, or an overwrite may have begun")
	}
	r.origin.Folder, r.tableless = nil, true
	table = collectors.WithoutTable(ctx, r.request)
	if table.Config.Name() == "" {
		table.Config["hoodie.table.name"] = r.location.Base()
	}
	return table, nil
}

func onlyTheFailure(v checks.Verdict) checks.Verdict {
	const kept = "write-failed"
	only := checks.Verdict{Findings: slices.DeleteFunc(v.Findings, func(f report.Finding) bool { return f.ID != kept })}
	for i := range only.Findings {
		only.Findings[i].CausedBy = nil
	}
	for _, id := range checks.IDs() {
		if id != kept {
			only.NotChecked = append(only.NotChecked, report.NotChecked{ID: id, Reason: safe.Text("there is no table yet").Sealed()})
		}
	}
	return only
}
