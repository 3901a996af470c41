package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hudidoctor/internal/format/human"
	"hudidoctor/reporter/report"
)

// cause is a finding with those that it caused.
type cause struct {
	report.Finding
	// Number is "2" for the second root, and "2.1" for its first effect, however indirect.
	Number string
	// Effects holds all of a root's effects, each after its own cause.
	Effects []cause
}

// causes nests findings under their roots, in the report's order. A finding whose cause is missing, or which is in a
// cycle, as only an edited report has, becomes a root: none is ever left out. Findings that are only information,
// with no effect that is more, are returned apart.
func causes(findings []report.Finding) (roots, infos []cause) {
	placed := make([]bool, len(findings))
	var gather func(root *cause, id string)
	gather = func(root *cause, id string) {
		for i, f := range findings {
			if !placed[i] && f.CausedBy != nil && *f.CausedBy == id {
				placed[i] = true
				f.Remedy = slices.DeleteFunc(slices.Clone(f.Remedy), root.prints)
				root.Effects = append(root.Effects, cause{Finding: f})
				gather(root, f.ID)
			}
		}
	}
	for _, onlyRoots := range []bool{true, false} {
		for i, f := range findings {
			if placed[i] || onlyRoots && f.CausedBy != nil {
				continue
			}
			placed[i] = true
			root := cause{Finding: f}
			gather(&root, f.ID)
			if root.isInfo() && !slices.ContainsFunc(root.Effects, func(c cause) bool { return !c.isInfo() }) {
				infos = append(append(infos, cause{Finding: f}), root.Effects...)
				continue
			}
			root.Number = fmt.Sprint(len(roots) + 1)
			for n := range root.Effects {
				root.Effects[n].Number = fmt.Sprintf("%s.%d", root.Number, n+1)
			}
			roots = append(roots, root)
		}
	}
	return roots, infos
}

// prints reports whether a root's remedy already has an effect's step. Only words and options count: a procedure stays whole.
func (c cause) prints(step report.Step) bool {
	return !c.isInfo() && (step.ID == "cure-failure" || step.ID == "untried-cure" || step.ID == "advice") &&
		slices.ContainsFunc(c.Remedy, func(own report.Step) bool {
			same := own.Command == step.Command && own.RunIn == step.RunIn && (step.Command != "" || own.Action == step.Action)
			return same && (step.Warning == "" || step.Warning == own.Warning)
		})
}

func (c cause) isInfo() bool { return c.Severity == report.SeverityInfo }

// Qualifier says how sure the finding is, unless it is certain, and what caused it.
func (c cause) Qualifier() string {
	var parts []string
	if c.Confidence != report.ConfidenceCertain && c.Confidence != "" {
		parts = append(parts, string(c.Confidence))
	}
	if c.CausedBy != nil {
		parts = append(parts, "caused by "+*c.CausedBy)
	}
	return strings.Join(parts, ", ")
}

// verdict says in a few words what was found.
func verdict(r *report.Report, roots []cause) string {
	effects := 0
	for _, root := range roots {
		effects += len(root.Effects)
	}
	text := human.Plural(len(roots), "problem")
	switch {
	case len(roots) == 0 && r.Status == report.StatusIncomplete:
		return "nothing found, but not everything could be read"
	case len(roots) == 0 && r.Job != nil:
		text = "no problem found in what was given"
	case len(roots) == 0:
		text = "no problem found"
	case effects > 0:
		text = human.Plural(len(roots), "root cause") + " with " + human.Plural(effects, "effect")
	}
	if len(r.Collection.Problems) > 0 {
		text += "; not everything could be read"
	}
	return text
}

// whatToDo is a step's action, with a note if it was not run with real Hudi.
func whatToDo(step report.Step) string {
	if step.NotRun {
		return step.Action + " (Not run with real Hudi.)"
	}
	return step.Action
}

// whereToRun introduces a step's command.
func whereToRun(step report.Step) string {
	switch step.RunIn {
	case "":
		return "Run"
	case "writer options":
		return "In the writer's options"
	case "shell":
		return "In a shell"
	}
	return "In " + step.RunIn
}

// gap is the checks that lacked the same thing.
type gap struct {
	Reason, Flag string
	IDs          []string
}

// gaps groups what was not checked by the flag that would enable it, or else by reason, largest group first.
func gaps(skipped []report.NotChecked) []gap {
	var groups []gap
	for _, s := range skipped {
		at := slices.IndexFunc(groups, func(g gap) bool { return g.Flag == s.Flag && (s.Flag != "" || g.Reason == s.Reason) })
		if at < 0 {
			at, groups = len(groups), append(groups, gap{Reason: s.Reason, Flag: s.Flag})
		}
		if !slices.Contains(groups[at].IDs, s.ID) {
			groups[at].IDs = append(groups[at].IDs, s.ID)
		}
	}
	slices.SortStableFunc(groups, func(a, b gap) int { return cmp.Compare(len(b.IDs), len(a.IDs)) })
	return groups
}

// gapsInBrief says what was not checked: a line for each reason that no flag can remove, one for the flag that would
// add the most, and one for the other flags.
func gapsInBrief(skipped []report.NotChecked) []string {
	var texts, best, others []string
	for _, g := range gaps(skipped) {
		switch {
		case g.Flag == "":
			texts = append(texts, firstOf(g.IDs, 2)+": "+g.Reason)
		case best == nil:
			best = []string{"Add " + g.Flag + " for " + human.Plural(len(g.IDs), "more check") + "."}
		default:
			others = append(others, g.Flag+" for "+human.Count(len(g.IDs)))
		}
	}
	texts = append(texts, best...)
	if others != nil {
		texts = append(texts, "Add "+strings.Join(others, "; ")+".")
	}
	return texts
}

func problemTexts(problems []report.Problem, limit int) []string {
	var texts []string
	for _, p := range problems[:min(limit, len(problems))] {
		texts = append(texts, cmp.Or(p.Path, p.Source)+": "+p.Reason)
	}
	if len(problems) > limit {
		texts = append(texts, "and "+human.Count(len(problems)-limit)+" more, which the JSON report lists")
	}
	return texts
}

// firstOf joins the first few items, and counts the rest.
func firstOf(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:limit], ", ") + " and " + human.Count(len(items)-limit) + " more"
}
