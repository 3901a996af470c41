package history

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"hudidoctor/masking"
)

// sectionTables keep each section once, however many reports have it. A report of schema 5 is whole, and has none.
var sectionTables = []string{
	`CREATE TABLE IF NOT EXISTS doctor_sections (section_key CHAR(32) NOT NULL PRIMARY KEY, section_gzip {blob} NOT NULL) {options}`,
	`CREATE TABLE IF NOT EXISTS doctor_report_sections (
		task_id VARCHAR(128) NOT NULL, at_byte BIGINT NOT NULL, section_key CHAR(32) NOT NULL, PRIMARY KEY (task_id, at_byte),
		FOREIGN KEY (task_id) REFERENCES doctor_reports (task_id) ON DELETE CASCADE,
		FOREIGN KEY (section_key) REFERENCES doctor_sections (section_key)) {options}`,
	`CREATE INDEX sections_by_key ON doctor_report_sections (section_key)`,
	configsTable,
	`CREATE INDEX configs_by_key ON doctor_configs (section_key)`,
}

const (
	insertSectionUses = "doctor_report_sections (task_id, at_byte, section_key)"
	sectionIsUnused   = `NOT EXISTS (SELECT 1 FROM doctor_report_sections u WHERE u.section_key = doctor_sections.section_key)
		AND NOT EXISTS (SELECT 1 FROM doctor_configs c WHERE c.section_key = doctor_sections.section_key)`
)

// addSections stores the sections that the history lacks. If one is pruned before its use is recorded,
// the foreign key fails the transaction, which is tried again.
func (s *Store) addSections(ctx context.Context, db session, sections []section) error {
	var keys []any
	lacking := map[any][]byte{}
	for _, section := range sections {
		keys, lacking[section.Key] = append(keys, section.Key), section.Gzip
	}
	for chunk := range slices.Chunk(keys, 256) {
		known, err := column(ctx, db, `SELECT section_key FROM doctor_sections WHERE section_key IN `+placeholders(len(chunk)), chunk...)
		if err != nil {
			return err
		}
		for _, key := range known {
			delete(lacking, key)
		}
	}
	insert := s.dialect().Replace(`INSERT INTO doctor_sections VALUES (?, ?) {unless known}`)
	for _, key := range keys {
		if data, ok := lacking[key]; ok {
			if _, err := db.ExecContext(ctx, insert, key, data); err != nil {
				return err
			}
			delete(lacking, key)
		}
	}
	return nil
}

// ErrNoReport is for a task that is not in the history, or whose table could not be read.
var ErrNoReport = errors.New("the history has no report of that task")

// Report returns the report of a task.
func (s *Store) Report(ctx context.Context, taskID string) (masking.Report, error) {
	var p packed
	// The sections come first, so that a run which is pruned meanwhile is absent, and not in pieces.
	const query = `SELECT u.at_byte, s.section_gzip FROM doctor_report_sections u
		JOIN doctor_sections s ON s.section_key = u.section_key WHERE u.task_id = ? ORDER BY u.at_byte`
	err := each(ctx, s.db, query, []any{taskID}, func(rows *sql.Rows) error {
		var part section
		err := rows.Scan(&part.At, &part.Gzip)
		p.Sections = append(p.Sections, part)
		return err
	})
	if err == nil {
		err = s.db.QueryRowContext(ctx, `SELECT report_gzip FROM doctor_reports WHERE task_id = ?`, taskID).Scan(&p.Rest)
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && len(p.Rest) == 0 {
		return masking.Report{}, ErrNoReport
	} else if err != nil {
		return masking.Report{}, s.failure("read", err)
	}
	text, err := p.text()
	if err != nil {
		return masking.Report{}, s.failure("read", err)
	}
	return masking.Load(text)
}
