package failures

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// Shows reports whether a message has a sign's text.
func Shows(text safe.Text, message string) bool {
	_, found := locate(text, message)
	return found
}

// Explain answers one failure.
func Explain(t *facts.Table, f *facts.Failure) *Scene { return explain(check.Table{Table: t}, f) }
