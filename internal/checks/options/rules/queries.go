package rules

import (
	"strings"

	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
)

const (
	queryTypeKey    = "hoodie.datasource.query.type"
	beginInstantKey = "hoodie.datasource.read.begin.instanttime"
	endInstantKey   = "hoodie.datasource.read.end.instanttime"
	changeFormatKey = "hoodie.datasource.query.incremental.format"
	captureKey      = "hoodie.table.cdc.enabled"

	queryFails = "The query fails. The table is not harmed."
)

// isIncremental takes the options of a query in code for all that it has, although they say nothing of the table's writer.
func isIncremental(j *job) bool {
	own, _ := j.Writer.Entry(j.Own[0].Key)
	if _, typed := j.Writer.Entry(j.Key(queryTypeKey)); !typed && own.Form == facts.FormCode && len(j.Writer.Unread) == 0 {
		return false
	}
	return j.Is(queryTypeKey, "incremental")
}

var _ = rule.Add(rule.Rule{
	ID: "incremental-options-on-snapshot", Check: notRead, Keys: []string{beginInstantKey, endInstantKey}, Engines: rule.DataFrame,
	When: `A query is given instants to begin or end at, and is not incremental.`,
	Find: func(j *job) *match {
		if isIncremental(j) {
			return nil
		}
		cure := j.Change("Ask for the changes alone.", queryTypeKey+"=incremental")
		if len(j.Settings(beginInstantKey)) == 0 {
			cure = rule.Advise("For the table as it was at an instant, set `as.of.instant`. For changes, make the query incremental.")
		}
		return unreadUntil(j.Changed(j.Own), j.Name(queryTypeKey)+" is not incremental",
			"The query returns a snapshot of the whole table as it is now.", cure)
	},
}, rule.Rule{
	ID: "incremental-query-without-begin", Check: refused, Keys: []string{queryTypeKey}, Engines: rule.DataFrame,
	Throws: "incremental-without-begin",
	When:   `An incremental query has no instant to begin at.`,
	Find: func(j *job) *match {
		if !j.Is(queryTypeKey, "incremental") || j.Sets(beginInstantKey) {
			return nil
		}
		return &match{
			Says: "Unless the query is a stream, Hudi refuses " + j.Shown(queryTypeKey) + " without " + j.Name(beginInstantKey) + ".",
			Harm: queryFails, Unsure: true,
			Cure: rule.Advise("Set " + j.Name(beginInstantKey) + " to the last instant that was read, or to 0 for all."),
		}
	},
}, rule.Rule{
	ID: "incremental-range-reversed", Check: noEffect, Keys: []string{endInstantKey}, Engines: rule.DataFrame,
	When: `An incremental query ends before it begins.`,
	Find: func(j *job) *match {
		begin := j.Settings(beginInstantKey)
		if len(begin) == 0 || !isIncremental(j) || strings.Trim(begin[0].Value+j.Own[0].Value, "0123456789") != "" ||
			j.Own[0].Value == "" || begin[0].Value <= j.Own[0].Value {
			return nil
		}
		return &match{
			Says: j.Own[0].Text() + " is before " + begin[0].Text() + ", so no commit is between them.",
			Harm: "The query returns no rows. The table is not harmed.", Cure: rule.Advise("Give the earlier instant to " + begin[0].Name() + "."),
		}
	},
}, rule.Rule{
	ID: "change-query-without-capture", Check: noEffect, Keys: []string{changeFormatKey}, Engines: rule.DataSource,
	Throws: "changes-not-logged",
	When:   `A query asks for rows before and after each change, and the table does not capture them.`,
	Find: func(j *job) *match {
		if !j.Is(changeFormatKey, "cdc") || !j.Is(queryTypeKey, "incremental") || strings.EqualFold(j.Stored(captureKey), "true") {
			return nil
		}
		return &match{
			Says: j.Shown(changeFormatKey) + " needs a table that was created with " + j.Name(captureKey) + ", and this one was not.",
			Harm: queryFails, Cure: rule.Advise("Remove the format, to read the latest state of each changed row."),
		}
	},
})
