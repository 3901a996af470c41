package facts

import (
	"slices"
	"time"

	"hudidoctor/internal/privacy/safe"
)

// Carried is what a report learned from files and flags that a bundle does not hold. With it, the same collectors reach
// the same facts from the bundle.
type Carried struct {
	Location string    `json:"location" privacy:"location"`
	AsOf     time.Time `json:"as_of"`
	// Lag is how far before AsOf the ages were measured from. The other two are the Clock's.
	Lag         time.Duration `json:"lag_ns,omitempty"`
	CoarseTimes bool          `json:"coarse_times,omitempty"`
	Undated     bool          `json:"undated,omitempty"`

	// JobOnly is true if there was no table. TableName is then the one that the job gave.
	JobOnly   bool   `json:"job_only,omitempty"`
	TableName string `json:"table_name,omitempty" privacy:"name"`

	Writer          Writer               `json:"writer"`
	PropertiesFault safe.Text            `json:"properties_fault,omitempty"`
	PropertiesSaved time.Time            `json:"properties_saved,omitzero"`
	Damage          map[string]safe.Text `json:"damage,omitempty" privacy:"path"` // reasons by path

	Listed           string   `json:"listing" privacy:"constant"` // the source of the listing; "" if there is none
	Partial          bool     `json:"partial,omitempty"`
	MetaPartial      bool     `json:"hoodie_partial,omitempty"` // .hoodie was not listed in full
	MetadataUncopied bool     `json:"metadata_uncopied,omitempty"`
	Orphans          []string `json:"orphans,omitempty" privacy:"instant"` // the instants that were still on no timeline after the listing
	Peaks            Peaks    `json:"peaks,omitzero"`
	Misdated         []string `json:"misdated,omitempty" privacy:"partition"`

	Earlier *Sighting `json:"earlier,omitempty"`

	KeysAsked bool `json:"keys_asked,omitempty"`
	Samples
	ValidationAsked bool        `json:"validation_asked,omitempty"`
	Validation      *Validation `json:"validation,omitempty"`

	Problems []Problem   `json:"problems,omitempty"`
	Notes    []safe.Text `json:"notes,omitempty"`
}

// uncodedNoDataFiles is how a bundle of 0.1.0, which has no codes, stores ProblemNoDataFiles.
const uncodedNoDataFiles = "there are no data files beside .hoodie; if this is a copy of that folder alone, add --listing-file"

// CodedProblems returns the problems with the codes that this release knows, whichever release made the bundle.
func (c *Carried) CodedProblems() []Problem {
	problems := slices.Clone(c.Problems)
	for i, p := range problems {
		problems[i].Code = ""
		if p.Code == ProblemNoDataFiles || p.Reason == uncodedNoDataFiles {
			problems[i].Code = ProblemNoDataFiles
		}
	}
	return problems
}
