// Package policy is the only way from what was collected to what may leave the program.
//
// Record keys, cell values and secrets are in no output. Names are a second level: they are kept in what is for the
// table's owner, and replaced by stand-ins in what is made to be posted. docs/privacy.md has the rules.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"

	"hudidoctor/internal/format/reportname"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/settings"
	"hudidoctor/reporter/report"
)

// Policy says how names are treated.
type Policy struct {
	Settings *settings.Settings
	// Names gives the table's stand-ins. It is called only if they are needed.
	Names func() *standin.Names
	// StandIns says that the names are stand-ins already, as in most bundles.
	StandIns bool
	// SaveNames is called when stand-ins have been made. It saves them, or says why they or their key cannot be kept.
	SaveNames func() error

	own vocabulary
}

// forOwner returns the masker of what is for the table's owner.
func (p *Policy) forOwner() *masker {
	if p.Settings.Anonymize || p.StandIns {
		return p.forPosting()
	}
	return &masker{policy: p}
}

// forPosting returns the masker of what is made to be posted.
func (p *Policy) forPosting() *masker {
	if p.Settings.KeepNames || p.StandIns {
		return &masker{policy: p, hidden: p.StandIns}
	}
	return &masker{policy: p, names: p.Names(), hidden: true}
}

// Mask masks a raw report, by the tags of its fields. It keeps raw, which must not be changed afterwards.
func (p *Policy) Mask(raw *report.Report, plan *delivery.Plan) Report {
	r := Report{own: p.apply(p.forOwner(), raw), plan: plan}
	if !p.Settings.Anonymize && !p.Settings.KeepNames && !p.StandIns {
		r.posted = sync.OnceValue(func() *report.Report { return p.apply(p.forPosting(), raw) })
	}
	return r
}

func (p *Policy) apply(m *masker, raw *report.Report) *report.Report {
	r := classified(m, raw)
	r.Name, r.Anonymized = fileName(r.Name), m.hidden
	if meta := r.MetaInfo; meta != nil {
		for i, byName := range raw.MetaInfo.Commits {
			for sealed, rawCommit := range byName {
				name := m.sealed(sealed)
				commit := meta.Commits[i][name]
				commit.ExtraMetadataLeftOut = len(rawCommit.ExtraMetadata) - len(commit.ExtraMetadata)
				meta.Commits[i][name] = commit
			}
		}
	}
	if m.names != nil {
		if err := p.SaveNames(); err != nil {
			note := safe.Sprintf("The stand-ins cannot be looked up, and may differ in the next run: %v.", err)
			r.Collection.Notes = append(r.Collection.Notes, m.text(note))
		}
	}
	return r
}

// Error masks the text of an error that ends a report. There may be no table to keep a key
// for, so with --anonymize its names are left out.
func (p *Policy) Error(text safe.Text) string {
	if p.Settings.Anonymize {
		return string(text.Redacted())
	}
	return text.Resolve((&masker{}).resolve)
}

// masker applies the rules at one of the two levels. It is safe for concurrent use.
type masker struct {
	policy *Policy        // nil where there is no table
	names  *standin.Names // nil keeps names
	hidden bool           // the result has stand-ins, whether made here or before
	bulk   bool           // every file of the table passes, so not every name can be remembered

	knownSchemas, knownInternalSchemas, knownPartitions, knownMessages memo
}

func (m *masker) text(text safe.Text) string { return text.Resolve(m.resolve) }

func (m *masker) resolve(kind safe.Kind, text string) string {
	switch kind {
	case safe.KindUndeclared:
		return m.undeclared(text)
	case safe.KindName:
		return m.name(text)
	case safe.KindTitle:
		return m.title(text)
	case safe.KindArtifact:
		return m.artifact(text)
	case safe.KindID:
		return m.id(text)
	case safe.KindInstant:
		return m.instant(text)
	case safe.KindCallSite:
		return m.callSite(text)
	case safe.KindColumn:
		return m.column(text)
	case safe.KindPartition:
		return m.partition(text)
	case safe.KindFileID:
		return m.fileID(text)
	case safe.KindPath:
		return m.path(text)
	case safe.KindLocation:
		return m.location(text)
	case safe.KindCheckpoint:
		return m.checkpoint(text)
	case safe.KindIndex:
		return m.index(text)
	case safe.KindMessage:
		return m.message(text)
	case safe.KindClass:
		return m.class(text)
	case safe.KindShortClass:
		return withoutPackage(m.class(text))
	case safe.KindShortFrame:
		return withoutPackage(m.frame(text))
	case safe.KindKey:
		return m.configKey(text)
	case safe.KindWord:
		return m.libraryWord(text)
	case safe.KindVersion:
		return m.version(text)
	case safe.KindSetting:
		key, value, _ := strings.Cut(text, "=")
		return m.configValue(key, value)
	}
	return masked
}

// maxNameBytes leaves room for a suffix and a temporary name within the 255 bytes of most file systems.
const maxNameBytes = 180

var unsafeInName = regexp.MustCompile(`^[.]|[^A-Za-z0-9._-]`)

// fileName makes a report's name safe on any file system.
func fileName(name string) string {
	if base, failed := strings.CutSuffix(name, reportname.FailedSuffix); failed && len(name) > maxNameBytes {
		return fileName(base) + reportname.FailedSuffix
	}
	safe := unsafeInName.ReplaceAllString(name, "-")
	if len(safe) <= maxNameBytes {
		return safe
	}
	sum := sha256.Sum256([]byte(name))
	return safe[:maxNameBytes-13] + "-" + hex.EncodeToString(sum[:6])
}
