package lint

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/safe"
)

// Keys finds the options that Hudi ignores because of their keys.
func Keys(t check.Table) check.Result {
	return run(t, func(j job) (all []mistake) {
		for _, e := range j.entries() {
			if m, found := j.keyMistake(e); found {
				all = append(all, j.withSoundValue(m))
			}
		}
		return all
	})
}

// withSoundValue keeps a cure from carrying a wrong value over to the right key.
func (j job) withSoundValue(m mistake) mistake {
	o, found := j.option(m.key)
	if !found || m.entry.Unknown {
		return m
	}
	moved := facts.Entry{Key: m.key, Value: m.value, From: m.entry.From, Form: m.entry.Form}
	if wrong, found := j.valueMistake(moved, o); found && wrong.value != "" {
		m.value, m.same = wrong.value, false
	}
	return m
}

func (j job) keyMistake(e facts.Entry) (mistake, bool) {
	if isAlias(e) && e.Meant == "" && !options.IsSlipInSQL(e.Key) && !strings.Contains(strings.ToLower(e.Key), "hoodie") {
		return mistake{}, false
	}
	if options.Hudi.Find(name(e)) == nil {
		return j.unknown(e)
	}
	for _, find := range []func(facts.Entry) (mistake, bool){j.otherEngine, j.otherRelease, j.misplaced, j.tableProperty, j.renamed} {
		if m, found := find(e); found {
			return m, true
		}
	}
	if key := strings.TrimPrefix(e.Key, "spark."); key != name(e) {
		return j.misspelt(e, name(e))
	}
	return mistake{}, false
}

// ignored completes the mistake of an entry that was meant to set an option: it says what Hudi uses instead.
func (j job) ignored(m mistake, key, value string) (mistake, bool) {
	o, _ := j.option(key)
	m.remove = true
	if other, set := j.given(o, m.entry); set {
		m.says += " " + written(other) + " is set too, and counts."
		return m, true
	}
	m.key, m.value = key, value
	fallback, has := j.view.Default(key)
	has = has && !isAlias(m.entry) // CREATE TABLE has its own
	if has && !m.entry.Unknown && strings.EqualFold(fallback, value) {
		m.says, m.same = m.says+" Its value is the default anyway.", true
		return m, true
	}
	if has && fallback != "" && j.Writer.Whole && !worksOut(key) {
		m.says += " Hudi uses the default, " + safe.Setting(key, fallback) + "."
	}
	if j.matters(key) && !j.tableHas(key, value) && key != inlineCompaction {
		m.harm = notAsMeant
	}
	return m, true
}

// inlineCompaction is turned on by a batch write to a merge-on-read table, whatever its default.
const inlineCompaction = "hoodie.compact.inline"

// worksOut reports whether a writer takes an option from the table or from other options before it takes the default.
func worksOut(key string) bool {
	return key == inlineCompaction || layout().MatchString(key) || strings.Contains(key, "sync")
}

// storedAs has the properties of a table that a writer sets under other keys, and takes from the table if it does not.
var storedAs = map[string]string{
	"hoodie.table.type":               "hoodie.datasource.write.table.type",
	"hoodie.table.recordkey.fields":   "hoodie.datasource.write.recordkey.field",
	"hoodie.table.partition.fields":   "hoodie.datasource.write.partitionpath.field",
	"hoodie.table.precombine.field":   "hoodie.datasource.write.precombine.field",
	"hoodie.table.ordering.fields":    "hoodie.datasource.write.precombine.field",
	"hoodie.table.keygenerator.class": "hoodie.datasource.write.keygenerator.class",
}

// tableHas reports whether the table already has the value that an option was meant to give it.
func (j job) tableHas(key, value string) bool {
	for property, option := range storedAs {
		if option == key && value != "" && j.Config[property] == value {
			return true
		}
	}
	return value != "" && j.Config[key] == value
}

// ownKey matches where Hudi hands the options to the user's classes, or takes keys with a name in them.
var ownKey = text.Pattern(`^hoodie\.((delta)?streamer|payload|write\.lock|write\.commit\.callback|metrics|precommit|` +
	`record\.merge\.property|meta\.sync\.datahub|aws|gcp|tableservice|kafka)\.|\.consume\.|\.ro\.`)

func (j job) unknown(e facts.Entry) (mistake, bool) {
	key := name(e)
	inHudis := strings.HasPrefix(key, "hoodie.")
	if e.Meant == "" && !inHudis && !options.IsSlipInSQL(key) && (known.Key.Has(key) || strings.HasPrefix(key, "spark.")) {
		return mistake{}, false // another library's, or Hudi's by way of Hadoop's configuration
	}
	if meant := cmp.Or(e.Meant, options.MeantKey(e.Key)); meant != "" {
		if m, found := j.misspelt(e, meant); found {
			return m, true
		}
	}
	if !inHudis || ownKey().MatchString(key) || known.Key.Has(key) || j.newerThanTable() || e.From == facts.FromPlugin {
		return mistake{}, false
	}
	releases := options.Releases()
	return mistake{entry: e, kind: "unknown", says: "No release of Hudi from " + safe.Version(releases[0]) + " to " +
		safe.Version(last(releases)) + " has " + written(e) + ". It does nothing unless the job's own code reads it."}, true
}

