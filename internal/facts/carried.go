package facts

import (
	"iter"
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

	KeysAsked       bool        `json:"keys_asked,omitempty"`
	Keys            *Keys       `json:"keys,omitempty"`
	ValidationAsked bool        `json:"validation_asked,omitempty"`
	Validation      *Validation `json:"validation,omitempty"`

	Problems []Problem   `json:"problems,omitempty"`
	Notes    []safe.Text `json:"notes,omitempty"`
}

// NamedFiles yields every file that the sample names, so that it can be changed.
func (k *Keys) NamedFiles() iter.Seq[*KeyFile] {
	var files []*KeyFile
	for _, problems := range [][]KeyFileProblem{k.Damaged, k.Unread} {
		for i := range problems {
			files = append(files, &problems[i].File)
		}
	}
	for i := range k.Duplicates.Examples {
		rows := &k.Duplicates.Examples[i].Rows
		files = append(files, &rows[0].File, &rows[1].File)
	}
	return slices.Values(files)
}
