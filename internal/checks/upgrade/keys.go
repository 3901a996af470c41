package upgrade

import (
	"cmp"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

var keysCheck = check.Register(check.Check{
	ID:    "upgrade-changes-keys",
	Title: "The next release would spell the keys in another way, or refuse to write",
	Needs: check.NeedsTable,
	Signal: `With --upgrade-to: the complex key generator has one key field, and the release would write field:value where the
		stored keys are bare or the reverse, or is 1.1 or later, which refuses such a table until its validation is turned off.`,
	Quiet:    `Other key generators; a table of version 9; a release that writes the form which --sample-keys finds.`,
	Remedy:   `Find the stored form with --sample-keys, and pin it. A table with bare keys has to stay below version 9.`,
	JobAlone: true,
	Run:      ifNewer(findChangedKeys),
})

// keyForm is how the complex key generator spells a key of one field.
type keyForm string

func (keyForm) SafeValue() {}

const (
	unknownForm keyForm = ""
	bare        keyForm = "the bare value"
	named       keyForm = "field:value"
	bothForms   keyForm = "both field:value and the bare value"
)

// formOf returns the form that a release writes into a table of some version, with the job's options.
func (m move) formOf(release string, version int) keyForm {
	switch {
	case options.Older(release, "0.14.1"):
		return named
	case options.Older(release, "1.1.0"), version < 9 && m.Writer.Is("true", remedy.ComplexKeyEncoding):
		return bare
	}
	return named
}

// storedForm is certain only from a sample: the table may be older than the job's release.
func (m move) storedForm() (form keyForm, sampled bool) {
	switch k := m.Keys; {
	case k != nil && k.Bare > 0 && k.Prefixed > 0:
		return bothForms, true
	case k != nil && k.Bare > 0:
		return bare, true
	case k != nil && k.Prefixed > 0:
		return named, true
	case m.Writer.HudiVersion == "":
		return unknownForm, false
	}
	return m.formOf(m.Writer.HudiVersion, m.from), false
}

// oneComplexKey returns the key's field, if releases differ in how they spell it.
func (m move) oneComplexKey() string {
	if !m.JobOnly {
		if m.Cure().OneComplexKey() && m.from < 9 {
			return m.Config.RecordKeyFields()[0]
		}
		return ""
	}
	field, class := m.given(write+"recordkey.field"), m.given(write+"keygenerator.class")
	chosen := hasSuffix(class, ".ComplexKeyGenerator", ".ComplexAvroKeyGenerator") ||
		class == "" && (m.Writer.Is("COMPLEX", write+"keygenerator.type") || strings.Contains(m.given(write+"partitionpath.field"), ","))
	if !chosen || strings.Contains(field, ",") {
		return ""
	}
	return field
}

func findChangedKeys(m move) check.Result {
	field := m.oneComplexKey()
	if field == "" {
		return check.NotChecked(m.needTable())
	}
	stored, sampled := m.storedForm()
	next := m.formOf(m.UpgradeTo, m.to)
	refused := m.target.AtLeast(1, 1) && !m.Writer.Is("false", remedy.ComplexKeyValidation)
	if !m.Config.StoresKeys() { // so they are made anew from each row, in the writer's own form
		stored, sampled = next, true
	}
	var gap *check.Gap
	if !sampled {
		gap = cmp.Or(m.needTable(), m.NeedKeys())
	}
	if stored == next && !refused {
		return check.NotChecked(gap)
	}

	f := check.Finding{Subject: safe.Column(field), Evidence: m.evidence()}
	f.Severity = check.CriticalIf(refused && !m.JobOnly || stored != unknownForm)
	f.Evidence["key_field"] = f.Subject
	f.Summary = "The complex key generator has the one field " + code(f.Subject) + "."
	switch {
	case !m.Config.StoresKeys():
	case sampled:
		f.Evidence["bare_keys"], f.Evidence["field_value_keys"] = m.Keys.Bare, m.Keys.Prefixed
		f.Summary += " The stored keys are " + safe.Of(stored) + ", and " + m.name() + " would write " + safe.Of(next) + "."
	case stored != unknownForm:
		f.Confidence = check.Likely
		f.Summary += " Hudi " + safe.Version(m.Writer.HudiVersion) + " writes its keys as " + safe.Of(stored) + ", and " + m.name() +
			" would write " + safe.Of(next) + "."
	default:
		f.Confidence = check.Likely
		f.Summary += " " + m.name() + " would write its keys as " + safe.Of(next) + ", which may not be their stored form."
	}
	f.Consequence = keysConsequence(refused, stored == next)
	f.Remedy = m.keysRemedy(stored, sampled)
	return check.Found(f).Or(gap)
}

func keysConsequence(refused, sameForm bool) safe.Text {
	const (
		fails   = "Every write fails on Hudi's validation of such keys, and commits no row."
		doubles = "an upsert does not find a key that is stored in the other form, and silently adds a second row for it."
	)
	switch {
	case sameForm:
		return fails
	case refused:
		return fails + " If the validation is only turned off, " + doubles
	}
	return "From then on, " + doubles
}

func (m move) keysRemedy(stored keyForm, sampled bool) check.Steps {
	cure := m.Cure()
	switch {
	case !sampled:
		return check.Steps{remedy.Note("Report on the table with `--sample-keys`, which finds the stored form and the options that keep it. " +
			"Do not turn the validation off before that.")}
	case stored == bothForms:
		return check.Steps{remedy.Note("No option fits both forms. Follow the remedy of key-encoding-drift first.")}
	case !m.target.AtLeast(1, 1):
		return check.Steps{remedy.Note("This release has no option for the form. Choose Hudi 1.1 or later, which can write either.")}
	case stored == named:
		return check.Steps{cure.PinKeyEncoding("Have the new job keep that form, and skip the validation.", false)}
	}
	return check.Steps{
		cure.PinKeyEncoding("Have the new job write bare keys, and skip the validation.", true),
		cure.HoldVersionFor("Hold the table version, since version 9 ignores that option. To reach version 9, load the rows into a new table."),
	}
}
