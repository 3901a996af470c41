package catalog

import (
	"time"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/reporter/report"
)

// DefaultDatabase holds the tables that name none.
const DefaultDatabase = "default"

// Entry is all that is kept under a name. Once in a Snapshot, it is never changed.
type Entry struct {
	// FQTN is Database.Name. Name has a suffix if another table had the name first.
	FQTN     string `json:"fqtn"`
	Database string `json:"database"`
	Name     string `json:"name"`
	Version  int64  `json:"version"`
	Deleted  bool   `json:"deleted,omitempty"`
	// Jobs is every job that has the table. It leaves the catalog with the last of them.
	Jobs []string `json:"jobs,omitempty"`
	// Latest is the newest result of any of them. An unreadable table keeps the name that it had.
	Latest    ranking.Table `json:"latest,omitzero"`
	AuditedAt time.Time     `json:"audited_at,omitzero"`
	// ReportTask is the newest task that could read the table, if any could.
	ReportTask string `json:"report_task,omitempty"`
	Runs       int64  `json:"runs,omitempty"`
}

// Table is what followers know of a table. Its version changes exactly when something else in it does, so it has
// nothing that each run would change.
type Table struct {
	Key            string        `json:"key"`
	FQTN           string        `json:"fqtn"`
	Database       string        `json:"database"`
	Name           string        `json:"name"`
	Status         report.Status `json:"status"`
	CatalogVersion int64         `json:"catalog_version"`
	Path           string        `json:"path"`
	Complete       bool          `json:"complete"`
	Error          string        `json:"error"`
	Files          *int64        `json:"files"`
	Bytes          *int64        `json:"bytes"`
	Rows           *report.Rows  `json:"rows"`
	Findings       []Finding     `json:"findings"`
}

// Finding is a finding that is open.
type Finding struct {
	ID       string          `json:"id"`
	Subject  string          `json:"subject"`
	Severity report.Severity `json:"severity"`
	Muted    bool            `json:"muted"`
}

// Key is what updates know the table by.
func (e *Entry) Key() string { return "TABLE:" + e.FQTN }

// Table returns what followers know of the entry. Findings that could not be checked again stay open.
func (e *Entry) Table() Table {
	l := e.Latest
	t := Table{
		Key: e.Key(), FQTN: e.FQTN, Database: e.Database, Name: e.Name, Status: l.Status, CatalogVersion: e.Version,
		Path: l.Path, Complete: l.Complete, Error: l.Error, Files: l.Files, Bytes: l.Bytes, Rows: l.Rows, Findings: []Finding{},
	}
	for _, f := range l.State().Open {
		t.Findings = append(t.Findings, Finding{f.ID, f.Subject, f.Severity, f.Muted})
	}
	return t
}

// Open counts the open findings of a severity that are not muted.
func (e *Entry) Open(severity report.Severity) int {
	return ranking.Count(e.Latest.State().Open, func(f ranking.Finding) bool { return f.Severity == severity && !f.Muted })
}
