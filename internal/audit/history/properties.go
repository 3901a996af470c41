package history

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"github.com/klauspost/compress/gzip"

	"hudidoctor/internal/settings"
)

// maxConfigRows is how many of a writer's options a run has as rows of gobblin_job_properties. A writer's whole config
// has some 400, which would take 80 KB in each run, so a longer one is a section.
const maxConfigRows = 24

const configsTable = `CREATE TABLE IF NOT EXISTS doctor_configs (
	job_id VARCHAR(128) NOT NULL PRIMARY KEY, section_key CHAR(32) NOT NULL,
	FOREIGN KEY (job_id) REFERENCES gobblin_job_executions (job_id) ON DELETE CASCADE,
	FOREIGN KEY (section_key) REFERENCES doctor_sections (section_key)) {options}`

// addProperties adds the job's properties to the rows that begin a run.
func (r *Run) addProperties(ctx context.Context, db session, to *rows) error {
	own, config := map[string]string{}, map[string]string{}
	for key, value := range r.job.Properties {
		if strings.HasPrefix(key, "spark.") || strings.HasPrefix(key, "hoodie.") && !strings.HasPrefix(key, settings.Prefix) {
			config[key] = value
		} else {
			own[key] = value
		}
	}
	if len(config) <= maxConfigRows {
		to.addProperties("job", r.ID, r.job.Properties)
		return nil
	}
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	shared := newSection(0, text)
	to.addProperties("job", r.ID, own)
	to.add("doctor_configs (job_id, section_key)", r.ID, shared.Key)
	return r.store.addSections(ctx, db, []section{shared})
}

// properties returns all of a run's properties.
func (s *Store) properties(ctx context.Context, jobID string) (map[string]string, error) {
	properties := map[string]string{}
	const query = `SELECT property_key, property_value FROM gobblin_job_properties WHERE job_id = ?`
	err := each(ctx, s.db, query, []any{jobID}, func(rows *sql.Rows) error {
		var key, value string
		err := rows.Scan(&key, &value)
		properties[key] = value
		return err
	})
	if err != nil {
		return nil, err
	}
	var config []byte
	const shared = `SELECT s.section_gzip FROM doctor_configs c JOIN doctor_sections s ON s.section_key = c.section_key WHERE c.job_id = ?`
	if err := s.db.QueryRowContext(ctx, shared, jobID).Scan(&config); errors.Is(err, sql.ErrNoRows) {
		return properties, nil
	} else if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(config))
	if err != nil {
		return nil, err
	}
	return properties, json.NewDecoder(text).Decode(&properties)
}
