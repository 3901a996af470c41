package checks

import (
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// sealed returns the finding as a raw report holds it.
func (f *finding) sealed() report.Finding {
	measured := make(map[string]any, len(f.Evidence))
	for name, value := range f.Evidence {
		measured[string(name.Redacted())] = value
	}
	return report.Finding{
		ID: f.ID, Severity: f.Severity, Confidence: f.Confidence, CausedBy: f.CausedBy, Evidence: measured,
		Subject: f.Subject.Sealed(), Summary: f.Summary.Sealed(), Consequence: f.Consequence.Sealed(), Remedy: each(f.Remedy, sealStep),
	}
}

func sealStep(s remedy.Step) report.Step {
	return report.Step{ID: s.ID, RunIn: s.RunIn, NotRun: s.NotRun, Action: s.Action.Sealed(), Command: s.Command.Sealed(), Warning: s.Warning.Sealed()}
}

func (a indexAdvice) sealed() report.IndexAdvice {
	return report.IndexAdvice{
		Index: indexName(a.index).Sealed(), Rule: string(a.rule), Reason: a.reason.Sealed(), Caveat: a.caveat.Sealed(),
		Settings: safe.SealEach(a.settings),
		Current:  report.Sourced{Value: indexName(a.current).Sealed(), Source: report.Source(a.source)},
	}
}
