package rules

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/options/rule"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// The options that several topics ask about, each in a spelling that every release reads.
const (
	write           = "hoodie.datasource.write."
	operationKey    = write + "operation"
	tableTypeKey    = write + "table.type"
	recordKey       = write + "recordkey.field"
	orderingKey     = write + "precombine.field"
	partitionKey    = write + "partitionpath.field"
	keyGeneratorKey = write + "keygenerator.class"
	payloadKey      = write + "payload.class"
	tableNameKey    = "hoodie.table.name"
	indexKey        = "hoodie.index.type"
	metadataKey     = "hoodie.metadata.enable"
	servicesKey     = "hoodie.table.services.enabled"
)

var (
	hudi014 = hudi.Release{Minor: 14}
	hudi1   = hudi.Release{Major: 1}
	hudi11  = hudi.Release{Major: 1, Minor: 1}
)

const (
	writeFails       = "The write fails, and none of its rows is committed."
	failsAfterCommit = "Each write fails after its rows are committed, so a job that tries an insert again doubles them."
	harmless         = "The options that are not read do no harm."
	newTable         = " To have the job's value instead, write the rows to a new table."
)

// describesTable reports whether the options are all that a table is made from. Those of a session, or of a job that
// leaves its key to the table, say nothing of what they do not set.
func describesTable(j *job) bool {
	return j.Engine == rule.Flink || j.Engine == rule.DataFrame && j.Sets(recordKey)
}

// tableType returns the table's type, which wins over the job's.
func tableType(j *job) string {
	key := tableTypeKey
	if j.Engine == rule.Flink {
		key = flinkTableType
	}
	if j.JobOnly && (j.Sets(key) || describesTable(j)) {
		return longType(cmp.Or(j.Given(key), hudi.CopyOnWrite))
	}
	j.Has()
	return j.Config.Type()
}

// longType spells out a table type, which SQL's table properties abbreviate.
func longType(name string) string {
	name = strings.ToUpper(name)
	return cmp.Or(map[string]string{"COW": hudi.CopyOnWrite, "MOR": hudi.MergeOnRead}[name], name)
}

func mergeOnRead(j *job) bool { return tableType(j) == hudi.MergeOnRead }

// recordKeys returns the key's columns, of which a table with generated keys has none.
func recordKeys(j *job) []string {
	if j.Sets(recordKey) {
		return columns(j.Given(recordKey))
	}
	return columns(j.Stored(storedKey))
}

// operation returns a DataFrame's operation, in lower case.
func operation(j *job) string {
	if !j.Sets(operationKey) && len(recordKeys(j)) == 0 {
		return "bulk_insert"
	}
	return strings.ToLower(j.Value(operationKey))
}

// index returns the type of Spark's index, or "" if the job names a class instead.
func index(j *job) string {
	switch {
	case j.Given("hoodie.index.class") != "":
		return ""
	case j.Engine == rule.SQL && !j.Sets(indexKey): // the catalog may have it
		j.Lacks()
	}
	return strings.ToUpper(cmp.Or(j.Value(indexKey), "SIMPLE"))
}

// shownIndex names the index in a sentence.
func shownIndex(j *job) safe.Text {
	if j.Sets(indexKey) {
		return j.Shown(indexKey)
	}
	return "the default index, " + safe.Word(index(j))
}

// inBatches reports whether the table's newest write shows a job that ends after it.
func inBatches(j *job) bool {
	if !j.Has(check.Content(facts.KindWrite)) {
		return false
	}
	last := measure.Last(j.Writes())
	return last != nil && !last.Write.Streaming
}

// onTimeline returns the actions of a kind, pending or completed.
func onTimeline(j *job, kind facts.Kind) []*facts.Action {
	j.Has()
	return facts.Select(j.Timeline.All(), func(a *facts.Action) bool { return a.Kind == kind })
}

// writesSince counts the completed writes that follow the last action of a kind.
func writesSince(j *job, kind facts.Kind) int64 {
	writes := j.Timeline.Completed(facts.KindWrite)
	if last := measure.Last(onTimeline(j, kind)); last != nil {
		writes = measure.After(writes, last.Time)
	}
	return int64(len(writes))
}

// columns splits a list of columns, without the types that a custom key generator gives them.
func columns(list string) (names []string) {
	for item := range strings.SplitSeq(list, ",") {
		name, _, _ := strings.Cut(strings.TrimSpace(item), ":")
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

func shownColumns(names []string) safe.Text {
	if len(names) == 0 {
		return "none"
	}
	return "`" + safe.Join(safe.Each(names, safe.Column), ",") + "`"
}

// without leaves out the settings of the given options.
func without(j *job, settings []rule.Setting, keys ...string) []rule.Setting {
	spelt := measure.Each(keys, j.Key)
	return measure.Where(settings, func(s rule.Setting) bool { return !slices.Contains(spelt, s.Key) })
}

// switchedOn returns those of the settings that are true.
func switchedOn(settings []rule.Setting) []rule.Setting {
	return measure.Where(settings, func(s rule.Setting) bool { return strings.EqualFold(s.Value, "true") })
}

// unread is the match for settings that nothing reads, or nil if there are none. The reason ends its sentence.
func unread(settings []rule.Setting, because safe.Text) *match {
	if len(settings) == 0 {
		return nil
	}
	return &match{
		Says: "Hudi ignores " + rule.Texts(settings) + ", since " + because + ".",
		Harm: harmless, Cure: rule.Remove(settings, "."), About: settings,
	}
}

// unreadUntil is unread for settings that another option would put to use.
func unreadUntil(settings []rule.Setting, because, harm safe.Text, cure check.Steps) *match {
	m := unread(settings, because)
	if m != nil {
		m.Harm, m.Cure = harm, cure
	}
	return m
}

// infoIf lowers a match.
func infoIf(mild bool, m *match) *match {
	if m != nil && mild {
		m.Severity = check.Info
	}
	return m
}
