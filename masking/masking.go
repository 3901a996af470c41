// Package masking has the only form of a report that can be printed or saved.
//
// Record keys, cell values and secrets are in no output. Names are a second level: they are kept in what is for the
// table's owner, and replaced by stand-ins in what is made to be posted. docs/privacy.md has the rules.
package masking

import (
	"io"

	"hudidoctor/internal/privacy/policy"
	"hudidoctor/reporter/report"
)

// Report is a report that has been masked. It comes from reporter.Generate or Load, and sinks take nothing else.
type Report policy.Report

// Data returns the report as the table's owner sees it, or nil for the zero Report. It must not be changed.
func (r Report) Data() *report.Report { return policy.Report(r).Data() }

// Posted returns the report as it may be posted: with stand-ins for names, unless they were asked to be kept.
// It must not be changed.
//
// Names cannot be told apart in a saved report's sentences. So for one that Load read with its names, Posted has the
// figures and the findings' ids, and none of the text.
func (r Report) Posted() *report.Report { return policy.Report(r).Posted() }

// Load reads a saved JSON report.
func Load(saved io.Reader) (Report, error) {
	r, err := policy.Load(saved)
	return Report(r), err
}
