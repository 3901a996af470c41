// Package rules judges a job's options against each other, and against the table. Each file has the rules of one topic,
// and package rule is their frame.
package rules

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/rule"
)

type (
	job   = rule.Job
	match = rule.Match
)

const quietForDefaults = `Options that the user did not set. A rule that needs an option which is unknown, the release or the
	table is not checked.`

var refused = rule.NewCheck(check.Check{
	ID:     "options-refused",
	Title:  "Hudi refuses these options together",
	Needs:  check.NeedsOptions,
	Signal: `Options that are each valid make Hudi throw when they meet, or one lacks another that it needs.`,
	Quiet:  quietForDefaults,
	Remedy: `Change the one option that the finding names.`,
})

var differs = rule.NewCheck(check.Check{
	ID:    "option-differs-from-table",
	Title: "The job's options differ from the table's",
	Needs: check.NeedsOptionsTable,
	Signal: `The job's key, ordering, partitions, payload, merge mode, index, buckets, type or name is not the table's, or it
		names a column that the table lacks. The finding gives both values, and says which one wins.`,
	Quiet:  quietForDefaults,
	Remedy: `Give the job the table's value. To have the job's, write a new table.`,
})

var changesRows = rule.NewCheck(check.Check{
	ID:     "option-changes-rows",
	Title:  "An option keeps other rows than it seems to",
	Needs:  check.NeedsOptions,
	Signal: `Hudi takes the options, and with no error drops updates or lets an older row win.`,
	Quiet:  quietForDefaults,
	Remedy: `Change the option, and write the affected rows again.`,
})

var noEffect = rule.NewCheck(check.Check{
	ID:    "option-without-effect",
	Title: "A setting does not have its effect",
	Needs: check.NeedsOptions,
	Signal: `A service is asked for and nothing runs it, a feature lacks its index, a filter or a size selects nothing, or the
		timeline does not show what an option asks for.`,
	Quiet:  quietForDefaults,
	Remedy: `Supply what the setting lacks.`,
})

var notRead = rule.NewCheck(check.Check{
	ID:    "option-not-read",
	Title: "Hudi never reads an option, given the others",
	Needs: check.NeedsOptions,
	Signal: `An option belongs to a policy, operation, index, table type, trigger, query type, key generator or lock provider
		that the job does not use. It is a warning if rows or a service are then other than meant, and otherwise info.`,
	Quiet:  quietForDefaults,
	Remedy: `Set the option that makes Hudi read it, or remove it.`,
})
