// Package rule is the frame of the checks on a job's options. A rule is one value, in a file for its topic in package
// options, and feeds one of a few checks. docs/option-rules.md lists the rules from the same values.
package rule

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// ID names a rule in a finding's evidence and in the docs.
type ID string

// SafeValue implements safe.Value.
func (ID) SafeValue() {}

// Rule is one way in which options do not do what their author meant.
type Rule struct {
	ID       ID
	Check    *check.Check    // made by NewCheck
	Severity report.Severity // unless the match has its own; a warning if both are empty
	When     string          // the condition, for the docs

	// Keys are the options that the rule is about. It is tried only if the user set one, in any spelling that the release
	// reads. A key that ends in "*" stands for all that start so.
	Keys         []string
	Engines      Engines      // Spark if empty
	From, Before hudi.Release // the releases that it holds for; zero is no bound

	// The case of scripts/cases that shows the rule is named like the ID, with underscores. Source is for a rule that
	// no case can show, and names the code of Hudi that it was read from.
	Source string

	// Explains has the checks whose finding this rule's match is the cause of, unless it is only info.
	Explains []string
	// Throws is the entry of the catalogue of failures that such a job ends in. The match is then the cause of that finding.
	Throws string

	// Find returns nil for a job that is sound. A match is dropped, and the check is listed as not checked, if Find
	// asked the job for anything that is unknown.
	Find func(*Job) *Match
}

// Case returns the name of the case that shows the rule, or "" for one that was read from Hudi's source.
func (r Rule) Case() string {
	if r.Source != "" {
		return ""
	}
	return strings.ReplaceAll(string(r.ID), "-", "_")
}

// Match is what a rule says of one job.
type Match struct {
	Says safe.Text // the options, their values, and what Hudi does with them
	Harm safe.Text // what becomes of the rows or the service
	Cure check.Steps

	About    []Setting // if they are not all of the rule's own
	Severity report.Severity
	Unsure   bool // the evidence makes it likely, not certain
}

// Engines is a set of ways to write a table.
type Engines uint8

// The engines. DataFrame includes Structured Streaming.
const (
	DataFrame Engines = 1 << iota
	SQL
	Streamer
	Flink

	DataSource = DataFrame | SQL
	Spark      = DataSource | Streamer
	AnyEngine  = Spark | Flink
)

// Has reports whether the set has all of the others. The empty set stands for Spark.
func (e Engines) Has(others Engines) bool {
	if e == 0 {
		e = Spark
	}
	return e&others == others
}

var rules []Rule

// Add declares rules. A topic's file calls it in a package-level declaration.
func Add(more ...Rule) []Rule {
	rules = append(rules, more...)
	return more
}

// Of returns the rules that feed a check. Of those that weigh the same, a finding gives an earlier one first.
func Of(c *check.Check) []Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return r.Check.ID != c.ID })
}
