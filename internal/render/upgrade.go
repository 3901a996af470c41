package render

import (
	"slices"
	"strings"

	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// ReadinessWord is a readiness as people are shown it.
func ReadinessWord(r report.Readiness) string {
	if r == report.UpgradeUnknown {
		return "not fully checked"
	}
	return strings.ReplaceAll(string(r), "_", " ")
}

// ReadinessTone is the status whose colour a readiness has.
func ReadinessTone(r report.Readiness) report.Status {
	switch r {
	case report.UpgradeReady:
		return report.StatusHealthy
	case report.UpgradeAtRisk:
		return report.StatusWarning
	case report.UpgradeBlocked:
		return report.StatusCritical
	}
	return report.StatusIncomplete
}

// upgradeView is the section on a move to another release, in any format.
type upgradeView struct {
	Title, Verdict string
	Tone           report.Status
	Lines          []line // a label is empty where it would repeat
	Steps          []report.Step
}

func upgradeOf(r *report.Report) *upgradeView {
	u := r.Upgrade
	if u == nil {
		return nil
	}
	v := &upgradeView{
		Title: "Upgrade to Hudi " + u.To, Verdict: ReadinessWord(u.Readiness), Tone: ReadinessTone(u.Readiness), Steps: u.Steps,
	}
	var grave []string
	for _, f := range r.Findings {
		if f.Severity != report.SeverityInfo && slices.Contains(u.Findings, f.ID) {
			grave = append(grave, f.ID)
		}
	}
	if grave != nil {
		v.Verdict += ", see " + strings.Join(grave, ", ")
	}
	v.add("Rows", changesAbout(u, report.AboutRows)...)
	v.add("On disk", changesAbout(u, report.AboutDisk)...)
	v.add("Readers", changesAbout(u, report.AboutReaders)...)
	v.add("Ignored", optionTexts(u, report.OptionIgnored, func(o report.OptionChange) string { return "`" + o.Key + "`" })...)
	v.add("New default", optionTexts(u, report.OptionDefault, func(o report.OptionChange) string {
		return "`" + o.Key + "` is " + orEmpty(o.To) + " (was " + orEmpty(o.From) + ")"
	})...)
	v.add("Renamed", optionTexts(u, report.OptionRenamed, func(o report.OptionChange) string {
		return "`" + o.Key + "` to `" + o.NewKey + "`, and still read"
	})...)
	var unknown []string
	for _, g := range gaps(u.NotChecked) {
		text := strings.Join(g.IDs, ", ") + ": " + g.Reason
		if g.Flag != "" {
			text += ". Add " + g.Flag + "."
		}
		unknown = append(unknown, text)
	}
	v.add("Not checked", unknown...)
	v.add("Note", changesAbout(u, report.AboutLimits)...)
	return v
}

func (v *upgradeView) add(label string, texts ...string) {
	for _, text := range texts {
		v.Lines, label = append(v.Lines, line{label, text}), ""
	}
}

func changesAbout(u *report.Upgrade, about report.About) (texts []string) {
	for _, c := range u.Changes {
		if c.About == about {
			texts = append(texts, c.Text)
		}
	}
	return texts
}

func optionTexts(u *report.Upgrade, fate report.OptionFate, spell func(report.OptionChange) string) (texts []string) {
	const most = 6
	for _, o := range u.Options {
		if o.Change == fate {
			texts = append(texts, spell(o))
		}
	}
	if len(texts) > most+1 {
		return append(texts[:most], "and "+human.Count(len(texts)-most)+" more, which the JSON report lists")
	}
	return texts
}

func orEmpty(value string) string {
	if value == "" {
		return "empty"
	}
	return value
}

// Heading is the verdict as a page shows it.
func (v upgradeView) Heading() string { return Capitalized(v.Verdict) }

// PageSteps is the steps as a page shows them.
func (v upgradeView) PageSteps() []report.Step { return pageSteps(v.Steps) }

func (t *Terminal) upgrade(v *upgradeView) {
	if v == nil {
		return
	}
	t.Blank()
	t.Paragraph(0, Span{Bold, v.Title + ":"}, Span{InkOf(v.Tone), v.Verdict})
	for _, l := range v.Lines {
		t.labelled(Span{Faint, l.Label}, l.Value)
	}
	t.steps(0, labelWidth, v.Steps)
}

func (m markdown) upgrade(v *upgradeView) {
	if v == nil {
		return
	}
	m.printf("#### %s: %s\n\n", v.Title, v.Verdict)
	label := ""
	for _, l := range v.Lines {
		if l.Label != "" {
			label = l.Label
		}
		m.printf("- **%s:** %s\n", label, l.Value)
	}
	m.put("\n")
	if len(v.Steps) > 0 {
		m.folded("Steps", func() { m.remedy(v.Steps) })
	}
}
