package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"hudidoctor/internal/engine/joboptions"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/reportname"
	"hudidoctor/internal/pipeline/assemble"
	"hudidoctor/internal/pipeline/handover"
	"hudidoctor/internal/pipeline/save"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/reporter/report"
)

// Plugin is the trigger of a report after a commit or a failed write.
type Plugin struct {
	defaults
	Session *handover.Session
}

func (p Plugin) inputs() inputs {
	return inputs{Options: Options{Settings: p.Session.Settings()}, writer: joboptions.FromWriteConfig(p.Session.WriterConfig())}
}

// addPluginFacts takes them from the running writer, instead of from saved reports.
func (p Plugin) addPluginFacts(r *run) {
	s, sources := p.Session, &r.request.Engine
	r.request.AfterWrite, r.request.Writer.HudiVersion = true, cmp.Or(s.HudiVersion, r.settings.HudiVersion)
	if s.Spark != nil {
		r.request.Writer.Engine = cmp.Or(r.request.Writer.Engine, facts.SomeSpark)
	}
	sources.Plugin = func(context.Context) facts.PluginRecord { return facts.PluginRecord{Failure: s.Failure()} }
	if s.Spark != nil && r.settings.EngineInfo && sources.Application == nil {
		sources.Application = s.ReadSpark
	}
}

// missingTable lets a write that failed before it created its table be reported on.
func (p Plugin) missingTable(error) error {
	if p.Session.Failed != nil {
		return errTableNotCreated
	}
	return errors.New("there is no table now; since the commit it may have been dropped, or an overwrite may have begun")
}

func (p Plugin) label(raw *report.Report, plan *delivery.Plan) {
	s := p.Session
	var application *facts.Application
	if s.Spark != nil {
		application = new(s.Spark.Facts())
	}
	assemble.AfterWrite(raw, s.Failed != nil, application, time.UnixMilli(s.JVMStartMs))
	if plan.Out == nil {
		plan.Out = plan.Folder // never the writer's current folder
	}
}

// Save saves a report of this trigger, and tells the writer's log where. It falls back on the folder that the jar names.
// The table gets two thirds of the time until the jar kills the binary, so that a store that hangs leaves time for that.
func (p Plugin) Save(ctx context.Context, result Result, killed time.Time) error {
	s, r, log := p.Session, result.masked.Data(), p.Session.Info
	if r.Status != report.StatusHealthy {
		log = s.Warn
	}
	first, stop := storage.WithLimit(ctx, time.Now(), time.Until(killed)*2/3)
	defer stop()
	saved, err := saveAndMark(first, result)
	if err != nil {
		reason := err.Error()
		if failure, ok := errors.AsType[*save.Error](err); ok {
			reason = failure.Reason() // its advice is about flags
		}
		s.Warn(fmt.Sprintf("%s: %s, so it goes to the writer's disk", r.Table.Name, reason))
		saved, err = saveLocally(ctx, result, s.LocalDir)
		log = s.Warn
	}
	for _, warning := range saved.Warnings {
		s.Warn(warning)
	}
	if len(saved.Paths) > 0 {
		log("saved " + strings.Join(saved.Paths, ", "))
	}
	return err
}

// saveAndMark also leaves the marker by which later reports know that the report folder holds the plugin's.
func saveAndMark(ctx context.Context, result Result) (save.Saved, error) {
	plan := result.Plan()
	if plan.Out == nil {
		return save.Saved{}, errors.New("there is no table to keep the report in")
	}
	saved, err := result.Save(ctx)
	if err == nil && plan.Folder != nil && *plan.Out == *plan.Folder {
		if folder, err := result.opener.DestinationFor(ctx, *plan.Folder, plan.Table); err == nil {
			_ = folder.Create(ctx, reportname.PluginMarker, nil) // it already exists from the second report on
		}
	}
	return saved, err
}

// saveLocally creates the folder for the writer's user alone, unless it is in a table, which save.Report refuses.
func saveLocally(ctx context.Context, result Result, dir string) (save.Saved, error) {
	if at, err := drivers.Parse(dir); err == nil && at.IsLocal() && !save.Intrudes(ctx, result.opener, result.Plan(), at) {
		if err := os.MkdirAll(at.String(), 0o700); err != nil {
			return save.Saved{}, err
		}
	}
	return save.Report(ctx, result.opener, result.masked, dir)
}
