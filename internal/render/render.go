// Package render writes a masked report for people and for programs: as text, Markdown, HTML and JSON.
//
// Every name in a report comes from a table, and is treated as hostile text. The three formats for people say the
// same things, which findings.go, evidence.go and summary.go put into words once.
//
// The views of an audit and the pages of the service are built on Page and Terminal, in their own packages.
package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"hudidoctor/reporter/report"
)

// JSON writes the report as docs/report.schema.json describes it.
func JSON(w io.Writer, r *report.Report) error {
	if r.EngineInfo == nil || len(r.EngineInfo.Runtime) == 0 {
		return WriteJSON(w, r)
	}
	// A report can have thousands of stages, and an encoder holds several copies of its output. So they go one by one.
	rest, engine := *r, *r.EngineInfo
	rest.EngineInfo, engine.Runtime = &engine, []report.RuntimeInfo{}
	var frame, row bytes.Buffer
	if err := WriteJSON(&frame, &rest); err != nil {
		return err
	}
	const list = "\n    \"engine_runtime_info\": ["
	at := bytes.LastIndex(frame.Bytes(), []byte(list)) + len(list)
	out, encoder := bufio.NewWriterSize(w, 64<<10), json.NewEncoder(&row)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("      ", "  ")
	_, _ = out.Write(frame.Bytes()[:at]) // Flush returns the first error
	separator := "\n      "
	for i := range r.EngineInfo.Runtime {
		row.Reset()
		row.WriteString(separator)
		if err := encoder.Encode(&r.EngineInfo.Runtime[i]); err != nil {
			return err
		}
		_, _ = out.Write(row.Bytes()[:row.Len()-1])
		separator = ",\n      "
	}
	_, _ = out.WriteString("\n    ")
	_, _ = out.Write(frame.Bytes()[at:])
	return out.Flush()
}

// WriteJSON writes any value as indented JSON, without escaping HTML.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
