package masking

import (
	"bytes"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/inside"
	"hudidoctor/reporter/report"
)

// Recall reads back what the plugin's saved reports say of the writer: its config from the newest, and the failure from
// the newest on one. Either may be nil. It is not meant for outside programs.
func Recall(_ inside.Only, newest, failed []byte) (w facts.Witness) {
	if r, err := Load(bytes.NewReader(newest)); err == nil && r.own.MetaInfo != nil {
		w.Saved, w.TableVersion, w.Writer.Config = r.own.GeneratedAt, r.own.Table.TableVersion, unmaskedOptions(r.own)
		version := r.own.Table.HudiVersion
		if _, ok := hudi.ParseRelease(version.Value); ok && version.Source == report.SourceGiven && plainText.MatchString(version.Value) {
			w.Writer.HudiVersion = version.Value
		}
	}
	if r, err := Load(bytes.NewReader(failed)); err == nil && r.own.EngineInfo != nil {
		w.Failure = lastFailedWrite(r.own.EngineInfo.Failures)
	}
	return w
}

var holdsStandIn = text.Pattern(`[a-z]_[a-z2-7]{12}`)

// unmaskedOptions leaves out a value that masking changed, which is then unknown, and the table's own properties.
func unmaskedOptions(r *report.Report) map[string]string {
	options := map[string]string{}
	for key, value := range r.MetaInfo.Configs.Hoodie {
		changed := strings.Contains(value, masked) || r.Anonymized && holdsStandIn().MatchString(key+" "+value)
		if !changed && strings.HasPrefix(key, "hoodie.") && !strings.HasPrefix(key, "hoodie.table.") {
			options[key] = value
		}
	}
	return options
}

// The owner sees classes, frames and kinds as they are, so those of a file that anyone may have edited are checked.
var (
	savedClass = text.Pattern(`^[\w$.]{0,300}$`)
	savedFrame = text.Pattern(`^[\w$./<>@-]{1,400}\([\w$.:<> -]{0,100}\)$`)
	savedWords = text.Pattern(`^[a-z ]{0,30}$`)
)

func lastFailedWrite(failures []report.Failure) *facts.Failure {
	var last *report.Failure
	for i, f := range failures {
		sound := len(f.Chain) > 0 && f.LastAt != nil && savedWords().MatchString(f.Kind) && savedWords().MatchString(f.Phase)
		if f.EndedWrite && sound && (last == nil || f.LastAt.After(*last.LastAt)) {
			last = &failures[i]
		}
	}
	if last == nil {
		return nil
	}
	f := &facts.Failure{Kind: facts.FailureKind(last.Kind), Phase: facts.WritePhase(last.Phase), Count: 1, First: *last.LastAt, Last: *last.LastAt}
	for _, link := range last.Chain {
		x := facts.Exception{ExceptionText: facts.ExceptionText{Message: link.Message}}
		if savedClass().MatchString(link.Class) {
			x.Class = link.Class
		}
		x.Frames = slices.DeleteFunc(link.Frames, func(frame string) bool { return !savedFrame().MatchString(frame) })
		f.Chain = append(f.Chain, x)
	}
	return f
}
