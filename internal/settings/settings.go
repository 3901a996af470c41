// Package settings defines each setting of a report once, for the flag, the --props file and the Go API.
package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/settings/usage"
	"hudidoctor/internal/storage"
)

// Prefix is what stands before a setting's name in a properties file.
const Prefix = "hoodie.write.diagnostic.reporter."

// DefaultKeep is how many reports of each trigger a report folder keeps.
const DefaultKeep = 20

const thresholdPrefix = "threshold."

// The values of Settings.Listing.
const (
	ListAuto     = "auto"
	ListStorage  = "storage"
	ListMetadata = "metadata"
)

// Settings is the parsed settings of one report.
type Settings struct {
	Save     bool
	Output   string
	BasePath string
	Keep     int
	// KeepGiven is false if Keep is only the default, which gives way to the value that an earlier report was given.
	KeepGiven bool

	Zip, ZipCommitsOnly bool
	ZipMaxSize          int64

	DataInfo, MetaInfo bool
	SampleKeys         bool
	NoDataFiles        bool
	Commits            int
	Archive            bool
	ArchiveBudget      int64
	NoCache            bool
	Listing            string
	ListingFile        string
	ValidateMetadata   bool

	Engine

	Anonymize, KeepNames bool
	KeepMessages         bool

	HudiVersion string // "" unless it was given

	AsOf       time.Time
	Timeout    time.Duration
	UpgradeTo  string
	FailOn     string
	Skip       []string
	Thresholds map[string]string // by "ID.NAME"

	Concurrency int
	Storage     storage.Options
}

// Error is a mistake in how the program was called.
type Error = usage.Error

// Errorf returns an Error.
func Errorf(format string, args ...any) error { return usage.Errorf(format, args...) }

// Parse reads settings by name. Those that are left out get their defaults.
func Parse(values map[string]string) (*Settings, error) {
	s := &Settings{Thresholds: map[string]string{}}
	for _, d := range Definitions {
		if d.Default == "" {
			continue
		}
		if err := d.set(s, d.Default); err != nil {
			panic("the default of " + d.Name + " is wrong: " + err.Error())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := s.set(name, values[name]); err != nil {
			return nil, Errorf("%w", err)
		}
	}
	s.KeepGiven = strings.TrimSpace(values["keep"]) != ""
	if strings.TrimSpace(values["concurrency"]) != "" { // otherwise each driver has its own default
		s.Storage.Concurrency = s.Concurrency
	}
	if s.NoDataFiles && s.SampleKeys {
		return nil, Errorf("--sample-keys reads data files, which --no-data-files forbids: give one of them")
	}
	if s.Anonymize && s.KeepNames {
		return nil, Errorf("--anonymize and --keep-names ask for opposite things: give one of them")
	}
	if err := s.validate(); err != nil {
		return nil, Errorf("%w", err)
	}
	if err := s.validateUpgrade(); err != nil {
		return nil, err
	}
	if s.ValidateMetadata && s.Listing == ListMetadata {
		return nil, Errorf("--validate-metadata compares the metadata table with storage, so it cannot be used with " +
			"--listing metadata")
	}
	return s, nil
}

func (s *Settings) set(name, value string) error {
	value = strings.TrimSpace(value)
	if threshold, ok := strings.CutPrefix(name, thresholdPrefix); ok {
		s.Thresholds[threshold] = value
		return nil
	}
	var names []string
	for _, d := range Definitions {
		names = append(names, d.Name)
		if d.Name != name {
			continue
		}
		if value == "" { // as in "key=" in a file
			return nil
		}
		if err := d.set(s, value); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", d.label(), value, err)
		}
		return nil
	}
	return fmt.Errorf("there is no setting %q%s", name, human.DidYouMean(name, names))
}

// Threshold returns the name of the setting for a check's threshold, given as "ID.NAME".
func Threshold(name string) string { return thresholdPrefix + name }
