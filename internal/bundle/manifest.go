// Package bundle writes and reads the zip that is made to be posted, and reads the plain zips that people send instead.
//
//	manifest.json   the version, when it was collected, and what was kept, rewritten or left out
//	facts.json      what was learned from files that are not in the bundle
//	digest.json     what the timeline files that did not fit say
//	report.json     for people; nothing here reads it
//	listing.arrow   path, size and mtime of every file under the table
//	engine/*.json   engine data
//	.hoodie/        the properties and the timelines, masked
//
// All content is masked by package policy. A zip that is read is untrusted, and is never extracted.
package bundle

import (
	"time"

	"hudidoctor/internal/privacy/safe"
)

// Version is the bundle_version that this release writes, and the newest that it reads.
const Version = 1

const (
	manifestName = "manifest.json"
	factsName    = "facts.json"
	digestName   = "digest.json"
	reportName   = "report.json"
	listingName  = "listing.arrow"
	engineFolder = "engine/"
)

// Manifest says what a bundle holds.
type Manifest struct {
	Version     int       `json:"bundle_version"`
	ToolVersion string    `json:"tool_version"`
	CollectedAt time.Time `json:"collected_at"`
	StandIns    bool      `json:"anonymized"`
	// Digest says that digest.json stands for the completed instants and the archive, whichever of their files are here too.
	Digest bool `json:"digest,omitempty"`
	// Settings are those that say what a report shows, by name. They are the defaults of a report on the bundle.
	Settings map[string]string `json:"settings"`
	Rules    []RuleCount       `json:"rules"`
	// Missing is the first of the files that the allow-list has and the bundle lacks, each with its reason.
	Missing []Missing `json:"missing"`
	// Histories has the files that a history manifest listed, by its path, where the bundle's copy lists fewer.
	Histories map[string][]string `json:"histories,omitempty"`
}

// RuleCount is the files that one rule applied to. Bytes are those of the originals.
type RuleCount struct {
	Rule
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Rule is one way that files are treated.
type Rule struct {
	Name      string `json:"rule"`
	Treatment string `json:"treatment"`
	Detail    string `json:"detail"`
}

// Missing is a file that could not be put in.
type Missing struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

const (
	kept      = "kept"
	rewritten = "rewritten"
	leftOut   = "left out"
)

// The rules. Their names are part of the format. A file that is left out is still in the listing.
var (
	ruleProperties = Rule{"properties", rewritten, "values are allow-listed, and comments dropped"}
	ruleTimeline   = Rule{"timeline", rewritten,
		"fields are allow-listed: no column statistics, event times, comments or unknown extra metadata"}
	ruleMetaTimeline = Rule{"metadata table timeline", rewritten, "like the timeline"}
	ruleArchive      = Rule{"archive", rewritten, "like the timeline"}
	ruleDefinitions  = Rule{"schema history and index definitions", rewritten, "no docs, defaults or options"}
	ruleHeartbeats   = Rule{"heartbeats", kept, "as empty files with their times"}

	ruleDamaged      = Rule{"damaged", leftOut, "cannot be decoded and so not masked; a line of text takes the file's place"}
	ruleMissing      = Rule{"missing", leftOut, "could not be read or rewritten; see missing"}
	ruleCommitsOnly  = Rule{"commits only", leftOut, "the archive and the metadata table's timeline, as --zip-commits-only asked"}
	ruleMaxSize      = Rule{"archive over the size limit", leftOut, "the oldest of the archive, to fit --zip-max-size"}
	ruleLongTimeline = Rule{"timeline over the size limit", leftOut, "the oldest of the active timelines, to fit --zip-max-size"}
	ruleData         = Rule{"data files", leftOut, "everything outside .hoodie"}
	ruleIndexes      = Rule{"metadata table indexes", leftOut, "they hold record keys and cell values"}
	ruleMarkers      = Rule{"markers", leftOut, "their names are in the listing"}
	ruleOther        = Rule{"not on the allow-list", leftOut,
		"sample writes, locks, backups of instants, earlier reports and anything unknown"}

	rules = []Rule{
		ruleProperties, ruleTimeline, ruleMetaTimeline, ruleArchive, ruleDefinitions, ruleHeartbeats,
		ruleDamaged, ruleMissing, ruleCommitsOnly, ruleMaxSize, ruleLongTimeline, ruleData, ruleIndexes, ruleMarkers, ruleOther,
	}
)

// Omissions returns a sentence for each choice that leaves a report on the bundle with less than the table had.
func (m *Manifest) Omissions() []safe.Text {
	var notes []safe.Text
	for _, count := range m.Rules {
		switch {
		case count.Files == 0:
		case count.Name == ruleCommitsOnly.Name:
			notes = append(notes, "The bundle was made with --zip-commits-only, so it lacks the archive and the metadata table's timeline.")
		case count.Name == ruleMaxSize.Name:
			notes = append(notes, "The bundle lacks the oldest of the archive, which did not fit --zip-max-size.")
		case count.Name == ruleLongTimeline.Name:
			notes = append(notes, "The bundle lacks the oldest files of the active timelines, which did not fit --zip-max-size.")
		}
	}
	if m.Digest && len(notes) > 0 {
		notes = append(notes, "Its digest stands for the timeline files that it lacks.")
	}
	return notes
}