func (j job) misspelt(e facts.Entry, meant string) (mistake, bool) {
	value := bare(e.Value)
	if key, translated, isFlinks := options.ForSpark(meant, value); isFlinks && j.engine.OnSpark() {
		meant, value = key, translated
	}
	if j.releaseKnown() {
		meant = cmp.Or(j.view.Key(meant), meant)
	}
	o, found := j.option(meant)
	if !found || !e.Unknown && !couldHold(o, value) {
		return mistake{}, false
	}
	m := mistake{entry: e, kind: "misspelt", says: written(e) + " is not a key of Hudi's: " + keyText(meant) + " is."}
	switch {
	case strings.EqualFold(strings.TrimPrefix(e.Key, "spark."), meant):
		return j.wrongCase(e, meant)
	case shown(e) == meant:
		m.kind, m.says = "stray characters", written(e)+" has a space, a hidden character or other text in its key, so Hudi does not know it."
	}
	older := options.In("0.15", options.Spark).Key(meant)
	if rename, _ := j.view.Renamed(older); !j.releaseKnown() && rename.To == meant {
		m.says += " Before " + safe.Version(rename.In) + " it is " + keyText(older) + "."
	}
	m, _ = j.ignored(m, meant, value)
	if j.newerThanTable() {
		m.unsure = true
	}
	return m, true
}

// wrongCase is harmless for a DataFrame, whose options Spark hands over in lower case.
func (j job) wrongCase(e facts.Entry, meant string) (mistake, bool) {
	m := mistake{entry: e, kind: "letter case", says: written(e) + " differs from " + keyText(meant) + " in letter case", unsure: true}
	switch j.engine {
	case facts.SparkDataFrame:
		return mistake{}, false
	case facts.HudiStreamer, facts.FlinkEngine:
		m.says += ", so " + safe.Of(j.engine) + " does not know it."
		return j.ignored(m, meant, bare(e.Value))
	default:
		m.says += ". The options of a DataFrame may, but Hudi Streamer and Flink ignore it."
		m.remove, m.key, m.value = !e.Unknown, meant, bare(e.Value)
		return m, e.From != facts.FromPlugin && !e.Unknown
	}
}

// couldHold reports whether a value is of the sort that an option takes, even if it has a mistake of its own.
func couldHold(o options.Option, value string) bool {
	_, isSwitch := switches[strings.ToLower(value)]
	switch o.Type {
	case options.Boolean:
		return isSwitch
	case options.Integer, options.Number:
		return strings.ContainsAny(value, "0123456789")
	default:
		return !slices.Contains([]string{"true", "false"}, strings.ToLower(value)) || o.Has(options.Undeclared)
	}
}

// readerKey matches the options that a query takes from its session.
var readerKey = text.Pattern(`^hoodie\.(datasource\.(read|query|merge)\.|read\.|file\.|schema\.on\.read|` +
	`enable\.data\.skipping|metadata\.)`)

// misplaced finds an option that stands where the write does not look. The write of a DataFrame takes nothing from its
// session. From Hudi 1.2, Spark SQL and queries take "spark.hoodie." for "hoodie.".
func (j job) misplaced(e facts.Entry) (mistake, bool) {
	key, prefixed := name(e), strings.HasPrefix(e.Key, "spark.hoodie.")
	inSession := e.Form == facts.FormSparkConf || e.Form == facts.FormSet
	takesPrefix := options.Compare(last(j.releases), "1.2.0") >= 0
	m := mistake{entry: e, kind: "misplaced"}
	switch {
	case e.From != facts.FromFile || !prefixed && !inSession || j.engine == facts.FlinkEngine:
		return m, false
	case prefixed && !takesPrefix:
		m.says = j.hudi() + " does not take `spark.` in front of a key, so it ignores " + written(e) + "."
	case j.engine == facts.HudiStreamer:
		m.says, m.unsure = "Hudi Streamer takes no option from Spark's configuration, so it ignores "+written(e)+".", true
	case readerKey().MatchString(key):
		return m, false
	case j.engine == facts.SparkDataFrame && inSession:
		m.says, m.unsure = "The write of a DataFrame takes no option from its session, so it ignores "+written(e)+".", true
	case j.engine == facts.SparkDataFrame:
		m.says = "The write of a DataFrame does not take `spark.` in front of a key, so it ignores " + written(e) + "."
	case prefixed && (j.engine != facts.SparkSQL || !j.releaseGiven()):
		m.says = written(e) + " is read only by Spark SQL, and only from Hudi 1.2. The write of a DataFrame needs " + keyText(key) +
			" among its own options."
		return m, true
	default:
		return m, false
	}
	return j.ignored(m, key, bare(e.Value))
}

// tableProperty finds a key of hoodie.properties among a DataFrame's options. From 1.x, the ordering field is taken from there too.
func (j job) tableProperty(e facts.Entry) (mistake, bool) {
	key := storedAs[e.Key]
	mayBeDataFrame := j.engine == facts.SparkDataFrame || j.engine == facts.SomeSpark && e.Form != facts.FormTable
	isRead := strings.Contains(key, "precombine") && options.Compare(last(j.releases), "1.0.0") >= 0
	if key == "" || !mayBeDataFrame || isRead || e.From != facts.FromFile || j.tableHas(key, bare(e.Value)) {
		return mistake{}, false
	}
	if other, set := j.Writer.Entry(key); set && (other.Unknown || e.Unknown || bare(other.Value) == bare(e.Value)) {
		return mistake{}, false
	}
	says := written(e) + " is what the table stores. The write of a DataFrame ignores it, and takes " + keyText(key) + "."
	return j.ignored(mistake{entry: e, kind: "property of the table", says: says, unsure: j.engine == facts.SomeSpark}, key, bare(e.Value))
}
