package assemble

import (
	"slices"

	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// fromRemedy takes the finished text of package remedy on trust: it builds plain strings, and marks every name in them.
func fromRemedy(text string) string { return safe.AlreadyMarked(text).Sealed() }

func withSealedRemedies(findings []report.Finding) []report.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Remedy = convert(findings[i].Remedy, func(step *report.Step) report.Step {
			sealed := *step
			sealed.Action, sealed.Command, sealed.Warning = fromRemedy(step.Action), fromRemedy(step.Command), fromRemedy(step.Warning)
			return sealed
		})
	}
	return findings
}

func withSealedSettings(advice report.IndexAdvice) report.IndexAdvice {
	advice.Settings = convert(advice.Settings, func(setting *string) string { return fromRemedy(*setting) })
	return advice
}
