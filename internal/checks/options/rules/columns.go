package rules

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// tableColumns returns the dotted names in the newest schema, or nil if no write has one.
func tableColumns(j *job) []string {
	if j.JobOnly || !j.Has(check.Content(facts.KindWrite)) {
		return nil
	}
	for _, a := range slices.Backward(j.Writes()) {
		if all, ok := hudi.Columns(a.Write.Schema); ok && len(all) > 0 {
			return append(measure.Each(all, func(c hudi.Column) string { return strings.Join(c.Path, ".") }), j.Config.PartitionFields()...)
		}
	}
	return nil
}

// absentColumns matches the columns of the rule's option that the table lacks. The job's next batch may bring them.
func absentColumns(j *job, harm safe.Text) *match {
	known := tableColumns(j)
	absent := measure.Where(columns(j.Own[0].Value), func(name string) bool {
		same := func(have string) bool { return strings.EqualFold(have, name) }
		return !strings.HasPrefix(name, "_hoodie_") && !slices.ContainsFunc(known, same)
	})
	if len(known) == 0 || len(absent) == 0 {
		return nil
	}
	return &match{
		Says: j.Own[0].Name() + " names " + shownColumns(absent) + ", which the table's schema lacks.",
		Harm: harm, Unsure: true,
		Cure: rule.Advise("Name only the table's columns in " + j.Own[0].Name() + ", unless the job's next write adds what is missing."),
	}
}

var _ = rule.Add(rule.Rule{
	ID: "ordering-field-not-in-schema", Check: differs, Keys: []string{orderingKey}, Engines: rule.DataFrame,
	Throws: "field-not-in-batch",
	When:   `An upsert orders rows by a column that the table lacks.`,
	Find: func(j *job) *match {
		if j.JobOnly || storedOrdering(j) != "" && storedOrdering(j) != j.Given(orderingKey) || operation(j) != "upsert" {
			return nil
		}
		return absentColumns(j, "An upsert of rows without that column fails, and commits none.")
	},
}, rule.Rule{
	ID: "sort-column-not-in-schema", Check: differs, Keys: []string{sortColumnsKey},
	Throws: "clustering-sort-column",
	When:   `Clustering sorts by a column that the table lacks.`,
	Find: func(j *job) *match {
		if !clusters(j) {
			return nil
		}
		return absentColumns(j, "Clustering fails, and leaves a plan that fails again on each try. No row is lost.")
	},
}, rule.Rule{
	ID: "indexed-column-not-in-schema", Check: differs, Keys: []string{statsColumnsKey},
	When: `The column stats index is given a column that the table lacks.`,
	Find: func(j *job) *match {
		if j.JobOnly || !keepsStats(j) {
			return nil
		}
		return absentColumns(j, "The column that was meant is not indexed, so a filter on it skips no file.")
	},
})
