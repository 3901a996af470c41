package ranking

import (
	"encoding/json"
	"errors"
	"fmt"

	"hudidoctor/internal/format/text"
	"hudidoctor/reporter/report"
)

// Baseline is an earlier audit's JSON.
type Baseline struct {
	states map[[2]string]TableState // by job and path; under the empty job is that of any job
}

// ParseBaseline reads what an audit printed as JSON.
func ParseBaseline(data []byte) (*Baseline, error) {
	var saved struct {
		Version int `json:"audit_version"`
		Tables  []struct {
			Path, Name, Database, Job, Inputs string
			Status                            report.Status
			Findings, Unchecked               []Finding
		}
	}
	switch err := json.Unmarshal([]byte(text.Decode(data)), &saved); {
	case saved.Version > Version:
		return nil, fmt.Errorf("it has version %d, and this release reads up to %d: upgrade hudi-doctor", saved.Version, Version)
	case err != nil || saved.Tables == nil:
		return nil, errors.New("it is not the whole output of hudi-doctor audit --format json")
	}
	b := &Baseline{map[[2]string]TableState{}}
	for _, t := range saved.Tables {
		state := Table{
			Path: t.Path, Name: t.Name, Database: t.Database, Status: t.Status, Inputs: t.Inputs, Findings: t.Findings, Unchecked: t.Unchecked,
		}.State()
		b.states[[2]string{t.Job, t.Path}], b.states[[2]string{"", t.Path}] = state, state
	}
	return b, nil
}

// Paths returns each path, with whether it is known to be a table.
func (b *Baseline) Paths() map[string]bool {
	paths := map[string]bool{}
	for _, state := range b.states {
		paths[state.Path] = paths[state.Path] || state.IsTable()
	}
	return paths
}

// State returns what that job found on the table, or else what any other did.
func (b *Baseline) State(job, path string) TableState {
	if state, ok := b.states[[2]string{job, path}]; ok {
		return state
	}
	return b.states[[2]string{"", path}]
}
