package rule

import (
	"cmp"
	"slices"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// NewCheck registers a check whose finding is made of its rules' matches.
func NewCheck(c check.Check) *check.Check {
	c.JobAlone = true
	c.Run = func(t check.Table) check.Result { return run(t, Of(&c)) }
	return check.Register(c)
}

// matched is a match with its rule.
type matched struct {
	*Match
	rule Rule
}

func run(t check.Table, rules []Rule) check.Result {
	if len(t.Writer.Set) == 0 && !t.Writer.Whole {
		return check.NotChecked(check.NoConfig)
	}
	var matches []matched
	var gap *check.Gap
	job := NewJob(t)
	for _, r := range rules {
		m, missing := try(r, *job)
		gap = cmp.Or(gap, missing)
		if m.Match != nil {
			matches = append(matches, m)
		}
	}
	if len(matches) == 0 {
		return check.NotChecked(gap)
	}
	return check.Found(finding(matches)).Or(gap)
}

// try gives the rule a copy of the job, in which it leaves what it lacked.
func try(r Rule, j Job) (matched, *check.Gap) {
	if !r.Engines.Has(j.Engine) {
		return matched{}, nil
	}
	j.Own = j.Settings(r.Keys...)
	if len(j.Own) == 0 {
		return matched{}, j.gap
	}
	j.gap = nil // another of its keys may have an unknown value, which matters only if the rule asks for it
	if !j.within(r.From, r.Before) {
		return matched{}, nil
	}
	lacksRelease := j.gap
	j.gap = nil
	m := r.Find(&j)
	switch {
	case j.gap != nil || m == nil:
		return matched{}, j.gap
	case lacksRelease != nil:
		return matched{}, lacksRelease
	}
	m.Severity = cmp.Or(m.Severity, r.Severity, check.Warning)
	m.Unsure = m.Unsure || j.guessed || j.engineGuessed && !r.Engines.Has(DataSource)
	if len(m.About) == 0 {
		m.About = j.Own
	}
	return matched{m, r}, nil
}

// finding leads with the worst match, and gives every other its sentence and its steps.
func finding(matches []matched) check.Finding {
	rank := func(m matched) int {
		return slices.Index([]report.Severity{check.Critical, check.Warning, check.Info}, m.Severity)
	}
	slices.SortStableFunc(matches, func(a, b matched) int { return rank(a) - rank(b) })
	worst := matches[0]
	f := check.Finding{Severity: worst.Severity, Subject: safe.Key(worst.About[0].Key)}
	if worst.Unsure {
		f.Confidence = check.Likely
	}
	var says, harms []safe.Text
	var evidence []check.Evidence
	for _, m := range matches {
		says, evidence = append(says, m.Says), append(evidence, m.evidence())
		if m.Severity != check.Info {
			f.Explains = append(f.Explains, m.rule.Explains...)
		}
		if m.rule.Throws != "" {
			f.Explains = append(f.Explains, m.rule.Throws)
		}
		if !slices.Contains(harms, m.Harm) {
			harms = append(harms, m.Harm)
		}
		for _, step := range m.Cure {
			if !slices.Contains(f.Remedy, step) {
				f.Remedy = append(f.Remedy, step)
			}
		}
	}
	f.Summary, f.Consequence, f.Evidence = safe.Join(says, " "), safe.Join(harms, " "), check.Evidence{"rules": evidence}
	return f
}

func (m matched) evidence() check.Evidence {
	e := check.Evidence{"rule": m.rule.ID, "severity": severityWords[m.Severity], "option": safe.Key(m.About[0].Key)}
	if line := m.About[0].Line; line > 0 {
		e["line"] = line
	}
	return e
}

var severityWords = map[report.Severity]safe.Text{check.Critical: "critical", check.Warning: "warning", check.Info: "info"}
