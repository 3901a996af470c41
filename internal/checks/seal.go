package checks

import "hudidoctor/reporter/report"

// sealed returns the finding as a raw report holds it, but for what package remedy wrote, which package assemble seals.
func (f *finding) sealed() report.Finding {
	measured := make(map[string]any, len(f.Evidence))
	for name, value := range f.Evidence {
		measured[string(name.Redacted())] = value
	}
	return report.Finding{
		ID: f.ID, Severity: f.Severity, Confidence: f.Confidence, CausedBy: f.CausedBy, Evidence: measured,
		Subject: f.Subject.Sealed(), Summary: f.Summary.Sealed(), Consequence: f.Consequence.Sealed(), Remedy: f.Remedy,
	}
}

func (a indexAdvice) sealed() report.IndexAdvice {
	return report.IndexAdvice{
		Index: indexName(a.index).Sealed(), Rule: string(a.rule), Reason: a.reason.Sealed(), Caveat: a.caveat.Sealed(),
		Settings: a.settings,
		Current:  report.Sourced{Value: indexName(a.current).Sealed(), Source: report.Source(a.source)},
	}
}
