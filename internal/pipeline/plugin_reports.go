package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/reporter/report"
)

// readPluginReports returns what the plugin's saved reports say of the writer: its config from the newest report, and the
// failure from the newest report on one. Nobody asked for them, so one that cannot be read is not a problem.
func (r *run) readPluginReports(ctx context.Context) (record facts.PluginRecord) {
	folder, err := r.opener.Store(ctx, *r.plan.Folder)
	if err != nil {
		return record
	}
	newest, failed := collectors.PluginReports(ctx, folder, r.request.AsOf)
	if saved, err := policy.Load(bytes.NewReader(newest)); err == nil && saved.Data().MetaInfo != nil {
		data := saved.Data()
		record.Saved, record.TableVersion, record.Writer.Config = data.GeneratedAt, data.Table.TableVersion, unmaskedOptions(saved)
		version := data.Table.HudiVersion
		if _, ok := hudi.ParseRelease(version.Value); ok && version.Source == report.SourceGiven && savedVersion().MatchString(version.Value) {
			record.Writer.HudiVersion = version.Value
		}
	}
	if saved, err := policy.Load(bytes.NewReader(failed)); err == nil && r.settings.EngineInfo && saved.Data().EngineInfo != nil {
		record.Failure = lastFailedWrite(saved.Data().EngineInfo.Failures)
	}
	return record
}

// unmaskedOptions leaves out a value that masking changed, which is then unknown, and the table's own properties.
func unmaskedOptions(saved policy.Report) map[string]string {
	options := map[string]string{}
	for key, value := range saved.Data().MetaInfo.Configs.Hoodie {
		if !saved.Altered(key, value) && strings.HasPrefix(key, "hoodie.") && !strings.HasPrefix(key, "hoodie.table.") {
			options[key] = value
		}
	}
	return options
}

// The owner's report shows these unmasked, and anyone may have edited the file, so their form is checked.
var (
	savedClass   = text.Pattern(`^[\w$.]{0,300}$`)
	savedFrame   = text.Pattern(`^[\w$./<>@-]{1,400}\([\w$.:<> -]{0,100}\)$`)
	savedVersion = text.Pattern(`^[\w.,:/\[\]*'" +-]{0,100}$`)
	savedWords   = text.Pattern(`^[a-z ]{0,30}$`)
)

func lastFailedWrite(failures []report.Failure) *facts.Failure {
	var last *report.Failure
	for i, f := range failures {
		valid := len(f.Chain) > 0 && f.LastAt != nil && savedWords().MatchString(f.Kind) && savedWords().MatchString(f.Phase)
		if f.EndedWrite && valid && (last == nil || f.LastAt.After(*last.LastAt)) {
			last = &failures[i]
		}
	}
	if last == nil {
		return nil
	}
	f := &facts.Failure{
		Kind: facts.FailureKind(last.Kind), Count: 1, First: *last.LastAt, Last: *last.LastAt,
	}
	for _, link := range last.Chain {
		x := facts.Exception{ExceptionText: facts.ExceptionText{Message: link.Message}}
		if savedClass().MatchString(link.Class) {
			x.Class = link.Class
		}
		x.Frames = slices.DeleteFunc(link.Frames, func(frame string) bool { return !savedFrame().MatchString(frame) })
		f.Chain = append(f.Chain, x)
	}
	logs.Describe(f)
	f.EndedWrite, f.Repeats, f.Phase = last.EndedWrite, last.Repeats, cmp.Or(facts.WritePhase(last.Phase), f.Phase)
	if last.Doing == "" && f.Reached == facts.BeforeInstant { // 0.1.0 kept only the top of each stack
		f.Reached = ""
	}
	return f
}
