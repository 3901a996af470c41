package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/settings"
	"hudidoctor/reporter/report"
)

// IDs returns the id of every check.
func IDs() []string {
	ids := make([]string, len(All))
	for i, c := range All {
		ids[i] = c.ID
	}
	return ids
}

// Find returns the check with the given id.
func Find(id string) (*Check, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	if at := slices.Index(IDs(), id); at >= 0 {
		return All[at], nil
	}
	return nil, settings.Errorf("there is no check %q%s; hudi-doctor checks lists them", id, human.DidYouMean(id, IDs()))
}

// Judge runs the checks with the user's changes to them.
type Judge struct {
	skip   []string
	limits map[string]limits
}

// New returns a judge that leaves out the checks in skip, and takes thresholds by "ID.NAME".
func New(skip []string, thresholds map[string]string) (*Judge, error) {
	j := &Judge{skip: skip, limits: map[string]limits{}}
	for _, id := range skip {
		if _, err := Find(id); err != nil {
			return nil, err
		}
	}
	for _, c := range All {
		j.limits[c.ID] = limits{map[string]float64{}, map[string]bool{}}
		for _, t := range c.Thresholds {
			value, err := t.parse(t.Default)
			if err != nil {
				panic("the default of " + c.ID + "." + t.Name + " is wrong: " + err.Error())
			}
			j.limits[c.ID].values[t.Name] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(thresholds)) {
		if err := j.change(key, thresholds[key]); err != nil {
			return nil, err
		}
	}
	return j, nil
}

func (j *Judge) change(key, text string) error {
	id, name, _ := strings.Cut(key, ".")
	c, err := Find(id)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(c.Thresholds, func(t Threshold) bool { return t.Name == name })
	if at < 0 {
		known := slices.Sorted(maps.Keys(j.limits[c.ID].values))
		if len(known) == 0 {
			return settings.Errorf("%s has no thresholds; --skip %[1]s leaves it out", c.ID)
		}
		return settings.Errorf("%s has no threshold %q%s; hudi-doctor checks %[1]s lists them", c.ID, name, human.DidYouMean(name, known))
	}
	value, err := c.Thresholds[at].parse(text)
	if err != nil {
		return settings.Errorf("the threshold %s cannot be %q: %w", key, text, err)
	}
	j.limits[c.ID].values[name], j.limits[c.ID].changed[name] = value, true
	return nil
}

// Verdict is what the checks make of a table.
type Verdict struct {
	Findings   []report.Finding
	NotChecked []report.NotChecked
	Advice     report.IndexAdvice
	Problems   []facts.Problem // that only show in what the checks lacked
}

// Judge runs every check, and links what they find into chains of cause.
func (j *Judge) Judge(t *facts.Table) Verdict {
	var v Verdict
	var findings []*finding
	checksByGap := map[*gap][]string{}
	for _, c := range All {
		r := notChecked(&gap{reason: "left out with --skip"})
		if !slices.Contains(j.skip, c.ID) {
			r = c.run(table{t, j.limits[c.ID]})
		}
		if f := r.finding; f != nil {
			f.ID, f.Severity, f.Confidence = c.ID, cmp.Or(f.Severity, warning), cmp.Or(f.Confidence, certain)
			findings = append(findings, f)
		}
		if r.gap != nil {
			v.NotChecked = append(v.NotChecked, report.NotChecked{ID: c.ID, Reason: r.gap.reason.Sealed(), Flag: r.gap.flag.Sealed()})
			checksByGap[r.gap] = append(checksByGap[r.gap], c.ID)
		}
	}
	v.Problems = problemsOf(checksByGap)
	v.Findings = chain(findings)
	if t.Files != nil {
		v.Advice = advise(t).sealed()
	}
	return v
}

const (
	info     = report.SeverityInfo
	warning  = report.SeverityWarning
	critical = report.SeverityCritical

	certain  = report.ConfidenceCertain
	likely   = report.ConfidenceLikely
	possible = report.ConfidencePossible
)

func criticalIf(worse bool) report.Severity {
	if worse {
		return critical
	}
	return warning
}
