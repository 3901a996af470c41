package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/layout"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/upgrade"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/settings/usage"
	"hudidoctor/reporter/report"
)

// Judge runs the checks with the user's changes to them.
type Judge struct {
	skip   []string
	limits map[string]check.Limits
}

// New returns a judge that leaves out the checks in skip, and takes thresholds by "ID.NAME".
func New(skip []string, thresholds map[string]string) (*Judge, error) {
	j := &Judge{skip: skip, limits: map[string]check.Limits{}}
	for _, id := range skip {
		if _, err := Find(id); err != nil {
			return nil, err
		}
	}
	for _, c := range All {
		j.limits[c.ID] = c.Defaults()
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
	at := slices.IndexFunc(c.Thresholds, func(t check.Threshold) bool { return t.Name == name })
	if at < 0 {
		known := measure.Each(c.Thresholds, func(t check.Threshold) string { return t.Name })
		if len(known) == 0 {
			return usage.Errorf("%s has no thresholds; --skip %[1]s leaves it out", c.ID)
		}
		slices.Sort(known)
		return usage.Errorf("%s has no threshold %q%s; hudi-doctor checks %[1]s lists them", c.ID, name, human.DidYouMean(name, known))
	}
	if err := j.limits[c.ID].Change(c.Thresholds[at], text); err != nil {
		return usage.Errorf("the threshold %s cannot be %q: %w", key, text, err)
	}
	return nil
}

// Limits returns the thresholds that apply to single files, for the listing.
func (j *Judge) Limits(w facts.Writer) facts.Limits { return layout.FileLimits(j.limits, w) }

// Verdict is what the checks make of a table.
type Verdict struct {
	Findings   []report.Finding
	NotChecked []report.NotChecked
	Advice     report.IndexAdvice
	Upgrade    *report.Upgrade // nil unless it was asked about
	Problems   []facts.Problem // that only show in what the checks lacked
}

// Judge runs every check, and links what they find into chains of cause.
func (j *Judge) Judge(t *facts.Table) Verdict {
	var v Verdict
	var findings []*link
	checksByGap := map[*check.Gap][]string{}
	asked := measure.Where(All, func(c *check.Check) bool { return t.UpgradeTo != "" || !upgrade.Owns(c.ID) })
	for _, c := range asked {
		r := j.run(c, t)
		if f := r.Finding; f != nil {
			f.Severity, f.Confidence = cmp.Or(f.Severity, check.Warning), cmp.Or(f.Confidence, check.Certain)
			findings = append(findings, &link{Finding: f, of: c})
		}
		if r.Gap != nil {
			v.NotChecked = append(v.NotChecked, report.NotChecked{
				ID: c.ID, Code: r.Gap.Code, Reason: r.Gap.Reason.Sealed(), Flag: r.Gap.Flag.Sealed(),
			})
			checksByGap[r.Gap] = append(checksByGap[r.Gap], c.ID)
		}
	}
	v.Problems = problemsOf(checksByGap)
	if t.JobOnly && len(findings) == 0 && len(v.NotChecked) == len(asked) && len(t.Collection.Problems) == 0 {
		v.Problems = append(v.Problems, facts.Problem{Source: facts.SourceOptions, Reason: "no check can judge what was given without the table"})
	}
	v.Findings = chain(findings)
	if t.Files != nil {
		v.Advice = layout.Advice(t)
	}
	if t.UpgradeTo != "" {
		plan, steps := upgrade.Plan(t, v.Findings, v.NotChecked)
		v.Upgrade, plan.Steps = plan, measure.Each(steps, sealStep)
	}
	return v
}

var noTable = &check.Gap{Code: "no-table", Reason: "needs the table", Flag: "TABLE"}

// run runs one check, as far as its declared inputs are there.
func (j *Judge) run(c *check.Check, known *facts.Table) check.Result {
	if slices.Contains(j.skip, c.ID) {
		return check.NotChecked(&check.Gap{Code: "skipped", Reason: "left out with --skip"})
	}
	if known.JobOnly && !c.JobAlone && c.Needs != check.NeedsEngine {
		return check.NotChecked(noTable)
	}
	t := check.Table{Table: known, Limits: j.limits[c.ID]}
	if g := c.Requires.Missing(t); g != nil {
		return check.NotChecked(g)
	}
	r := c.Run(t).Or(c.Searches.Missing(t))
	if r.Finding == nil {
		return r.Or(c.NeedsToPass.Missing(t))
	}
	return r
}
