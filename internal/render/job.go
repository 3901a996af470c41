package render

import (
	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// subject names what a report is about: its table, or with none, the job.
func subject(r *report.Report) string {
	switch {
	case r.Job == nil:
		return tableName(r.Table)
	case r.Table.Name == "":
		return "the job"
	}
	return "the job that writes " + r.Table.Name
}

// subjectKind says what kind of table or job it is.
func subjectKind(r *report.Report) string {
	if r.Job == nil {
		return tableKind(r.Table)
	}
	text := "No table was read"
	if r.Job.Engine != "" {
		text += "; " + r.Job.Engine
	}
	if r.Table.HudiVersion.Value == "" {
		return text + "; Hudi's release is unknown (--hudi-version gives it)"
	}
	return text + "; Hudi " + sourced(r.Table.HudiVersion)
}

// optionsText says how much of the job's options is known.
func optionsText(job *report.Job) string {
	switch {
	case job.OptionsSet == 0:
		return ""
	case job.Whole:
		return human.Count(job.OptionsSet) + " set, taken to be all that the job sets"
	}
	return human.Count(job.OptionsSet) + " set; the job may set more"
}
