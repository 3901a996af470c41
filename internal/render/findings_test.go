package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/reporter/report"
)

func TestAnEffectDoesNotRepeatItsRootsCure(t *testing.T) {
	repeated := report.Step{ID: "cure-failure", Action: "Use the table's value.", Command: "a=b"}
	warned := report.Step{ID: "cure-failure", Action: "Use the table's value.", Command: "a=b", Warning: "Check the path."}
	other := report.Step{ID: "advice", Action: "Run it again."}
	findings := []report.Finding{
		{ID: "root", Severity: report.SeverityWarning, Remedy: []report.Step{{Action: "Set this.", Command: "a=b"}, {Action: "Wait."}}},
		{ID: "effect", Severity: report.SeverityCritical, CausedBy: new("root"), Remedy: []report.Step{repeated, warned, other}},
	}
	roots, _ := causes(findings)
	if d := cmp.Diff([]report.Step{warned, other}, roots[0].Effects[0].Remedy); d != "" {
		t.Error(d)
	}
	if findings[1].Remedy[0] != repeated {
		t.Error("the report itself was changed")
	}
}
